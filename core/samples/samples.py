"""Cells with their values, their classes and the areas that they came from."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..base.errors import InputError
from ..rasters.bands import Band
from ..targets.legend import Legend


@dataclass(frozen=True, eq=False)
class Samples:
    """In the grid's row order, so that the order of features has no effect on a model."""

    bands: tuple[Band, ...]
    values: np.ndarray  # float64 (samples, bands)
    labels: np.ndarray | None  # positions in the legend; None where the scene is only clustered
    legend: Legend | None
    groups: np.ndarray  # what validation holds out whole: an area, or a spatial block
    positions: np.ndarray  # (samples, 2): each cell's centre, x and y in the grid's CRS
    areas: np.ndarray  # the position of each sample's feature among those given; -1 without one
    group_noun: str = "area"
    notes: tuple[str, ...] = ()  # what was left out and why

    def __len__(self) -> int:
        return len(self.values)

    def subset(self, chosen: np.ndarray) -> Samples:
        """The samples that a mask or indices pick. The legend stays whole."""
        return replace(
            self,
            values=self.values[chosen],
            labels=None if self.labels is None else self.labels[chosen],
            groups=self.groups[chosen],
            positions=self.positions[chosen],
            areas=self.areas[chosen],
        )

    def with_legend(self, legend: Legend) -> Samples:
        """The same samples under a legend that holds all of their classes."""
        labels, own = self.labelled()
        return replace(self, labels=legend.positions(own.labels)[labels], legend=legend)

    def without_empty_classes(self) -> Samples:
        labels, legend = self.labelled()
        return self.with_legend(legend.subset(np.unique(labels)))

    def labelled(self) -> tuple[np.ndarray, Legend]:
        """The labels and the legend, for callers that cannot do without."""
        if self.labels is None or self.legend is None:
            raise InputError("This needs training areas or a label raster.")
        return self.labels, self.legend

    def class_counts(self) -> np.ndarray:
        labels, legend = self.labelled()
        return np.bincount(labels, minlength=len(legend))
