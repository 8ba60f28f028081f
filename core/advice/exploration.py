"""The statistics by which samples are explored: separability and principal components."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from ..base.progress import SILENT, Progress
from ..inputs.encoding import Encoding
from ..methods.classical.covariance import Moments
from ..rasters.bands import Band, Kind
from ..samples.folds import grouped_folds, groups_by_class
from ..samples.reservoir import Reservoir
from ..samples.samples import Samples
from ..targets.legend import MapClass
from ..targets.matrix import cross_table

# Two classes overlap, or overlap badly, if this share of their held-out samples is confused.
OVERLAP, BAD_OVERLAP = 0.025, 0.15
_WELL_APART = 0.95  # held-out balanced accuracy
_BATCH_VALUES = 1_000_000

_FOLDS = 5
_MOST_A_CLASS = 1_000


class Signature(NamedTuple):
    """A class's spectral signature, in the bands' own units."""

    entry: MapClass
    means: np.ndarray
    deviations: np.ndarray

    @property
    def lines(self) -> np.ndarray:
        """Return three rows: one standard deviation below the means, the means, and one above."""
        return self.means + np.outer([-1, 0, 1], self.deviations)


class Exploration:
    """Statistics of the classes' measurements, with directions as north and east.

    Categories are not Gaussian. They count in the held-out confusion, and in the other statistics
    only where there is nothing else.
    """

    def __init__(
        self, samples: Samples, progress: Progress = SILENT, *, separability: bool = True
    ) -> None:
        """Turn `separability` off to leave it NaN. It is slow for many inputs and classes."""
        self.samples = samples
        self.labels, self.legend = samples.labelled()
        measured = [i for i, band in enumerate(samples.bands) if band.kind is not Kind.CATEGORICAL]
        used = measured or list(range(len(samples.bands)))
        values = samples.values[:, used]
        encoding = Encoding.fit([samples.bands[position] for position in used], values)
        self.names = encoding.feature_names
        self.features = encoding.encode_rows(values)
        inputs = [encoding.inputs[position] for position in encoding.feature_inputs]
        self._offsets = np.array([entry.offset for entry in inputs])
        self._units = np.array([1 / entry.factor if entry.factor else 0.0 for entry in inputs])
        progress.advance(0.2)

        scatter = np.atleast_2d(np.cov(self.features, rowvar=False, ddof=len(samples) > 1))
        self.spreads = np.sqrt(np.diag(scatter))  # of the features
        self.covariance = scatter * np.outer(self._units, self._units)
        self.correlation = scatter / np.maximum(np.outer(self.spreads, self.spreads), 1e-300)
        members = [self.features[self.labels == label] for label in range(len(self.legend))]
        self.means = np.array([part.mean(axis=0, dtype=float) for part in members])
        self.deviations = np.array([part.std(axis=0, dtype=float) for part in members])
        self.separability = np.full((len(self.legend),) * 2, np.nan)
        if separability:
            own = progress.part(0.3, 0.5)
            self.separability = jeffries_matusita(self.features, self.labels, own)
        # With many inputs and few samples any classes look far apart, so the verdict is held out.
        everything = self.features
        if len(used) < len(samples.bands):
            everything = Encoding.fit(samples.bands, samples.values).encode_rows(samples.values)
        shares = held_out_confusion(everything, self.labels, samples.groups, progress.part(0.5, 1))
        self.accuracy = float(shares.diagonal().mean())
        self.confusion = (shares + shares.T) / 2

    def in_units(self, features: np.ndarray, columns: int | slice = slice(None)) -> np.ndarray:
        """Return features (..., `columns`) as the rasters hold them."""
        return features * self._units[columns] + self._offsets[columns]

    @property
    def deviations_in_units(self) -> np.ndarray:
        return self.deviations * self._units

    def signatures(self, classes: Iterable[int], bands: Sequence[Band]) -> list[Signature]:
        """Return the signatures of the classes at these positions, in some continuous bands."""
        columns = [self.names.index(band.name) for band in bands]
        means, spreads = self.in_units(self.means)[:, columns], self.deviations_in_units[:, columns]
        return [Signature(self.legend.classes[at], means[at], spreads[at]) for at in classes]

    def pairs(self) -> list[tuple[int, int]]:
        """Return all pairs of classes, the most often confused first."""
        first, second = np.triu_indices(len(self.legend), 1)
        order = np.lexsort((self.separability[first, second], -self.confusion[first, second]))
        return list(zip(first[order].tolist(), second[order].tolist()))

    def confusable_pairs(self) -> list[tuple[int, int]]:
        """Return the pairs that overlap. If many small confusions add up, return the worst pair."""
        pairs = self.pairs()
        found = [pair for pair in pairs if self.confusion[pair] >= OVERLAP]
        return found or (pairs[:1] if self.accuracy < _WELL_APART else [])

    def contrasts(self, first: int, second: int) -> np.ndarray:
        """Return, for each feature alone, how far apart two classes' means lie for their spread."""
        spread = self.deviations[first] ** 2 + self.deviations[second] ** 2
        return (self.means[first] - self.means[second]) ** 2 / (spread + 1e-6)

    def telling_features(self, count: int) -> list[int]:
        """Return the features that separate the classes best, without near copies of each other."""
        merit = self.means.var(axis=0) / ((self.deviations**2).mean(axis=0) + 1e-6) + 1e-9
        taken: list[int] = []
        while len(taken) < min(count, len(merit)):
            taken.append(int(merit.argmax()))
            merit = merit * (1.01 - self.correlation[taken[-1]] ** 2)
            merit[taken] = -1
        return taken


def jeffries_matusita(
    features: np.ndarray, labels: np.ndarray, progress: Progress = SILENT
) -> np.ndarray:
    """Return 2·(1 − exp(−B)) for each pair of classes, where B is their Bhattacharyya distance.

    Covariances are shrunk where samples are few, as for the maximum likelihood classifier.
    """
    count = int(labels.max()) + 1
    moments = Moments(features, labels, count, progress)
    pooled, means = moments.pooled(), moments.means
    covariances = np.empty((count, means.shape[1], means.shape[1]))
    for label in range(count):
        root = np.linalg.inv(moments.of_class(label, pooled, None).matrix)
        covariances[label] = root @ root.T
        progress.advance(0.4 * (label + 1) / count)
    volumes = np.linalg.slogdet(covariances)[1]
    distances = np.zeros((count, count))
    pairs, step = np.array(np.triu_indices(count, 1)), _BATCH_VALUES // covariances[0].size + 1
    for start in range(0, pairs.shape[1], step):
        progress.advance(0.4 + 0.6 * start / pairs.shape[1])
        first, second = pairs[:, start : start + step]
        between, gaps = (covariances[first] + covariances[second]) / 2, means[first] - means[second]
        apart = (gaps * np.linalg.solve(between, gaps[..., None])[..., 0]).sum(axis=1)
        shapes = np.linalg.slogdet(between)[1] - (volumes[first] + volumes[second]) / 2
        distances[first, second] = np.maximum(apart / 8 + shapes / 2, 0)
    return -2 * np.expm1(-(distances + distances.T))


def held_out_confusion(
    features: np.ndarray, labels: np.ndarray, groups: np.ndarray, progress: Progress = SILENT
) -> np.ndarray:
    """Return the share of each class (rows) that is taken for each class (columns) when held out.

    The classifier is the better of a linear and a quadratic discriminant with equal priors. A class
    with a single group is held out sample by sample; one with a single sample counts as right.
    """
    count = int(labels.max()) + 1
    rows = Reservoir(_MOST_A_CLASS, 0).contenders(np.arange(len(labels)), labels)
    features, labels, groups = features[rows], labels[rows], groups[rows]
    alone = groups_by_class(labels, groups, count)[labels] == 1
    folds = grouped_folds(labels, np.where(alone, -1 - np.arange(len(rows)), groups), _FOLDS, 0)
    predicted = np.array([labels, labels])
    for fold in range(_FOLDS):
        held_out = folds == fold
        if held_out.any() and not held_out.all():
            present, own = np.unique(labels[~held_out], return_inverse=True)
            moments = Moments(features[~held_out], own, len(present), progress)
            predicted[:, held_out] = present[_classify(moments, features[held_out])]
        progress.advance((fold + 1) / _FOLDS)
    tables = [cross_table(labels, guess, (count, count)) for guess in predicted]
    shares = np.array(tables) / np.bincount(labels)[:, None]
    return max(shares, key=np.trace)


def _classify(moments: Moments, features: np.ndarray) -> np.ndarray:
    """Return two rows of classes: by the pooled covariance, and by each class's own."""
    pooled, points = moments.pooled(), features[:, moments.used]
    centres = moments.means @ pooled.matrix.T
    linear = centres @ pooled.matrix @ points.T - (centres**2).sum(axis=1)[:, None] / 2
    quadratic = []
    for label, mean in enumerate(moments.means):
        whitening = moments.of_class(label, pooled, None).matrix
        distances = (((points - mean) @ whitening.T) ** 2).sum(axis=1)
        quadratic.append(np.log(whitening.diagonal()).sum() - distances / 2)
    return np.array([linear.argmax(axis=0), np.argmax(quadratic, axis=0)])
