"""A training run: epochs, snapshots, stopping and divergence."""

from __future__ import annotations

import math
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from ...base.errors import InputError
from ...base.progress import Progress
from ..holdout import probe_of
from ..snapshot import Snapshot, check_snapshot_count, is_snapshot_epoch
from ..training_data import TrainingData
from .learner import Batch, Learner, Plan
from .network import Network
from .pacing import Pacing
from .stopping import EarlyStopping

# Budgets are in weight updates, since an epoch of a small set is only a few of them.
_FEWEST_STEPS, _PATIENCE_STEPS, _MOST_STEPS = 300, 500, 12_000
_CURVE_SAMPLES = 1_000
_MOST_PACED_WEIGHTS = 100_000  # with more, dozens of further snapshots would swell the model file


@dataclass(frozen=True)
class Run:
    data: TrainingData
    plan: Plan
    epochs: int | None
    snapshot_every: int | None
    progress: Progress

    def snapshots(self, fresh: Network, resume: Snapshot | None) -> Iterator[Snapshot]:
        """Yield the states that the model keeps, each with the curve since the one before."""
        fingerprint = self._fingerprint()
        # Stopping counts from the epoch since which samples and settings have been these.
        origin = math.ceil(resume.epoch) if resume else 0
        if resume and resume.info.get("fingerprint") == fingerprint:
            origin = min(resume.count("origin"), origin)
        curves: list[np.ndarray] = []
        for state, is_last in self._states(fresh, resume, origin):
            curves.append(state.curve)
            is_due = self.data.record_history and (
                state.epoch % 1 > 0 or is_snapshot_epoch(int(state.epoch), self.snapshot_every)
            )
            is_start = resume is not None and state.epoch == resume.epoch
            if is_last or (is_due and not is_start):
                info = {**state.info, "origin": origin, "fingerprint": fingerprint}
                yield replace(state, info=info, curve=np.concatenate(curves))
            if is_due or is_start:
                curves = []

    def _states(
        self, fresh: Network, resume: Snapshot | None, origin: int
    ) -> Iterator[tuple[Snapshot, bool]]:
        """Yield the state at the start and after each step, and whether it is the last."""
        shape = (self.data.features.shape[1], self.data.class_count)
        network = Network.from_snapshot(resume, *shape) if resume else fresh
        start = resume.epoch if resume else 0
        last = self._last_epoch(start, origin, network)
        learner = Learner(network, self.data, self.plan, self.progress, start)
        stopping = EarlyStopping(fresh, self.data, self.plan, self.progress)
        pacing, paced = Pacing(learner, self.data, self.plan.seed), self._paced_epochs(network)
        scored = Batch.of(probe_of(self.data, _CURVE_SAMPLES, self.plan.seed))
        worst_error = 20 * max(learner.score(scored).error, 1)
        # The twin starts afresh, so it mirrors only a run that did too.
        mirrored = self.data.record_history and origin == 0

        def measured() -> Snapshot:
            held_out = stopping.held_out_error(learner.epoch) if mirrored else math.nan
            row = learner.epoch, learner.score(scored).error, held_out
            return replace(learner.snapshot(), curve=np.array([row]))

        if resume:
            learner.recall(resume)
        state = replace(learner.snapshot(), curve=resume.curve) if resume else measured()
        while state.epoch < last and self._goes_on(stopping, state.epoch - origin):
            if state.epoch < paced:
                pacing.learn()
            else:
                learner.learn_until(math.floor(state.epoch) + 1)
            following = measured()
            if not following.curve[0, 1] < worst_error:
                yield self._diverged(state), True
                return
            yield state, False
            state = following
            share = (state.epoch - start) / (last - start)
            # Early stopping mostly comes long before the last epoch allowed.
            self.progress.advance(share if self.epochs else 1 - (1 - share) ** 3)
        if self.epochs is None:
            why = (
                "more did not lower the error" if state.epoch < last else "EPOCHS is not set higher"
            )
            self.progress.log(f"Stopped after epoch {state.epoch}, as {why}.")
        yield state, True

    def _diverged(self, state: Snapshot) -> Snapshot:
        self.progress.warn(
            f"Training diverged after epoch {state.epoch}, so the model is that epoch's. "
            f"Lower the learning rate (LEARNING_RATE), now {self.plan.rate:g}."
        )
        return replace(state, info={**state.info, "diverged": True})

    def _in_epochs(self, steps: int) -> int:
        return math.ceil(steps / math.ceil(len(self.data) / self.plan.batch))

    def _paced_epochs(self, network: Network) -> int:
        """Return how many of the first epochs may have snapshots within them."""
        is_wanted = self.data.record_history and self.snapshot_every is None
        fits = len(network.flat()) <= _MOST_PACED_WEIGHTS
        return min(self._in_epochs(_FEWEST_STEPS), 10) if is_wanted and fits else 0

    def _goes_on(self, stopping: EarlyStopping, done: float) -> bool:
        if self.epochs is not None or done < self._in_epochs(_FEWEST_STEPS):
            return True
        patience = int(np.clip(self._in_epochs(_PATIENCE_STEPS), 3, 100))
        return stopping.gains_after(int(done), patience)

    def _last_epoch(self, start: float, origin: int, network: Network) -> int:
        if self.epochs is not None and (self.epochs < start or self.epochs == start == origin):
            raise InputError(
                f"EPOCHS counts from the start of training, and the snapshot is already at epoch "
                f"{start}. Give more than that, or leave it out."
            )
        last = self.epochs or origin + int(np.clip(self._in_epochs(_MOST_STEPS), 10, 1_000))
        check_snapshot_count(last, self.snapshot_every, 4 * network.flat().nbytes)
        return last

    def _fingerprint(self) -> int:
        checksum = zlib.crc32(repr(self.plan).encode())
        for array in (self.data.features, self.data.targets, self.data.weights):
            checksum = zlib.crc32(np.ascontiguousarray(array).data, checksum)
        return checksum
