"""The training samples of one run of a prototype method."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from ...base.progress import Progress
from ...base.rows import rows_by_class

State = dict[str, np.ndarray]  # a snapshot's arrays; each epoch makes a new one


@dataclass(frozen=True, eq=False)
class TrainingJob:
    """The samples of one run, with what is worked out from them once."""

    features: np.ndarray  # (samples, features)
    labels: np.ndarray  # all zero where `class_count` is zero, and the samples are only clustered
    class_count: int
    weights: np.ndarray  # of each sample, with a mean of one
    layout: Mapping[str, Any]  # the sizes that were settled before training; the snapshots' info
    progress: Progress

    @cached_property
    def class_sizes(self) -> np.ndarray:
        return np.bincount(self.labels, minlength=self.class_count)

    @cached_property
    def spreads(self) -> np.ndarray:
        """Return each feature's standard deviation."""
        return self.features.std(axis=0)

    @cached_property
    def class_ranges(self) -> np.ndarray:
        """Return the least and greatest values, (2, classes, features); inf and -inf if none."""
        rows = rows_by_class(self.labels, self.class_count)
        low = [self.features[own].min(axis=0, initial=np.inf) for own in rows]
        return np.array([low, [self.features[own].max(axis=0, initial=-np.inf) for own in rows]])

    def subset(self, chosen: np.ndarray | slice) -> TrainingJob:
        features, labels = self.features[chosen], self.labels[chosen]
        return replace(self, features=features, labels=labels, weights=self.weights[chosen])

    def batches(
        self, count: int, size: int, generator: np.random.Generator
    ) -> Iterator[np.ndarray]:
        """Yield samples' positions in random order. None comes again until all have come."""
        total, available = count * size, len(self.labels)
        rounds = range(-(-total // available))
        order = [generator.choice(available, min(total, available), replace=False) for _ in rounds]
        for batch in np.concatenate(order)[:total].reshape(count, size):
            self.progress.check()
            yield batch

    def lacking(self, owners: np.ndarray) -> np.ndarray:
        """Return the classes that have samples but are not among these."""
        return np.setdiff1d(np.flatnonzero(self.class_sizes), owners)
