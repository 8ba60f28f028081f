"""The one evaluation path. Files, the canvas, thumbnails and animations all call `evaluate`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Protocol, runtime_checkable

import numpy as np

from ..base.progress import SILENT, Progress
from ..inputs.encoding import Encoding
from ..inputs.filters import trim
from ..methods.predictor import Predictor
from ..models.decisions import classes_and_probabilities, given_classes, redecided
from ..rasters.geotiff import Layout
from ..rasters.grid import Window
from ..rasters.stack import Cells, Stack
from ..targets.target import QUANTITY
from .smoothing import Smoothed, guided_filter

# BLAS rounds the ragged end of a matrix differently. With chunks padded to this many cells, a
# cell's result does not depend on where a window happens to end.
_PADDING = 64


class EncodedCells:
    """The valid cells of a window, encoded a chunk at a time while they are in the CPU's cache.

    With `keep` they are encoded once instead, for a view that is evaluated at many snapshots.
    """

    def __init__(self, encoding: Encoding, cells: Cells, keep: bool = False) -> None:
        self.encoding, self.valid = encoding, cells.valid
        self.count = int(np.count_nonzero(cells.valid))
        self.values = cells.values.reshape(len(cells.values), -1)
        if self.count < cells.valid.size:
            self.values = np.compress(cells.valid.ravel(), self.values, axis=1)
        self._kept = self._encode(0, self.count) if keep else None

    def chunks(self, size: int) -> Iterator[tuple[slice, np.ndarray]]:
        """Yield a slice of the valid cells with their features. The last may be padded."""
        size = max(size // _PADDING, 1) * _PADDING
        for start in range(0, self.count, size):
            stop = min(start + size, self.count)
            kept = self._kept
            features = self._encode(start, stop) if kept is None else kept[:, start : start + size]
            yield slice(start, stop), features

    def _encode(self, start: int, stop: int) -> np.ndarray:
        count = stop - start
        shape = (len(self.encoding.feature_names), count + -count % _PADDING)
        features = np.empty(shape, dtype=np.float32)
        self.encoding.encode(self.values[:, start:stop], features[:, :count])
        features[:, count:] = 0
        return features


class Chunk:
    """Some cells' features, and what has been worked out from them, for products to share."""

    def __init__(self, features: np.ndarray) -> None:
        self.features = features
        self._classes: dict[Predictor, np.ndarray] = {}
        self._outputs: dict[Predictor, np.ndarray] = {}
        self._nodes: dict[Predictor, tuple[np.ndarray, np.ndarray]] = {}

    def classes(self, predictor: Predictor) -> np.ndarray:
        if predictor not in self._classes:
            self._classes[predictor] = given_classes(predictor, self.features)
        return self._classes[predictor]

    def probabilities(self, predictor: Predictor) -> np.ndarray:
        if predictor not in self._outputs:
            self.know(predictor, *classes_and_probabilities(predictor, self.features))
        return self._outputs[predictor]

    def values(self, predictor: Predictor) -> np.ndarray:
        """Return a quantity as its method learned it, (1, cells)."""
        if predictor not in self._outputs:
            self._outputs[predictor] = predictor.scores(self.features)
        return self._outputs[predictor]

    def nodes(self, predictor: Predictor) -> tuple[np.ndarray, np.ndarray]:
        if predictor not in self._nodes:
            self._nodes[predictor] = predictor.nodes(self.features)
        return self._nodes[predictor]

    def know(self, predictor: Predictor, classes: np.ndarray, outputs: np.ndarray) -> None:
        """Take a predictor's classes, and its probabilities or values, as given."""
        self._classes.setdefault(predictor, classes)
        self._outputs[predictor] = outputs


class Product(Protocol):
    """Something that can be mapped: the class, the confidence, some nodes."""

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

    Smoothing knows only these cells, so it is final only `margin_of(products)` from their edges.
    """
    results = [
        np.empty((len(product.layout.band_names), cells.count), product.layout.dtype)
        for product in products
    ]
    predictors = {product.predictor for product in products}
    known: dict[Predictor, tuple[np.ndarray, np.ndarray]] = {
        it: _smoothed(it, cells, progress) for it in predictors if isinstance(it, Smoothed)
    }
    # These are much faster on long runs of cells than on the chunks that suit a method.
    for it in {it for product in products for it in getattr(product, "precomputed", ())}:
        known[it] = _scored(it, cells, progress)
    for part, features in cells.chunks(min(predictor.chunk for predictor in predictors)):
        progress.check()
        chunk, padded = Chunk(features), slice(part.start, part.start + features.shape[1])
        for predictor, (classes, outputs) in known.items():
            chunk.know(predictor, classes[padded], outputs[:, padded])
        # Last to first: callers list the class first, and it comes free after the probabilities.
        for product, result in zip(reversed(products), reversed(results)):
            result[:, part] = product.compute(chunk)[..., : part.stop - part.start]
    return [
        _spread(result, cells.valid, product.layout.nodata)
        for product, result in zip(products, results)
    ]


def margin_of(products: Sequence[Product]) -> int:
    """Return the cells that must be read on every side of a window to smooth these products."""
    return max(p.predictor.margin if isinstance(p.predictor, Smoothed) else 0 for p in products)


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


def _smoothed(
    predictor: Smoothed, cells: EncodedCells, progress: Progress
) -> tuple[np.ndarray, np.ndarray]:
    """Return the classes and the smoothed outputs of the valid cells, padded as chunks are."""
    plain, count = predictor.unsmoothed, cells.count
    is_quantity, length = predictor.target.kind == QUANTITY, count + -count % _PADDING
    classes = np.zeros(length, np.uint16)
    rows = np.empty((predictor.class_count + 1, length), np.float32)  # the guide comes last
    for part, features in cells.chunks(plain.chunk):
        progress.check()
        padded = slice(part.start, part.start + features.shape[1])
        if is_quantity:
            rows[:-1, padded] = plain.scores(features)
        else:
            classes[padded], rows[:-1, padded] = classes_and_probabilities(plain, features)
        rows[-1, padded] = predictor.guide(features)

    def as_plane(row: np.ndarray) -> np.ndarray:
        return np.pad(_spread(row[None, :count], cells.valid, 0)[0], predictor.margin)

    outputs, valid = rows[:-1], np.pad(cells.valid, predictor.margin)
    planes = guided_filter(map(as_plane, outputs), as_plane(rows[-1]), valid, predictor.radius)
    for row, plane in zip(outputs, planes):
        progress.check()
        row[:count] = plane.ravel() if count == plane.size else plane[cells.valid]
    if is_quantity:
        return classes, outputs
    np.maximum(outputs, 0, out=outputs)
    outputs /= outputs.sum(axis=0)
    return redecided(classes, outputs, plain.threshold), outputs


def _scored(
    predictor: Predictor, cells: EncodedCells, progress: Progress
) -> tuple[np.ndarray, np.ndarray]:
    """Return no classes, and one row of scores for the valid cells, padded as chunks are."""
    scores = np.empty((1, cells.count + -cells.count % _PADDING), np.float32)
    for part, features in cells.chunks(predictor.chunk):
        progress.check()
        scores[:, part.start : part.start + features.shape[1]] = predictor.scores(features)
    return np.empty(0), scores


def _spread(result: np.ndarray, valid: np.ndarray, nodata: float) -> np.ndarray:
    if result.shape[1] == valid.size:
        return result.reshape(-1, *valid.shape)
    planes = np.full((len(result), *valid.shape), nodata, dtype=result.dtype)
    for plane, values in zip(planes, result):
        plane[valid] = values
    return planes
