"""Distilling (Hinton et al. 2015): training one network to copy any model, without labels."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ..base.errors import InputError
from ..base.progress import SILENT, Progress
from ..inputs.encoding import Encoding
from ..maps.evaluation import Chunk, EncodedCells, evaluate
from ..maps.smoothing import smoothed
from ..methods import MLP, Method, MLPRegressor
from ..methods.base import in_chunks
from ..methods.predictor import Predictor
from ..methods.snapshot import Snapshot
from ..methods.training_data import TrainingData
from ..models.fitting import training_snapshots
from ..models.matching import stack_for
from ..models.model import Model
from ..rasters.bands import Kind
from ..rasters.geotiff import Layout
from ..rasters.stack import Cells, Stack
from ..targets.scores import QuantityScores
from ..targets.target import Classes, Fractions, Quantity
from .distilling_cells import as_cells, scene_cells, table_cells
from .kept_samples import KEPT_SAMPLES

DEFAULT_UPDATES = 2_000
_FEWEST_IN_A_CLASS = 30
_BATCH, _CHUNK = 256, 8_192
_STRIP, _TEST_EVERY = 16, 10  # every tenth strip of so many columns measures the agreement


class Distilled(NamedTuple):
    model: Model
    agreement: float  # the share of cells with the teacher's class, or R² on the teacher's values


class Distillation:
    """A teacher's answers on some cells, from which any number of networks can be trained.

    A network keeps the teacher's inputs, recipe, legend, threshold, kept samples and smoothing.
    With `absorb_smoothing` it learns the smoothed map instead, and needs no smoothing itself. That
    takes inputs that see the neighbours, and cells that were drawn for that radius.
    """

    def __init__(
        self,
        teacher: Model,
        cells: Cells,
        progress: Progress = SILENT,
        *,
        absorb_smoothing: bool = False,
    ) -> None:
        self.teacher = teacher
        self._smooth = 0 if absorb_smoothing else teacher.smooth
        values = cells.table()
        outputs = answers(teacher if absorb_smoothing else teacher.deciding(0), cells, progress)
        strips = np.nonzero(cells.valid)[1] // _STRIP
        tested = strips % _TEST_EVERY == _TEST_EVERY - 1
        # So few cells cannot spare any, and are all the scene that there is.
        taught = ~tested if tested.any() else np.ones(len(strips), bool)
        tested = tested if tested.any() else taught
        self._tested = values[tested], outputs[tested]
        values, outputs, strips = values[taught], outputs[taught], strips[taught]
        self._drawn = len(values)
        if teacher.samples is not None:  # a random draw may miss a rare class
            own = teacher.samples.values[:: math.ceil(len(teacher.samples.values) / KEPT_SAMPLES)]
            own_outputs = answers(teacher.deciding(0), as_cells(own), progress.part(1, 1))
            values, outputs = np.vstack([values, own]), np.vstack([outputs, own_outputs])
            strips = np.append(strips, np.arange(len(own)) // _STRIP)
        encoding, target = _standardised(teacher.encoding), teacher.target
        self.data = TrainingData(
            encoding.encode_rows(values),
            self._soft_labels(outputs),
            strips,
            target if isinstance(target, Quantity) else Fractions(teacher.legend),
            encoding,
            np.ones(len(values)),
        )

    def network(self, updates: int = DEFAULT_UPDATES, **settings: Any) -> Method:
        """Return a network that suits distilling. `settings` are those of `MLP`."""
        family = MLPRegressor if isinstance(self.teacher.target, Quantity) else MLP
        epochs = min(math.ceil(updates / math.ceil(len(self.data) / _BATCH)), 1_000)
        suited = {"epochs": epochs, "batch_size": _BATCH, "weight_decay": 1e-5}
        return family(**suited | settings)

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
        )
        kept = model.samples
        if kept is None or kept.held_out is None:
            return model
        # Intervals come from the teacher's held-out errors, to which the copy adds its own.
        errors = np.resize(self._scores(model)[0] - self._tested[1][:, 0], len(kept.held_out))
        return replace(
            model, samples=kept._replace(held_out=kept.held_out + np.outer(errors, [0, 1]))
        )

    def agreement(self, model: Model, progress: Progress = SILENT) -> float:
        """Return how well a model copies the teacher, on cells that it did not learn from."""
        (values, outputs), target = self._tested, self.teacher.target
        predicted = model.predict_samples(values, progress=progress)
        if isinstance(target, Classes):
            return float(np.mean(predicted == outputs[:, -1]))
        taught = target.decode(outputs[:, 0]) if isinstance(target, Quantity) else outputs
        return QuantityScores.of(predicted, taught, None).overall

    def expected_loss(self, model: Model) -> float:
        """Return the accuracy or R² that a model would lose if the teacher's outputs were true."""
        scores, outputs = self._scores(model), self._tested[1]
        if isinstance(self.teacher.target, Quantity):
            return float(np.mean(np.square(scores[0] - outputs[:, 0])))
        shares = outputs[:, : len(scores)]
        own = np.take_along_axis(shares, scores.argmax(axis=0)[:, None], axis=1)[:, 0]
        return float(np.mean(shares.max(axis=1) - own))

    def loses_a_class(self, model: Model) -> bool:
        """Return whether a model hardly gives a class that the teacher gives to some cells."""
        if not isinstance(self.teacher.target, Classes):
            return False
        own = in_chunks(model.predictor().classes, self.data.features[: self._drawn].T, _CHUNK)
        taught, count = self.data.targets[: self._drawn].argmax(axis=1), len(model.legend)
        wanted, given = (np.bincount(it, minlength=count + 1) for it in (taught, own))
        return bool(((wanted >= _FEWEST_IN_A_CLASS) & (given < wanted / 10)).any())

    def _scores(self, model: Model) -> np.ndarray:
        features = model.encoding.encode(self._tested[0].T)
        return in_chunks(model.predictor().scores, features, _CHUNK)

    def _soft_labels(self, outputs: np.ndarray) -> np.ndarray:
        """Return what the network's outputs should be."""
        target = self.teacher.target
        if not isinstance(target, Classes):
            return outputs[:, 0] if isinstance(target, Quantity) else outputs
        # Squaring spends the network on the boundaries. It would move a threshold for two classes.
        shares = outputs[:, :-1] ** (2 if len(target.legend) > 2 else 1)
        return shares / shares.sum(axis=1, keepdims=True)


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
    teacher: Model, stack: Stack | None, seed: int = 0, progress: Progress = SILENT
) -> Cells:
    """Return cells of the stack or, without one, cells around the teacher's kept samples."""
    if stack is not None:
        return scene_cells(stack, seed=seed, progress=progress)
    if teacher.samples is None:
        raise InputError("This model keeps no training samples, so distilling it needs rasters.")
    ranges = np.transpose([(entry.minimum, entry.maximum) for entry in teacher.encoding.inputs])
    return table_cells(teacher.encoding.bands, teacher.samples.values, seed=seed, ranges=ranges)


class _Answers:
    """A product: the encoded quantity, the fractions, or the probabilities and then the class."""

    def __init__(self, model: Model, predictor: Predictor) -> None:
        self.predictor, self._target = predictor, model.target
        count = len(model.target.output_names) + isinstance(model.target, Classes)
        self.layout = Layout([""] * count, np.dtype(np.float32), np.nan)

    def compute(self, chunk: Chunk) -> np.ndarray:
        if isinstance(self._target, Quantity):
            return chunk.values(self.predictor)
        shares = chunk.probabilities(self.predictor)
        is_classes = isinstance(self._target, Classes)
        return np.vstack([shares, chunk.classes(self.predictor)]) if is_classes else shares


def answers(model: Model, cells: Cells, progress: Progress) -> np.ndarray:
    """Return a row of `_Answers` for each valid cell, with the model's smoothing."""
    product = _Answers(model, smoothed(model, model.predictor()))
    planes = evaluate([product], EncodedCells(model.encoding, cells), progress)[0]
    progress.advance(1)
    return np.ascontiguousarray(planes[:, cells.valid].T)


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
