"""The LVQ rules, which move labelled prototypes so that fewer samples are misclassified.

Kohonen (1995) for OLVQ1 to LVQ3, Sato and Yamada (1996) for GLVQ, and Hammer and Villmann (2002)
for its learned relevances.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..mlp.optimisers import Adam
from ..nearest import ExhaustiveSearch
from .geometry import TINY, nearest, several_nearest, squared_norms, sums_by
from .job import State, TrainingJob

STEPS, BATCH = 32, 128  # in an epoch

GRLVQ, GLVQ, OLVQ1, LVQ1, LVQ21, LVQ3 = RULES = ("GRLVQ", "GLVQ", "OLVQ1", "LVQ1", "LVQ2.1", "LVQ3")
WINDOW, EPSILON = 0.3, 0.1
_OLVQ_RATE = 0.3
_USUAL_RATES = {GRLVQ: 0.02, GLVQ: 0.02, OLVQ1: _OLVQ_RATE, LVQ1: 0.03, LVQ21: 0.03, LVQ3: 0.03}
_SAMPLES_A_PROTOTYPE = 8  # in an epoch of Kohonen's rules
_OLVQ_EPOCHS = 5  # they begin with OLVQ1, for the 40 steps a prototype that he advises
_MOST_REPULSION = 0.9  # as a share of a prototype's attraction
_STEEPNESS = 10  # of GLVQ's sigmoid
_RELEVANCE_RATE = 0.15  # as a share of the prototypes' rate


class Descent:
    """Adam on a copy of some values.

    It starts afresh in each epoch, so the values are all that a snapshot has to hold.
    """

    def __init__(self, values: np.ndarray, step_sizes: np.ndarray | float = 1.0) -> None:
        self.values = values.astype(np.float32, order="C")
        self._step_sizes = np.broadcast_to(step_sizes, values.shape).astype(np.float32).ravel()
        self._adam = Adam(self.values.reshape(-1))

    def step(self, gradient: np.ndarray, rate: float) -> None:
        # Adam's first steps are as long as the rate whatever the gradient, which would jolt.
        eased = rate * (1 - 0.9 ** (self._adam.steps + 1))
        rates: Any = eased * self._step_sizes  # its arithmetic takes a rate for each value too
        self._adam.step(gradient.ravel(), rates, momentum=0)


def remaining(epoch: int, epochs: int, step: int, steps: int) -> float:
    """Return the share of the learning rate that is left. It falls from 1 to 0 over the run."""
    return 1 - (epoch - 1 + step / steps) / epochs


def labelled_state(prototypes: np.ndarray, labels: np.ndarray, relevances: np.ndarray) -> State:
    return {
        "prototypes": prototypes,
        "labels": labels.astype(np.int32),
        "relevances": relevances.astype(np.float32),
        "rates": np.ones(len(labels), np.float32),  # OLVQ1's, as shares of the first rate
    }


@dataclass(frozen=True)
class Tuning:
    """A rule, with a learning rate that falls over so many epochs."""

    rule: str
    epochs: int
    rate: float | None = None
    window: float = WINDOW
    epsilon: float = EPSILON

    def advance(
        self, state: State, job: TrainingJob, epoch: int, generator: np.random.Generator
    ) -> State:
        run = self._descend if self.rule in (GRLVQ, GLVQ) else self._attract_and_repel
        return {**state, **run(state, job, epoch, generator)}

    @property
    def _first_rate(self) -> float:
        return self.rate or _USUAL_RATES[self.rule]

    def _descend(
        self, state: State, job: TrainingJob, epoch: int, generator: np.random.Generator
    ) -> State:
        prototypes = Descent(state["prototypes"], job.spreads)
        scales = Descent(np.sqrt(state["relevances"]))
        own = np.arange(job.class_count)[:, None] == state["labels"]
        barred = np.where([~own, own], np.float32(1e30), np.float32(0))
        for step, batch in enumerate(job.batches(STEPS, BATCH, generator)):
            for_prototypes, for_scales = margin_gradients(
                job.features[batch],
                job.weights[batch],
                barred[:, job.labels[batch]],
                prototypes.values,
                scales.values,
            )
            rate = self._first_rate * remaining(epoch, self.epochs, step, STEPS)
            prototypes.step(for_prototypes, rate)
            if self.rule == GRLVQ:
                scales.step(for_scales, rate * _RELEVANCE_RATE)
        relevances = np.square(scales.values)
        # The cost is blind to the overall scale; holding it keeps distances comparable.
        relevances *= state["relevances"].sum() / max(relevances.sum(), TINY)
        learned = {"relevances": relevances} if self.rule == GRLVQ else {}
        return {"prototypes": prototypes.values, **learned}

    def _attract_and_repel(
        self, state: State, job: TrainingJob, epoch: int, generator: np.random.Generator
    ) -> State:
        prototypes, rates = state["prototypes"].copy(), state["rates"].copy()
        scale, count = np.sqrt(state["relevances"]), len(prototypes)
        (low, high), repulsions = _bounds(state, job), _repulsions(state, job)
        # So few samples at a time that they seldom share a winner, as if they came one by one.
        size = int(np.clip(count // 4, 1, BATCH))
        steps = max(_SAMPLES_A_PROTOTYPE * count // size, STEPS)
        opening = 0 if self.rule == OLVQ1 else min(_OLVQ_EPOCHS, self.epochs // 2)
        for step, batch in enumerate(job.batches(steps, size, generator)):
            samples = job.features[batch]
            pairs = several_nearest(samples * scale, prototypes * scale, 2)
            right = state["labels"][pairs] == job.labels[batch]
            signs, offsets = np.where(right, 1.0, -repulsions[pairs]), samples - prototypes[pairs]
            if self.rule == OLVQ1 or epoch <= opening:
                first_rate = _OLVQ_RATE if opening else self._first_rate
                moves = optimised_moves(rates, first_rate, pairs[0], signs[0])
            else:
                left = remaining(epoch - opening, self.epochs - opening, step, steps)
                squared = np.square(offsets) @ state["relevances"]
                moves = self._first_rate * left * self.directions(signs, squared)
            moved = slice(len(moves))
            _move(prototypes, pairs[moved], offsets[moved], moves * job.weights[batch])
            np.clip(prototypes, low, high, out=prototypes)
        return {"prototypes": prototypes, "rates": rates}

    def directions(self, signs: np.ndarray, squared: np.ndarray) -> np.ndarray:
        """Return how each sample moves its nearest prototypes: towards it, or if negative away.

        Both arguments are (2, samples), for the nearest prototype and the next. Signs are
        positive where the prototype's class is right.
        """
        if self.rule == LVQ1:
            return signs[:1]
        right = signs > 0
        in_window = squared[0] > squared[1] * ((1 - self.window) / (1 + self.window)) ** 2
        moves = np.sign(signs) * ((right[0] != right[1]) & in_window)
        return moves + self.epsilon * right.all(axis=0) if self.rule == LVQ3 else moves


def optimised_moves(
    rates: np.ndarray, first_rate: float, winners: np.ndarray, signs: np.ndarray
) -> np.ndarray:
    """Return OLVQ1's moves, (1, samples), and update `rates`, the shares of the first rate."""
    moves = signs * first_rate * rates[winners]
    # α becomes α / (1 ± α), which is to say that 1 / α goes up or down by one.
    rates[:] = 1 / np.maximum(1 / rates + first_rate * np.bincount(winners, signs, len(rates)), 1)
    return moves[None]


def margin_gradients(
    samples: np.ndarray,
    weights: np.ndarray,
    barred: np.ndarray,
    prototypes: np.ndarray,
    scales: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Return the gradients of Σ weight × sigmoid(β (d⁺ − d⁻) / (d⁺ + d⁻)) by prototypes and scales.

    d⁺ and d⁻ are the squared distances, under `scales`, to the nearest right and wrong prototypes.
    `barred` (2, samples, prototypes) is huge for those that are not right, then not wrong.
    """
    ranking = ExhaustiveSearch(prototypes * scales).ranking(samples * scales)
    pairs = (ranking + barred).argmin(axis=2).ravel()
    offsets = prototypes[pairs] - np.concatenate([samples, samples])
    right, wrong = squared_norms(offsets * scales).reshape(2, -1)
    total = right + wrong + TINY
    sharpened = _STEEPNESS / 2 * (right - wrong) / total
    slopes = weights * _STEEPNESS / 4 / np.cosh(sharpened) ** 2 / total
    by_distances = np.concatenate([slopes * wrong / total, -slopes * right / total])
    pulls = offsets * (4 * by_distances)[:, None]
    by_scales = np.einsum("ij,ij->j", pulls, offsets) * scales
    return sums_by(pairs, pulls, len(prototypes)) * np.square(scales), by_scales


def _move(prototypes: np.ndarray, moved: np.ndarray, offsets: np.ndarray, by: np.ndarray) -> None:
    """Apply m += α (x − m), slowed where samples that share a prototype would carry it too far."""
    moved, by = moved.ravel(), by.ravel()
    by = by / np.maximum(2 * np.bincount(moved, np.abs(by))[moved], 1)
    prototypes += sums_by(moved, by[:, None] * offsets.reshape(len(by), -1), len(prototypes))


def _repulsions(state: State, job: TrainingJob) -> np.ndarray:
    """Return how strongly wrong samples repel each prototype: fully, unless they are many.

    LVQ1 and OLVQ1 settle only where right samples outnumber wrong ones. Among many overlapping
    classes none does, and every prototype would be driven out of the data.
    """
    scale, count = np.sqrt(state["relevances"]), len(state["labels"])
    some = job.subset(slice(30 * count))
    winners = nearest(some.features * scale, state["prototypes"] * scale, job.progress)
    is_right = state["labels"][winners] == some.labels
    right, wrong = (np.bincount(winners, some.weights * of, count) for of in (is_right, ~is_right))
    return np.minimum(_MOST_REPULSION * (right + 1) / np.maximum(wrong, TINY), 1)


def _bounds(state: State, job: TrainingJob) -> tuple[np.ndarray, np.ndarray]:
    """Return each prototype's limits: the range of its class, or where it already is.

    LVQ2.1 would otherwise drive prototypes apart without end.
    """
    low, high = job.class_ranges[:, state["labels"]]
    return np.minimum(low, state["prototypes"]), np.maximum(high, state["prototypes"])
