"""Distilling (Hinton et al. 2015): training one network to copy any model, without labels."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple, cast

import numpy as np

from ..base.errors import InputError
from ..base.progress import SILENT, Progress
from ..inputs.encoding import Encoding
from ..inputs.stack import Stack
from ..maps.evaluation import EncodedCells, Product, evaluate
from ..maps.products import Labels, Outputs
from ..maps.smoothing import Smoothed
from ..methods import MLP, Method, methods_for
from ..methods.base import in_chunks
from ..methods.mlp.method import Perceptron
from ..methods.snapshot import Snapshot
from ..methods.training_data import TrainingData
from ..models.fitting import training_snapshots
from ..models.matching import stack_for
from ..models.model import Model
from ..rasters.bands import Band, Kind
from ..rasters.grid import Window
from ..rasters.patches import map_patches
from ..rasters.windows import NO_CELLS, Cells
from .best_inputs import InputBudget, with_best_inputs
from .kept_samples import KEPT_SAMPLES

DEFAULT_UPDATES = 2_000
_FEWEST_IN_A_CLASS, _RARE_POWER = 30, 0.5
_BATCH, _CHUNK = 256, 8_192
_STRIP, _TEST_EVERY = 16, 10  # every tenth strip of so many columns measures the agreement

DEFAULT_CELLS = 60_000
_MOST_VALUES = 12_000_000
_BLOCK, _BLOCKS = 128, 256  # a huge scene is read only in that many places
_SMALL_PATCH, _LARGE_PATCH = 4, 16


class Distilled(NamedTuple):
    model: Model
    agreement: float  # the share of cells with the teacher's class, or R² on the teacher's values


class _Tested(NamedTuple):
    """The teacher's answers on the cells that no network learns from."""

    values: np.ndarray  # (cells, inputs)
    outputs: np.ndarray  # (outputs, cells)
    labels: np.ndarray


class Distillation:
    """A teacher's answers on some cells, from which any number of networks can be trained.

    A network keeps the teacher's inputs, recipe, legend, threshold, kept samples and smoothing.
    With `absorb_smoothing` it learns the smoothed map instead, and needs no smoothing itself. That
    takes inputs that see the neighbours, and cells that were drawn for that radius. Inputs get
    standard scaling, unless `keep_scaling` asks for a network that reads the teacher's features.
    With a `budget`, it takes only the derived inputs that tell most about the teacher's answers.
    """

    def __init__(
        self,
        teacher: Model,
        cells: Cells,
        progress: Progress = SILENT,
        *,
        absorb_smoothing: bool = False,
        keep_scaling: bool = False,
        budget: InputBudget | None = None,
    ) -> None:
        self._smooth = 0 if absorb_smoothing else teacher.smooth
        values = cells.table()
        outputs, labels = _answers(teacher, cells, progress)
        if absorb_smoothing:
            smoother = Smoothed(teacher, teacher.predictor())
            encoded = EncodedCells(teacher.encoding, cells)
            outputs = smoother.filtered(outputs, encoded, progress.part(1, 1))
            labels = teacher.target.decided(outputs, teacher.threshold)
        strips = np.nonzero(cells.valid)[1] // _STRIP
        tested = strips % _TEST_EVERY == _TEST_EVERY - 1
        # So few cells cannot spare any, and are all the scene that there is.
        taught = ~tested if tested.any() else np.ones(len(strips), bool)
        tested = tested if tested.any() else taught
        self._tested = _Tested(values[tested], outputs[:, tested], labels[tested])
        values, outputs, strips = values[taught], outputs[:, taught], strips[taught]
        self._drawn_labels = labels[taught]
        self.scene_count = len(values)  # the first rows of `data`; the teacher's samples follow
        if teacher.samples is not None:  # a random draw may miss a rare class
            own = teacher.samples.values[:: math.ceil(len(teacher.samples.values) / KEPT_SAMPLES)]
            own_outputs, _ = _answers(teacher, Cells.of_table(own), progress.part(1, 1))
            values, outputs = np.vstack([values, own]), np.hstack([outputs, own_outputs])
            strips = np.append(strips, np.arange(len(own)) // _STRIP)
        target, soft = teacher.target.soft_labels(outputs)
        # The cells of a rare class weigh more, or the network could afford to lose it.
        classes = outputs.argmax(axis=0)
        weights = np.bincount(classes)[classes] ** -_RARE_POWER
        if budget:
            teacher, columns = with_best_inputs(teacher, budget, values, soft, weights)
            values = values[:, columns]
            self._tested = self._tested._replace(values=self._tested.values[:, columns])
        self.teacher = teacher
        encoding = teacher.encoding if keep_scaling else _standardised(teacher.encoding)
        self.data = TrainingData(
            encoding.encode_rows(values),
            np.ascontiguousarray(soft),
            strips,
            target,
            encoding,
            weights / weights.mean(),
        )

    def network(self, updates: int = DEFAULT_UPDATES, **settings: Any) -> Method:
        """Return a network that suits distilling. `settings` are those of `MLP`."""
        network = cast(Perceptron, methods_for(self.teacher.target)[MLP.key](weight_decay=1e-5))
        return network.lasting(updates, _BATCH, len(self.data)).changed(settings)

    def stepwise(
        self, network: Method, progress: Progress = SILENT, record_history: bool = True
    ) -> Iterator[Model]:
        """Train a network, and yield the model so far at each snapshot."""
        data = replace(self.data, record_history=record_history)
        for snapshots in training_snapshots(network, data, progress):
            yield self.model(network, snapshots)

    def fit(
        self, network: Method, progress: Progress = SILENT, record_history: bool = True
    ) -> Model:
        """Train a network, and return the finished model."""
        return deque(self.stepwise(network, progress, record_history), maxlen=1)[0]

    def model(self, network: Method, snapshots: tuple[Snapshot, ...]) -> Model:
        """Return the model of a network's snapshots, which were trained on `data`."""
        model = replace(
            self.teacher,
            encoding=self.data.encoding,
            method=network,
            snapshots=snapshots,
            smooth=self._smooth,
            merged=(),
            scene=self.teacher.scene and self.teacher.scene.merged(self.teacher.merged),
        )
        kept = model.samples
        if kept is None or kept.held_out is None:
            return model
        # Intervals come from the teacher's held-out errors, to which the copy adds its own.
        errors = np.resize((self._outputs(model) - self._tested.outputs)[0], len(kept.held_out))
        return replace(
            model, samples=kept._replace(held_out=kept.held_out + np.outer(errors, [0, 1]))
        )

    def agreement(self, model: Model, progress: Progress = SILENT) -> float:
        """Return how well a model copies the teacher, on cells that it did not learn from."""
        predicted = model.predict_samples(self._tested.values, progress=progress)
        return self.teacher.target.agreement(predicted, self._tested.labels)

    def expected_loss(self, model: Model) -> float:
        """Return the accuracy or R² that a model would lose if the teacher's outputs were true."""
        return self.teacher.target.expected_loss(self._outputs(model), self._tested.outputs)

    def loses_a_class(self, model: Model) -> bool:
        """Return whether a model hardly gives a class that the teacher gives to some cells."""
        target, taught = self.teacher.target, self._drawn_labels
        predict = partial(model.predict_features, model.predictor())
        own = in_chunks(predict, self.data.features[: len(taught)].T, _CHUNK).T
        wanted, given = (
            np.bincount(target.score_columns(it), minlength=target.class_count + 1)
            for it in (taught, own)
        )
        return bool(((wanted >= _FEWEST_IN_A_CLASS) & (given < wanted / 10)).any())

    def _outputs(self, model: Model) -> np.ndarray:
        return _answers(model, Cells.of_table(self._tested.values), SILENT)[0]


def distil(
    teacher: Model, stack: Stack | None = None, progress: Progress = SILENT, **settings: Any
) -> Distilled:
    """Return a network that copies the teacher on a stack from `open_inputs`, and its agreement.

    Without a stack it learns around the teacher's kept samples. `settings` are those of `MLP`.
    """
    stack = stack and stack_for(teacher, stack, progress)
    cells = cells_for(teacher, stack, settings.get("seed", 0), progress.part(0, 0.1))
    distillation = Distillation(teacher, cells, progress.part(0.1, 0.3))
    model = distillation.fit(distillation.network(**settings), progress.part(0.3, 1))
    return Distilled(model, distillation.agreement(model, progress.part(1, 1)))


def cells_for(
    teacher: Model,
    stack: Stack | None,
    seed: int = 0,
    progress: Progress = SILENT,
    count: int = DEFAULT_CELLS,
) -> Cells:
    """Return cells of the stack or, without one, cells around the teacher's kept samples."""
    if stack is not None:
        return scene_cells(stack, count, seed, progress)
    if teacher.samples is None:
        raise InputError("This model keeps no training samples, so distilling it needs rasters.")
    ranges = np.transpose([(entry.minimum, entry.maximum) for entry in teacher.encoding.inputs])
    return table_cells(teacher.encoding.bands, teacher.samples.values, count, seed, ranges)


def _answers(model: Model, cells: Cells, progress: Progress) -> tuple[np.ndarray, np.ndarray]:
    """Return the outputs (outputs, cells) and the labels of the valid cells, without smoothing."""
    predictor = model.predictor()
    products: list[Product] = [Labels(predictor, model.target), Outputs(predictor, model.target)]
    labels, outputs = evaluate(products, EncodedCells(model.encoding, cells), progress)
    progress.advance(1)
    return outputs[:, cells.valid], Labels.as_rows(labels[:, cells.valid])


def _standardised(encoding: Encoding) -> Encoding:
    """Return the encoding with standard scaling, which a network needs and a teacher may lack."""
    return Encoding(
        tuple(
            replace(entry, offset=entry.mean, factor=1 / entry.deviation)
            if entry.band.kind is Kind.CONTINUOUS
            and entry.deviation > 0 < entry.factor
            and abs(entry.factor * entry.deviation - 1) > 1e-3
            else entry
            for entry in encoding.inputs
        )
    )


def scene_cells(
    stack: Stack,
    count: int = DEFAULT_CELLS,
    seed: int = 0,
    progress: Progress = SILENT,
    *,
    smooth: int = 0,
) -> Cells:
    """Return about `count` cells, as random square patches of the scene laid side by side.

    With `smooth` the patches are large enough, and far enough apart, to be smoothed at that radius.
    """
    side = _LARGE_PATCH if smooth else _SMALL_PATCH
    wanted = max(_affordable(count, len(stack.bands)) // side**2, 1)

    # Each square draws a key, and those with the lowest keys are kept.
    keys, limit = np.empty(0), 1.0

    def read(block: Window) -> tuple[np.ndarray, np.ndarray, np.ndarray] | None:
        cells = stack.read(block)
        valid = _squares(cells.valid, side)
        drawn = np.random.default_rng([seed, block.column, block.row]).random(valid.shape[:2])
        has_data = valid.any(axis=(2, 3))
        own = has_data & (drawn < limit)
        found = drawn[own], _squares(cells.values, side)[:, own], valid[own]
        return found if has_data.any() else None

    values = np.empty((len(stack.bands), 0, side, side), stack.dtype)
    valid = np.empty((0, side, side), bool)
    with closing(stack):
        for own_keys, own_values, own_valid in map_patches(read, stack, _BLOCK, _BLOCKS, progress):
            keys = np.append(keys, own_keys)
            values = np.concatenate([values, own_values], axis=1)
            valid = np.concatenate([valid, own_valid])
            if len(keys) > 1.2 * wanted:
                kept = np.argsort(keys)[:wanted]
                keys, values, valid = keys[kept], values[:, kept], valid[kept]
                limit = keys[-1]
    if not len(keys):
        raise InputError(NO_CELLS)
    kept = np.argsort(keys)[:wanted]
    return Cells(_side_by_side(values[:, kept], smooth), _side_by_side(valid[kept], smooth))


def table_cells(
    bands: Sequence[Band],
    rows: np.ndarray,
    count: int = DEFAULT_CELLS,
    seed: int = 0,
    ranges: np.ndarray | None = None,
) -> Cells:
    """Return `count` cells that lie near and between the rows of a table (samples, bands).

    The rows alone are too few to show where a model draws its boundaries. `ranges` (2, bands)
    are those of the samples, if the rows are their means.
    """
    generator, count = np.random.default_rng(seed), _affordable(count, len(bands))
    is_measured = np.array([band.kind is Kind.CONTINUOUS for band in bands])
    low, high = (rows.min(axis=0), rows.max(axis=0)) if ranges is None else ranges
    first, second, third = (rows[generator.integers(len(rows), size=count)] for _ in range(3))
    # A step along the difference of two rows keeps the correlations between the inputs.
    reach = generator.random((count, 1)) * 0.4
    moved = first + reach * (second - third)
    moved += generator.standard_normal(moved.shape) * (0.4 * reach * rows.std(axis=0))
    swapped = np.where(generator.random(first.shape) < reach, second, first)
    values = np.where(is_measured, np.clip(moved, low, high), swapped)
    return Cells.of_table(values)


def _affordable(count: int, bands: int) -> int:
    return min(count, _MOST_VALUES // bands)


def _squares(planes: np.ndarray, side: int) -> np.ndarray:
    """Cut (…, rows, columns) into (…, down, across, side, side), with 0 in the ragged edges."""
    *lead, rows, columns = planes.shape
    if rows % side or columns % side:
        planes = np.pad(planes, [(0, 0)] * len(lead) + [(0, -rows % side), (0, -columns % side)])
    return planes.reshape(*lead, planes.shape[-2] // side, side, -1, side).swapaxes(-3, -2)


def _side_by_side(patches: np.ndarray, gap: int) -> np.ndarray:
    """Lay (…, patches, side, side) in one row, with `gap` columns of 0 after each."""
    spaced = np.pad(patches, [(0, 0)] * (patches.ndim - 1) + [(0, gap)])
    return spaced.swapaxes(-3, -2).reshape(*patches.shape[:-3], patches.shape[-1], -1)
