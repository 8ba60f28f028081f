"""Cross-validation that holds out whole groups of samples."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from ..base.defaults import on_held_out
from ..base.errors import InputError
from ..base.progress import SILENT, Progress
from ..base.wording import counted, listed
from ..models.importance import Importance, permutation_importance, report_sets
from ..models.model import Model
from ..samples.samples import Samples
from ..targets.legend import Legend, MapClass
from ..targets.matrix import ErrorMatrix
from ..targets.ranking import RocCurve, roc_curve
from ..targets.scores import QuantityScores, Scores
from .candidates import Candidate, Fold, fit_folds
from .folds import buffer_cells, distances_to_training, fold_masks, held_out_label
from .held_out import HeldOut


class HeldOutImportance:
    """Gathers importance during cross-validation, from each fold's model on its unseen samples.

    Inputs and classes are those of the `final` model, which was trained on all the `samples`.
    """

    def __init__(self, final: Model, samples: Samples) -> None:
        self._samples, self._sets = samples.under(final.target), report_sets(final, samples.values)
        self._folds: list[Importance] = []
        self._has_same_inputs = True

    def add(self, fold: Fold) -> None:
        samples, model = self._samples, fold.model
        # Importance cannot be added up over folds that chose other inputs.
        self._has_same_inputs &= fold.samples.bands == samples.bands
        if not self._has_same_inputs:
            return
        own = samples.subset(fold.held_out)
        labels, target = own.supervised()
        # Values are drawn from all samples, since a few areas alone may vary too little.
        found = permutation_importance(
            model,
            own.values,
            target.translated(labels, model.target),
            self._sets,
            fold.progress,
            samples.values,
            float(fold.held_out.mean()),
            own.weights,
        )
        # A fold's model lacks any class that lies wholly in that fold.
        known = model.target.translated(np.arange(found.tested.shape[1]), target)
        tested = np.bincount(target.score_columns(labels), own.weights, target.class_count)[None]
        lost = np.zeros((1, len(self._sets), tested.shape[1]))
        lost[..., known], tested[:, known] = found.lost, found.tested
        self._folds.append(replace(found, lost=lost, tested=tested))

    def result(self) -> Importance | None:
        if not (self._folds and self._has_same_inputs):
            return None
        lost = np.concatenate([fold.lost for fold in self._folds])
        tested = np.concatenate([fold.tested for fold in self._folds])
        trials = sum(fold.trials for fold in self._folds)
        return Importance(self._sets, lost, tested, trials, held_out=True)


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
        entry = {
            "folds": list(self.fold_scores),
            "not_held_out": list(self.not_held_out),
            "auc": self.auc,
            "label": self.label,
        }
        scores: Any = self.scores
        if not isinstance(scores, ErrorMatrix):
            return {"scores": asdict(scores), **entry}
        counts = [*scores.counts.tolist(), scores.rejected.tolist()]
        return {"legend": asdict(scores.legend), "counts": counts, **entry}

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
    final: Model | None = None,
    importance: HeldOutImportance | None = None,
) -> Validation | None:
    """Return the figures of models that each leave out one fold. None if none can be left out.

    The `final` model, trained on all samples, lends the folds' models its threshold and the scale
    of its probabilities.
    """
    masks = fold_masks(candidate.samples, folds, candidate.smooth)
    if not masks:
        return None
    held_out = HeldOut.blank(candidate.samples)
    for fold in fit_folds(candidate, masks, progress):
        fold = fold._replace(model=_deciding_like(fold.model, final)) if final else fold
        if importance:
            importance.add(fold)
        found, rows = fold.predict(), fold.held_out
        found.folds[:] = folds[rows]
        found.distances[:] = distances_to_training(fold.samples, rows, fold.trained)
        for name, column in vars(held_out).items():
            column[rows] = getattr(found, name)
    return scored(candidate.samples, held_out, importance.result() if importance else None)


def scored(samples: Samples, held_out: HeldOut, importance: Importance | None = None) -> Validation:
    """Return the figures of held-out predictions, weighted back to the labelled cells."""
    labels, target = samples.supervised()

    def score(rows: np.ndarray) -> Scores:
        return target.score(held_out.predicted[rows], labels[rows], samples.weights[rows])

    scores = score(held_out.tested)
    by_fold = [score(rows).overall for rows in held_out.fold_masks()]
    untested = target.absent_from(labels[held_out.tested])
    areas = [curve.area for curve in fold_curves(samples, held_out)]
    auc = float(np.mean(areas)) if areas else None
    label, boyce = held_out_label(samples), None
    if areas:
        rows = np.isfinite(held_out.probability)
        boyce = target.boyce_index(held_out.probability[rows], labels[rows], samples.weights[rows])
    return Validation(scores, by_fold, untested, importance, auc, held_out, label, boyce)


def log_validation(
    validation: Validation | None, samples: Samples, smooth: int, progress: Progress
) -> None:
    noun, reach = samples.group_noun, buffer_cells(samples, smooth)
    if validation is None:
        apart = f" more than {counted(reach, 'cell')} from the rest" if reach else ""
        progress.warn(f"Accuracy cannot be measured: there is no second {noun}{apart} to hold out.")
        return
    if validation.not_held_out:
        progress.warn(
            f"Not validated, because they have only one {noun}: {listed(validation.not_held_out)}."
        )
    folds = len(validation.fold_scores)
    progress.log(f"Accuracy {validation.label}: {validation.scores.describe()}, in {folds} folds.")
    for name, figure in (("AUC", validation.auc), ("Boyce index", validation.boyce)):
        if figure is not None:
            progress.log(f"{name} {validation.label}: {figure:.3f}.")


def fold_curves(samples: Samples, held_out: HeldOut) -> list[RocCurve]:
    """Return the ROC curve of each fold that holds both of two classes.

    Each fold is ranked on its own, since the folds' models learned from other shares of classes.
    Where the groups are so few that no fold holds both, all folds are ranked together.
    """
    labels, ranked = samples.supervised()[0], np.isfinite(held_out.probability)
    both = [rows for rows in held_out.fold_masks() if ranked[rows].all() and np.ptp(labels[rows])]
    if not both and ranked.any() and np.ptp(labels[ranked]):
        both = [ranked]
    return [
        roc_curve(held_out.probability[rows], labels[rows] == 1, samples.weights[rows])
        for rows in both
    ]


def _deciding_like(model: Model, final: Model) -> Model:
    """Return a fold's model with the final one's threshold and sharpness.

    Folds skip the calibration of the sharpness, because it does not change the predicted class.
    """
    own, known = model.snapshot(), final.snapshot().arrays
    if "sharpness" in own.arrays and "sharpness" in known:
        own = replace(own, arrays={**own.arrays, "sharpness": known["sharpness"]})
    return replace(model, snapshots=(own,), threshold=final.threshold)
