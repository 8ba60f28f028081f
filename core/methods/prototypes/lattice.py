"""The grid on which a self-organising map's units lie, and the map as it is drawn."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ...base.errors import require
from ...base.progress import SILENT, Progress
from ...base.rows import numbered_by_first_row, thinned
from ...targets.colours import hex_colour
from ...targets.legend import Legend, MapClass
from .geometry import nearest, principal_plane, several_nearest, squared_norms, sums_by

LONGEST_SIDE = 64
# Blue, magenta, green and yellow: lightness rises along one diagonal and hue turns along the other.
_CORNERS = np.array([[[28, 60, 190], [226, 44, 96]], [[18, 184, 140], [255, 226, 48]]])

GAUSSIAN, BUBBLE = NEIGHBOURHOODS = ("Gaussian", "Bubble")
FINAL_RADIUS = 0.25
# Going past the mean, as in successive over-relaxation, gets units out of shallow minima.
_OVERSHOOT = 1.7


@dataclass(frozen=True)
class Lattice:
    """The grid of a self-organising map.

    Units are numbered row by row. Neighbours lie at a distance of one.
    """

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


@dataclass(frozen=True)
class Ordering:
    """The schedule of a map's training: a neighbourhood that shrinks over so many epochs."""

    lattice: Lattice
    epochs: int
    neighbourhood: str = GAUSSIAN
    first_radius: float | None = None
    final_radius: float = FINAL_RADIUS

    def start(self, samples: np.ndarray) -> np.ndarray:
        """Return units spread over the samples' principal plane, so the map starts untangled."""
        positions = self.lattice.positions
        extent = np.ptp(positions, axis=0)
        plane = principal_plane(thinned(samples, 4_000))
        offsets = (positions - positions.mean(axis=0)) / np.maximum(extent, 1)
        along = offsets if extent[0] >= extent[1] else offsets[:, ::-1]
        return (samples.mean(axis=0) + 3 * along @ plane).astype(np.float32)

    def radius(self, epoch: int) -> float:
        first = self.first_radius or max(self.lattice.rows, self.lattice.columns) / 6
        first = max(first, self.final_radius)
        # The last fifth stays at the final radius, where the units settle.
        done = min((epoch - 1) / (0.8 * (self.epochs - 1)), 1) if self.epochs > 1 else 1
        return first * (self.final_radius / first) ** done

    def advance(
        self, codebook: np.ndarray, samples: np.ndarray, epoch: int, progress: Progress
    ) -> np.ndarray:
        """Move each unit to the mean of the samples, weighted by how near their winners lie."""
        winners = nearest(samples, codebook, progress)
        hits = np.bincount(winners, minlength=len(codebook)).astype(np.float32)
        totals = np.column_stack([sums_by(winners, samples, len(codebook)), hits])
        moved = codebook.copy()
        for start in range(0, len(codebook), 256):
            progress.check()
            units = slice(start, start + 256)
            pulls = self._kernel(self.lattice.squared_spacings(units), self.radius(epoch)) @ totals
            np.divide(pulls[:, :-1], pulls[:, -1:], out=moved[units], where=pulls[:, -1:] > 0)
        is_settling = epoch == 1 or epoch >= self.epochs - 1
        return moved if is_settling else codebook + _OVERSHOOT * (moved - codebook)

    def _kernel(self, squared_spacings: np.ndarray, radius: float) -> np.ndarray:
        if self.neighbourhood == BUBBLE:
            # A disc of twice the radius has the Gaussian's variance.
            return (squared_spacings <= (2 * radius) ** 2 + 1e-3).astype(np.float32)
        exponents = squared_spacings * np.float32(-0.5 / radius**2)
        # Cut off before denormal numbers, which are slow.
        return np.exp(np.maximum(exponents, -50)) * (exponents > -50)


def merged_units(codebook: np.ndarray, count: int) -> np.ndarray:
    """Return each unit's cluster by Ward's method, numbered in the order of the units."""
    from scipy.cluster.hierarchy import fcluster, ward

    return numbered_by_first_row(fcluster(ward(codebook), count, "maxclust"))
