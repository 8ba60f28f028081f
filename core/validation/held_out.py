"""What a model predicts at samples, exactly as its map would show it there."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from typing import cast

import numpy as np

from ..base.progress import SILENT, Progress
from ..inputs.filters import box_sum
from ..maps.evaluation import Chunk, EncodedCells, evaluate
from ..maps.smoothing import smoothed
from ..methods.predictor import Predictor
from ..models.model import Model
from ..rasters.geotiff import Layout
from ..rasters.grid import Window
from ..rasters.stack import Cells, Stack, map_windows
from ..samples.samples import Samples
from ..targets.target import Classes, Quantity

_PATCH, _BLOCK = 16, 256  # cells a side: of the squares cut out around samples, and of one read
_BATCH_VALUES = 2_000_000


@dataclass(frozen=True, eq=False)
class HeldOut:
    """A row for each sample. Those that were never held out have fold -1, and NaN or -1."""

    folds: np.ndarray
    predicted: np.ndarray  # as the samples' labels; the number of classes for a rejected one
    confidence: np.ndarray  # for classes: the probability of the one that was given
    probability: np.ndarray  # for two classes: that of the second
    distances: np.ndarray  # metres to the nearest sample that trained its fold's model

    @classmethod
    def blank(cls, samples: Samples) -> HeldOut:
        labels, target = samples.supervised()
        predicted = np.full(labels.shape, -1 if isinstance(target, Classes) else np.nan)
        return cls(np.full(len(labels), -1), predicted, *np.full((3, len(labels)), np.nan))

    @property
    def tested(self) -> np.ndarray:
        return self.folds >= 0


class _SampleOutputs:
    """A product with three rows for classes: the class, its probability, and the last class's."""

    def __init__(self, model: Model, predictor: Predictor) -> None:
        self.predictor, self._target = predictor, model.target
        count = 3 if isinstance(model.target, Classes) else len(model.target.output_names)
        self.layout = Layout([""] * count, np.dtype(float), np.nan)

    def compute(self, chunk: Chunk) -> np.ndarray:
        if isinstance(self._target, Quantity):
            return self._target.decode(chunk.values(self.predictor).astype(float))
        shares = chunk.probabilities(self.predictor)
        if not isinstance(self._target, Classes):
            return shares
        classes = chunk.classes(self.predictor)
        own = np.take_along_axis(shares, np.minimum(classes, len(shares) - 1)[None], axis=0)[0]
        return np.array([classes, own * (classes < len(shares)), shares[-1]])


def predict_at(model: Model, samples: Samples, progress: Progress = SILENT) -> HeldOut:
    """Return the model's predictions at the samples, under their legend and with its smoothing."""
    rows, found = _outputs(model, samples, progress), HeldOut.blank(samples)
    if not isinstance(samples.target, Classes):
        found.predicted[...] = rows.T.reshape(found.predicted.shape)
        return found
    # A class that the samples' legend lacks counts as a rejection.
    legend = samples.target.legend
    positions = np.append(legend.positions(model.legend.labels), -1) % (len(legend) + 1)
    found.predicted[:], found.confidence[:] = positions[rows[0].astype(np.intp)], rows[1]
    if len(legend) == len(model.legend) == 2:
        found.probability[:] = rows[2] if positions[1] == 1 else 1 - rows[2]
    return found


def _outputs(model: Model, samples: Samples, progress: Progress) -> np.ndarray:
    def outputs(predictor: Predictor, cells: Cells) -> np.ndarray:
        products = [_SampleOutputs(model, predictor)]
        return evaluate(products, EncodedCells(model.encoding, cells), progress)[0]

    if not model.smooth or samples.stack is None:
        table = Cells(samples.values.T[:, None], np.ones((1, len(samples)), bool))
        return outputs(model.predictor(), table)[:, 0]
    predictor, order, parts = smoothed(model, model.predictor()), [], []
    for mosaic, places in _mosaics(samples.stack, samples.places, 2 * model.smooth, progress):
        order.append(places[0])
        parts.append(outputs(predictor, mosaic)[:, places[1], places[2]])
    return np.hstack(parts)[:, np.argsort(np.concatenate(order))]


def surroundings(samples: Samples, margin: int, progress: Progress = SILENT) -> Cells:
    """Return the square of cells within `margin` of each sample, side by side in their order."""
    stack = cast(Stack, samples.stack)
    steps, side = np.arange(-margin, margin + 1), 2 * margin + 1
    values = np.empty((len(samples.bands), side, len(samples), side), stack.dtype)
    valid = np.empty(values.shape[1:], bool)
    for mosaic, (own, rows, columns) in _mosaics(stack, samples.places, margin, progress):
        picks = np.add.outer(steps, rows)[..., None], np.add.outer(columns, steps)
        values[:, :, own], valid[:, own] = mosaic.values[:, picks[0], picks[1]], mosaic.valid[picks]
    return Cells(values.reshape(len(values), side, -1), valid.reshape(side, -1))


def _mosaics(
    stack: Stack, positions: np.ndarray, margin: int, progress: Progress
) -> Iterator[tuple[Cells, np.ndarray]]:
    """Yield the samples' surroundings side by side, with rows of (sample, row, column) in them.

    Scattered samples then cost one evaluation of a small image, not one each.
    """
    columns, rows = np.floor(stack.grid.to_cells(*positions.T)).astype(np.intp)
    blocks = blocks_around(columns, rows, margin)
    patches: list[tuple[Cells, np.ndarray]] = []
    size = 0
    with closing(stack), closing(map_windows(stack.read, list(blocks), progress)) as stream:
        for block, cells in stream:
            for members in _by_square(blocks[block], columns, rows, _PATCH):
                inside = np.array([rows[members] - block.row, columns[members] - block.column])
                patch, places = _cut_out(cells, inside, margin)
                patches.append((patch, np.vstack([members, places])))
                size += patch.values.size
            if size > _BATCH_VALUES:
                yield _side_by_side(patches)
                patches, size = [], 0
    if patches:
        yield _side_by_side(patches)


def blocks_around(
    columns: np.ndarray, rows: np.ndarray, margin: int = 0
) -> dict[Window, np.ndarray]:
    """Return small windows around some cells and their margin, each with its cells' positions."""
    return {
        Window.around(columns[members], rows[members]).padded(margin): members
        for members in _by_square(np.arange(len(rows)), columns, rows, _BLOCK)
    }


def _by_square(
    members: np.ndarray, columns: np.ndarray, rows: np.ndarray, side: int
) -> list[np.ndarray]:
    """Split the positions `members` by the square of `side` cells in which each lies."""
    squares = rows[members] // side * (columns[members].max() + 1) + columns[members] // side
    order = np.argsort(squares, kind="stable")
    return np.split(members[order], np.flatnonzero(np.diff(squares[order])) + 1)


def _cut_out(cells: Cells, places: np.ndarray, margin: int) -> tuple[Cells, np.ndarray]:
    """Return the cells within `margin` of the (rows, columns), and those places among them."""
    start, stop = places.min(axis=1) - margin, places.max(axis=1) + margin + 1
    down, across = map(slice, start, stop)
    places = places - start[:, None]
    marks = np.zeros(stop - start + 2 * margin, np.uint16)
    marks[places[0] + margin, places[1] + margin] = 1
    needed = cells.valid[down, across] & (box_sum(marks, margin) > 0)
    return Cells(cells.values[:, down, across].copy(), needed), places


def _side_by_side(patches: list[tuple[Cells, np.ndarray]]) -> tuple[Cells, np.ndarray]:
    heights, widths = np.array([patch.valid.shape for patch, _ in patches]).T
    first, shape = patches[0][0].values, (heights.max(), widths.sum())
    mosaic = Cells(np.zeros((len(first), *shape), first.dtype), np.zeros(shape, bool))
    for (patch, places), height, width, right in zip(patches, heights, widths, widths.cumsum()):
        mosaic.values[:, :height, right - width : right] = patch.values
        mosaic.valid[:height, right - width : right] = patch.valid
        places[2] += right - width
    return mosaic, np.hstack([places for _, places in patches])
