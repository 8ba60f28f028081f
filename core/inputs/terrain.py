"""Slope, aspect, curvature and relative height from an elevation band, at several scales."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..base.errors import InputError
from ..rasters.access import open_raster
from ..rasters.bands import Band, Kind
from ..rasters.grid import Grid, spatial_reference
from ..rasters.source import Source
from .cell_size import cell_metres
from .derivation import (
    Block,
    Derivation,
    require_stored,
    stored_numbers,
    stored_position,
    stored_radii,
    window_name,
)
from .filters import box_mean, box_means, box_sums, trim, zero_filled

FLAT = -1.0  # the aspect of level ground
_MEASURES = {
    "slope": Kind.CONTINUOUS,
    "aspect": Kind.ANGLE,
    "curvature": Kind.CONTINUOUS,
    "relative height": Kind.CONTINUOUS,
}
_METRES = {
    **dict.fromkeys(["m", "metre", "meter", "metres", "meters"], 1.0),
    **dict.fromkeys(["ft", "foot", "feet"], 0.3048),
    **dict.fromkeys(["us survey foot", "us-ft", "ftus", "foot_us"], 1200 / 3937),
    **{"dm": 0.1, "cm": 0.01, "mm": 0.001},
}


@dataclass(frozen=True)
class Terrain(Derivation):
    """Four measures of the surface in each of some square windows.

    At radius 1, slope and aspect are Horn's, in degrees, as in `gdaldem`. Curvature is -100 times
    the Laplacian in 1/m, so it is positive on crests. Wider windows average the gradients and the
    curvatures inside them, with most weight in the middle. Relative height is metres above the
    window's mean.
    """

    key = "terrain"

    radii: tuple[int, ...]
    position: int
    height_unit: float = 1.0  # in metres
    step: tuple[float, float] = (1.0, 1.0)  # between thinned cells, across and down

    def __post_init__(self) -> None:
        if not 1e-6 <= self.height_unit <= 1e6:
            raise InputError(f"HEIGHT_UNIT must be a length in metres, not {self.height_unit}.")

    @property
    def margin(self) -> int:
        return max(self._reaches)

    @property
    def bands(self) -> tuple[Band, ...]:
        return tuple(
            Band("", f"{measure} {window_name(radius)}", kind)
            for radius in self.radii
            for measure, kind in _MEASURES.items()
        )

    @property
    def sources(self) -> tuple[tuple[int, ...], ...]:
        return ((self.position,),) * len(self.bands)

    def compute(self, block: Block, out: np.ndarray) -> None:
        heights = zero_filled(block.values[self.position], block.valid, np.dtype(np.float64))
        heights = heights * self.height_unit
        inner, cells = block.trimmed(1), block.trimmed(self.margin)
        surface = _derivatives(heights, block.valid, *self._spacing(inner))
        smoothed = (
            _bell_mean(trim(surface, self.margin - r), trim(inner.valid, self.margin - r), r - 1)
            for r in self._reaches
        )
        means = box_means(heights, self._reaches, block.valid)
        offsets = _centroid_offsets(block.valid, self._reaches)
        width, height = self._spacing(cells)
        for index, ((across, down, laplacian), mean, offset) in enumerate(
            zip(smoothed, means, offsets)
        ):
            slope, aspect, curvature, relative = out[4 * index : 4 * index + 4]
            slope[...], aspect[...] = _slope_and_aspect(across, down, block.grid)
            curvature[...] = -100 * laplacian
            above = trim(heights, self.margin) - mean
            if offset is not None:
                # Beside nodata the mean lies off centre, and a plain slope would look like a ridge.
                above += across * width * offset[0] + down * height * offset[1]
            stretch = self._reaches[index] * math.sqrt(math.prod(self.step)) / self.radii[index]
            relative[...] = (above / stretch**2).astype(np.float32)

    def thinned(self, across: float, down: float) -> Derivation:
        return replace(self, step=(across, down))

    def describe(self, bands: Sequence[Band]) -> str:
        unit = "metres" if self.height_unit == 1 else f"units of {self.height_unit:.4g} m"
        return (
            f"Slope, aspect, curvature and relative height of “{bands[self.position].name}”, with "
            f"heights in {unit}, in windows of {', '.join(map(window_name, self.radii))} cells."
        )

    def stored(self) -> dict[str, Any]:
        return {"radii": list(self.radii), "position": self.position, "unit": self.height_unit}

    @classmethod
    def from_stored(cls, entry: Mapping[str, Any], bands: Sequence[Band]) -> Derivation:
        (unit,) = stored_numbers([entry["unit"]])
        require_stored(1e-6 <= unit <= 1e6, "units")
        position = stored_position(entry["position"], bands, Kind.CONTINUOUS)
        return cls(stored_radii(entry["radii"]), position, unit)

    @property
    def _reaches(self) -> list[int]:
        """Return the radii, counted in the cells that are read."""
        return [max(1, round(radius / math.sqrt(math.prod(self.step)))) for radius in self.radii]

    def _spacing(self, block: Block) -> list[np.ndarray]:
        sides = cell_metres(block.grid, block.columns, block.rows)
        return [(side * step).astype(np.float32) for side, step in zip(sides, self.step)]


def height_unit_of(source: Source, label: str) -> float:
    """Return the metres in one unit of an elevation band.

    It is the band's own unit, or the vertical unit of the CRS, or else the horizontal one, as
    `gdaldem` assumes. Where that is degrees, heights are taken as metres.
    """
    number = next(band.number for band in source.bands if band.label == label)
    dataset = open_raster(source.uri, source.name)
    declared = (dataset.GetRasterBand(number).GetUnitType() or "").strip().lower()
    if declared in _METRES or not source.grid.crs:
        return _METRES.get(declared, 1.0)
    reference = spatial_reference(source.grid.crs)
    if reference.IsCompound():
        return reference.GetTargetLinearUnits("VERT_CS")
    return reference.GetLinearUnits() if reference.IsProjected() else 1.0


def _derivatives(
    heights: np.ndarray, valid: np.ndarray, width: np.ndarray, height: np.ndarray
) -> np.ndarray:
    """Return the gradient across, the gradient down and the Laplacian, without the outer cells."""
    rises = _rises(heights, valid)
    across = sum(w * (rises[row, 1] - rises[row, -1]) for row, w in ((-1, 1), (0, 2), (1, 1)))
    down = sum(w * (rises[1, side] - rises[-1, side]) for side, w in ((-1, 1), (0, 2), (1, 1)))
    bends = rises[0, 1] + rises[0, -1], rises[1, 0] + rises[-1, 0]
    laplacian = bends[0] / (width * width) + bends[1] / (height * height)
    return np.array([across / (8 * width), down / (8 * height), laplacian])


def _rises(heights: np.ndarray, valid: np.ndarray) -> dict[tuple[int, int], np.ndarray]:
    """Return each neighbour's height above a cell, by (row, column) offset.

    A missing neighbour continues the plane of the others, so the map loses no rim.
    """
    rows, columns = valid.shape

    def beside(plane: np.ndarray, row: int, column: int) -> np.ndarray:
        return plane[1 + row : rows - 1 + row, 1 + column : columns - 1 + column]

    sides, corners = [(0, 1), (0, -1), (1, 0), (-1, 0)], [(1, 1), (1, -1), (-1, 1), (-1, -1)]
    rises = {
        way: (beside(heights, *way) - beside(heights, 0, 0)).astype(np.float32)
        for way in sides + corners
    }
    if not valid.all():
        for row, column in sides:
            mirrored = -rises[-row, -column] * beside(valid, -row, -column)
            np.copyto(rises[row, column], mirrored, where=~beside(valid, row, column))
        for row, column in corners:
            continued = rises[row, 0] + rises[0, column]
            np.copyto(rises[row, column], continued, where=~beside(valid, row, column))
    return rises


def _bell_mean(values: np.ndarray, valid: np.ndarray, radius: int) -> np.ndarray:
    """Return the mean under bell-shaped weights, as three box means in turn.

    A plain mean of derivatives depends only on the window's outline, and maps as a plaid.
    """
    for step in filter(None, ((radius + turn) // 3 for turn in range(3))):
        values, valid = box_mean(values, step, valid), trim(valid, step)
    return values


def _slope_and_aspect(
    across: np.ndarray, down: np.ndarray, grid: Grid
) -> tuple[np.ndarray, np.ndarray]:
    """Return degrees, with aspect clockwise from the y axis, also on rotated and south-up grids."""
    (_, a, b, _, d, e), (width, height) = grid.transform, grid.cell_size
    west = across * np.float32(-a / width) + down * np.float32(-b / height)
    south = across * np.float32(-d / width) + down * np.float32(-e / height)
    steepness, degrees = np.sqrt(west * west + south * south), np.float32(180 / math.pi)
    aspect = np.arctan2(west, south) * degrees
    aspect += np.float32(360) * (aspect < 0)
    aspect[steepness == 0] = FLAT
    return np.arctan(steepness) * degrees, aspect


def _centroid_offsets(valid: np.ndarray, radii: Sequence[int]) -> Iterator[np.ndarray | None]:
    """Yield the columns and rows from each cell to the centroid of its window's valid cells."""
    if valid.all():
        yield from [None] * len(radii)
        return
    # Whole numbers are summed exactly, so the result does not depend on where the block starts.
    places = np.indices(valid.shape, dtype=np.int32)[::-1]
    own = trim(places, max(radii))
    for sums in box_sums(np.array([*(places * valid), valid], dtype=np.int32), radii):
        yield (sums[:2] - sums[2] * own) / np.maximum(sums[2], 1)
