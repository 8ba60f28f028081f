"""The figures of a comparison of methods."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, cast

import numpy as np

from ..base.wording import percent
from ..maps.preview import Preview
from ..methods.base import Method
from ..samples.samples import Samples
from ..samples.table import Table
from ..targets.matrix import ErrorMatrix
from ..targets.ranking import AUC, BALANCED, OVERALL
from ..targets.scores import Scores, ratio
from ..targets.target import Target

_ATTRIBUTES = {OVERALL: "overall", BALANCED: "balanced"}


class SplitResult(NamedTuple):
    """One method on one split."""

    training: float  # the accuracy or R² on the samples that trained
    scores: Scores  # of the held-out samples
    auc: float  # NaN unless there are two classes, and both were held out
    seconds: float  # to train
    threshold: float = math.nan  # for suitability: where the held-out samples were cut

    @property
    def matrix(self) -> ErrorMatrix:
        """Return the scores, for callers that work only on classes."""
        return cast(ErrorMatrix, self.scores)


@dataclass(frozen=True, eq=False)
class Result:
    """One method on all splits."""

    method: Method
    trials: Sequence[SplitResult]
    # The preview's valid cells, by a model of all samples: values, or positions in the legend.
    mapped: np.ndarray = field(default_factory=lambda: np.zeros(0, np.intp))
    seconds_a_million: float = math.nan  # cells mapped, on one thread

    def describe(self, target: Target, rank_by: str) -> str:
        """Return the figure by which it is ranked, and the AUC if it has one."""
        auc = [] if math.isnan(self.mean(AUC)) else [f"AUC {self.mean(AUC):.3f}"]
        if rank_by == BALANCED:
            return ", ".join([f"{percent(self.mean(BALANCED))} balanced", *auc])
        return ", ".join([target.describe_score(self.mean())] * (rank_by == OVERALL) + auc)

    def figures(self, measure: str = OVERALL) -> np.ndarray:
        """Return a held-out figure for each split: one of `MEASURES`, or a score such as "rmse"."""
        if measure == AUC:
            return np.array([trial.auc for trial in self.trials])
        name = _ATTRIBUTES.get(measure, measure)
        return np.array([getattr(trial.scores, name) for trial in self.trials])

    def mean(self, measure: str = OVERALL) -> float:
        """Return the mean of `figures`, over the splits that have one."""
        known = _known(self.figures(measure))
        return float(known.mean()) if len(known) else math.nan

    @property
    def training(self) -> np.ndarray:
        return np.array([trial.training for trial in self.trials])

    @property
    def validation(self) -> np.ndarray:
        """Return each split's held-out accuracy, or R²."""
        return self.figures()

    @property
    def seconds(self) -> float:
        """Return the median time to train, which the first split's imports do not inflate."""
        return float(np.median([trial.seconds for trial in self.trials]))

    @property
    def threshold(self) -> float | None:
        """Return the splits' median threshold, if they have one."""
        known = _known(np.array([trial.threshold for trial in self.trials]))
        return float(np.median(known)) if len(known) else None

    @property
    def scores(self) -> Scores:
        """Return the scores of all splits together."""
        first, *others = (trial.scores for trial in self.trials)
        return first.pooled(others)

    @property
    def matrix(self) -> ErrorMatrix:
        """Return `scores`, for callers that work only on classes."""
        return cast(ErrorMatrix, self.scores)

    @property
    def users(self) -> np.ndarray:
        """Return user's accuracies. A class that was never held out had no chance, and gets NaN."""
        matrix = self.matrix
        return np.where(matrix.reference_totals > 0, matrix.users, np.nan)

    @property
    def shares(self) -> np.ndarray:
        """Return each class's share of the map. Rejected cells make up the rest."""
        count = len(self.trials[0].matrix.legend)
        return ratio(np.bincount(self.mapped, minlength=count)[:count], len(self.mapped))


@dataclass(frozen=True, eq=False)
class Comparison:
    """Several methods on the same splits."""

    samples: Samples
    splits: Sequence[np.ndarray]  # masks of the held-out samples
    results: Sequence[Result]  # the best first
    rank_by: str
    smooth: int
    preview: Preview | None
    warnings: Sequence[str]  # with the reasons why some methods could not run

    @property
    def best(self) -> Result:
        return self.results[0]

    @property
    def held_out_share(self) -> float:
        return float(np.mean(self.splits))

    @property
    def has_auc(self) -> bool:
        return not math.isnan(self.best.mean(AUC))

    def is_clearly_worse(self, result: Result) -> bool:
        """Return whether it trails the best at the 5 % level of Nadeau and Bengio's t-test.

        The splits share samples, so the plain paired test would see differences in noise.
        """
        from scipy.special import stdtrit

        gaps = _known(self.best.figures(self.rank_by) - result.figures(self.rank_by))
        if len(gaps) < 2:
            return False
        overlap = self.held_out_share / (1 - self.held_out_share)
        error = deviation(gaps) * np.sqrt(1 / len(gaps) + overlap)
        return bool(gaps.mean() > stdtrit(len(gaps) - 1, 0.975) * error)


def deviation(values: np.ndarray) -> float:
    """Return the standard deviation over splits; NaN for a single one."""
    known = _known(values)
    return float(known.std(ddof=1)) if len(known) > 1 else math.nan


def _known(values: np.ndarray) -> np.ndarray:
    return values[np.isfinite(values)]


def method_table(comparison: Comparison) -> Table:
    """Return a row for each method, the best first."""
    rows = [_figures(comparison, result) for result in comparison.results]
    columns = {name: np.array([row[name] for row in rows]) for name in rows[0]}
    return Table({"method": [result.method.name for result in comparison.results], **columns})


def _figures(comparison: Comparison, result: Result) -> dict[str, float]:
    target = comparison.samples.supervised()[1]
    score, verb = target.score_key, target.tool
    ranking = {"auc": result.mean(AUC), "auc_sd": deviation(result.figures(AUC))}
    return {
        f"validation_{score}": result.mean(),
        "validation_sd": deviation(result.validation),
        f"training_{score}": result.training.mean(),
        "training_sd": deviation(result.training),
        **result.scores.details(),
        "clearly_worse": int(comparison.is_clearly_worse(result)),
        "train_seconds": result.seconds,
        f"{verb}_seconds": result.seconds_a_million,
        **(ranking if comparison.has_auc else {}),
    }


def class_table(comparison: Comparison) -> Table:
    """Return a row for each method and class."""
    results, names = comparison.results, comparison.samples.labelled()[1].names
    return Table(
        {
            "method": [result.method.name for result in results for _ in names],
            "class": names * len(results),
            "user_accuracy": np.concatenate([result.users for result in results]),
            "producer_accuracy": np.concatenate([result.matrix.producers for result in results]),
            "map_share": np.concatenate([result.shares for result in results]),
        }
    )
