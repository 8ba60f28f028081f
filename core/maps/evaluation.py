"""The one evaluation path. Files, the canvas, thumbnails and animations all call `evaluate`.

It runs each `Step`, such as smoothing, on the whole window, and then the products chunk by chunk.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import Protocol, runtime_checkable

import numpy as np

from ..base.progress import SILENT, Progress
from ..inputs.encoding import Encoding
from ..inputs.filters import trim
from ..inputs.stack import Stack
from ..inputs.surroundings import Surroundings
from ..methods.predictor import Predictor
from ..rasters.geotiff import Layout
from ..rasters.grid import Window
from ..rasters.windows import Cells, Places
from ..targets.answers import Answers

# BLAS rounds the ragged end of a matrix differently. With chunks padded to this many cells, a
# cell's result does not depend on where a window happens to end.
_PADDING = 64


class EncodedCells:
    """The valid cells of a window, encoded a chunk at a time while they are in the CPU's cache.

    With `keep` they are encoded once instead, for a view that is evaluated at many snapshots.
    """

    def __init__(self, encoding: Encoding, cells: Cells, keep: bool = False) -> None:
        self.encoding, self.valid, self.places = encoding, cells.valid, cells.places
        self.count = int(np.count_nonzero(cells.valid))
        self.values = self._valid_cells(cells.values)
        self._kept = self._encode(0, self.count) if keep else None

    @property
    def padded_count(self) -> int:
        return self.count + -self.count % _PADDING

    def chunks(self, size: int) -> Iterator[tuple[slice, np.ndarray]]:
        """Yield a slice of the valid cells with their features. Both run on to `padded_count`."""
        size = max(size // _PADDING, 1) * _PADDING
        for start in range(0, self.count, size):
            stop = min(start + size, self.count)
            kept = self._kept
            features = self._encode(start, stop) if kept is None else kept[:, start : start + size]
            yield slice(start, start + features.shape[1]), features

    def spread(self, rows: np.ndarray, nodata: float) -> np.ndarray:
        """Return values of the valid cells (bands, cells) as (bands, rows, columns)."""
        rows, valid = rows[:, : self.count], self.valid
        if self.count == valid.size:
            return rows.reshape(-1, *valid.shape)
        planes = np.full((len(rows), *valid.shape), nodata, dtype=rows.dtype)
        for plane, values in zip(planes, rows):
            plane[valid] = values
        return planes

    def gathered(self, planes: np.ndarray) -> np.ndarray:
        """Return the valid cells of planes as (bands, `padded_count`). `spread` is the reverse."""
        return np.pad(self._valid_cells(planes), [(0, 0), (0, self.padded_count - self.count)])

    def _valid_cells(self, planes: np.ndarray) -> np.ndarray:
        rows = planes.reshape(len(planes), -1)
        return rows if self.count == self.valid.size else np.compress(self.valid.ravel(), rows, 1)

    def _encode(self, start: int, stop: int) -> np.ndarray:
        count = stop - start
        shape = (len(self.encoding.feature_names), count + -count % _PADDING)
        features = np.empty(shape, dtype=np.float32)
        self.encoding.encode(self.values[:, start:stop], features[:, :count])
        features[:, count:] = 0
        return features


class Step(Predictor):
    """A predictor that `evaluate` runs on a whole window before any product asks for its outputs.

    A step may need each cell's neighbours, or may just be much faster on long runs of cells.
    """

    margin = 0  # the cells that it needs on every side
    cell_bytes = 4  # the memory that it takes

    def run(self, cells: EncodedCells, progress: Progress) -> tuple[np.ndarray, np.ndarray]:
        """Return classes (cells,), if it has any, and outputs (outputs, cells), both padded."""
        scores = np.empty((1, cells.padded_count), np.float32)
        for part, features in cells.chunks(self.chunk):
            progress.check()
            scores[:, part] = self.scores(features)
        return np.empty(0), scores


class Chunk:
    """Some cells' features, and what has been worked out from them, for products to share."""

    def __init__(self, features: np.ndarray) -> None:
        self.features = features
        self._answers: dict[Predictor, Answers] = {}
        self._nodes: dict[Predictor, tuple[np.ndarray, np.ndarray]] = {}

    def answers(self, predictor: Predictor) -> Answers:
        return self._answers.setdefault(predictor, Answers(predictor, self.features))

    def nodes(self, predictor: Predictor) -> tuple[np.ndarray, np.ndarray]:
        if predictor not in self._nodes:
            self._nodes[predictor] = predictor.nodes(self.features)
        return self._nodes[predictor]

    def know(self, step: Step, classes: np.ndarray, outputs: np.ndarray) -> None:
        """Take a step's classes and outputs as its answers."""
        self._answers[step] = Answers(step, self.features, outputs, outputs, classes)


class Product(Protocol):
    """Something that can be mapped: the class, the confidence, some nodes.

    One that reads other steps than its predictor lists them as `precomputed`.
    """

    layout: Layout
    predictor: Predictor

    def compute(self, chunk: Chunk) -> np.ndarray:
        """Return the chunk's values as (bands, cells), or (cells,) for one band."""


@runtime_checkable
class Tallied(Protocol):
    """A product with some cells that the log should count."""

    def tally(self, values: np.ndarray) -> int | np.integer:
        """Return the count among `values`, the product's at the valid cells of a window."""

    def tally_sentence(self, count: int) -> str: ...


def evaluate(
    products: Sequence[Product], cells: EncodedCells, progress: Progress = SILENT
) -> list[np.ndarray]:
    """Return each product as (bands, rows, columns), with its nodata where cells are not valid.

    Steps know only these cells, so a result is final only `margin_of(products)` from their edges.
    """
    results = [
        np.empty((len(product.layout.band_names), cells.count), product.layout.dtype)
        for product in products
    ]
    known = {step: step.run(cells, progress) for step in steps_of(products)}
    for part, features in cells.chunks(min(product.predictor.chunk for product in products)):
        progress.check()
        chunk = Chunk(features)
        for step, (classes, outputs) in known.items():
            chunk.know(step, classes[part], outputs[:, part])
        # Last to first: callers list the class first, and it comes free after the probabilities.
        for product, result in zip(reversed(products), reversed(results)):
            result[:, part] = product.compute(chunk)[..., : cells.count - part.start]
    return [cells.spread(own, product.layout.nodata) for product, own in zip(products, results)]


def steps_of(products: Sequence[Product]) -> set[Step]:
    used = (it for own in products for it in (own.predictor, *getattr(own, "precomputed", ())))
    return {predictor for predictor in used if isinstance(predictor, Step)}


def margin_of(products: Sequence[Product]) -> int:
    """Return the cells that must be read on every side of a window for these products."""
    return max((step.margin for step in steps_of(products)), default=0)


def evaluate_window(
    products: Sequence[Product],
    encoding: Encoding,
    stack: Stack,
    window: Window,
    progress: Progress = SILENT,
) -> tuple[list[np.ndarray], Cells]:
    """Return the products in a window of the stack, the same in any window, and its cells."""
    margin = margin_of(products)
    cells = stack.read(window.padded(margin))
    results = evaluate(products, EncodedCells(encoding, cells), progress)
    own = Cells(trim(cells.values, margin), trim(cells.valid, margin))
    return [trim(result, margin) for result in results], own


def evaluate_at(
    products: Sequence[Product],
    encoding: Encoding,
    images: Iterable[Surroundings],
    places: Places | None,
    progress: Progress = SILENT,
) -> list[np.ndarray]:
    """Return each product as (bands, points), for the images' points in ascending order."""
    points, parts = [], []
    for image in images:
        cells = image.placed(places) if places else image.cells
        results = evaluate(products, EncodedCells(encoding, cells), progress)
        points.append(image.points)
        parts.append(list(map(image.at_points, results)))
    order = np.argsort(np.concatenate(points))
    return [np.concatenate(own, axis=1)[:, order] for own in zip(*parts)]
