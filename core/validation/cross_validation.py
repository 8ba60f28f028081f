"""Cross-validation that holds out whole groups of samples."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, Callable

import numpy as np

from ..base.defaults import on_held_out
from ..base.errors import InputError
from ..base.progress import SILENT, Progress
from ..models.importance import Importance
from ..models.model import Model
from ..samples.samples import Samples
from ..targets.legend import Legend, MapClass
from ..targets.matrix import ErrorMatrix
from ..targets.ranking import RocCurve, roc_curve
from ..targets.scores import QuantityScores, Scores
from ..targets.suitability import PRESENCE, Suitability, boyce_index
from .folds import Candidate, held_out_label, usable_folds
from .held_out import HeldOut, predict_at
from .importance import HeldOutImportance
from .separation import distances_to_training, training_mask


@dataclass(frozen=True, eq=False)
class Validation:
    """The figures of a cross-validation."""

    scores: Scores  # pooled over the folds
    fold_scores: Sequence[float]  # each fold's `Scores.overall`
    not_held_out: Sequence[str]  # classes with a single group
    importance: Importance | None = None
    auc: float | None = None  # for two classes: the folds' mean area under the ROC curve
    held_out: HeldOut | None = None  # not kept by `stored`
    label: str = on_held_out()  # the words that follow its figures
    boyce: float | None = None  # for suitability: the continuous Boyce index

    @property
    def matrix(self) -> ErrorMatrix:
        """Return the error matrix, for callers that work only on classes."""
        if not isinstance(self.scores, ErrorMatrix):
            raise InputError("Only classes have an error matrix. See `validation.scores`.")
        return self.scores

    def with_legend(self, legend: Legend) -> Validation:
        """Return the figures with other names, codes or colours for the same classes."""
        return replace(self, scores=replace(self.matrix, legend=legend))

    def stored(self) -> dict[str, Any]:
        """Return the main figures as JSON, for a project."""
        scores: Any = self.scores
        own = (
            {
                "legend": asdict(scores.legend),
                "counts": [*scores.counts.tolist(), scores.rejected.tolist()],
            }
            if isinstance(scores, ErrorMatrix)
            else {"scores": asdict(scores)}
        )
        folds, missing = list(self.fold_scores), list(self.not_held_out)
        return {
            **own,
            "folds": folds,
            "not_held_out": missing,
            "auc": self.auc,
            "label": self.label,
        }

    @classmethod
    def from_stored(cls, entry: Mapping[str, Any]) -> Validation:
        scores: Scores
        if "scores" in entry:
            scores = QuantityScores(**entry["scores"])
        else:
            classes = tuple(MapClass(**fields) for fields in entry["legend"]["classes"])
            table = np.array(entry["counts"], np.int64).reshape(len(classes) + 1, len(classes))
            scores = ErrorMatrix(Legend(classes, entry["legend"]["textual"]), table[:-1], table[-1])
        label = str(entry.get("label", on_held_out()))
        return cls(scores, entry["folds"], entry["not_held_out"], auc=entry.get("auc"), label=label)


def cross_validate(
    candidate: Candidate,
    folds: np.ndarray,
    progress: Progress = SILENT,
    *,
    chosen_without: Callable[[int], Candidate] | None = None,
    final: Model | None = None,
    importance: HeldOutImportance | None = None,
) -> Validation | None:
    """Return the figures of models that each leave out one fold. None if none can be left out.

    After a search, `chosen_without` gives each fold's own candidate. The `final` model, trained on
    all samples, lends the folds' models its threshold and the scale of its probabilities.
    """
    usable = usable_folds(candidate.samples, folds, candidate.smooth)
    held_out = HeldOut.blank(candidate.samples)
    for index, fold in enumerate(usable):
        own, step = (
            chosen_without(fold) if chosen_without else candidate,
            progress.step(index, len(usable)),
        )
        rows = folds == fold
        trained = training_mask(own.samples, rows, own.smooth)
        model = own.fit_on(trained, step)
        model = _deciding_like(model, final) if final else model
        if importance:
            importance.add(model, rows, step.part(1, 1))
        found = predict_at(model, own.samples.subset(rows), step.part(1, 1))
        found.folds[:], found.distances[:] = fold, distances_to_training(own.samples, rows, trained)
        for name, column in vars(held_out).items():
            column[rows] = getattr(found, name)
    if not usable:
        return None
    return scored(candidate.samples, held_out, importance.result() if importance else None)


def scored(samples: Samples, held_out: HeldOut, importance: Importance | None = None) -> Validation:
    """Return the figures of held-out predictions, weighted back to the labelled cells."""
    labels, target = samples.supervised()

    def score(rows: np.ndarray) -> Scores:
        return target.score(held_out.predicted[rows], labels[rows], samples.weights[rows])

    scores = score(held_out.tested)
    by_fold = [score(rows).overall for rows in _fold_masks(held_out)]
    totals = scores.reference_totals if isinstance(scores, ErrorMatrix) else ()
    untested = [name for name, count in zip(target.output_names, totals) if not count]
    areas = [curve.area for curve in fold_curves(samples, held_out)]
    auc = float(np.mean(areas)) if areas else None
    label, boyce = held_out_label(samples), None
    if areas and isinstance(target, Suitability):
        rows = np.isfinite(held_out.probability)
        boyce = boyce_index(
            held_out.probability[rows], labels[rows] == PRESENCE, samples.weights[rows]
        )
    return Validation(scores, by_fold, untested, importance, auc, held_out, label, boyce)


def fold_curves(samples: Samples, held_out: HeldOut) -> list[RocCurve]:
    """Return the ROC curve of each fold that holds both of two classes.

    Each fold is ranked on its own, since the folds' models learned from other shares of classes.
    Where the groups are so few that no fold holds both, all folds are ranked together.
    """
    labels, ranked = samples.supervised()[0], np.isfinite(held_out.probability)
    both = [rows for rows in _fold_masks(held_out) if ranked[rows].all() and np.ptp(labels[rows])]
    if not both and ranked.any() and np.ptp(labels[ranked]):
        both = [ranked]
    return [
        roc_curve(held_out.probability[rows], labels[rows] == 1, samples.weights[rows])
        for rows in both
    ]


def _fold_masks(held_out: HeldOut) -> list[np.ndarray]:
    return [held_out.folds == fold for fold in np.unique(held_out.folds[held_out.tested])]


def _deciding_like(model: Model, final: Model) -> Model:
    """A fold's model is spared the calibration of its confidence, which is one number."""
    own, known = model.snapshot(), final.snapshot().arrays
    if "sharpness" in own.arrays and "sharpness" in known:
        own = replace(own, arrays={**own.arrays, "sharpness": known["sharpness"]})
    return replace(model, snapshots=(own,), threshold=final.threshold)
