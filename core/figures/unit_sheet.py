"""A self-organising map for a narrow panel: its classes, its U-matrix and its component planes."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterator, Sequence

import numpy as np

from ..methods.predictor import Predictor
from ..methods.prototypes.decoding import planes_of
from ..methods.prototypes.lattice import Lattice
from ..models.model import Model
from ..rasters.styles import HIDDEN_RAMP, INPUT_RAMP, painted, ramp_colours
from ..targets.colours import MARK_COLOUR, rgb_bytes
from .arrangement import PixelBox, map_size
from .node_labels import Line
from .sheet import Sheet, Tile

_COLUMNS, _GUTTER = 3, 8
_MOST_PLANES = 30
_FINENESS = 2  # picture pixels for each of the sheet's, which smooths the slanted edges
_MARK, _MARK_EDGE = (*rgb_bytes([MARK_COLOUR])[0], 255), (255, 255, 255, 255)


class UnitSheets:
    """A self-organising map as a sheet at any snapshot.

    Every picture is a colour for each unit, looked up through one image of unit numbers.
    """

    def __init__(self, model: Model, position: int, width: int, line: int) -> None:
        """`position` is that of one of the model's maps."""
        self._model, self._position, self._line = model, position, line
        unit_map = model.predictor().unit_maps[position]
        self.node, self._count = unit_map.node, len(unit_map.lattice)
        extent = np.ptp(unit_map.lattice.positions, axis=0) + 1.2
        self._pitch = width // _COLUMNS
        self._size = map_size(self._pitch - _GUTTER, extent[0] / extent[1])
        self._units = _unit_image(unit_map.lattice, extent, np.multiply(self._size, _FINENESS))

    def at(self, predictor: Predictor, marked: Collection[int] = ()) -> Sheet:
        from scipy.ndimage import binary_dilation

        lookup = self._units.copy()
        inside = np.isin(lookup, list(marked))
        if inside.any():
            # The palette's last two entries outline the marked units: a white edge, then the mark.
            for entry, reach in enumerate((2 * _FINENESS, _FINENESS + 1), start=self._count + 1):
                lookup[binary_dilation(inside, iterations=reach) & ~inside] = entry
        palette = np.array([(0, 0, 0, 255)] * self._count + [(0,) * 4, _MARK_EDGE, _MARK], np.uint8)
        (across, down), line, tiles = self._size, self._line, []
        for index, (name, note, colours) in enumerate(self._planes(predictor)):
            palette[: self._count, :3] = colours
            picture = painted(palette, lookup)
            row, column = divmod(index, _COLUMNS)
            left, top = column * self._pitch, row * (down + 2 * line + _GUTTER)
            box = PixelBox(left + (self._pitch - across) // 2, top, across, down)
            label = PixelBox(left, top + down, self._pitch, 2 * line)
            tiles.append(Tile(name, picture, box, label, None, [Line(note)]))
        return Sheet(tiles[-1].label.bottom, tiles)

    def unit_at(self, tile: Tile, x: float, y: float) -> int | None:
        if not tile.box.holds(x, y):
            return None
        unit = self._units[
            int((y - tile.box.top) * _FINENESS), int((x - tile.box.left) * _FINENESS)
        ]
        return int(unit) if unit < self._count else None

    def _planes(self, predictor: Predictor) -> Iterator[tuple[str, str, np.ndarray]]:
        """Yield a name, a note and each unit's colour."""
        unit_map, encoding = predictor.unit_maps[self._position], self._model.encoding
        if unit_map.labels is not None:
            yield "Classes", "", self._model.legend.rgb[unit_map.labels]
        yield "Units", "as on the canvas", unit_map.lattice.legend.rgb
        yield "U-matrix", "dark: far apart", _shaded(unit_map.u_matrix, INPUT_RAMP[::-1])
        planes = planes_of(encoding, unit_map)
        for name, values, _ in planes[:: math.ceil(len(planes) / _MOST_PLANES)]:
            yield name, f"{values.min():.4g} to {values.max():.4g}", _shaded(values, HIDDEN_RAMP)


def _shaded(values: np.ndarray, ramp: Sequence[str]) -> np.ndarray:
    return ramp_colours(ramp, (values - values.min()) / max(np.ptp(values), 1e-30))


def _unit_image(lattice: Lattice, extent: np.ndarray, size: np.ndarray) -> np.ndarray:
    """Return the nearest unit to each pixel; `len(lattice)` off the map."""
    x, y = (((np.arange(n) + 0.5) / n * span - 0.6) for n, span in zip(size, extent))
    units = np.full((len(y), len(x)), len(lattice))
    nearest = np.full(units.shape, 0.34 if lattice.hexagonal else 0.5)  # squared, to a corner
    for first in range(0, len(lattice), lattice.columns):
        start, level = lattice.positions[first]
        columns = np.clip(np.round(x - start), 0, lattice.columns - 1).astype(int)
        across, down = np.abs(x - start - columns), np.abs(y - level)[:, None]
        reach = across / 2 + down * 0.866 if lattice.hexagonal else down
        squared = across**2 + down**2
        wins = (squared <= nearest) & (np.maximum(reach, across) <= 0.501)
        units, nearest = np.where(wins, first + columns, units), np.where(wins, squared, nearest)
    return units
