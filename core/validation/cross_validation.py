"""Cross-validation that holds out whole areas, and a search that does not mark its own work."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np

from ..base.progress import SILENT, Progress
from ..methods.base import Method
from ..models.fitting import classify_under, fit
from ..models.importance import Importance
from ..samples.folds import ALWAYS_TRAIN, grouped_folds
from ..samples.samples import Samples
from ..targets.matrix import ErrorMatrix
from .importance import HeldOutImportance
from .ranking import HeldOutRanking


@dataclass(frozen=True, eq=False)
class Validation:
    matrix: ErrorMatrix  # pooled over the folds
    fold_accuracies: Sequence[float]
    not_held_out: Sequence[str]  # classes with a single area
    importance: Importance | None = None
    auc: float | None = None  # the area under the ROC curve, for two classes


@dataclass(frozen=True, eq=False)
class Search:
    """The first candidate is the settings as given. Scores are for choosing, not for quoting."""

    candidates: Sequence[dict[str, Any]]
    scores: np.ndarray
    best_without_fold: dict[int, int]

    @property
    def best(self) -> dict[str, Any]:
        return self.candidates[int(np.argmax(self.scores))]


def assign_folds(samples: Samples, count: int, seed: int) -> np.ndarray:
    return grouped_folds(samples.labelled()[0], samples.groups, count, seed)


def usable_folds(samples: Samples, folds: np.ndarray) -> list[int]:
    """The folds that hold samples, and leave two classes to train on."""
    return [fold for fold in np.unique(folds).tolist() if _can_hold_out(samples, folds, [fold])]


def cross_validate(
    classifier: Method,
    samples: Samples,
    folds: np.ndarray,
    progress: Progress = SILENT,
    search: Search | None = None,
    importance: HeldOutImportance | None = None,
) -> Validation | None:
    """None if nothing can be held out. After a search, a fold uses settings chosen without it."""
    labels, legend = samples.labelled()
    usable = usable_folds(samples, folds)
    if not usable:
        return None
    mapped, accuracies = np.full(len(samples), -1), []
    ranking = HeldOutRanking(samples)
    gatherers = (ranking, importance) if importance else (ranking,)
    for index, fold in enumerate(usable):
        held_out = folds == fold
        changes = search.candidates[search.best_without_fold[fold]] if search else {}
        step = progress.step(index, len(usable))
        candidate = classifier.changed(changes)
        mapped[held_out] = predict_held_out(candidate, samples, held_out, step, gatherers)
        accuracies.append(float(np.mean(mapped[held_out] == labels[held_out])))
    tested = mapped >= 0
    matrix = ErrorMatrix.of(legend, mapped[tested], labels[tested])
    untested = [name for name, count in zip(legend.names, matrix.reference_totals) if not count]
    worth = importance.result() if importance else None
    return Validation(matrix, accuracies, untested, worth, ranking.result())


def search_settings(
    classifier: Method, samples: Samples, folds: np.ndarray, progress: Progress = SILENT
) -> Search | None:
    """Nested cross-validation's inner loop. None if there is nothing to try, or too few folds.

    A model trained without two folds scores on each of them for the other's choice, which halves
    the number of fits.
    """
    own = classifier.checked_settings()
    others = [changes for changes in classifier.candidates() if {**own, **changes} != own]
    classes = len(samples.labelled()[1])
    candidates = [{}, *(it for it in others if classifier.changed(it).most_classes >= classes)]
    usable = usable_folds(samples, folds)
    pairs = [pair for pair in combinations(usable, 2) if _can_hold_out(samples, folds, pair)]
    if len(candidates) == 1 or len(usable) < 3 or not pairs:
        return None
    labels = samples.labelled()[0]
    right = {fold: np.zeros(len(candidates)) for fold in usable}
    tested = 0
    for turn, pair in enumerate(pairs):
        held_out = np.isin(folds, pair)
        tested += int(held_out.sum())
        for index, changes in enumerate(candidates):
            step = progress.step(turn, len(pairs)).step(index, len(candidates))
            mapped = predict_held_out(classifier.changed(changes), samples, held_out, step)
            hits = mapped == labels[held_out]
            for outer in pair:
                right[outer][index] += np.count_nonzero(hits & (folds[held_out] != outer))
    choices = {fold: int(np.argmax(scores)) for fold, scores in right.items()}
    return Search(candidates, np.sum(list(right.values()), axis=0) / tested, choices)


def predict_held_out(
    classifier: Method,
    samples: Samples,
    held_out: np.ndarray,
    progress: Progress = SILENT,
    gatherers: Sequence[HeldOutRanking | HeldOutImportance] = (),
) -> np.ndarray:
    """Train without the masked samples and classify them: positions in `samples.legend`."""
    model = fit(classifier, samples.subset(~held_out), progress.quiet())
    for gatherer in gatherers:
        gatherer.add(model, held_out, progress.part(1, 1))
    return classify_under(samples.labelled()[1], model, samples.values[held_out], progress)


def _can_hold_out(samples: Samples, folds: np.ndarray, chosen: Sequence[int]) -> bool:
    rest = samples.labelled()[0][~np.isin(folds, chosen)]
    return ALWAYS_TRAIN not in chosen and len(np.unique(rest)) > 1
