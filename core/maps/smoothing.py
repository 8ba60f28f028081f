"""Edge-aware smoothing of probabilities or values: the guided filter of He, Sun and Tang (2013).

Within each square, a plane is replaced by its best straight-line fit to a guide image. Where the
guide is flat, that is a plain mean. Where the guide has an edge, the result keeps it.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator

import numpy as np

from ..base.errors import InputError
from ..base.progress import Progress
from ..inputs.components import first_component
from ..inputs.filters import box_sum, box_weights, trim, zero_filled
from ..methods.committee.method import Committee
from ..methods.predictor import Predictor
from ..models.merging import MergedPredictor
from ..models.model import Model
from ..rasters.bands import Kind
from ..targets.answers import Answers, redecided
from .evaluation import EncodedCells, Step

# The guide's variance, as a share of that over the scene, below which a square counts as flat.
FLATNESS = 0.3
_FLOAT = np.dtype(np.float32)
_LEAST_VOTE = 1e-6
_LARGEST_GUIDE = 30  # deviations; the square of a wild value would swamp float32


def guided_filter(
    planes: Iterable[np.ndarray], guide: np.ndarray, valid: np.ndarray, radius: int
) -> Iterator[np.ndarray]:
    """Yield each plane smoothed, without a margin of 2 * `radius` cells on every side.

    `guide` has a variance of about 1 over the scene. Cells that are not `valid` have no vote, and
    the planes must hold 0 there. Planes that sum to one still do, but may dip below 0.
    """
    guide = zero_filled(np.clip(guide, -_LARGEST_GUIDE, _LARGEST_GUIDE), valid, _FLOAT)
    inner = trim(valid, radius)
    weights, inner_weights = (box_weights(own, [radius], _FLOAT)[0] for own in (valid, inner))
    # Squares around cells that are not valid have no vote in the second mean.
    weights = weights if inner.all() else weights * inner
    centre = box_sum(guide, radius) * weights
    gain = 1 / (box_sum(guide * guide, radius) * weights - centre * centre + np.float32(FLATNESS))
    for plane in planes:
        mean = box_sum(plane, radius) * weights
        slope = box_sum(plane * guide, radius) * weights
        slope -= mean * centre
        slope *= gain
        mean -= slope * centre
        smoothed = box_sum(slope, radius) * trim(guide, 2 * radius)
        smoothed += box_sum(mean, radius)
        smoothed *= inner_weights
        yield smoothed


class Smoothed(Step):
    """A predictor with its outputs smoothed, and its classes decided from those.

    The guide is the first principal component of the layers' bands among the training samples.
    """

    def __init__(self, model: Model, predictor: Predictor) -> None:
        if model.samples is None:
            raise InputError(
                "This model keeps no training samples, which smoothing needs to find edges. "
                "Classify without SMOOTH, and then use Smooth map."
            )
        self.chunk, self.class_count = predictor.chunk, len(model.target.output_names)
        self.threshold, self._target = predictor.threshold, model.target
        self._radius, self.margin = model.smooth, 2 * model.smooth
        self._own_vote = model.method.own_vote if isinstance(model.method, Committee) else 0
        # Classes are merged last. Clipping their sum is not the same as summing them clipped.
        self._merging = predictor if isinstance(predictor, MergedPredictor) else None
        self._learned = self._merging.original if self._merging else predictor
        self._learned_count = len(model.merged) or self.class_count
        self.cell_bytes = 4 * (self.class_count + len(model.merged)) + 64
        encoding, bands = model.encoding, model.layer_bands
        measured = [at for at, band in enumerate(bands) if band.kind is Kind.CONTINUOUS]
        self._rows = np.flatnonzero(np.isin(encoding.feature_inputs, measured or range(len(bands))))
        features = encoding.encode_rows(model.samples.values)[:, self._rows]
        weights, self._offset = first_component(features)
        self._weights = weights.astype(np.float32)

    def run(self, cells: EncodedCells, progress: Progress) -> tuple[np.ndarray, np.ndarray]:
        classes = np.zeros(cells.padded_count, np.uint16)
        outputs = np.empty((self._learned_count, cells.padded_count), np.float32)
        guide = np.empty(cells.padded_count, np.float32)
        for part, features in cells.chunks(self.chunk):
            progress.check()
            answers = Answers(self._learned, features)
            outputs[:, part] = self._target.outputs(answers)
            classes[part] = answers.classes
            guide[part] = self._guide(features)
        outputs = self._filter(outputs, guide, cells, progress)
        if self._merging:
            classes, outputs = self._merging.merged(classes), self._merging.summed(outputs)
        return redecided(classes, outputs, self.threshold), outputs

    def filtered(self, outputs: np.ndarray, cells: EncodedCells, progress: Progress) -> np.ndarray:
        """Return the valid cells' outputs (outputs, cells), which are known already, smoothed."""
        guide = np.concatenate([self._guide(features) for _, features in cells.chunks(self.chunk)])
        return self._filter(outputs.copy(), guide, cells, progress)

    def _filter(
        self, outputs: np.ndarray, guide: np.ndarray, cells: EncodedCells, progress: Progress
    ) -> np.ndarray:
        """Return the valid cells' outputs (outputs, cells) smoothed. They are overwritten."""

        def as_plane(row: np.ndarray) -> np.ndarray:
            return np.pad(cells.spread(row[None], 0)[0], self.margin)

        valid = np.pad(cells.valid, self.margin)
        planes = guided_filter(map(as_plane, outputs), as_plane(guide), valid, self._radius)
        for row, plane in zip(outputs, planes):
            progress.check()
            votes = plane.ravel() if cells.count == plane.size else plane[cells.valid]
            if weight := self._own_vote:
                # In a geometric mean, a cell whose class is clear is not outvoted by its window.
                own = row[: cells.count]
                votes = votes.clip(_LEAST_VOTE) ** (1 - weight) * (own + _LEAST_VOTE) ** weight
            row[: cells.count] = votes
        return self._target.normalised(outputs)

    def _guide(self, features: np.ndarray) -> np.ndarray:
        """Return the guide's value for features (features, cells)."""
        guide = np.full(features.shape[1], self._offset, np.float32)
        for row, weight in zip(self._rows, self._weights):  # BLAS would round by the chunk's size
            guide += weight * features[row]
        return guide
