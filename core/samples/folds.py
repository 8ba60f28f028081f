"""Spatial blocks and grouped, stratified folds, which keep neighbouring samples in one fold."""

from __future__ import annotations

import numpy as np

from ..base.rows import rows_by_class

ALWAYS_TRAIN = -1
_BLOCKS = 64
_GREEDY_GROUPS = 1_000  # the others are too small to upset the balance


def spatial_blocks(columns: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Return each cell's block: the largest squares of which enough are occupied for the folds."""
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
    """Return the number of areas or blocks that each class has."""
    pairs = np.unique(groups.astype(np.int64) * class_count + labels)
    return np.bincount(pairs % class_count, minlength=class_count)


def grouped_folds(strata: np.ndarray, groups: np.ndarray, count: int, seed: int) -> np.ndarray:
    """Return each sample's fold. Groups stay whole, and each stratum is spread over the folds.

    Samples of a stratum, such as a class, with a single group get `ALWAYS_TRAIN`: without them it
    could not be learned.
    """
    stratum_count = int(strata.max()) + 1
    groups = np.unique(groups, return_inverse=True)[1]
    testable = groups_by_class(strata, groups, stratum_count)[strata] > 1
    # One entry for each stratum that a group holds, in the order of the groups.
    pairs, entries = np.unique(groups * stratum_count + strata, return_inverse=True)
    owners, held = np.divmod(pairs, stratum_count)
    counts = np.bincount(entries, testable)
    shares = (counts / np.maximum(np.bincount(held, counts), 1)[held]).astype(np.float32)
    starts = np.searchsorted(owners, np.arange(owners[-1] + 2))
    main = np.lexsort((-shares, owners))[starts[:-1]]
    largest = shares[main]

    # Greedy: the groups that matter most to some stratum go first, each to the fold that has
    # least of its strata. The jitter lets the seed vary the split.
    priority = largest * np.random.default_rng(seed).uniform(0.25, 1, len(largest))
    order = np.argsort(-priority, kind="stable")
    first, rest = order[:_GREEDY_GROUPS], order[_GREEDY_GROUPS:]
    filled = np.zeros((count, stratum_count))
    sizes = np.zeros(count)
    totals = np.bincount(owners, counts) / len(strata)
    fold_of_group = np.zeros(len(largest), dtype=np.intp)
    for group in first:
        own = slice(starts[group], starts[group + 1])
        fold = np.argmin(filled[:, held[own]] @ shares[own] + 1e-6 * totals[group] * sizes)
        fold_of_group[group] = fold
        filled[fold, held[own]] += shares[own]
        sizes[fold] += totals[group]
    fold_of_group[rest] = _fill_folds(filled, held[main[rest]], largest[rest], seed)
    return np.where(testable, fold_of_group[groups], ALWAYS_TRAIN)


def _fill_folds(
    filled: np.ndarray, strata: np.ndarray, shares: np.ndarray, seed: int
) -> np.ndarray:
    """Return folds for many small groups, in proportion to the room that each fold has left."""
    folds, generator = np.zeros(len(strata), dtype=np.intp), np.random.default_rng(seed)
    for stratum, members in enumerate(rows_by_class(strata, filled.shape[1])):
        members = generator.permutation(members)
        room = np.cumsum(np.maximum(1 / len(filled) - filled[:, stratum], 1e-9))
        middles = np.cumsum(shares[members], dtype=float) - shares[members] / 2
        total = shares[members].sum(dtype=float) or 1
        folds[members] = np.searchsorted(room[:-1] / room[-1], middles / total)
    return folds
