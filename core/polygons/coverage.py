"""The exact share of each cell that each zone covers. Zones may overlap, and be of any size.

GDAL's rasteriser gives a cell to one zone, or to none. Here each edge adds the area to its right
within its cells, and a running sum along the rows fills the zone, as when a font is drawn.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ..rasters.grid import Grid, Window
from .projection import in_every_turn, projected
from .rings import Rings, runs

_BUFFER_CELLS = 2**18
_ROUNDING = 1e-9  # of a cell


class Covering(NamedTuple):
    """Some zones' cells in a window, zone after zone."""

    zones: np.ndarray
    starts: np.ndarray  # where each zone's cells begin, and at last their number
    cells: np.ndarray  # row × the window's width + column
    shares: np.ndarray

    def only(self, valid: np.ndarray) -> Covering:
        """Return it without the cells that a mask over the window leaves out."""
        kept = np.flatnonzero(valid[self.cells])
        starts = np.searchsorted(kept, self.starts)
        return Covering(self.zones, starts, self.cells[kept], self.shares[kept])

    def summed(self, values: np.ndarray) -> np.ndarray:
        """Return each zone's sum of values that go with `cells`."""
        sums, has_cells = np.zeros(len(self.zones)), np.diff(self.starts) > 0
        if len(values):
            sums[has_cells] = np.add.reduceat(values, self.starts[:-1][has_cells])
        return sums

    def by_class(self, weights: np.ndarray, classes: np.ndarray, count: int) -> np.ndarray:
        """Return the sums (classes, zones) of the weights. A class of `count` is none."""
        firsts = np.arange(0, len(self.zones) * (count + 1), count + 1)
        keys = classes.take(self.cells) + firsts.repeat(np.diff(self.starts))
        return np.bincount(keys, weights, len(firsts) * (count + 1)).reshape(-1, count + 1).T[:-1]

    def weighted(self, weights: np.ndarray, planes: Sequence[np.ndarray]) -> np.ndarray:
        """Return the weighted sums (planes, zones) of planes over the window."""
        weights = weights.astype(np.float32)
        sums = [self.summed(plane.take(self.cells) * weights) for plane in planes]
        return np.reshape(sums, (-1, len(self.zones)))


class Zones:
    """Polygons on a grid. A million of them take about 10 bytes for each vertex."""

    def __init__(self, batches: Iterable[tuple[Rings, int]], crs: str, grid: Grid) -> None:
        """Each batch comes with its number of features, in `crs`."""
        self._grid = grid
        parts = zip(*(self._placed(rings, count, crs) for rings, count in batches))
        joined = [np.concatenate(part, axis=-1) for part in parts]
        self._points, self._signs, self._counts, self._boxes, self.sizes = joined
        self._firsts = np.cumsum(self._counts) - self._counts

    def __len__(self) -> int:
        return len(self.sizes)

    @property
    def has_polygons(self) -> bool:
        return bool(self._counts.any())

    def within(self, window: Window) -> tuple[np.ndarray, Window | None]:
        """Return the zones whose boxes reach a window, and the part of it that those cover."""
        left, top, right, bottom = self._boxes
        across = (left < window.column + window.width) & (right > window.column)
        zones = np.flatnonzero(across & (top < window.row + window.height) & (bottom > window.row))
        if not len(zones):
            return zones, None
        columns, rows = self._boxes[:, zones].reshape(2, 2, -1).swapaxes(0, 1)
        return zones, window.intersection(Window.around(columns - [[0], [1]], rows - [[0], [1]]))

    def covering(self, zones: np.ndarray, window: Window) -> Iterator[Covering]:
        """Yield the cells of these zones in a window, a few zones at a time."""
        corner = np.array([[window.column], [window.row]])
        firsts = np.maximum(self._boxes[:2, zones], corner)
        widths, heights = (
            np.minimum(self._boxes[2:, zones], corner + np.c_[list(window[2:])]) - firsts
        )
        batches = np.cumsum((widths + 2) * heights) // _BUFFER_CELLS
        for own in np.split(np.arange(len(zones)), np.flatnonzero(np.diff(batches)) + 1):
            shares = self._shares(zones[own], firsts[:, own], widths[own], heights[own])
            lines, rows = runs(heights[own])
            lengths = widths[own][lines] + 2
            # The cell of each line's first share, less that share's position.
            left, top = (firsts[:, own] - corner)[:, lines]
            offsets = (top + rows) * window.width + left - (np.cumsum(lengths) - lengths)
            covered = np.flatnonzero(shares > _ROUNDING)
            ends = np.cumsum((widths[own] + 2) * heights[own])
            starts = np.searchsorted(covered, np.append(0, ends))
            cells = offsets.repeat(lengths)[covered] + covered
            yield Covering(zones[own], starts, cells, np.minimum(shares[covered], 1))

    def _placed(self, rings: Rings, count: int, crs: str) -> tuple[np.ndarray, ...]:
        """Return the points and signs of closed rings, and each zone's points, box and cells."""
        counts, boxes, grid = np.zeros(count, np.intp), np.zeros((4, count), np.int64), self._grid
        if not len(rings.sizes):
            return np.empty((2, 0), np.float32), np.empty(0, np.int8), counts, boxes, 0.0 * counts
        rings = projected(rings, crs, grid)
        is_far = ~(np.abs(grid.to_cells(*rings.points)).max(axis=0) < 2**40)  # or NaN
        is_lost = np.bincount(rings.owners, rings.by_ring(is_far))[rings.owners]
        rings = rings._replace(points=np.where(rings.by_point(is_lost), 0, rings.points))
        sizes = rings.by_feature(_in_cells(rings, grid).signed_areas(), count)
        rings = _in_cells(in_every_turn(rings, grid), grid)
        signs = np.where((rings.signed_areas() < 0) != rings.is_hole, -1, 1)

        ring, place = runs(rings.sizes + 1)
        is_end, owners = place == rings.sizes[ring], rings.owners[ring]
        points = rings.points[:, rings.starts[ring] + place * ~is_end]
        present, firsts = np.unique(owners, return_index=True)
        boxes[:2, present] = np.floor(np.minimum.reduceat(points, firsts, axis=1))
        boxes[2:, present] = np.ceil(np.maximum.reduceat(points, firsts, axis=1))
        # From the corner of its own box, a point keeps its precision in half of the memory.
        boxes = np.clip(boxes, 0, np.c_[[grid.width, grid.height] * 2])
        boxes[:, (boxes[:2] == boxes[2:]).any(axis=0)] = 0
        return (
            (points - boxes[:2, owners]).astype(np.float32),
            (signs[ring] * ~is_end).astype(np.int8),
            np.bincount(owners, minlength=count),
            boxes,
            sizes,
        )

    def _shares(
        self, zones: np.ndarray, firsts: np.ndarray, widths: np.ndarray, heights: np.ndarray
    ) -> np.ndarray:
        """Return the shares of the zones' boxes end to end. Each line has two spare cells."""
        zone, place = runs(self._counts[zones] - 1)
        edges = self._firsts[zones][zone] + place
        shift = (self._boxes[:2, zones] - firsts)[:, zone]
        (x, y), (next_x, next_y) = (
            self._points[:, edges] + shift,
            self._points[:, edges + 1] + shift,
        )
        signs = self._signs[edges] * np.sign(next_y - y)
        top, bottom = np.clip([np.minimum(y, next_y), np.maximum(y, next_y)], 0, heights[zone])

        # Cut each edge at the lines between rows, and then at those between columns.
        counts = (np.ceil(bottom) - np.floor(top)) * (bottom > top) * (signs != 0)
        edge, step = runs(counts.astype(np.intp))
        zone, rows = zone[edge], np.floor(top[edge]) + step
        ends = np.array([np.maximum(top[edge], rows), np.minimum(bottom[edge], rows + 1)])
        rises = signs[edge] * (ends[1] - ends[0])
        slopes = (next_x - x)[edge] / (next_y - y)[edge]
        left, right = np.sort(x[edge] + (ends - y[edge]) * slopes, axis=0)
        first, last = np.floor(np.clip([left, right], -1, widths[zone]))

        piece, step = runs((last - first).astype(np.intp) + 1)
        columns, left, right, zone = first[piece] + step, left[piece], right[piece], zone[piece]
        low = np.where(step == 0, left, columns)
        high = np.where(columns == last[piece], right, columns + 1)
        parts = np.divide(high - low, right - left, out=np.ones(len(low)), where=right > left)
        rises, columns = rises[piece] * parts, np.maximum(columns, 0)
        beyond = rises * (np.clip((low + high) / 2, 0, widths[zone]) - columns)

        sizes = (widths + 2) * heights
        places = (np.cumsum(sizes) - sizes)[zone] + rows[piece] * (widths[zone] + 2) + columns
        places = np.concatenate([places, places + 1]).astype(np.intp)
        steps = np.bincount(places, np.concatenate([rises - beyond, beyond]), sizes.sum())
        return np.abs(np.cumsum(steps, dtype=float))


def _in_cells(rings: Rings, grid: Grid) -> Rings:
    return rings._replace(points=np.array(grid.to_cells(*rings.points)))
