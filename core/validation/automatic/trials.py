"""Choosing a committee's weights and smoothing on groups that it did not learn from."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...base.progress import Progress
from ...base.rows import rows_by_class
from ...inputs.surroundings import Surroundings
from ...maps.evaluation import evaluate_at
from ...maps.products import Outputs
from ...maps.smoothing import smoothed
from ...methods.committee.members import Member, member_text
from ...methods.committee.method import Committee, Ensemble
from ...models.model import Model
from ...samples.folds import ALWAYS_TRAIN
from ...samples.samples import Samples
from ..candidates import Candidate, fit_folds
from ..folds import assign_folds, fold_masks
from ..held_out import surroundings_of
from .inputs import are_pure

RADII = (0, 1, 2)  # drawn areas are pure inside, and would favour any larger one
_FEW_SAMPLES = 400
_MOST_SAMPLES, _MOST_PROBES, _MOST_PROBE_VALUES = 6_000, 1_500, 12_000_000
_FEWEST_GROUPS, _FEWEST_PURE_GROUPS = 15, 100  # from which the weights are fitted
_PROBES_A_CLASS, _MOST_CLASS_LOSS = 40, 0.25  # smoothing may not cost a class more of its cells
_CHEAP_MEMBERS = 2  # the first are networks, which alone try smoothing where no weights are fitted
_LEAST_WEIGHT = 0.2  # as a share of a member's usual weight
_LEAST_SMOOTHING_GAIN = 0.002  # as a share of the error

_PRIOR_SAMPLES = 40  # the number of independent samples that the usual weights are worth


def are_few(samples: Samples) -> bool:
    """Return whether chance could mislead a choice."""
    labels, target = samples.supervised()
    return target.record_count(labels) < _FEW_SAMPLES


class Trial(NamedTuple):
    model: Model
    held_out: np.ndarray  # rows of the samples
    always_trained: np.ndarray  # those of classes with one area, which smoothing may still erase


class Trials:
    """Committees that each leave out one fold of some samples. Any rows can be given."""

    def __init__(
        self, samples: Samples, committee: Ensemble, smooths: bool, progress: Progress
    ) -> None:
        self._samples, self._committee, self._are_pure = samples, committee, are_pure(samples)
        self._labels, target = samples.supervised()
        self._target = target.fitted(self._labels)  # makes the outputs of all trials comparable
        self._weights = samples.weights  # of the errors by which it chooses
        if isinstance(committee, Committee) and committee.is_balanced:
            totals = np.bincount(self._labels, samples.weights)
            self._weights = samples.weights / totals[self._labels]
        self._order = np.random.default_rng(committee.seed).permutation(len(samples))
        margin, self._probes = 2 * max(RADII), np.empty(0, np.intp)
        if smooths:
            affordable = _MOST_PROBE_VALUES // (len(samples.bands) * (2 * margin + 1) ** 2)
            self._typical = self._order[: min(_MOST_PROBES, affordable)]
            strata = samples.strata()
            each = min(_PROBES_A_CLASS, max(affordable // (strata.max() + 1), 1))
            rare = [
                self._order[at[:each]]
                for at in rows_by_class(strata[self._order], strata.max() + 1)
            ]
            self._probes = np.unique(np.concatenate([self._typical, *rare]))
            self._images = list(surroundings_of(samples.subset(self._probes), margin, progress))

    def choose(
        self, rows: np.ndarray, folds: int, progress: Progress
    ) -> tuple[list[Member] | None, int | None]:
        """Return the members and the smoothing radius that the rows favour, or None for unknown."""
        rows = np.sort(self._order[rows[self._order]][:_MOST_SAMPLES])
        samples, members = self._samples.subset(rows), self._committee.member_list
        groups = len(np.unique(samples.groups))
        weighs = groups >= (_FEWEST_PURE_GROUPS if self._are_pure else _FEWEST_GROUPS)
        if not folds or not (weighs or len(self._probes)):
            return None, None
        tried = members if weighs else members[:_CHEAP_MEMBERS]
        trials = self._fit(rows, tried, folds, progress.part(0, 0.8))
        if not trials:
            return None, None
        if weighs:
            tried = self._weighed(trials, tried, progress.part(0.8, 0.8))
        radius = self._radius(trials, tried, progress.part(0.8, 1))
        return [it for it in tried if it.weight] if weighs else None, radius

    def _fit(
        self, rows: np.ndarray, members: Sequence[Member], count: int, progress: Progress
    ) -> list[Trial]:
        samples = self._samples.subset(rows)
        fewer = {"members": member_text(members), "trees": self._committee.trees // 2}
        candidate = Candidate(self._committee.changed(fewer), samples)
        folds = assign_folds(samples, count, self._committee.seed)
        return [
            Trial(fold.model, rows[fold.held_out], rows[(folds == ALWAYS_TRAIN) & (index == 0)])
            for index, fold in enumerate(fit_folds(candidate, fold_masks(samples, folds), progress))
        ]

    def _weighed(
        self, trials: Sequence[Trial], members: Sequence[Member], progress: Progress
    ) -> list[Member]:
        """Return the members with the weights of least squared error, drawn towards their own."""
        rows = np.concatenate([trial.held_out for trial in trials])
        usual = np.array([member.weight for member in members])
        wanted = self._target.ideal_outputs(self._labels[rows]).T
        errors = np.empty((len(members), *wanted.shape), np.float32)
        tables = [Surroundings.of_table(self._samples.values[it.held_out]) for it in trials]
        for own, alone in zip(errors, np.eye(len(members)).tolist()):
            outputs = [
                self._outputs(_voting(trial.model, members, alone), [table], progress)
                for trial, table in zip(trials, tables)
            ]
            own[:] = np.hstack(outputs).T - wanted
        errors *= np.sqrt(self._weights[rows, None])
        weights = stacking_weights(errors, usual, self._samples.groups[rows])
        sees = np.array([member.sees_context for member in members])
        if self._are_pure and not sees.all() and weights @ sees > usual @ sees:
            # Held-out areas are as pure as the others, and so overstate the context.
            weights = np.where(
                sees, usual, (weights + 1e-9) * (usual @ ~sees) / (weights @ ~sees + 1e-8)
            )
        weights[weights < _LEAST_WEIGHT * usual] = 0
        return [it._replace(weight=own) for it, own in zip(members, weights / weights.sum())]

    def _radius(
        self, trials: Sequence[Trial], members: Sequence[Member], progress: Progress
    ) -> int | None:
        errors = np.full((len(RADII), len(self._probes)), np.nan)
        for index, (model, held_out, always_trained) in enumerate(trials):
            step = progress.step(index, len(trials))
            own = np.flatnonzero(np.isin(self._probes, np.append(held_out, always_trained)))
            model = _voting(model, members, [member.weight for member in members])
            for at, radius in enumerate(RADII if len(own) else ()):
                chosen = [(image, np.isin(image.points, own)) for image in self._images]
                images = [it.narrowed(2 * radius, mask) for it, mask in chosen if mask.any()]
                outputs = self._outputs(replace(model, smooth=radius), images, step.part(0, 0))
                errors[at, own] = self._target.output_loss(outputs, self._labels[self._probes[own]])
            step.advance(1)
        tested = np.isfinite(errors[0])
        rows, errors = self._probes[tested], errors[:, tested]
        if not len(rows):
            return None
        weights = self._weights[rows] * np.isin(rows, self._typical)
        totals = errors @ weights
        # Smoothing costs detail that samples may not show, so a wider radius must earn its place.
        totals *= 1 + _LEAST_SMOOTHING_GAIN * np.array(RADII)
        if are_few(self._samples):  # by a standard error, or chance would choose
            totals += np.linalg.norm((errors - errors[0]) * weights, axis=1)
        if self._target.class_count:
            labels = self._labels[rows]
            # Added to the count, so that a sample or two cannot decide.
            counts = np.bincount(labels) + 5
            losses = np.array([np.bincount(labels, own - errors[0]) / counts for own in errors])
            totals[losses.max(axis=1) > _MOST_CLASS_LOSS] = np.inf
        return RADII[int(np.argmin(totals))]

    def _outputs(
        self, model: Model, images: Sequence[Surroundings], progress: Progress
    ) -> np.ndarray:
        """Return (outputs, points), comparable between models that saw different samples."""
        product = Outputs(smoothed(model, model.predictor()), model.target)
        (outputs,) = evaluate_at([product], model.encoding, images, progress)
        return model.target.outputs_under(self._target, outputs)


def _voting(model: Model, members: Sequence[Member], weights: Sequence[float]) -> Model:
    """Return a committee's model with other weights for the same members."""
    text = member_text(it._replace(weight=weight) for it, weight in zip(members, weights))
    return replace(model, method=model.method.changed({"members": text}))


def stacking_weights(errors: np.ndarray, usual: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Return weights, from 0 and summing to one, that give the members' mean a small squared error.

    `errors` is (members, samples, outputs). The weights are drawn towards the `usual` ones, by the
    penalty Σ (weight − usual)² / usual. It is strong where few samples are independent.
    """
    from scipy.optimize import nnls

    flat = errors.reshape(len(errors), -1).astype(float)
    products = flat @ flat.T
    # How the error at each sample changes with each member's weight.
    together = np.tensordot(usual, errors, 1)
    slopes = np.einsum("msk,sk->ms", errors - together, together)
    firmness = _PRIOR_SAMPLES / independent_count(slopes, groups)
    # Where the weights sum to one, the penalty is Σ weight² / usual, less a constant.
    matrix = products / max(usual @ products @ usual, 1e-30) + np.diag(firmness / usual)
    root = np.linalg.cholesky(matrix)
    weights = nnls(root.T, np.linalg.solve(root, np.ones(len(usual))))[0]
    return weights / weights.sum()


def independent_count(values: np.ndarray, groups: np.ndarray) -> float:
    """Return how many independent samples would measure the means of (rows, samples) as well.

    That is the samples over Kish's design effect. Cells of one area count as little more than one.
    """
    centred = values - values.mean(axis=1, keepdims=True)
    positions = np.unique(groups, return_inverse=True)[1]
    between = sum(float(np.square(np.bincount(positions, row)).sum()) for row in centred)
    return len(groups) / max(between / max(float(np.square(centred).sum()), 1e-30), 1)
