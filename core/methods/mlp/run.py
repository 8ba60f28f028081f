"""A training run: epochs, snapshots, stopping and divergence."""

from __future__ import annotations

import math
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from ...base.errors import InputError
from ...base.progress import Progress
from ..base import TrainingData
from ..snapshot import Snapshot, check_snapshot_count, is_snapshot_epoch
from .learner import Learner, Lessons, Plan
from .network import Network
from .stopping import EarlyStopping

# Budgets are in weight updates, since an epoch of a small set is only a few of them.
_FEWEST_STEPS, _PATIENCE_STEPS, _MOST_STEPS = 300, 800, 12_000


@dataclass(frozen=True)
class Run:
    data: TrainingData
    lessons: Lessons
    plan: Plan
    epochs: int | None
    snapshot_every: int | None
    progress: Progress

    def snapshots(self, fresh: Network, resume: Snapshot | None) -> Iterator[Snapshot]:
        fingerprint = self._fingerprint()
        # Stopping counts from the epoch since which samples and settings have been these.
        origin = resume.epoch if resume else 0
        if resume and resume.info.get("lessons") == fingerprint:
            origin = min(resume.count("origin"), origin)
        curves: list[np.ndarray] = []
        for state, is_last in self._states(fresh, resume, origin):
            curves.append(state.curve)
            is_due = self.data.record_history and is_snapshot_epoch(
                state.epoch, self.snapshot_every
            )
            is_start = resume is not None and state.epoch == resume.epoch
            if is_last or (is_due and not is_start):
                info = {**state.info, "origin": origin, "lessons": fingerprint}
                yield replace(state, info=info, curve=np.concatenate(curves))
            if is_due or is_start:
                curves = []

    def _states(
        self, fresh: Network, resume: Snapshot | None, origin: int
    ) -> Iterator[tuple[Snapshot, bool]]:
        """The state at the start and after each epoch, and whether it is the last."""
        shape = (self.data.features.shape[1], self.data.class_count)
        network = Network.from_snapshot(resume, *shape) if resume else fresh
        start = resume.epoch if resume else 0
        last = self._last_epoch(start, origin, network)
        learner = Learner(network, self.lessons, self.plan, self.progress)
        scout = EarlyStopping(fresh, self.lessons, self.data.groups, self.plan, self.progress)
        first_error = learner.score(self.lessons).error
        if resume:
            learner.recall(resume)

        def state_at(epoch: int, error: float) -> Snapshot:
            # The scout starts afresh, so it mirrors only a run that did too.
            mirrored = self.data.record_history and origin == 0
            held_out = scout.held_out_error(epoch) if mirrored else math.nan
            return replace(learner.snapshot(epoch), curve=np.array([[epoch, error, held_out]]))

        state = replace(learner.snapshot(start), curve=resume.curve) if resume else None
        state = state or state_at(0, first_error)
        while state.epoch < last and self._goes_on(scout, state.epoch - origin):
            error = learner.learn(state.epoch + 1)
            if not error < 20 * max(first_error, 1):
                self.progress.warn(
                    f"Training diverged after epoch {state.epoch}, so the model is that epoch's. "
                    f"Lower the learning rate (LEARNING_RATE), now {self.plan.rate:g}."
                )
                yield replace(state, info={**state.info, "diverged": True}), True
                return
            yield state, False
            state = state_at(state.epoch + 1, error)
            share = (state.epoch - start) / (last - start)
            # Early stopping mostly comes long before the last epoch allowed.
            self.progress.advance(share if self.epochs else 1 - (1 - share) ** 3)
        if self.epochs is None:
            why = (
                "more did not lower the error" if state.epoch < last else "EPOCHS is not set higher"
            )
            self.progress.log(f"Stopped after epoch {state.epoch}, as {why}.")
        yield state, True

    def _in_epochs(self, steps: int) -> int:
        return math.ceil(steps / math.ceil(len(self.lessons.labels) / self.plan.batch))

    def _goes_on(self, scout: EarlyStopping, done: int) -> bool:
        if self.epochs is not None or done < self._in_epochs(_FEWEST_STEPS):
            return True
        return scout.gains_after(done, int(np.clip(self._in_epochs(_PATIENCE_STEPS), 3, 100)))

    def _last_epoch(self, start: int, origin: int, network: Network) -> int:
        if self.epochs is not None and (self.epochs < start or self.epochs == origin):
            raise InputError(
                f"EPOCHS counts from the start of training, and the snapshot is already at epoch "
                f"{start}. Give more than that, or leave it out."
            )
        last = self.epochs or origin + int(np.clip(self._in_epochs(_MOST_STEPS), 10, 1_000))
        check_snapshot_count(last, self.snapshot_every, 3 * network.flat().nbytes)
        return last

    def _fingerprint(self) -> int:
        checksum = zlib.crc32(repr(self.plan).encode())
        for array in self.lessons:
            checksum = zlib.crc32(np.ascontiguousarray(array).data, checksum)
        return checksum
