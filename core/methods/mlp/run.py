"""A training run: epochs, snapshots, stopping and divergence."""

from __future__ import annotations

import math
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from ...base.errors import InputError
from ...base.progress import Progress
from ...targets.answers import winner
from ..holdout import HoldOut, Split, probe_of
from ..predictor import above_ones
from ..snapshot import Snapshot, check_snapshot_count, is_snapshot_epoch
from ..training_data import TrainingData
from .learner import Batch, Learner, LearningPlan, Score
from .network import Network

_FOLDS = 5
_FEWEST_HELD_OUT = 10
_LEAST_GAIN = 0.01  # as a share of the error

_CELLS = 1_000
_CHANGE = 0.025  # from one snapshot to the next, as a share of the map
_LEAST_GAP = 0.05  # as a share of the epochs so far, or noisy labels would make every update count

# Budgets are in weight updates, since an epoch of a small set is only a few of them.
_FEWEST_STEPS, _PATIENCE_STEPS, _MOST_STEPS = 300, 500, 12_000
_CURVE_SAMPLES = 1_000
_MOST_PACED_WEIGHTS = 100_000  # with more, dozens of further snapshots would swell the model file


class EarlyStopping:
    """Early stopping by a copy of the network that is scored on a held-out fifth of the areas.

    It runs just far enough ahead to tell whether the real network, which learns from every
    sample, will gain from another epoch. With too little to hold out, its training error decides.
    """

    def __init__(
        self, network: Network, data: TrainingData, plan: LearningPlan, progress: Progress
    ) -> None:
        folds = HoldOut(data, _FOLDS, plan.seed)
        split = next((it for it in folds if len(it.held_out) >= _FEWEST_HELD_OUT), None)
        self._has_held_out = split is not None and folds.keeps_groups
        training, scored = split or Split(data, data)
        self._learner, self._scored = Learner(network, training, plan, progress), Batch.of(scored)
        self._scores: list[Score] = [self._learner.score(self._scored)]
        self._best_epoch = 0

    def held_out_error(self, epoch: float) -> float:
        """Return the second network's error at an epoch, or NaN if no whole areas are held out."""
        if not self._has_held_out:
            return math.nan
        while len(self._scores) <= int(epoch):
            self._advance()
        if epoch % 1 == 0:
            return self._scores[int(epoch)].error
        self._learner.learn_until(epoch)
        return self._learner.score(self._scored).error

    def gains_after(self, epoch: int, patience: int) -> bool:
        """Return whether the error is lowest at a later epoch, looking `patience` past the best."""
        while self._best_epoch <= epoch and len(self._scores) <= self._best_epoch + patience:
            self._advance()
        return self._best_epoch > epoch

    def _advance(self) -> None:
        self._learner.learn_until(len(self._scores))
        self._scores.append(self._learner.score(self._scored))
        best = self._scores[self._best_epoch].squared
        if self._scores[-1].squared < (1 - _LEAST_GAIN) * best - 1e-4:
            self._best_epoch = len(self._scores) - 1


class Pacing:
    """Times the snapshots, so that the map changes by a similar amount between each two.

    A method never sees the scene, so mixtures of samples stand in for it. The samples themselves
    would not do: they are all right long before the cells between them have settled.
    """

    def __init__(self, learner: Learner, data: TrainingData, seed: int) -> None:
        generator = np.random.default_rng(seed)
        first, second = data.features[generator.integers(len(data), size=(2, _CELLS))]
        shares = generator.random((_CELLS, 1), np.float32) ** 2
        self._inputs = above_ones((first + shares * (second - first)).T)
        self._learner = learner
        self._maps_classes = bool(data.target and data.target.class_count)

    def learn(self) -> None:
        """Learn until the map has changed enough, or else to the end of the epoch."""
        learner = self._learner
        before, end = learner.outputs(self._inputs), math.floor(learner.epoch) + 1
        while learner.epoch < end:
            learner.learn_until(min(learner.epoch * (1 + _LEAST_GAP) + 1e-9, end))
            if self._change(before, learner.outputs(self._inputs)) >= _CHANGE:
                return

    def _change(self, before: np.ndarray, after: np.ndarray) -> float:
        if self._maps_classes:
            return float(np.mean(winner(before) != winner(after)))
        # Half of this sum is the share of a cell that moved, or a quantity's move over its spread.
        return float(np.abs(after - before).sum(axis=0).mean() / 2)


@dataclass(frozen=True)
class Run:
    data: TrainingData
    plan: LearningPlan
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
        # The second network starts afresh, so it mirrors only a run that did too.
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
