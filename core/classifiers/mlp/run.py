"""A training run: epochs, snapshots, stopping and divergence."""

from __future__ import annotations

import math
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from ...errors import InputError
from ...progress import Progress
from ..base import TrainingData
from ..snapshot import Snapshot, check_snapshot_count, is_snapshot_epoch
from .learner import Learner, Lessons, Plan
from .network import Network
from .stopping import Scout

# Budgets are in weight updates, since an epoch of a small set is only a few of them.
_FEWEST_STEPS, _PATIENCE_STEPS, _MOST_STEPS = 300, 500, 12_000


@dataclass(frozen=True)
class Run:
    data: TrainingData
    lessons: Lessons
    plan: Plan
    epochs: int | None
    snapshot_every: int | None
    progress: Progress

    def snapshots(self, fresh: Network, resume: Snapshot | None) -> Iterator[Snapshot]:
        data = self.data
        network = fresh
        if resume:
            network = Network.from_snapshot(resume, data.features.shape[1], data.class_count)
        learner = Learner(network, self.lessons, self.plan, self.progress)
        scout = Scout(fresh, self.lessons, data.groups, self.plan, self.progress)
        start, origin = (resume.epoch, self._origin(resume)) if resume else (0, 0)
        last = self._last_epoch(start, origin, network)
        # The scout starts afresh, so it mirrors only a run that did too.
        mirrored = data.watched and origin == 0
        first_error = learner.score(self.lessons).error
        marks = {"origin": origin, "lessons": self._fingerprint()}

        def point(epoch: int, error: float) -> tuple[int, float, float]:
            return epoch, error, scout.held_out_error(epoch) if mirrored else math.nan

        def finished(state: Snapshot, curve: object, **more: object) -> Snapshot:
            info = {**state.info, **marks, **more}
            return replace(state, info=info, curve=np.reshape(np.asarray(curve), (-1, 3)))

        if resume:
            learner.recall(resume)
        good, curve = (
            learner.snapshot(start),
            resume.curve.tolist() if resume else [point(0, first_error)],
        )
        while good.epoch < last and self._goes_on(scout, good.epoch - origin):
            if (
                data.watched and is_snapshot_epoch(good.epoch, self.snapshot_every)
            ) or good.epoch == start:
                if not resume or good.epoch > start:
                    yield finished(good, curve)
                shown, curve = curve, []
            epoch = good.epoch + 1
            error = learner.learn(epoch)
            if not error < 20 * max(first_error, 1):
                self.progress.warn(
                    f"Training diverged in epoch {epoch}, so the model is that of epoch "
                    f"{good.epoch}. Set the learning rate (LEARNING_RATE) below {self.plan.rate:g}."
                )
                yield finished(good, curve or shown, diverged=True)
                return
            good = learner.snapshot(epoch)
            curve.append(point(epoch, error))
            share = (epoch - start) / (last - start)
            # Early stopping mostly comes long before the last epoch allowed.
            self.progress.advance(share if self.epochs else 1 - (1 - share) ** 3)
        if self.epochs is None:
            self.progress.log(f"Stopped after epoch {good.epoch}, as more did not lower the error.")
        yield finished(good, curve)

    def _in_epochs(self, steps: int) -> int:
        return math.ceil(steps / math.ceil(len(self.lessons.labels) / self.plan.batch))

    def _goes_on(self, scout: Scout, done: int) -> bool:
        if self.epochs is not None or done < self._in_epochs(_FEWEST_STEPS):
            return True
        return scout.gains_after(done, int(np.clip(self._in_epochs(_PATIENCE_STEPS), 3, 100)))

    def _last_epoch(self, start: int, origin: int, network: Network) -> int:
        if self.epochs is not None and self.epochs < start:
            raise InputError(
                f"EPOCHS counts from the start of training, and the snapshot is already at epoch "
                f"{start}. Give more than that, or leave it out."
            )
        last = self.epochs or origin + int(np.clip(self._in_epochs(_MOST_STEPS), 10, 1_000))
        check_snapshot_count(last, self.snapshot_every, 3 * network.flat().nbytes)
        return last

    def _origin(self, resume: Snapshot) -> int:
        """The epoch since which samples and settings have been these: stopping counts from it."""
        unchanged = resume.info.get("lessons") == self._fingerprint()
        return min(abs(int(resume.info["origin"])), resume.epoch) if unchanged else resume.epoch

    def _fingerprint(self) -> int:
        checksum = zlib.crc32(repr(self.plan).encode())
        for array in self.lessons:
            checksum = zlib.crc32(np.ascontiguousarray(array).data, checksum)
        return checksum
