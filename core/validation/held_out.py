"""What a model predicts at samples, exactly as its map would show it there."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import cast

import numpy as np

from ..base.progress import SILENT, Progress
from ..inputs.encoding import Encoding
from ..inputs.filters import box_sum
from ..maps.evaluation import EncodedCells, Product, evaluate, margin_of
from ..maps.products import Confidence, Labels, Probabilities
from ..maps.smoothing import smoothed
from ..methods.predictor import Predictor
from ..models.model import Model
from ..rasters.grid import Window
from ..rasters.stack import Cells, Stack, map_windows
from ..samples.samples import Samples
from ..targets.target import Classes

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


def predict_at(model: Model, samples: Samples, progress: Progress = SILENT) -> HeldOut:
    """Return the model's predictions at the samples, under their legend and with its smoothing."""
    found = HeldOut.blank(samples)
    if not isinstance(samples.target, Classes):
        found.predicted[...] = mapped_at(model, samples, progress).reshape(found.predicted.shape)
        return found
    predictor, legend = _predictor(model, samples), samples.target.legend
    products: list[Product] = [Labels(predictor, model.target), Confidence(predictor)]
    if len(legend) == len(model.legend) == 2:
        products.append(Probabilities(predictor, model.legend))
    (classes,), (confidence,), *pair = _evaluate_at(products, model.encoding, samples, progress)
    # A class that the samples' legend lacks counts as a rejection.
    positions = np.append(legend.positions(model.legend.labels), -1) % (len(legend) + 1)
    found.predicted[:], found.confidence[:] = positions[classes], confidence
    if pair:
        found.probability[:] = pair[0][int(positions[1] == 1)]
    return found


def mapped_at(model: Model, samples: Samples, progress: Progress = SILENT) -> np.ndarray:
    """Return what the model's map shows at the samples, in the form of its target's labels."""
    labels = Labels(_predictor(model, samples), model.target)
    return labels.as_rows(*_evaluate_at([labels], model.encoding, samples, progress))


def _predictor(model: Model, samples: Samples) -> Predictor:
    """Return the model's predictor, smoothed unless the samples have no neighbours to read."""
    return smoothed(model, model.predictor()) if samples.stack else model.predictor()


def _evaluate_at(
    products: Sequence[Product], encoding: Encoding, samples: Samples, progress: Progress
) -> list[np.ndarray]:
    """Return each product as (bands, samples), reading the margin that it needs around them."""
    margin = margin_of(products)
    if not margin:
        table = Cells(samples.values.T[:, None], np.ones((1, len(samples)), bool))
        return [it[:, 0] for it in evaluate(products, EncodedCells(encoding, table), progress)]
    results = [
        np.empty((len(it.layout.band_names), len(samples)), it.layout.dtype) for it in products
    ]
    mosaics = _mosaics(cast(Stack, samples.stack), samples.places, margin, progress)
    for mosaic, (own, rows, columns) in mosaics:
        evaluated = evaluate(products, EncodedCells(encoding, mosaic), progress)
        for result, planes in zip(results, evaluated):
            result[:, own] = planes[:, rows, columns]
    return results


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
