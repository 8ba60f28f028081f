"""The six classical methods behind one choice."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from ...base import limits
from ...base.errors import InputError
from ...base.progress import Progress
from ...base.settings import AutoNumber, Choice, Integer, Number, Text
from ...base.wording import listed
from ...inputs.encoding import SCALINGS
from ...targets.legend import label_key
from ..base import scaling_setting
from ..holdout import CalibratedMethod, CalibratedPredictor
from ..nearest import principal_axes
from ..snapshot import Snapshot
from ..training_data import TrainingData
from ..weighting import WeightedMethod
from .covariance import Moments, Whitening, class_means, covariance_notes
from .discriminants import GaussianPredictor, LinearPredictor
from .neighbours import NeighbourPredictor, stored_samples

MEANS, MAHALANOBIS, NEIGHBOURS, FISHER, BAYES, LIKELIHOOD = VARIANTS = (
    "Nearest means",
    "Mahalanobis distance",
    "Nearest neighbours",
    "Fisher linear discriminant",
    "Bayes",
    "Maximum likelihood",
)
_GAUSSIAN = (BAYES, LIKELIHOOD)
_EUCLIDEAN = "Euclidean"
_DISTANCES = (_EUCLIDEAN, "Mahalanobis")
_WITH_PRIORS = (FISHER, BAYES)

EQUAL = "equal"
# A name may hold commas: an item ends only after its number.
_ITEM = re.compile(r"([^=]+)=\s*(\d{1,20}(?:\.\d+)?|\.\d+)\s*%?\s*(?:[,;]|$)")


class Classical(WeightedMethod, CalibratedMethod):
    key = "classical"
    title = "Classical classifier"
    summary = (
        "The textbook methods: nearest means, Mahalanobis distance, nearest neighbours, Fisher's "
        "linear discriminant, Bayes and maximum likelihood. They train at once and need no tuning. "
        "Use them as a baseline, with few samples, or where each class is one compact cloud of "
        "values; nearest neighbours also suits classes of any shape."
    )
    tags = ("maximum likelihood", "minimum distance", "knn", "lda", "qda", "bayes", "mahalanobis")

    method = Choice(
        "Method",
        LIKELIHOOD,
        "Nearest means takes the closest class mean, and Mahalanobis distance does so under the "
        "covariance that all classes share; Fisher adds priors to that. Maximum likelihood gives "
        "each class its own covariance, and Bayes adds priors. Nearest neighbours lets the closest "
        "samples vote.",
        VARIANTS,
    )
    neighbours = Integer(
        "Neighbours", 5, "Nearest neighbours: how many of the closest samples vote.", 1, 200
    )
    priors = Text(
        "Class priors",
        "",
        "Fisher and Bayes: how much of the map each class is expected to cover, such as "
        "“forest=60, water=5, field=35”, or “equal”. Left empty, their shares of the samples.",
    )
    reject = Number(
        "Reject threshold",
        0.0,
        "Maximum likelihood and Bayes: leave a cell unclassified if it lies farther from its class "
        "than all but this share of the class's Gaussian, such as 0.01. With 0, none is rejected.",
        0,
        0.999,
    )
    distance = Choice(
        "Distance between neighbours",
        _EUCLIDEAN,
        "Nearest neighbours: Mahalanobis measures under the covariance of all samples, so that "
        "correlated inputs do not count twice.",
        _DISTANCES,
        advanced=True,
    )
    shrinkage = AutoNumber(
        "Covariance shrinkage",
        None,
        "From 0 to 1: how far each class's covariance is drawn toward the pooled one or, in the "
        "methods that use only one, how far that is drawn toward its diagonal. Left out, only "
        "covariances that are singular or rest on too few samples are shrunk.",
        0,
        1,
        advanced=True,
    )
    scaling = scaling_setting()

    @property
    def name(self) -> str:
        return self.method

    @property
    def rare_class_advice(self) -> str:
        if self.method in _WITH_PRIORS and self._prior_text.casefold() not in ("", EQUAL):
            return "To map more of a class, raise its share in Class priors (PRIORS)."
        return super().rare_class_advice

    def unmet_needs(self, has_labels: bool) -> dict[str, str]:
        neighbours = self._unless("method", NEIGHBOURS)
        covariance = (
            self._unless("distance", _DISTANCES[1])
            if self.method == NEIGHBOURS
            else self._unless("method", MAHALANOBIS, FISHER, *_GAUSSIAN)
        )
        given_priors = "no PRIORS" if self.priors and self.method in _WITH_PRIORS else ""
        return {
            "neighbours": neighbours,
            "distance": neighbours,
            "priors": self._unless("method", *_WITH_PRIORS),
            "reject": self._unless("method", *_GAUSSIAN),
            "shrinkage": covariance,
            # The other methods always give every class the same prior.
            "balance": self._unless("method", NEIGHBOURS, *_WITH_PRIORS) or given_priors,
        }

    def learn(self, data: TrainingData, progress: Progress) -> dict[str, np.ndarray]:
        if self.method == NEIGHBOURS:
            arrays = self._neighbourhood(data, progress)
        elif self.method in _GAUSSIAN:
            arrays = self._gaussians(data, progress)
        else:
            arrays = self._hyperplanes(data, progress)
        for note in covariance_notes(arrays, data.encoding, data.class_names):
            progress.log(note)
        return arrays

    def predictor(
        self, snapshot: Snapshot, feature_count: int, class_count: int
    ) -> CalibratedPredictor:
        if self.method == NEIGHBOURS:
            return NeighbourPredictor(snapshot, feature_count, class_count, self.neighbours)
        if self.method in _GAUSSIAN:
            return GaussianPredictor(snapshot, feature_count, class_count, self.reject)
        return LinearPredictor(snapshot, feature_count, class_count)

    def variations(self) -> list[dict[str, Any]]:
        if self.method == MEANS:
            return [{"scaling": scaling} for scaling in SCALINGS]
        if self.method == NEIGHBOURS:
            return [{"neighbours": k, "distance": d} for d in _DISTANCES for k in (1, 3, 9, 21)]
        return [{"shrinkage": amount} for amount in (0.03, 0.1, 0.3, 0.6, 0.9)]

    def class_weighting(self, data: TrainingData) -> tuple[str, np.ndarray]:
        if self.method == NEIGHBOURS:
            return super().class_weighting(data)
        if self._prior_text.casefold() == EQUAL:
            return "All classes have the same prior, whatever their size.", self._priors(data)
        source = "the square roots of " * self.is_balanced + "the classes' shares of the samples"
        source = "those that were given" if self.priors else source
        return f"The priors are {source}.", self._priors(data)

    @property
    def _prior_text(self) -> str:
        if self.method not in _WITH_PRIORS:
            return EQUAL
        return self.priors or (EQUAL if self.balance_power == 1 else "")

    def _priors(self, data: TrainingData) -> np.ndarray:
        return read_priors(self._prior_text, data.class_names, self.balanced(data).class_totals)

    def _hyperplanes(self, data: TrainingData, progress: Progress) -> dict[str, np.ndarray]:
        log_priors = np.log(self._priors(data))
        if self.method == MEANS:
            weights = class_means(data.features, data.targets, data.class_count, data.weights)
            return {"weights": weights, "biases": -(weights**2).sum(axis=1) / 2}
        moments = Moments(data.features, data.targets, data.class_count, progress, data.weights)
        pooled = moments.pooled(self.shrinkage)
        whitened = moments.means @ pooled.matrix.T
        weights = np.zeros((data.class_count, data.features.shape[1]))
        weights[:, moments.used] = whitened @ pooled.matrix
        biases = log_priors - (whitened**2).sum(axis=1) / 2
        return {"weights": weights, "biases": biases, **_record(moments, [pooled])}

    def _gaussians(self, data: TrainingData, progress: Progress) -> dict[str, np.ndarray]:
        log_priors = np.log(self._priors(data))
        count = data.class_count
        megabytes = 4 * count * data.features.shape[1] ** 2 // 10**6
        limits.MODEL_MEGABYTES.check(megabytes, "A model with a covariance for each class")
        moments = Moments(data.features, data.targets, count, progress, data.weights)
        pooled = moments.pooled()
        found = []
        for position in range(count):
            whitening = moments.of_class(position, pooled, self.shrinkage)
            found.append(whitening._replace(matrix=whitening.matrix.astype(np.float32)))
            progress.advance((position + 1) / count)
        matrices = np.array([whitening.matrix for whitening in found])
        peaks = log_priors + np.log(matrices.diagonal(axis1=1, axis2=2), dtype=float).sum(axis=1)
        arrays = {"means": moments.means, "whitenings": matrices, "peaks": peaks}
        return {**arrays, **_record(moments, [pooled, *found])}

    def _neighbourhood(self, data: TrainingData, progress: Progress) -> dict[str, np.ndarray]:
        data = self.balanced(data) if self.is_balanced else data.in_proportion(self.seed)
        features = data.features
        arrays = {**stored_samples(data), "labels": data.targets.astype(np.int16)}
        if self.distance == _EUCLIDEAN:
            return {**arrays, "axes": principal_axes(features)}
        moments = Moments(features, np.zeros_like(data.targets), 1, progress)
        overall = moments.pooled(self.shrinkage)
        axes = np.zeros((len(moments.used), features.shape[1]))
        axes[:, moments.used] = overall.matrix
        return {**arrays, "axes": axes, **_record(moments, [overall])}


def _record(moments: Moments, whitenings: list[Whitening]) -> dict[str, np.ndarray]:
    """Return the features in use, and each covariance's shrinkage, the pooled one first."""
    return {
        "used": moments.used,
        "shrinkage": np.array([whitening.shrinkage for whitening in whitenings]),
        "singular": np.array([whitening.singular for whitening in whitenings], dtype=np.uint8),
    }


def read_priors(text: str, names: Sequence[str], counts: np.ndarray) -> np.ndarray:
    """Return shares that sum to one, from "" (the samples' own), "equal" or "forest=3, water=1".

    Names without samples are passed over, since a fold of the validation may lack a class.
    """
    if not text:
        return counts / counts.sum()
    if text.casefold() == EQUAL:
        return np.full(len(names), 1 / len(names))
    if _ITEM.sub("", text).strip():
        example = ", ".join(f"{name}={share}" for name, share in zip(names, (0.3, 0.15, 0.05)))
        raise InputError(f"PRIORS must be “equal” or a list such as “{example}”, not “{text}”.")
    given = {label_key(name): float(number) for name, number in _ITEM.findall(text)}
    weights = np.array([given.get(label_key(name), 0.0) for name in names])
    if not weights.all():
        missing = [name for name, weight in zip(names, weights) if not weight]
        raise InputError(f"PRIORS needs a share above 0 for {listed(missing)}.")
    return weights / weights.sum()
