"""The grid on which a self-organising map's units lie, and the map as it is drawn."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ...base.progress import SILENT, Progress
from ...targets.colours import hex_colour
from ...targets.legend import Legend, MapClass
from ..snapshot import require
from .geometry import several_nearest, squared_norms

LONGEST_SIDE = 64
# Blue, magenta, green and yellow: lightness rises along one diagonal and hue turns along the other.
_CORNERS = np.array([[[28, 60, 190], [226, 44, 96]], [[18, 184, 140], [255, 226, 48]]])


@dataclass(frozen=True)
class Lattice:
    """Units are numbered row by row. Neighbours lie at a distance of one."""

    rows: int
    columns: int
    hexagonal: bool

    @classmethod
    def stored(cls, layout: Mapping[str, Any]) -> Lattice:
        """Return the lattice in a snapshot's info, which is not trusted."""
        rows, columns = sides = layout.get("rows", 0), layout.get("columns", 0)
        fits = all(type(side) is int and 1 <= side <= LONGEST_SIDE for side in sides)
        require(fits, "the size of its grid is missing or out of range")
        return cls(rows, columns, bool(layout.get("hexagonal")))

    def __len__(self) -> int:
        return self.rows * self.columns

    @cached_property
    def positions(self) -> np.ndarray:
        """Return each unit's x and y. y rises by row, and odd hexagonal rows are shifted right."""
        row, column = np.divmod(np.arange(len(self)), self.columns)
        if self.hexagonal:
            return np.column_stack([column + row % 2 / 2, row * math.sqrt(3) / 2])
        return np.column_stack([column, row]).astype(np.float64)

    def squared_spacings(self, units: np.ndarray | slice) -> np.ndarray:
        """Return the squared distances on the grid, (these units, all units)."""
        x, y = self.positions.T.astype(np.float32)
        return np.square(x[units, None] - x) + np.square(y[units, None] - y)

    def are_neighbours(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """Return which pairs touch. On a rectangular grid, a corner counts too."""
        return squared_norms(self.positions[first] - self.positions[second]) < 2.5

    @cached_property
    def edges(self) -> np.ndarray:
        """Return the units that share a side, (pairs, 2)."""
        steps = sorted({1, self.columns - 1, self.columns, self.columns + 1} - {0})
        first = np.tile(np.arange(len(self)), len(steps))
        pairs = np.column_stack([first, first + np.repeat(steps, len(self))])
        pairs = pairs[pairs[:, 1] < len(self)]
        return pairs[squared_norms(np.subtract(*self.positions[pairs.T])) < 1.5]

    @cached_property
    def legend(self) -> Legend:
        """Return the units as classes 1 to n, coloured so that neighbours look alike."""
        names = [
            f"Unit {unit + 1} (row {unit // self.columns + 1}, column {unit % self.columns + 1})"
            for unit in range(len(self))
        ]
        return plane_legend(names, self.positions)


def plane_legend(names: Sequence[str], points: np.ndarray) -> Legend:
    """Return classes 1 to n, coloured by where their points (n, 2) lie in a plane."""
    x, y = ((points - points.min(axis=0)) / np.maximum(np.ptp(points, axis=0), 1e-30)).T
    colours = np.einsum("in,jn,ijc->nc", [1 - y, y], [1 - x, x], _CORNERS).round().astype(np.uint8)
    entries = enumerate(zip(names, colours), start=1)
    return Legend(tuple(MapClass(code, name, hex_colour(rgb)) for code, (name, rgb) in entries))


@dataclass(frozen=True, eq=False)
class UnitMap:
    """A trained self-organising map."""

    name: str
    lattice: Lattice
    codebook: np.ndarray  # (units, its features)
    features: np.ndarray  # the positions of its features among the model's
    relevances: np.ndarray  # each feature's weight in the squared distance
    node: int  # the hidden node that holds its winning unit, as a code from 1; the distance follows
    labels: np.ndarray | None = None  # each unit's class or cluster; a dataspace's units have none

    @cached_property
    def u_matrix(self) -> np.ndarray:
        """Return each unit's mean distance, in feature space, to the units beside it."""
        edges, units = self.lattice.edges, len(self.lattice)
        lengths = np.sqrt(squared_norms(np.subtract(*self._weighted[edges.T])))
        totals = np.bincount(edges.ravel(), np.repeat(lengths, 2), units)
        return totals / np.maximum(np.bincount(edges.ravel(), minlength=units), 1)

    def fit_to(self, samples: np.ndarray, progress: Progress = SILENT) -> MapFit:
        """Return how the map fits a table of the model's features, (samples, features)."""
        weighted = samples[:, self.features] * np.sqrt(self.relevances)
        first, second = several_nearest(weighted, self._weighted, 2, progress)
        return MapFit(
            first,
            np.bincount(first, minlength=len(self.lattice)),
            float(np.sqrt(squared_norms(weighted - self._weighted[first])).mean()),
            float(1 - self.lattice.are_neighbours(first, second).mean()),
        )

    @cached_property
    def _weighted(self) -> np.ndarray:
        return self.codebook * np.sqrt(self.relevances)


@dataclass(frozen=True)
class MapFit:
    winners: np.ndarray  # each sample's unit
    hits: np.ndarray  # each unit's number of samples
    quantisation_error: float  # the mean distance from a sample to its unit
    topographic_error: float  # the share of samples whose two nearest units are not neighbours
