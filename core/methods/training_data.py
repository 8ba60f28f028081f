"""Samples as a method sees them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..base.errors import InputError
from ..base.rows import rows_by_class
from ..inputs.encoding import Encoding
from ..targets.target import Target

_FEWEST_IN_PROPORTION = 30


@dataclass(frozen=True, eq=False)
class TrainingData:
    """Encoded samples. Every class has some, unless the run is a resumed one."""

    features: np.ndarray  # float32 (samples, features), already scaled
    labels: np.ndarray | None  # as `target.encode` gives them; None for clustering
    groups: np.ndarray  # the area or block of each sample: hold these out whole
    target: Target | None
    encoding: Encoding
    weights: np.ndarray  # in proportion to the cells that each sample stands for; about 1
    record_history: bool = True  # False in a fold: only the last snapshot is used, and no curve

    def __len__(self) -> int:
        return len(self.features)

    @property
    def class_names(self) -> Sequence[str]:
        """Return the names of the outputs: the classes, or the one quantity."""
        return self.target.output_names if self.target else []

    @property
    def class_count(self) -> int:
        return len(self.class_names)

    @property
    def targets(self) -> np.ndarray:
        """Return the labels, for a method that cannot do without."""
        if self.labels is None:
            raise InputError("This method needs training areas or a label raster.")
        return self.labels

    @property
    def strata(self) -> np.ndarray:
        """Return each sample's stratum, such as its class. Without labels there is only one."""
        return self.target.strata(self.targets) if self.target else np.zeros(len(self), np.intp)

    @property
    def class_totals(self) -> np.ndarray:
        """Return the summed weight of each class. A sample of fractions counts toward several."""
        if self.targets.ndim == 2:
            return self.weights @ self.targets
        return np.bincount(self.targets, self.weights, self.class_count)

    @property
    def is_weighted(self) -> bool:
        return bool(np.ptp(self.weights) > 1e-6)

    def subset(self, chosen: np.ndarray | slice) -> TrainingData:
        return replace(
            self,
            features=self.features[chosen],
            labels=None if self.labels is None else self.labels[chosen],
            groups=self.groups[chosen],
            weights=self.weights[chosen],
        )

    def reweighted(self, weights: np.ndarray) -> TrainingData:
        """Return the samples with weights in these proportions, and with a mean of 1."""
        return replace(self, weights=weights / weights.mean())

    def capped(self, most: float, fewest: int, seed: int) -> TrainingData:
        """Return about `most` random samples at most, weighted to stand for all of them.

        Each stratum gets its share of the weight, but keeps `fewest` samples if it has them.
        """
        if most >= len(self):
            return self
        generator, strata = np.random.default_rng(seed), self.strata
        weights, total = np.zeros(len(self)), self.weights.sum()
        for rows in rows_by_class(strata, strata.max() + 1):
            if len(rows):
                own = self.weights[rows].sum()
                count = min(max(round(most * own / total), fewest), len(rows))
                kept = generator.choice(rows, count, replace=False)
                weights[kept] = self.weights[kept] * own / self.weights[kept].sum()
        return self.subset(weights > 0).reweighted(weights[weights > 0])

    def in_proportion(self, seed: int) -> TrainingData:
        """Return the samples thinned until each stratum has about its true share of them.

        This is for methods that go by the nearest samples. Weights cannot undo a cap for them, as
        a small neighbourhood would often hold no sample of the common class at all.
        """
        if not self.is_weighted:
            return self
        strata = self.strata
        heaviest = np.max(np.bincount(strata, self.weights) / np.maximum(np.bincount(strata), 1))
        return self.capped(self.weights.sum() / heaviest, _FEWEST_IN_PROPORTION, seed)
