"""Permutation importance: the accuracy that a model loses when an input is shuffled.

After Breiman (2001). It tells what this model relies on, not what matters on the ground: an input
that others duplicate can be shuffled at no cost, so correlated inputs are also shuffled together.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from ..base.parallel import ordered_map
from ..base.progress import SILENT, Progress
from ..base.rows import thinned
from ..inputs.components import correlated_inputs
from ..methods.base import in_chunks
from ..targets.scores import ratio
from .model import Model

InputSets = Sequence[Sequence[int]]

# Classifications for all sets together, and the bounds on one set's share of them.
_TRIALS, _FEWEST_TRIALS, _MOST_TRIALS = 100_000, 500, 10_000
_FEWEST_OF_A_CLASS = 20


@dataclass(frozen=True, eq=False)
class Importance:
    """Counts of samples, kept apart by fold. Without validation there is one fold.

    For a quantity or fractions there is one column of squared errors, and a drop is one in R².
    """

    sets: InputSets  # the positions of the inputs that were shuffled together
    lost: np.ndarray  # (folds, sets, classes): right answers lost, less those gained
    tested: np.ndarray  # (folds, classes)
    trials: int  # the classifications behind each set's figures
    held_out: bool = False

    @property
    def drops(self) -> np.ndarray:
        """Return each set's fall in overall accuracy. Chance can make it negative."""
        return self.lost.sum(axis=(0, 2)) / self.tested.sum()

    @property
    def fold_drops(self) -> np.ndarray:
        """Return the fall in overall accuracy as (folds, sets)."""
        return self.lost.sum(axis=2) / self.tested.sum(axis=1, keepdims=True)

    @property
    def class_drops(self) -> np.ndarray:
        """Return the fall in producer's accuracy (sets, classes). NaN where few were tried."""
        tested = self.tested.sum(axis=0)
        enough = tested * min(1, self.trials / tested.sum()) >= _FEWEST_OF_A_CLASS
        return np.where(enough, ratio(self.lost.sum(axis=0), tested), np.nan)

    def weights(self) -> np.ndarray:
        """Return the drops as weights whose mean is 1. They are equal if no set matters."""
        gains = np.maximum(self.drops, 0)
        return gains / gains.mean() if gains.any() else np.ones(len(gains))


def permutation_importance(
    model: Model,
    values: np.ndarray,
    labels: np.ndarray | None = None,
    sets: InputSets | None = None,
    progress: Progress = SILENT,
    donors: np.ndarray | None = None,
    share: float = 1.0,
    weights: np.ndarray | None = None,
) -> Importance:
    """Measure it on a table (samples, inputs), for each input alone unless `sets` are given.

    Without `labels`, the model's own predictions count as right. Shuffled values come from the
    table `donors`, by default `values`. `share` scales the effort.
    """
    encoding, predictor = model.encoding, model.predictor()
    sets = sets or [[position] for position in range(len(encoding.inputs))]
    donors = values if donors is None else donors
    trials = int(share * np.clip(_TRIALS // len(sets), _FEWEST_TRIALS, _MOST_TRIALS)) + 1
    generator = np.random.default_rng(model.method.seed)
    rows = np.resize(generator.permutation(len(values)), trials)
    features = encoding.encode(values[rows].T)
    shuffled = encoding.encode(donors[generator.integers(len(donors), size=trials)].T)

    def predicted(inputs: Sequence[int]) -> np.ndarray:
        mixed = np.where(np.isin(encoding.feature_inputs, inputs)[:, None], shuffled, features)
        return in_chunks(
            partial(model.predict_features, predictor), mixed, predictor.chunk, progress
        ).T

    given, target = predicted([]), model.target
    truth = given if labels is None else labels[rows]
    columns, width = target.score_columns(truth), max(target.class_count, 1)
    stands_for = (1 if weights is None else weights[rows]) * len(values) / trials

    def total(losses: np.ndarray) -> np.ndarray:
        return np.bincount(columns, losses * stands_for, width)[:width]

    before, lost = total(target.loss(given, truth)), []
    for index, found in enumerate(ordered_map(predicted, sets, progress.threads)):
        lost.append(total(target.loss(found, truth)) - before)
        progress.advance((index + 1) / len(sets))
    tested = total(np.maximum(target.baseline_loss(truth), 1e-30))
    return Importance(sets, np.array([lost]), np.array([tested]), trials)


def inputs_and_groups(model: Model, values: np.ndarray) -> list[list[int]]:
    """Return each input alone, then each group of correlated inputs."""
    encoding = model.encoding
    features = encoding.encode_rows(thinned(values, 4_000))
    groups = correlated_inputs(features, encoding.feature_inputs)
    alone = [[position] for position in range(len(encoding.inputs))]
    return alone + [group for group in groups if len(group) > 1]


def source_bands(model: Model) -> list[list[int]]:
    """Return each layer's band with the bands derived from it. Empty if none is derived."""
    count, sources = len(model.layer_bands), model.recipe.sources
    return [
        [band, *(count + at for at, own in enumerate(sources) if band in own)]
        for band in range(count if any(sources) else 0)
    ]


def report_sets(model: Model, values: np.ndarray) -> InputSets:
    """Return the sets that a report shows: `inputs_and_groups`, then `source_bands`."""
    return [*inputs_and_groups(model, values), *source_bands(model)]
