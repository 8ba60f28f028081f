"""A trained model: its inputs, its classes, its method and the snapshots of its training."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple, cast

import numpy as np

from ..base.defaults import SMOOTH, THRESHOLD
from ..base.errors import InputError
from ..base.progress import SILENT, Progress
from ..base.wording import listed
from ..inputs.encoding import Encoding
from ..inputs.recipe import Recipe
from ..methods.base import Method, in_chunks
from ..methods.predictor import Predictor
from ..methods.snapshot import Snapshot
from ..rasters.bands import Band
from ..targets.answers import Answers
from ..targets.classes import LegendTarget
from ..targets.legend import Legend
from ..targets.renaming import Renaming
from ..targets.target import Target
from .merging import MergedPredictor
from .surface import Surface
from .training_scene import TrainingScene


class KeptSamples(NamedTuple):
    """Rows that tell what a model has seen. Each is the mean of a few similar training samples.

    Without a `widening` the rows are single samples, as in a fold or a file of version 1 or 2.
    """

    values: np.ndarray  # (rows, inputs)
    labels: np.ndarray  # class positions, or the strata of a quantity; -1 without labels
    folds: np.ndarray  # a grouped split; -1 for rows that could not be held out
    # For a quantity's intervals, (rows, 2): the observed value and the held-out prediction,
    # both encoded. The prediction is NaN for a row that was never held out.
    held_out: np.ndarray | None = None
    owners: np.ndarray | None = None  # each sample's row
    deviations: np.ndarray | None = None  # of each sample's held-out error from that of its row
    # How many times further samples lie from the rows of other folds than their own rows do.
    widening: float | None = None
    spreads: np.ndarray | None = None  # the factor by which kriging narrowed each one's interval
    # Of the held-out errors without kriging, as rows of (scale in metres, share of the variance).
    correlation: np.ndarray | None = None
    # How unsure the model's own level is, as three shares: the variance of the errors' mean if they
    # were independent, their mean correlation with each other, and that with the scene's cells.
    level: np.ndarray | None = None

    def held_out_pairs(self) -> tuple[np.ndarray, np.ndarray]:
        """Return each held-out sample's row, and its encoded (observed, predicted) values.

        The prediction is that of its row. The error is its own, since errors of means are smaller.
        """
        held_out = cast(np.ndarray, self.held_out)
        if self.owners is None or self.deviations is None:
            rows = np.flatnonzero(np.isfinite(held_out).all(axis=1))
            return rows, held_out[rows]
        return self.owners, held_out[self.owners] + np.outer(self.deviations, [1, 0])


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    encoding: Encoding
    target: Target
    method: Method
    snapshots: tuple[Snapshot, ...]
    samples: KeptSamples | None = None  # an imported network has none
    offered: tuple[Band, ...] = ()  # every band of the training rasters, the unused ones too
    chosen: tuple[int, ...] = ()  # the inputs' positions in `offered`, derived bands aside
    grid_band: int | None = None  # the position in `offered` of the raster that gave the grid
    recipe: Recipe = field(default_factory=Recipe)
    smooth: int = 0  # the radius in cells at which its maps are smoothed
    threshold: float | None = None  # for two classes: the probability that gives the second
    merged: tuple[int, ...] = ()  # for each class that was learned, its position in the legend
    surface: Surface | None = None  # for a quantity: its kriged residuals
    scene: TrainingScene | None = None  # a table or a file of version 1 or 2 has none
    # How the training files were stored, which a raster calculator must allow for.
    was_packed: bool = False  # with a scale or an offset
    had_fills: bool = False  # with missing data that they did not declare

    def __repr__(self) -> str:
        inputs = listed(band.name for band in self.encoding.bands)
        outputs = listed(self.target.output_names)
        return f"<Model: {self.method.name}, from {inputs} to {outputs}>"

    @property
    def legend(self) -> Legend:
        """Return the classes, or raise InputError if the target has none."""
        if self.target.legend is None:
            raise InputError(
                f"This needs classes, and the model predicts {self.target.description}."
            )
        return self.target.legend

    @property
    def layer_bands(self) -> tuple[Band, ...]:
        """Return the inputs that rasters must fill: all but the derived ones."""
        return self.encoding.bands[: len(self.encoding.inputs) - len(self.recipe.bands)]

    def with_legend(self, legend: Legend) -> Model:
        """Return the model with other names, codes or colours for the same classes."""
        return replace(self, target=replace(cast(LegendTarget, self.target), legend=legend))

    def renamed(self, renaming: Renaming) -> Model:
        """Return the model with the new classes. What it learned is unchanged."""
        model = self.with_legend(renaming.legend)
        if len(renaming.legend) == len(self.legend):
            return model
        if len(renaming.legend) < 2:
            raise InputError("All classes would be merged into one. A model needs at least two.")
        positions, samples = np.array([*renaming.positions, -1]), self.samples
        if samples:
            samples = samples._replace(labels=positions[samples.labels])
        merged = positions[list(self.merged or range(len(self.legend)))]
        return replace(model, merged=tuple(merged.tolist()), samples=samples)

    @property
    def unmerged(self) -> Model:
        """Return the model with each class that it learned, named after its merged class."""
        if not self.merged:
            return self
        return replace(self.with_legend(self.legend.subset(self.merged)), merged=(), threshold=None)

    def deciding(self, smooth: int | None = None, threshold: float | None = None) -> Model:
        """Return the model with another smoothing radius or threshold. None keeps its own."""
        model = self if smooth is None else replace(self, smooth=SMOOTH.checked(smooth))
        if threshold is None:
            return model
        if self.target.class_count != 2:
            raise InputError(
                "THRESHOLD needs a model of two classes. "
                f"This one has {listed(self.target.output_names)}."
            )
        return replace(model, threshold=THRESHOLD.checked(threshold))

    def with_kriging(self, is_wanted: bool) -> Model:
        """Return the model, without its kriged surface unless that is wanted."""
        return self if is_wanted else replace(self, surface=None)

    def snapshot(self, epoch: float | None = None) -> Snapshot:
        """Return the state at an epoch, or the final one."""
        if epoch is None:
            return self.snapshots[-1]
        for snapshot in self.snapshots:
            if snapshot.epoch == epoch:
                return snapshot
        nearest = sorted(sorted(self.epochs, key=lambda other: abs(other - epoch))[:12])
        raise InputError(
            f"The model has no snapshot at epoch {epoch:g}. "
            f"The nearest are at {', '.join(map(str, nearest))}."
        )

    def predictor(self, epoch: float | None = None) -> Predictor:
        """Return the state at an epoch, made ready to predict."""
        predictor: Predictor
        if self.merged:
            predictor = MergedPredictor(self.unmerged.predictor(epoch), self.merged)
        else:
            sizes = len(self.encoding.feature_names), len(self.target.output_names)
            predictor = self.method.predictor(self.snapshot(epoch), *sizes)
        predictor.threshold, predictor.epoch = self.threshold, self.snapshot(epoch).epoch
        return predictor

    def spread_predictors(self, most: int) -> list[Predictor]:
        """Return the predictors of evenly spaced snapshots, ending with the final one."""
        return [
            self.predictor(epoch) for epoch in self.epochs[:: -(len(self.epochs) // most + 1)][::-1]
        ]

    def predict_samples(
        self, values: np.ndarray, epoch: float | None = None, progress: Progress = SILENT
    ) -> np.ndarray:
        """Return predictions for a table (samples, inputs), in the form of the target's labels."""
        predictor, features = self.predictor(epoch), self.encoding.encode(values.T)
        return in_chunks(
            partial(self.predict_features, predictor), features, predictor.chunk, progress
        ).T

    def predict_outputs(self, values: np.ndarray, progress: Progress = SILENT) -> np.ndarray:
        """Return `decoded_outputs` of the final state for a table (samples, inputs)."""
        predictor, features = self.predictor(), self.encoding.encode(values.T)
        outputs = partial(self.decoded_outputs, predictor)
        return in_chunks(outputs, features, predictor.chunk, progress)

    def predict_features(self, predictor: Predictor, features: np.ndarray) -> np.ndarray:
        """Return class positions or values (cells,), or fractions (classes, cells)."""
        return self.target.predicted(Answers(predictor, features))

    def decoded_outputs(self, predictor: Predictor, features: np.ndarray) -> np.ndarray:
        """Return probabilities or fractions (classes, cells), or a quantity (1, cells)."""
        return self.target.decode(self.target.outputs(Answers(predictor, features)))

    @property
    def epochs(self) -> list[float]:
        return [snapshot.epoch for snapshot in self.snapshots]

    @property
    def curve(self) -> np.ndarray:
        """Return rows of (epoch, training error, held-out error or NaN)."""
        return np.concatenate([snapshot.curve for snapshot in self.snapshots])
