"""Where prototypes start, and which class each one stands for."""

from __future__ import annotations

import numpy as np

from .geometry import k_means, nearest, several_nearest
from .job import TrainingJob

# How a class's number of prototypes grows with its samples.
ALLOCATIONS = {"Square root": 0.5, "Proportional": 1.0, "Equal": 0.0}
K_MEANS, K_NN = STARTS = ("k-means", "k-NN")
_VOTERS = 5


def quotas(class_sizes: np.ndarray, total: int, allocation: str) -> np.ndarray:
    """Return each class's number of prototypes: at least one, and no more than its samples."""
    shares = np.where(class_sizes > 0, class_sizes ** ALLOCATIONS[allocation], 0)
    counts = np.minimum(class_sizes, 1)
    # Sainte-Laguë's rule: each next prototype goes to the class that is most short of its share.
    for _ in range(min(total, class_sizes.sum()) - counts.sum()):
        counts[np.argmax(np.where(counts < class_sizes, shares / (counts + 0.5), -1))] += 1
    return counts


def place(
    job: TrainingJob, counts: np.ndarray, start: str, generator: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Return this many prototypes for each class, and their classes."""
    placed = []
    for label in np.flatnonzero(counts):
        count = counts[label]
        members = generator.permutation(np.flatnonzero(job.labels == label))
        if start == K_NN:
            tried = members[: 4 * count + 20]
            typical_first = np.argsort(~_classified_correctly(job, tried), kind="stable")
            placed.append(job.features[tried[typical_first[:count]]])
        else:
            samples = job.features[members[: 50 * count]]
            placed.append(k_means(samples, samples[:count], job.progress))
    return np.concatenate(placed), np.repeat(np.arange(len(counts)), counts)


def _classified_correctly(job: TrainingJob, chosen: np.ndarray) -> np.ndarray:
    """Return whether each chosen sample's class leads among its nearest other samples."""
    count = min(_VOTERS + 1, len(job.labels))
    found = several_nearest(job.features[chosen], job.features, count, job.progress)
    votes = job.labels[found[1:]]
    support = (votes[:, None] == votes).sum(axis=0).max(axis=0, initial=0)
    return (votes == job.labels[chosen]).sum(axis=0) == support


def label_units(
    job: TrainingJob,
    codebook: np.ndarray,
    relevances: np.ndarray,
    earlier: np.ndarray | None = None,
) -> np.ndarray:
    """Return each unit's class: that of most of the samples it wins. Every class gets a unit.

    A unit that wins no sample keeps its `earlier` class, or takes that of the nearest that does.
    """
    units, classes = len(codebook), job.class_count
    scale = np.sqrt(relevances)
    weighted = codebook * scale
    winners = nearest(job.features * scale, weighted, job.progress)
    votes = np.bincount(winners * classes + job.labels, job.weights, units * classes)
    votes = votes.reshape(units, classes)
    labels, hit = votes.argmax(axis=1), votes.any(axis=1)
    if earlier is not None:
        labels[~hit] = earlier[~hit]
    elif not hit.all():
        labels[~hit] = labels[hit][nearest(weighted[~hit], weighted[hit])]
    for label in job.lacking(labels):
        spare = np.flatnonzero(np.bincount(labels)[labels] > 1)
        shares = votes[spare, label] / np.maximum(votes[spare].sum(axis=1), 1e-9)
        centre = job.features[job.labels == label].mean(axis=0, keepdims=True) * scale
        taken = shares.argmax() if shares.any() else nearest(centre, weighted[spare])[0]
        labels[spare[taken]] = label
    return labels
