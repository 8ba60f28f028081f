"""K-means clustering, and the choice of a useful number of clusters."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from ..base import limits
from ..base.errors import InputError
from ..base.progress import SILENT, Progress
from ..base.rows import squared_distances
from ..base.settings import AutoInteger
from ..targets.legend import Legend, legend_of_clusters
from ..targets.target import CLUSTERS
from .base import Method, scaling_setting
from .prototypes.geometry import cluster_means, nearest, squared_norms
from .prototypes.predictors import CLUSTER_SHARPNESS, PrototypePredictor
from .prototypes.rules import labelled_state
from .snapshot import Snapshot, is_snapshot_epoch
from .training_data import TrainingData

FEWEST_AUTOMATIC, MOST_AUTOMATIC = 10, 20
_EXPLAINED = 0.9  # the share of the variance that automatic clusters should hold
_CLEAR_GAP = 10  # times by which one split must outdo the next, to end a set of natural groups
_TRIAL_SAMPLES, _STARTS, _TRIAL_STEPS = 4_000, 4, 10
_MOST_STEPS, _TOLERANCE = 100, 1e-4


class KMeans(Method):
    key = "kmeans"
    title = "K-means clustering"
    summary = (
        "Sorts cells into clusters of similar values, without any labels. Use it to see what a "
        "scene holds, and then name the clusters."
    )
    tags = ("k-means", "kmeans", "unsupervised", "cluster")
    target_kinds = (CLUSTERS,)
    labels_optional = True
    error_name = "Mean squared distance"

    clusters = AutoInteger(
        "Clusters",
        None,
        f"Left out, there are {FEWEST_AUTOMATIC} to {MOST_AUTOMATIC}: more in a varied scene, and "
        "fewer only if it falls into a few clear groups. Ask for two or three times the classes "
        "that you want, because clusters can be merged but not split.",
        2,
        limits.CLASSES.most,
        structural=True,
    )
    scaling = scaling_setting()

    def train(
        self, data: TrainingData, progress: Progress = SILENT, resume: Snapshot | None = None
    ) -> Iterator[Snapshot]:
        if data.labels is not None:
            raise InputError("K-means takes no labels. Name its clusters afterwards instead.")
        features, generator = data.features, np.random.default_rng(self.seed)
        count = self.clusters or useful_cluster_count(features, self.seed, progress)
        trial = _drawn(features, max(_TRIAL_SAMPLES, 20 * count), generator)
        starts = [_spread_centres(trial, count, generator, progress) for _ in range(_STARTS)]
        start = min(starts, key=lambda first: _lloyd(trial, first, _TRIAL_STEPS, progress)[-1][1])
        if len(start) < count:
            progress.warn(
                f"The cells have only {len(start)} different values, so as many clusters."
            )
        steps, curve = _lloyd(features, start, _MOST_STEPS, progress), []
        # From dark to bright, so that the numbers mean something and depend little on the seed.
        order = np.argsort(steps[-1][0].sum(axis=1), kind="stable")
        for epoch, (centres, error) in enumerate(steps):
            curve.append([epoch, error, np.nan])
            if epoch == len(steps) - 1 or (data.record_history and is_snapshot_epoch(epoch, None)):
                state = labelled_state(
                    centres[order], np.arange(len(order)), np.ones_like(start[0])
                )
                arrays = {**state, "sharpness": np.array([CLUSTER_SHARPNESS])}
                yield Snapshot(epoch, arrays, {}, np.array(curve))
                curve = []

    def predictor(
        self, snapshot: Snapshot, feature_count: int, class_count: int
    ) -> PrototypePredictor:
        return PrototypePredictor(snapshot, feature_count, class_count)

    def cluster_legend(self, snapshot: Snapshot) -> Legend:
        return legend_of_clusters(len(snapshot.arrays["prototypes"]))


def useful_cluster_count(features: np.ndarray, seed: int = 0, progress: Progress = SILENT) -> int:
    """Return a number of clusters that is enough to name classes from, and few enough to name.

    Measures such as the silhouette nearly always choose two or three in a real scene, which mixes
    its classes. So few are chosen here only where further splits gain next to nothing.
    """
    generator = np.random.default_rng(seed)
    trial = _drawn(features, _TRIAL_SAMPLES, generator)
    start = _spread_centres(trial, 3 * MOST_AUTOMATIC, generator, progress)
    centres = _lloyd(trial, start, _TRIAL_STEPS, progress)[-1][0]
    gains = _split_gains(centres, np.bincount(nearest(trial, centres), minlength=len(centres)))
    counts = np.arange(2, len(gains) + 2)  # the clusters after each split
    is_enough = np.cumsum(gains) >= _EXPLAINED * gains.sum()
    is_natural = is_enough & (gains > _CLEAR_GAP * np.append(gains[1:], 0))
    natural = counts[is_natural & (counts <= MOST_AUTOMATIC)]
    if len(natural):
        return int(natural[-1])
    return int(np.clip(counts[is_enough][0], FEWEST_AUTOMATIC, MOST_AUTOMATIC))


def _split_gains(centres: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Return the sum of squares that each split removes, from the first, in Ward's hierarchy."""
    centres, sizes, gains = centres[sizes > 0].astype(float), sizes[sizes > 0].astype(float), []
    while len(sizes) > 1:
        distances = squared_distances(centres, centres)
        costs = distances * np.outer(sizes, sizes) / np.add.outer(sizes, sizes)
        np.fill_diagonal(costs, np.inf)
        kept, gone = divmod(int(costs.argmin()), len(sizes))
        gains.append(costs[kept, gone])
        centres[kept] = np.average(centres[[kept, gone]], 0, sizes[[kept, gone]])
        sizes[kept] += sizes[gone]
        centres, sizes = np.delete(centres, gone, 0), np.delete(sizes, gone)
    return np.array(gains[::-1])


def _drawn(features: np.ndarray, most: int, generator: np.random.Generator) -> np.ndarray:
    return features[generator.permutation(len(features))[:most]]


def _spread_centres(
    features: np.ndarray, count: int, generator: np.random.Generator, progress: Progress
) -> np.ndarray:
    """Return first centres by greedy k-means++: fewer if there are not so many different rows."""
    chosen = [int(generator.integers(len(features)))]
    distances = squared_norms(features - features[chosen[0]]).astype(float)
    while len(chosen) < count and distances.any():
        progress.check()
        tried = generator.choice(len(features), 3, p=distances / distances.sum())
        after = [np.minimum(distances, squared_norms(features - features[row])) for row in tried]
        best = int(np.argmin(np.sum(after, axis=1)))
        chosen.append(tried[best])
        distances = after[best]
    if len(chosen) < 2:
        raise InputError("All cells have the same values, so there is nothing to cluster.")
    return features[chosen]


def _lloyd(
    features: np.ndarray, centres: np.ndarray, most_steps: int, progress: Progress
) -> list[tuple[np.ndarray, float]]:
    """Return the centres and their mean squared distance, at the start and after each step."""
    steps: list[tuple[np.ndarray, float]] = []
    for _ in range(most_steps + 1):
        winners = nearest(features, centres, progress)
        error = float(squared_norms(features - centres[winners]).mean(dtype=float))
        steps.append((centres, error))
        if len(steps) > 1 and steps[-2][1] - error <= _TOLERANCE * error:
            break
        centres = cluster_means(features, winners, centres)
    return steps
