"""The one evaluation path. Files, the canvas, thumbnails and animations all call `evaluate`."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Protocol, runtime_checkable

import numpy as np

from ..base.progress import SILENT, Progress
from ..inputs.encoding import Encoding
from ..methods.predictor import Predictor
from ..rasters.bands import Kind
from ..rasters.geotiff import Layout
from ..rasters.stack import Cells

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
        """(which of the valid cells, their features), the last perhaps padded."""
        size = max(size // _PADDING, 1) * _PADDING
        for start in range(0, self.count, size):
            stop = min(start + size, self.count)
            kept = self._kept
            features = self._encode(start, stop) if kept is None else kept[:, start : start + size]
            yield slice(start, stop), features

    def neutral_counts(self) -> Counter[int]:
        """By input, the cells on flat ground or in a category not seen in training."""
        return Counter(
            {
                position: int(np.count_nonzero(entry.is_neutral(self.values[position])))
                for position, entry in enumerate(self.encoding.inputs)
                if entry.band.kind is not Kind.CONTINUOUS
            }
        )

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
        self._probabilities: dict[Predictor, np.ndarray] = {}
        self._nodes: dict[Predictor, tuple[np.ndarray, np.ndarray]] = {}

    def classes(self, predictor: Predictor) -> np.ndarray:
        if predictor not in self._classes:
            self._classes[predictor] = predictor.classes(self.features)
        return self._classes[predictor]

    def probabilities(self, predictor: Predictor) -> np.ndarray:
        if predictor not in self._probabilities:
            scores = predictor.scores(self.features)
            self._classes.setdefault(predictor, predictor.decide(scores))
            self._probabilities[predictor] = predictor.probabilities(scores)
        return self._probabilities[predictor]

    def nodes(self, predictor: Predictor) -> tuple[np.ndarray, np.ndarray]:
        if predictor not in self._nodes:
            self._nodes[predictor] = predictor.nodes(self.features)
        return self._nodes[predictor]


class Product(Protocol):
    """Something that can be mapped: the class, the confidence, some nodes."""

    layout: Layout
    predictor: Predictor

    def compute(self, chunk: Chunk) -> np.ndarray:
        """(bands, cells), or (cells,) for one band."""


@runtime_checkable
class Tallied(Protocol):
    """A product with some cells that the log should count."""

    def tally(self, values: np.ndarray) -> int | np.integer:
        """`values` are the product's at the valid cells of a window."""

    def tally_sentence(self, count: int) -> str: ...


def evaluate(
    products: Sequence[Product], features: EncodedCells, progress: Progress = SILENT
) -> list[np.ndarray]:
    """Each product as (bands, rows, columns), with its nodata where cells are not valid."""
    results = [
        np.empty((len(product.layout.band_names), features.count), product.layout.dtype)
        for product in products
    ]
    for cells, values in features.chunks(min(product.predictor.chunk for product in products)):
        progress.check()
        chunk = Chunk(values)
        # Last to first: callers list the class first, and it comes free after the probabilities.
        for product, result in zip(reversed(products), reversed(results)):
            result[:, cells] = product.compute(chunk)[..., : cells.stop - cells.start]
    return [
        _spread(result, features.valid, product.layout.nodata)
        for product, result in zip(products, results)
    ]


def _spread(result: np.ndarray, valid: np.ndarray, nodata: float) -> np.ndarray:
    if result.shape[1] == valid.size:
        return result.reshape(-1, *valid.shape)
    planes = np.full((len(result), *valid.shape), nodata, dtype=result.dtype)
    for plane, values in zip(planes, result):
        plane[valid] = values
    return planes
