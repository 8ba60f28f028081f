"""Splitting samples so that neighbours, which are alike, never stand on both sides."""

from __future__ import annotations

import numpy as np

ALWAYS_TRAIN = -1
_BLOCKS = 64


def spatial_blocks(columns: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Group cells into the largest squares of which enough are occupied to fill the folds."""
    columns, rows = columns - columns.min(), rows - rows.min()
    side = int(max(columns.max(), rows.max())) // 8 + 1
    while True:
        keys = rows // side * (columns.max() // side + 1) + columns // side
        occupied, blocks = np.unique(keys, return_inverse=True)
        # Clustered points must not be split further just to reach the full count of blocks.
        enough = _BLOCKS // 2 if side * 32 > max(columns.max(), rows.max()) else 10
        if len(occupied) >= min(enough, len(rows)) or side == 1:
            return blocks
        side = max(1, int(side / 1.3))


def groups_by_class(labels: np.ndarray, groups: np.ndarray, class_count: int) -> np.ndarray:
    """How many areas or blocks each class has."""
    pairs = np.unique(groups.astype(np.int64) * class_count + labels)
    return np.bincount(pairs % class_count, minlength=class_count)


def grouped_folds(labels: np.ndarray, groups: np.ndarray, count: int, seed: int) -> np.ndarray:
    """Each sample's fold. Groups stay whole, and each class is spread over the folds.

    Samples of a class with a single group get `ALWAYS_TRAIN`: without them it could not be learned.
    """
    class_count = int(labels.max()) + 1
    groups = np.unique(groups, return_inverse=True)[1]
    testable = groups_by_class(labels, groups, class_count)[labels] > 1
    counts = np.zeros((groups.max() + 1, class_count), dtype=np.float32)
    np.add.at(counts, (groups[testable], labels[testable]), 1)
    shares = counts / np.maximum(counts.sum(axis=0), 1)

    # Greedy: the groups that matter most to some class go first, each to the fold that has
    # least of its classes. The jitter lets the seed vary the split.
    weight = shares.max(axis=1) * np.random.default_rng(seed).uniform(0.25, 1, len(shares))
    filled = np.zeros((count, class_count))
    sizes = np.zeros(count)
    totals = counts.sum(axis=1) / max(len(labels), 1)
    fold_of_group = np.zeros(len(shares), dtype=np.intp)
    for group in np.argsort(-weight, kind="stable"):
        fold = np.argmin(filled @ shares[group] + 1e-6 * totals[group] * sizes)
        fold_of_group[group] = fold
        filled[fold] += shares[group]
        sizes[fold] += totals[group]
    return np.where(testable, fold_of_group[groups], ALWAYS_TRAIN)
