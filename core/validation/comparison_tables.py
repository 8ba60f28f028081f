"""A comparison as table layers. Accuracies and shares run from 0 to 1."""

from __future__ import annotations

import numpy as np

from ..samples.table import Table
from .comparison import Comparison, deviation


def method_table(comparison: Comparison) -> Table:
    results = comparison.results
    return Table(
        {
            "method": [result.classifier.name for result in results],
            "validation_accuracy": np.array([result.validation.mean() for result in results]),
            "validation_sd": np.array([deviation(result.validation) for result in results]),
            "training_accuracy": np.array([result.training.mean() for result in results]),
            "training_sd": np.array([deviation(result.training) for result in results]),
            "balanced_accuracy": np.array([result.matrix.balanced for result in results]),
            "clearly_worse": [int(comparison.is_clearly_worse(result)) for result in results],
            "train_seconds": np.array([result.seconds for result in results]),
            "classify_seconds": np.array([result.seconds_a_million for result in results]),
        }
    )


def class_table(comparison: Comparison) -> Table:
    results, names = comparison.results, comparison.samples.labelled()[1].names
    return Table(
        {
            "method": [result.classifier.name for result in results for _ in names],
            "class": names * len(results),
            "user_accuracy": np.concatenate([result.users for result in results]),
            "producer_accuracy": np.concatenate([result.matrix.producers for result in results]),
            "map_share": np.concatenate([result.shares for result in results]),
        }
    )
