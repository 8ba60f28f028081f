"""The area of applicability: where a scene is like the samples that the model was trained on.

After Meyer and Pebesma (2021). Inputs are standardised and weighted by their importance, and a
cell's dissimilarity is its distance to the nearest training sample. The threshold is the furthest
that samples, outliers aside, lay from the other folds: the held-out accuracy reaches that far.
"""

from __future__ import annotations

import numpy as np

from ..base.errors import InputError
from ..base.progress import SILENT, Progress
from ..base.rows import thinned
from ..base.wording import counted
from ..methods.base import in_chunks
from ..methods.predictor import Predictor
from ..models.importance import inputs_and_groups, permutation_importance
from ..models.model import KeptSamples, Model
from ..models.novelty import distance_threshold, folds_for_distances, input_spreads
from ..rasters.geotiff import Layout
from ..rasters.styles import Stop, Stretch, gradient_style
from .distances import NearestDistance
from .evaluation import Chunk, Step

# Of the mean weight. An input that hardly matters among the samples can mislead far from them.
_LEAST_WEIGHT = 0.1
_UNSEEN_CATEGORY = 2.0
_STOPS = (
    Stop(0, "#1d5c8f", "0: like a training sample"),
    Stop(0.999, "#dcebf2", "1: the limit"),
    Stop(1.001, "#fbc96b", "above 1: outside"),
    Stop(2, "#e8602c", "2"),
    Stop(4, "#7a0f3d", "4 or more"),
)


class Dissimilarity(Step):
    """A predictor whose scores are distances to the nearest sample, in units of the threshold."""

    def __init__(self, model: Model, progress: Progress = SILENT) -> None:
        if model.samples is None:
            raise InputError(
                "Applicability compares cells with the training samples, and this model keeps no "
                "training samples. An imported network never has them."
            )
        encoding, features = model.encoding, model.encoding.encode_rows(model.samples.values)
        self.weights = _input_weights(model, model.samples, progress.part(0, 0.7))
        scales = (self.weights / input_spreads(encoding, features))[encoding.feature_inputs]
        mean = _mean_distance(features * scales)
        points, folds = (features * scales / mean).astype(np.float32), model.samples.folds
        held_out = _held_out_distances(points, folds, progress.part(0.7, 1))
        among_rows = distance_threshold(held_out[~np.isnan(held_out)])
        self.threshold = among_rows * (model.samples.widening or 1)
        self.held_out = held_out / among_rows  # for the samples of each row; NaN if in no fold
        self._scales = (scales / mean / self.threshold).astype(np.float32)[:, None]
        self._distance = NearestDistance(self.placed(features.T).T)
        self._encoding = encoding
        self.chunk = self._distance.chunk

    def placed(self, features: np.ndarray) -> np.ndarray:
        """Return features (features, cells) in the space where the threshold is a distance of 1."""
        points = np.clip(features, -1e9, 1e9)
        points *= self._scales
        return points

    def scores(self, features: np.ndarray) -> np.ndarray:
        distances = self._distance(self.placed(features))
        # An unseen category is encoded as a blend of the known ones, which lies near them all.
        unseen = self._encoding.has_unseen_category(features)
        return np.maximum(distances, _UNSEEN_CATEGORY, out=distances, where=unseen)


class Applicability:
    """The map of dissimilarity. Up to 1 a cell is inside. It is the same at every snapshot."""

    colouring = Stretch(
        np.array([stop.value for stop in _STOPS]),
        np.linspace(0, 1, len(_STOPS)),
        [stop.colour for stop in _STOPS],
    )

    def __init__(self, model: Model, progress: Progress = SILENT) -> None:
        self.dissimilarity = Dissimilarity(model, progress)
        self.predictor: Predictor = self.dissimilarity
        self.layout = Layout.of_values(["Dissimilarity, outside above 1"], gradient_style(_STOPS))

    def compute(self, chunk: Chunk) -> np.ndarray:
        return chunk.answers(self.predictor).scores

    def tally(self, values: np.ndarray) -> int | np.integer:
        return np.count_nonzero(values > 1)

    def tally_sentence(self, count: int) -> str:
        return f"Outside the area of applicability: {counted(count, 'cell')}."


def _input_weights(model: Model, samples: KeptSamples, progress: Progress) -> np.ndarray:
    """Return each input's permutation importance. Correlated inputs share that of their group."""
    sets = inputs_and_groups(model, samples.values)
    has_classes = model.target.class_count and (samples.labels >= 0).all()
    labels = samples.labels if has_classes else None
    importance = permutation_importance(model, samples.values, labels, sets, progress, share=0.3)
    weights = np.zeros(len(model.encoding.inputs))
    for members, weight in zip(map(list, sets), importance.weights()):
        weights[members] = np.maximum(weights[members], weight / len(members))
    return np.maximum(weights / weights.mean(), _LEAST_WEIGHT)


def _mean_distance(points: np.ndarray) -> float:
    from scipy.spatial.distance import pdist

    distances = pdist(thinned(points, 600))
    return float(distances.mean()) if distances.any() else 1.0


def _held_out_distances(points: np.ndarray, folds: np.ndarray, progress: Progress) -> np.ndarray:
    """Return each sample's distance to the nearest in another fold, or NaN if it has no fold."""
    if len(points) == 1:
        return np.zeros(1)
    folds = folds_for_distances(folds)
    distances, names = np.full(len(points), np.nan), np.unique(folds[folds >= 0])
    for index, fold in enumerate(names):
        own, distance = points[folds == fold].T, NearestDistance(points[folds != fold])
        distances[folds == fold] = in_chunks(distance, own, distance.chunk, progress)
        progress.advance((index + 1) / len(names))
    return distances
