"""One network learning from one set of samples, an epoch at a time."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...base.progress import Progress
from ..snapshot import Snapshot
from .gradient import Backpropagation
from .network import Network
from .optimisers import OPTIMISERS, QUICKPROP, Optimiser, Quickprop

_SLAB = 4096  # samples gathered at a time: bounds both memory and the wait for a cancel


class Lessons(NamedTuple):
    """Samples to learn from or to be scored on."""

    features: np.ndarray  # (samples, features)
    labels: np.ndarray
    weights: np.ndarray  # float32, with a mean of about 1

    def subset(self, chosen: np.ndarray | slice) -> Lessons:
        return Lessons(*(array[chosen] for array in self))

    def arranged(self, class_count: int) -> tuple[np.ndarray, np.ndarray]:
        """Inputs with their row of ones, and one-hot targets, both band-major."""
        inputs = np.ones((len(self.labels), self.features.shape[1] + 1), dtype=np.float32)
        inputs[:, :-1] = self.features
        return inputs.T, (np.arange(class_count)[:, None] == self.labels).astype(np.float32)


class Score(NamedTuple):
    error: float  # what training minimises
    brier: float  # follows accuracy more closely than cross-entropy, which a few outliers rule


@dataclass(frozen=True)
class Plan:
    """The settings, with every automatic one worked out."""

    optimiser: str
    rate: float
    momentum: float
    half_life: float  # epochs
    batch: int
    decay: float
    seed: int

    def schedule(self, epoch: int) -> tuple[float, float]:
        """The rate and the momentum. They depend on the epoch alone, so a run can be extended."""
        fall = 1 / (1 + (epoch - 1) / self.half_life)
        return self.rate * fall, self.momentum * (1 + fall) / 2


class Learner:
    def __init__(self, network: Network, lessons: Lessons, plan: Plan, progress: Progress) -> None:
        self._lessons, self._plan, self._progress = lessons, plan, progress
        self._weights = network.flat().astype(np.float32)
        self.network = network.viewing(self._weights)
        self._class_count = network.layers[-1].size
        self._optimiser = self._new_optimiser()
        self._propagation = Backpropagation(self.network, self._optimiser.flat_spot)
        self._decay = np.full_like(self._weights, plan.decay)
        for layer in network.viewing(self._decay).layers:
            layer.biases[:] = 0

    def learn(self, epoch: int) -> float:
        """One pass over the samples, in an order fixed by the seed and epoch. Gives the error."""
        plan, count = self._plan, len(self._lessons.labels)
        order = np.random.default_rng([plan.seed, epoch]).permutation(count)
        rate, momentum = plan.schedule(epoch)
        batch = min(plan.batch, count)
        piece = min(batch, _SLAB)
        slab = _SLAB // piece * piece
        error, gathered, pending = 0.0, 0, None
        with np.errstate(all="ignore"):  # divergence is judged from the error
            for start in range(0, count, slab):
                self._progress.check()
                lessons = self._lessons.subset(order[start : start + slab])
                inputs, targets = lessons.arranged(self._class_count)
                outputs, shares = np.empty_like(targets), lessons.weights / np.float32(batch)
                for first in range(0, len(shares), piece):
                    part = slice(first, first + piece)
                    gradient, outputs[:, part] = self._propagation.gradient(
                        inputs[:, part], targets[:, part], shares[part]
                    )
                    gathered += piece
                    if pending is not None:
                        gradient += pending
                    if gathered < batch and start + first + piece < count:
                        pending = gradient.copy()
                        continue
                    gradient += self._decay * self._weights
                    self._optimiser.step(gradient, rate, momentum)
                    gathered, pending = 0, None
                error += self._propagation.error_sum(outputs, targets, lessons.weights)
            # Decay drives dead nodes towards denormal numbers, which are very slow.
            for array in (self._weights, self._optimiser.state):
                array[np.abs(array) < 1e-15] = 0
        healthy = np.isfinite(self._optimiser.state).all() and np.abs(self._weights).max() < 1e6
        return error / count if healthy else math.nan

    def score(self, lessons: Lessons) -> Score:
        total = squared = 0.0
        for start in range(0, len(lessons.labels), _SLAB):
            self._progress.check()
            part = lessons.subset(slice(start, start + _SLAB))
            inputs, targets = part.arranged(self._class_count)
            with np.errstate(all="ignore"):
                outputs = self._propagation.outputs(inputs)
                total += self._propagation.error_sum(outputs, targets, part.weights)
                squared += float(np.square(outputs - targets).sum(axis=0) @ part.weights)
        weight = float(lessons.weights.sum())
        return Score(total / weight, squared / weight)

    def snapshot(self, epoch: int) -> Snapshot:
        """The weights and the optimiser's memory. The seed and the epoch are the random state."""
        plain = self.network.snapshot(epoch)
        arrays = {**plain.arrays, "optimiser": self._optimiser.state.copy()}
        info = {**plain.info, "optimiser": self._plan.optimiser, "steps": self._optimiser.steps}
        return Snapshot(epoch, arrays, info)

    def recall(self, snapshot: Snapshot) -> None:
        """Take up the snapshot's optimiser, if it is the one in use."""
        if snapshot.info.get("optimiser") == self._plan.optimiser:
            self._optimiser.state[...] = snapshot.array("optimiser", *self._optimiser.state.shape)
            self._optimiser.steps = snapshot.count("steps")

    def _new_optimiser(self) -> Optimiser:
        if self._plan.optimiser != QUICKPROP:
            return OPTIMISERS[self._plan.optimiser](self._weights)
        layers = self.network.layers
        fan_in = [np.full(layer.weights.size, layer.weights.shape[1]) for layer in layers]
        return Quickprop(self._weights, np.concatenate(fan_in).astype(np.float32))
