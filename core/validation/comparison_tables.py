"""A comparison as table layers. Accuracies and shares run from 0 to 1."""

from __future__ import annotations

import numpy as np

from ..samples.table import Table
from ..targets.target import Classes
from .comparison_results import Comparison, Result, deviation
from .default_methods import AUC


def method_table(comparison: Comparison) -> Table:
    """Return a row for each method, the best first."""
    rows = [_figures(comparison, result) for result in comparison.results]
    columns = {name: np.array([row[name] for row in rows]) for name in rows[0]}
    return Table({"method": [result.method.name for result in comparison.results], **columns})


def _figures(comparison: Comparison, result: Result) -> dict[str, float]:
    has_classes = isinstance(comparison.samples.target, Classes)
    score, verb = ("accuracy", "classify") if has_classes else ("r2", "predict")
    others = (
        {"balanced_accuracy": result.matrix.balanced}
        if has_classes
        else {name: result.mean(name) for name in ("rmse", "mae", "bias", "concordance")}
    )
    ranking = {"auc": result.mean(AUC), "auc_sd": deviation(result.figures(AUC))}
    return {
        f"validation_{score}": result.mean(),
        "validation_sd": deviation(result.validation),
        f"training_{score}": result.training.mean(),
        "training_sd": deviation(result.training),
        **others,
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
