"""Why a cell gets its result: each input's share in a probability, a fraction or a quantity.

These are Shapley values, estimated by sampling (Štrumbelj and Kononenko 2014). Each round starts
from a reference cell and turns it into this cell one input at a time, and an input is credited with
the change that its turn makes. So the contributions sum exactly to the cell's result less the
references' mean.
"""

from __future__ import annotations

import os
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..base.defaults import ROUNDS_FOR_A_MAP
from ..base.errors import InputError
from ..base.progress import SILENT, Progress
from ..base.staging import PathLike, Staging
from ..base.wording import listed
from ..methods.predictor import Predictor
from ..models.matching import Inputs, stack_for
from ..models.model import Model
from ..rasters.geotiff import Layout
from ..rasters.styles import SIGNED_RAMP, Categories, Stretch
from ..targets.answers import winner
from ..targets.colours import default_colour
from ..targets.legend import Legend, MapClass
from .evaluation import Chunk, EncodedCells
from .mapping import write_products
from .nodes import feature_sample, find_outputs, scene_sample

_STRETCH_CELLS = 512


class WrittenContributions(NamedTuple):
    baseline: float  # the bands sum to each cell's result less this
    stretch: Stretch


class Contributions:
    """A band for each of the model's inputs, for the output at `position`.

    A cell costs one prediction for each input in each round. A model that keeps no samples
    takes its references from `scene`.
    """

    def __init__(
        self,
        model: Model,
        predictor: Predictor,
        position: int,
        rounds: int = ROUNDS_FOR_A_MAP,
        scene: EncodedCells | None = None,
        progress: Progress = SILENT,
    ) -> None:
        self.predictor, self._position, self._progress = predictor, position, progress
        self._model, self._encoding = model, model.encoding
        self.layout = Layout.of_values([band.name for band in model.encoding.bands])
        generator = np.random.default_rng(0)
        self._references = _references(model, rounds, scene, generator)
        self._starts = self.outputs(self._references)
        # Each order is followed by its reverse, which cancels most of the luck of the draw.
        orders = [generator.permutation(len(model.encoding.inputs)) for _ in range(0, rounds, 2)]
        self._orders = np.array([way for order in orders for way in (order, order[::-1])])[:rounds]

    @property
    def baseline(self) -> float:
        """Return the mean result of the reference cells, from which the contributions start."""
        return float(self._starts[self._position].mean())

    def at(self, values: np.ndarray) -> np.ndarray:
        """Return the contributions for one cell, given its raw value in each input."""
        return self.of_features(self._encoding.encode(values[:, None]))[:, 0]

    def opening_style(self, scene: EncodedCells) -> tuple[int, Stretch]:
        """Return the input that matters most in a scene, and one scale, white at 0, for all."""
        sample = feature_sample(scene, _STRETCH_CELLS, np.random.default_rng(0))
        sizes = np.abs(self.of_features(sample)) if sample.size else np.ones((1, 1))
        least = 0.01 * float(np.ptp(self._model.target.usual_range))
        reach = max(float(np.quantile(sizes.max(axis=0), 0.98)), least)
        return int(sizes.mean(axis=1).argmax()), Stretch.linear(-reach, reach, SIGNED_RAMP)

    def compute(self, chunk: Chunk) -> np.ndarray:
        return self.of_features(chunk.features)

    def of_features(self, features: np.ndarray, positions: np.ndarray | None = None) -> np.ndarray:
        """Return (inputs, cells). With `positions`, each cell has its own output explained."""
        count, rounds = features.shape[1], len(self._orders)
        positions = np.full(count, self._position) if positions is None else positions
        final = self.outputs(features)[positions, np.arange(count)]
        total = np.zeros((self._orders.shape[1], count), dtype=np.float32)
        # Where cells are few, many rounds go through the predictor together.
        together = max(1, self.predictor.chunk // count)
        for start in range(0, rounds, together):
            self._walk(features, positions, final, slice(start, start + together), total)
        return total / rounds

    def outputs(self, features: np.ndarray) -> np.ndarray:
        """Return (outputs, …) for features (features, …)."""
        outputs = self._model.decoded_outputs(self.predictor, features.reshape(len(features), -1))
        return outputs.reshape(-1, *features.shape[1:])

    def _walk(
        self,
        features: np.ndarray,
        positions: np.ndarray,
        final: np.ndarray,
        rounds: slice,
        total: np.ndarray,
    ) -> None:
        turns, cells = self._orders[rounds].T, np.arange(features.shape[1])
        mixed = np.repeat(self._references[:, rounds, None], len(cells), axis=2)
        before = self._starts[positions, rounds].T
        for turn, inputs in enumerate(turns, start=1):
            self._progress.check()
            rows, walks = np.nonzero(self._encoding.feature_inputs[:, None] == inputs)
            mixed[rows, walks] = features[rows]
            is_last = turn == len(turns)
            after = final[None] if is_last else self.outputs(mixed)[positions, :, cells].T
            for position, change in zip(inputs, after - before):
                total[position] += change
            before = after


def input_contributions(
    model: Model,
    stack: Inputs,
    output: PathLike,
    class_name: str = "",
    *,
    snapshot: float | None = None,
    rounds: int = ROUNDS_FOR_A_MAP,
    progress: Progress = SILENT,
    staging: Staging | None = None,
) -> WrittenContributions:
    """Write a band for each input. `class_name` is a class's name or code; a quantity needs none.

    The file opens on the input that matters most.
    """
    stack = stack_for(model, stack, progress)
    names, inputs = model.target.output_names, len(model.encoding.inputs)
    positions = find_outputs(str(class_name), model.target) or range(len(names))
    if len(positions) != 1:
        raise InputError(f"CLASS must name one class of {listed(names)}.")
    scene = scene_sample(stack, model.encoding, progress.part(0, 0.02))
    product = Contributions(model, model.predictor(snapshot), positions[0], rounds, scene, progress)
    strongest, stretch = product.opening_style(scene)
    progress.log(
        f"Contributions to “{names[positions[0]]}” start from {product.baseline:.4g}. "
        f"“{product.layout.band_names[strongest]}” matters most. "
        f"Each cell is predicted {rounds * (inputs - 1) + 1:,} times."
    )
    product.layout = replace(product.layout, style=stretch.style(strongest + 1))
    products = {os.fspath(output): product}
    write_products(stack, model.encoding, products, progress.part(0.02, 1), staging)
    return WrittenContributions(product.baseline, stretch)


def _references(
    model: Model, count: int, scene: EncodedCells | None, generator: np.random.Generator
) -> np.ndarray:
    """Return (features, count): training samples, taken from each class or stratum in turn."""
    if model.samples is not None:
        labels = model.samples.labels
        classes = generator.permutation(np.unique(labels))
        rows = [
            generator.choice(np.flatnonzero(labels == own)) for own in np.resize(classes, count)
        ]
        return model.encoding.encode(model.samples.values[rows].T)
    if scene is not None and scene.count:
        found = feature_sample(scene, count, generator)
    else:
        found = model.encoding.encode(np.array([[entry.mean] for entry in model.encoding.inputs]))
    return found.take(np.arange(count), axis=1, mode="wrap")


class DecidingInput:
    """The number, from 1, of the input that speaks most for a cell's class or largest fraction.

    For a quantity it is the input that moves the value most, up or down. A rejected cell is nodata.
    """

    def __init__(self, model: Model, scene: EncodedCells, progress: Progress = SILENT) -> None:
        self.predictor = model.predictor()
        self._has_one_output = len(model.target.output_names) == 1
        self._contributions = Contributions(
            model, self.predictor, 0, scene=scene, progress=progress
        )
        bands = enumerate(model.encoding.bands)
        self.legend = Legend(
            tuple(MapClass(at + 1, it.name, default_colour(at)) for at, it in bands)
        )
        self.colouring = Categories(self.legend)
        self.layout = Layout.of_classes(self.legend, ["Deciding input"])

    def compute(self, chunk: Chunk) -> np.ndarray:
        if self._has_one_output:
            return 1 + np.abs(self._contributions.compute(chunk)).argmax(axis=0)
        given = chunk.answers(self.predictor).classes
        is_rejected = given == self.predictor.class_count
        shares = self._contributions.of_features(chunk.features, np.where(is_rejected, 0, given))
        return np.where(is_rejected, self.layout.nodata, 1 + winner(shares).astype(int))
