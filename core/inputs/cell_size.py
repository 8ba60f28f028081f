"""The size of cells on the ground, and the grid on which a model's neighbourhoods keep theirs."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np

from ..base.errors import InputError
from ..rasters.grid import Grid, spatial_reference
from ..rasters.ground import SCALE_TOLERANCE, geocentric, is_on_earth, unit_metres
from .derivation import require_stored, stored_names, stored_numbers

_TOLERANCE = 0.01  # between cell sizes that count as the same
_COARSEST = 1.25  # times the training cells: larger cells have lost the detail that was learned
_FINEST = 1000
_NODES = (65, 17)  # rows and columns at which cells are measured


def cell_metres(grid: Grid, columns: np.ndarray, rows: np.ndarray) -> list[np.ndarray]:
    """Return the width and the height of some cells on the ground, as arrays that broadcast.

    A projection that is true to scale within 1 % counts at face value, as in other tools. Without
    a CRS, coordinates are taken as metres.
    """
    return [_interpolate(lattice, grid, columns, rows) for lattice in _lattices(grid)]


@dataclass(frozen=True)
class CellSize:
    """The width and the height of the cells that a model was trained on."""

    units: tuple[float, ...]  # in the units of the CRS
    metres: tuple[float, ...]  # at the centre of the grid
    unit: str  # the unit, with the projection where that is not true to scale; empty without a CRS

    @classmethod
    def of(cls, grid: Grid) -> CellSize:
        centre = np.array([[(grid.width - 1) / 2]]), np.array([[(grid.height - 1) / 2]])
        metres = tuple(side.item() for side in cell_metres(grid, *centre))
        if not grid.crs:
            return cls(grid.cell_size, metres, "")
        reference = spatial_reference(grid.crs)
        if reference.IsGeographic():
            return cls(grid.cell_size, metres, f"{reference.GetAngularUnits():.6g} radians")
        projection = "" if _lattices(grid)[0].size == 1 else reference.GetAttrValue("PROJECTION")
        unit = f"{reference.GetLinearUnits():.6g} m {projection}".strip()
        return cls(grid.cell_size, metres, unit)

    def working_grid(self, grid: Grid) -> Grid:
        """Return the grid itself if its cells have this size, and else its extent in such cells."""
        given = CellSize.of(grid)
        # Cells of equal degrees count as equal at any latitude, so that a part of the training
        # rasters gives the same map as the whole.
        alike = self.unit == given.unit or not (self.unit and given.unit)
        across, down = (
            np.divide(self.units, given.units) if alike else np.divide(self.metres, given.metres)
        )
        if max(abs(across - 1), abs(down - 1)) <= _TOLERANCE:
            return grid
        if (
            across * down < _COARSEST**-2
            or not 0.1 < min(across, down) <= max(across, down) < _FINEST
        ):
            raise InputError(
                f"The model looks at the neighbours of cells of {self}, and these rasters have "
                f"cells of {given}. Give it rasters that are at least as fine as in training, "
                "and check their CRS, or train a model on this cell size."
            )
        left, a, b, top, d, e = grid.transform
        transform = (left, a * across, b * down, top, d * across, e * down)
        width, height = max(1, round(grid.width / across)), max(1, round(grid.height / down))
        return replace(grid, width=width, height=height, transform=tuple(map(float, transform)))

    def __str__(self) -> str:
        return f"{self.metres[0]:.4g} × {self.metres[1]:.4g} {'m' if self.unit else 'units'}"

    def stored(self) -> dict[str, Any]:
        return {"units": list(self.units), "metres": list(self.metres), "unit": self.unit}

    @classmethod
    def from_stored(cls, entry: Any) -> CellSize:
        units, metres = stored_numbers(entry["units"], 2), stored_numbers(entry["metres"], 2)
        require_stored(min(*units, *metres) > 0, "cell sizes")
        return cls(units, metres, stored_names([entry["unit"]], 1)[0])


@lru_cache(maxsize=8)
def _lattices(grid: Grid) -> list[np.ndarray]:
    """Return widths and heights at evenly spaced nodes; one node along a side where they agree."""
    face_values = [np.array([[side * unit_metres(grid.crs)]]) for side in grid.cell_size]
    if not is_on_earth(grid.crs):
        return face_values
    rows, columns = np.meshgrid(
        np.linspace(0.5, grid.height - 0.5, _NODES[0]),
        np.linspace(0.5, grid.width - 0.5, _NODES[1]),
        indexing="ij",
    )
    lattices = []
    for across, down in ((0.5, 0), (0, 0.5)):
        edges = (grid.to_map(columns + way * across, rows + way * down) for way in (-1, 1))
        ends = [geocentric(x, y, grid.crs) for x, y in edges]
        lengths = np.linalg.norm(ends[1] - ends[0], axis=0)
        if not (lengths > 0).any():
            raise InputError("The rasters lie outside the world of their CRS. Check the CRS.")
        lengths = np.where(lengths > 0, lengths, np.median(lengths[lengths > 0]))
        lattices.append(lengths[:, :1] if np.allclose(lengths, lengths[:, :1], 1e-5) else lengths)
    errors = [np.abs(own / face - 1).max() for own, face in zip(lattices, face_values)]
    is_true_to_scale = max(errors) <= SCALE_TOLERANCE and not grid.is_in_degrees
    return face_values if is_true_to_scale else lattices


def _interpolate(
    lattice: np.ndarray, grid: Grid, columns: np.ndarray, rows: np.ndarray
) -> np.ndarray:
    if lattice.size == 1:
        return lattice
    row, down = _between(rows, grid.height, len(lattice))
    if lattice.shape[1] == 1:
        return lattice[row, 0] * (1 - down) + lattice[row + 1, 0] * down
    column, across = _between(columns, grid.width, lattice.shape[1])
    left, right = (
        lattice[row, side] * (1 - down) + lattice[row + 1, side] * down
        for side in (column, column + 1)
    )
    return left * (1 - across) + right * across


def _between(cells: np.ndarray, length: int, nodes: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the node before each cell, and the share of the way from there to the next."""
    places = np.clip(cells / max(length - 1, 1), 0, 1) * (nodes - 1)
    before = np.minimum(places.astype(np.intp), nodes - 2)
    return before, places - before
