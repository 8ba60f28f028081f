"""One network learning from one set of samples, an update at a time."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from typing import NamedTuple

import numpy as np

from ...base.progress import Progress
from ..snapshot import Snapshot
from ..training_data import TrainingData
from .gradient import Backpropagation
from .network import Network
from .optimisers import OPTIMISERS, QUICKPROP, Optimiser, Quickprop

_SLAB = 4096  # samples gathered at a time: bounds both memory and the wait for a cancel
_AVERAGED_PART = 8  # the average spans about the last eighth of the updates


class Batch(NamedTuple):
    """Samples as backpropagation takes them: float32, with a column each."""

    inputs: np.ndarray  # the features above a row of ones
    targets: np.ndarray  # what each output node should give
    weights: np.ndarray

    @classmethod
    def of(cls, data: TrainingData) -> Batch:
        inputs = np.ones((len(data), data.features.shape[1] + 1), dtype=np.float32)
        inputs[:, :-1] = data.features
        labels = data.targets
        if labels.dtype.kind == "f":
            targets = labels.reshape(len(labels), -1).T
        else:
            targets = np.arange(data.class_count)[:, None] == labels
        return cls(inputs.T, targets.astype(np.float32, order="C"), data.weights.astype(np.float32))

    def part(self, start: int, size: int) -> Batch:
        chosen = slice(start, start + size)
        return Batch(self.inputs[:, chosen], self.targets[:, chosen], self.weights[chosen])


class Score(NamedTuple):
    error: float  # what training minimises
    squared: float  # for classes the Brier score, which follows accuracy better than cross-entropy


@dataclass(frozen=True)
class LearningPlan:
    """The settings, with every automatic one worked out."""

    optimiser: str
    rate: float
    momentum: float
    half_life: float  # epochs
    warm_up: int  # updates over which the rate rises to its full value
    batch: int
    decay: float
    noise: float
    seed: int

    def schedule(self, epoch: int, updates: int) -> tuple[float, float]:
        """Return the rate and the momentum. The run's length plays no part, so it can be raised."""
        fall = 1 / (1 + (epoch - 1) / self.half_life)
        rise = min((updates + 1) / (self.warm_up + 1), 1)
        return self.rate * fall * rise, self.momentum * (1 + fall) / 2


class Learner:
    """Trains a copy of a network, from `epoch` on. Within an epoch, `epoch` has a fraction.

    Small batches make the weights jitter. With Adam, `network` therefore holds a running average
    of them, which is more accurate, and whose curve and maps change smoothly.
    """

    def __init__(
        self,
        network: Network,
        data: TrainingData,
        plan: LearningPlan,
        progress: Progress,
        epoch: float = 0,
    ) -> None:
        self._data, self._plan, self._progress = data, plan, progress
        self._weights = network.flat().astype(np.float32)
        self._is_averaged = OPTIMISERS[plan.optimiser].is_averaged
        self._average = self._weights.copy() if self._is_averaged else self._weights
        self.network, self.epoch = network.viewing(self._average), epoch
        self._optimiser = self._new_optimiser()
        self._propagation = Backpropagation(
            network.viewing(self._weights), self._optimiser.flat_spot
        )
        self._scoring = Backpropagation(self.network)
        self._decay = np.full_like(self._weights, plan.decay)
        for layer in network.viewing(self._decay).layers:
            layer.biases[:] = 0
        self._batch = min(plan.batch, len(data))
        self._updates_an_epoch = math.ceil(len(data) / self._batch)
        self._noise = plan.noise * data.features.std(axis=0)[:, None] if plan.noise else None
        self._updates = self._run(epoch)

    def learn_until(self, epoch: float) -> None:
        """Update the weights until this epoch is reached."""
        with np.errstate(all="ignore"):  # divergence is judged from the error
            while self.epoch < epoch:
                self.epoch = next(self._updates)

    def score(self, batch: Batch) -> Score:
        """Return the weighted mean errors on some samples, or NaN if the weights have run away."""
        if not (np.isfinite(self._optimiser.state).all() and np.abs(self._weights).max() < 1e6):
            return Score(math.nan, math.nan)
        total = squared = 0.0
        for start in range(0, len(batch.weights), _SLAB):
            self._progress.check()
            inputs, targets, weights = batch.part(start, _SLAB)
            with np.errstate(all="ignore"):
                outputs = self._scoring.outputs(inputs)
                total += self._scoring.error_sum(outputs, targets, weights)
                squared += float(np.square(outputs - targets).sum(axis=0) @ weights)
        weight = float(batch.weights.sum())
        return Score(total / weight, squared / weight)

    def outputs(self, inputs: np.ndarray) -> np.ndarray:
        """Return the output nodes' values for a batch's inputs."""
        with np.errstate(all="ignore"):
            return self._scoring.outputs(inputs).copy()

    def snapshot(self) -> Snapshot:
        """Return the weights and the optimiser's state. Seed and epoch fix the random numbers."""
        plain = self.network.snapshot()
        arrays = {**plain.arrays, "optimiser": self._optimiser.state.copy()}
        if self._is_averaged:
            arrays["latest_weights"] = self._weights.copy()
        plan = self._plan
        # Under their settings' names, so that a report can say what "automatic" came to.
        used = {"learning_rate": plan.rate, "batch_size": plan.batch, "half_life": plan.half_life}
        info = {**plain.info, **used, "optimiser": plan.optimiser, "steps": self._optimiser.steps}
        return Snapshot(self.epoch, arrays, info)

    def recall(self, snapshot: Snapshot) -> None:
        """Restore the optimiser's state from a snapshot, if that had the same optimiser."""
        if snapshot.info.get("optimiser") == self._plan.optimiser:
            self._optimiser.state[...] = snapshot.array("optimiser", *self._optimiser.state.shape)
            self._optimiser.steps = snapshot.count("steps")
            if self._is_averaged and "latest_weights" in snapshot.arrays:
                self._weights[:] = snapshot.array("latest_weights", len(self._weights))

    def _run(self, start: float) -> Iterator[float]:
        """Make one update after another, and yield the epoch that each has reached."""
        updates = self._updates_an_epoch
        digits = len(str(updates))  # enough to tell the updates of an epoch apart
        skipped = min(round(start % 1 * updates), updates - 1)
        for epoch in count(int(start) + 1):
            for done, gradient in enumerate(self._gradients(epoch), start=1):
                if done > skipped:
                    self._update(gradient, epoch)
                    if done < updates:
                        yield round(epoch - 1 + done / updates, digits)
            skipped = 0
            # Decay drives dead nodes towards denormal numbers, which are very slow.
            for array in (self._weights, self._average, self._optimiser.state):
                array[np.abs(array) < 1e-15] = 0
            yield epoch

    def _update(self, gradient: np.ndarray, epoch: int) -> None:
        gradient += self._decay * self._weights
        self._optimiser.step(gradient, *self._plan.schedule(epoch, self._optimiser.steps))
        if self._is_averaged:
            # Polynomial-decay averaging (Shamir and Zhang 2013).
            change = np.subtract(self._weights, self._average, out=gradient)
            change *= _AVERAGED_PART / (self._optimiser.steps + _AVERAGED_PART - 1)
            self._average += change

    def _gradients(self, epoch: int) -> Iterator[np.ndarray]:
        """Yield the gradient for each of an epoch's batches, in an order fixed by the seed."""
        generator = np.random.default_rng([self._plan.seed, epoch])
        order, size = generator.permutation(len(self._data)), self._batch
        step = max(_SLAB // size, 1) * size
        for start in range(0, len(order), step):
            rows = order[start : start + step]
            if size > _SLAB:
                slabs = np.split(rows, range(_SLAB, len(rows), _SLAB))
                gradients = (self._gradient(self._gather(slab, generator)) for slab in slabs)
                yield sum(gradients, np.zeros_like(self._weights))
            else:
                slab = self._gather(rows, generator)
                yield from (self._gradient(slab.part(at, size)) for at in range(0, len(rows), size))

    def _gradient(self, batch: Batch) -> np.ndarray:
        return self._propagation.gradient(*batch)[0]

    def _gather(self, rows: np.ndarray, generator: np.random.Generator) -> Batch:
        """Return these samples with their noise, weighted so that a batch's sum is its mean."""
        self._progress.check()
        inputs, targets, weights = Batch.of(self._data.subset(rows))
        if self._noise is not None:
            inputs[:-1] += self._noise * generator.standard_normal(inputs[:-1].T.shape, "f4").T
        return Batch(inputs, targets, weights / np.float32(self._batch))

    def _new_optimiser(self) -> Optimiser:
        if self._plan.optimiser != QUICKPROP:
            return OPTIMISERS[self._plan.optimiser](self._weights)
        layers = self.network.layers
        fan_in = [np.full(layer.weights.size, layer.weights.shape[1]) for layer in layers]
        return Quickprop(self._weights, np.concatenate(fan_in).astype(np.float32))
