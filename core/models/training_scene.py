"""What a model keeps of the scene that it was trained on, to tell whether it fits another."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..base.errors import require
from ..methods.snapshot import Snapshot
from ..rasters.grid import Grid
from ..targets.target import Target

_ARRAYS = ("cells", "labels", "strata", "overall", "by_stratum")


@dataclass(frozen=True, eq=False)
class TrainingScene:
    """The scene's grid, its bands' statistics, and the model's own map in some evenly spread cells.

    Statistics are a mean and a standard deviation along the first axis.
    """

    grid: Grid
    cells: np.ndarray  # (2, cells): columns and rows
    labels: np.ndarray  # the map in those cells, as labels of the classes that were learned
    strata: np.ndarray  # of those cells: their class, or their quantile of a quantity
    overall: np.ndarray  # (2, bands)
    by_stratum: np.ndarray  # (2, strata, bands), without outliers; 0 for a stratum of few cells

    def has_statistics(self, overall: np.ndarray) -> bool:
        """Return whether these are its own, however small the bands' units make their values."""
        return np.allclose(overall, self.overall, atol=0)

    def merged(self, positions: Sequence[int]) -> TrainingScene:
        """Return it with each class of the map at its position in a model's `merged`."""
        if not positions:
            return self
        count = max(positions) + 1
        if self.labels.ndim == 1:
            return replace(self, labels=np.array([*positions, count])[self.labels])
        return replace(self, labels=self.labels @ np.eye(count)[list(positions)])

    def stored(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        return self.grid.stored(), {name: getattr(self, name) for name in _ARRAYS}

    @classmethod
    def from_stored(
        cls, entry: Mapping[str, Any], arrays: Mapping[str, np.ndarray], bands: int, target: Target
    ) -> TrainingScene:
        stored, grid = Snapshot(0, arrays), Grid.from_stored(entry, "its training scene")
        overall = stored.array("overall", 2, bands)
        by_stratum = stored.array("by_stratum", 2, None, bands)
        strata = stored.indices("strata", None, below=by_stratum.shape[1])
        cells = stored.indices("cells", 2, len(strata), below=max(grid.window.shape))
        if target.class_count:
            labels = stored.indices("labels", len(strata), below=target.class_count + 1)
        else:
            shares = [len(target.legend)] if target.legend else []
            labels = stored.array("labels", len(strata), *shares)
        largest = max(np.abs(it).max(initial=0) for it in (overall, by_stratum, labels))
        require(len(strata) and largest < 1e38, "its training scene is bad")
        return cls(grid, cells, labels, strata, overall, by_stratum)
