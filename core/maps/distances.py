"""The exact distance from very many cells to the nearest of a few thousand samples.

Space is cut into boxes along the samples' principal axes. The cells of one box are compared, by
matrix products, with the samples in the order of their distance from that box. A cell is finished
as soon as it has a sample that is nearer than all the remaining ones can be.
"""

from __future__ import annotations

import numpy as np

from ..base.blas import matmul
from ..methods.nearest import principal_axes

_CHUNK_VALUES, _LARGEST_CHUNK = 2**22, 2**17
_CELLS_A_BOX, _SAMPLES_A_BOX = 2048, 16  # with fewer, the calls cost more than the boxes save
_FIRST_SAMPLES = 192  # a multiple of 64, at which numpy finds the largest value fastest
_PASS_VALUES = 2**16  # the least work that is worth a round of calls
_TABLE_VALUES = 2**18  # what stays in the CPU's cache


class _Box:
    """The samples, in the order of their squared distances from one box."""

    def __init__(self, samples: np.ndarray, bounds: np.ndarray) -> None:
        order = np.argsort(bounds, kind="stable")
        self._bounds = np.append(bounds[order], np.inf).astype(np.float32)
        # Coordinates near 0 keep more digits in the products.
        self._centre = samples[order[:_SAMPLES_A_BOX]].mean(axis=0)[:, None]
        centred = np.ascontiguousarray(samples[order].T) - self._centre
        # A point x with a last -1/2, times this, gives s·x - |s|²/2: largest for the nearest s.
        self._samples = np.vstack([centred, np.square(centred).sum(axis=0)])

    def squared_distances(self, points: np.ndarray) -> np.ndarray:
        """Return the squared distances of points (features, cells) that lie in the box."""
        terms = np.empty((len(points) + 1, points.shape[1]), np.float32)
        np.subtract(points, self._centre, out=terms[:-1])
        terms[-1] = -0.5
        count = self._samples.shape[1]
        stop = min(_FIRST_SAMPLES, count)
        squares = self._among(0, stop, terms)
        cells = np.flatnonzero(squares > self._bounds[stop])
        while len(cells):
            start, stop = stop, min(stop + max(stop, _PASS_VALUES // len(cells) // 64 * 64), count)
            further = self._among(start, stop, terms.take(cells, axis=1, mode="clip"))
            squares[cells] = least = np.minimum(squares[cells], further)
            cells = cells[least > self._bounds[stop]]
        return squares

    def _among(self, start: int, stop: int, terms: np.ndarray) -> np.ndarray:
        """Return the squared distances to the nearest of a run of the samples."""
        nearest, step = np.empty(terms.shape[1], np.intp), _TABLE_VALUES // (stop - start) + 16
        for first in range(0, len(nearest), step):
            part = slice(first, first + step)
            matmul(terms[:, part].T, self._samples[:, start:stop]).argmax(axis=1, out=nearest[part])
        # BLAS rounds a cell by its place in the matrix, so the product only chooses the sample.
        steps = self._samples[:-1].take(nearest + start, axis=1, mode="clip")
        steps -= terms[:-1]
        steps *= steps
        # numpy would add up a lone column in another order.
        return steps.sum(axis=0) if len(nearest) > 1 else steps.cumsum(axis=0)[-1]


class NearestDistance:
    """Distances to a table of samples (samples, features). It is fastest on whole chunks."""

    def __init__(self, samples: np.ndarray) -> None:
        self._samples = np.ascontiguousarray(samples, dtype=np.float32)
        self.chunk = int(np.clip(_CHUNK_VALUES // samples.shape[1], 64, _LARGEST_CHUNK))
        boxes = min(self.chunk // _CELLS_A_BOX, len(samples) // _SAMPLES_A_BOX)
        self._cut(depth=max(boxes, 1).bit_length() - 1)

    def __call__(self, points: np.ndarray) -> np.ndarray:
        """Return the distances for float32 points (features, cells)."""
        boxes = self._box_of(points)
        order = np.argsort(boxes, kind="stable")
        ends = np.cumsum(np.bincount(boxes, minlength=len(self._boxes)))
        squares = np.empty(len(order), np.float32)
        for box, members in zip(self._boxes, np.split(order, ends[:-1])):
            if len(members):
                squares[members] = box.squared_distances(points.take(members, axis=1, mode="clip"))
        return np.sqrt(squares, out=squares)

    def _cut(self, depth: int) -> None:
        """Halve the samples `depth` times, each time along the axis that is then the widest."""
        self._axes = principal_axes(self._samples)[: max(depth, 1)].astype(np.float32)
        places = self._axes @ self._samples.T
        spreads, boxes = places.std(axis=1), np.zeros(len(self._samples), np.intp)
        low, high = (np.full((1, len(places)), edge) for edge in (-np.inf, np.inf))
        self._cuts: list[tuple[int, np.ndarray]] = []
        for _ in range(depth):
            axis = int(spreads.argmax())
            spreads[axis] /= 2
            parts = (places[axis, boxes == box] for box in range(len(low)))
            middles = np.array([np.median(part) if len(part) else 0 for part in parts], np.float32)
            self._cuts.append((axis, middles))
            boxes = 2 * boxes + (places[axis] >= middles[boxes])
            low, high = low.repeat(2, axis=0), high.repeat(2, axis=0)
            high[::2, axis] = low[1::2, axis] = middles
        outside = (places.T - np.clip(places.T, *edges) for edges in zip(low, high))
        self._boxes = [_Box(self._samples, np.square(steps).sum(axis=1)) for steps in outside]

    def _box_of(self, points: np.ndarray) -> np.ndarray:
        places, boxes = matmul(self._axes, points), np.zeros(points.shape[1], np.uint8)
        for axis, middles in self._cuts:
            boxes += boxes + (places[axis] >= middles.take(boxes, mode="clip"))
        return boxes
