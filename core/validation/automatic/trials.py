"""Choosing a committee's weights and smoothing on groups that it did not learn from."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple, cast

import numpy as np

from ...base.progress import Progress
from ...base.rows import rows_by_class
from ...methods.committee.members import Member, member_text
from ...methods.committee.method import Committee, Ensemble
from ...models.model import Model
from ...rasters.stack import Cells
from ...samples.folds import ALWAYS_TRAIN
from ...samples.samples import Samples
from ...targets.suitability import PRESENCE, Suitability
from ...targets.target import Classes, Quantity
from ..distilling import answers
from ..distilling_cells import as_cells
from ..folds import Candidate, assign_folds, usable_folds
from ..held_out import surroundings
from ..separation import training_mask
from .inputs import are_pure
from .stacking import stacking_weights

RADII = (0, 1, 2)  # drawn areas are pure inside, and would favour any larger one
_FEW_SAMPLES = 400
_MOST_SAMPLES, _MOST_PROBES, _MOST_PROBE_VALUES = 6_000, 1_500, 12_000_000
_FEWEST_GROUPS, _FEWEST_PURE_GROUPS = 15, 100  # from which the weights are fitted
_PROBES_A_CLASS, _MOST_CLASS_LOSS = 40, 0.25  # smoothing may not cost a class more of its cells
_CHEAP_MEMBERS = 2  # the first are networks, which alone try smoothing where no weights are fitted
_LEAST_WEIGHT = 0.2  # as a share of a member's usual weight
_LEAST_SMOOTHING_GAIN = 0.002  # as a share of the error


def are_few(samples: Samples) -> bool:
    """Return whether chance could mislead a choice. More background points are no more records."""
    if isinstance(samples.target, Suitability):
        return 2 * int(samples.class_counts()[PRESENCE]) < _FEW_SAMPLES
    return len(samples) < _FEW_SAMPLES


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
        self._weights = samples.weights  # of the errors by which it chooses
        if isinstance(committee, Committee) and committee.is_balanced:
            labels = samples.labelled()[0]
            self._weights = samples.weights / np.bincount(labels, samples.weights)[labels]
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
            self._patches = surroundings(samples.subset(self._probes), margin, progress)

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
        samples, trials = self._samples.subset(rows), []
        fewer = {"members": member_text(members), "trees": self._committee.trees // 2}
        candidate = Candidate(self._committee.changed(fewer), samples)
        folds = assign_folds(samples, count, self._committee.seed)
        usable = usable_folds(samples, folds)
        for index, fold in enumerate(usable):
            trained = training_mask(samples, folds == fold)
            model = candidate.fit_on(trained, progress.step(index, len(usable)))
            trials.append(
                Trial(model, rows[folds == fold], rows[(folds == ALWAYS_TRAIN) & (index == 0)])
            )
        return trials

    def _weighed(
        self, trials: Sequence[Trial], members: Sequence[Member], progress: Progress
    ) -> list[Member]:
        """Return the members with the weights of least squared error, drawn towards their own."""
        rows = np.concatenate([trial.held_out for trial in trials])
        usual = np.array([member.weight for member in members])
        errors = np.empty((len(members), *self._wanted(rows).shape), np.float32)
        for own, alone in zip(errors, np.eye(len(members)).tolist()):
            own[:] = np.vstack(
                [
                    self._outputs(
                        _voting(model, members, alone),
                        as_cells(self._samples.values[held_out]),
                        progress,
                    )
                    for model, held_out, _ in trials
                ]
            )
        errors -= self._wanted(rows)
        errors *= np.sqrt(self._weights[rows, None])
        weights = stacking_weights(errors, usual, self._samples.groups[rows])
        sees = np.array([member.sees_context for member in members])
        if self._are_pure and not sees.all() and weights @ sees > usual @ sees:
            # Held-out areas are as pure as the others, and so flatter the context.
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
                cells, centres = self._around(own, 2 * radius)
                outputs = self._outputs(replace(model, smooth=radius), cells, step.part(0, 0))
                errors[at, own] = self._errors(outputs[centres], self._probes[own])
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
        if isinstance(self._samples.target, Classes):
            labels = self._samples.labelled()[0][rows]
            # Added to the count, so that a sample or two cannot decide.
            counts = np.bincount(labels) + 5
            losses = np.array([np.bincount(labels, own - errors[0]) / counts for own in errors])
            totals[losses.max(axis=1) > _MOST_CLASS_LOSS] = np.inf
        return RADII[int(np.argmin(totals))]

    def _around(self, probes: np.ndarray, margin: int) -> tuple[Cells, np.ndarray]:
        """Return the probes' squares side by side, and which of their valid cells are centres."""
        middle, side = self._patches.valid.shape[0] // 2, 2 * margin + 1
        inner = np.arange(middle - margin, middle + margin + 1)
        columns = np.add.outer(probes * (2 * middle + 1), inner).ravel()
        picks = inner[:, None], columns
        cells = Cells(self._patches.values[:, picks[0], picks[1]], self._patches.valid[picks])
        centres = np.zeros(cells.valid.shape, bool)
        centres[margin, margin::side] = True
        return cells, centres[cells.valid]

    def _outputs(self, model: Model, cells: Cells, progress: Progress) -> np.ndarray:
        """Return (valid cells, outputs), comparable between models that saw different samples."""
        found, target = answers(model, cells, progress).astype(float), self._samples.target
        if isinstance(model.target, Quantity):
            return found * model.target.scale + model.target.offset
        legend = cast(Classes, target).legend
        shares = np.zeros((len(found), len(legend)))
        shares[:, legend.positions(model.legend.labels)] = found[:, :-1]
        return shares

    def _wanted(self, rows: np.ndarray) -> np.ndarray:
        labels, target = self._samples.supervised()
        if isinstance(target, Quantity):
            return (np.log(labels[rows]) if target.log else labels[rows])[:, None]
        return np.arange(len(target.output_names)) == labels[rows, None]

    def _errors(self, outputs: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """Return each sample's squared error, or a less noisy form of a wrong class's 1."""
        if isinstance(self._samples.target, Quantity):
            return np.square(outputs - self._wanted(rows))[:, 0]
        sharp = outputs**8
        return 1 - sharp[self._wanted(rows)] / sharp.sum(axis=1) + 0.01


def _voting(model: Model, members: Sequence[Member], weights: Sequence[float]) -> Model:
    """Return a committee's model with other weights for the same members."""
    text = member_text(it._replace(weight=weight) for it, weight in zip(members, weights))
    return replace(model, method=model.method.changed({"members": text}))
