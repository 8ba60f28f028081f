"""Finding the inputs that vary together."""

from __future__ import annotations

import numpy as np

from ..base.rows import thinned

RELATED = 0.8  # the mean correlation at which inputs belong together
_ROWS = 4_000


def correlated_inputs(
    features: np.ndarray, feature_inputs: np.ndarray, fewest: int = 1, most: int | None = None
) -> list[list[int]]:
    """Return groups of input positions, by average linkage on a table (samples, features).

    The groups are those whose members correlate by `RELATED`, within the bounds on their number.
    """
    from scipy.cluster.hierarchy import average, fcluster
    from scipy.spatial.distance import squareform

    starts = np.unique(feature_inputs, return_index=True)[1]
    if len(starts) == 1:
        return [[0]]
    centred = thinned(features, _ROWS).astype(np.float64)
    centred -= centred.mean(axis=0)
    centred /= np.maximum(np.linalg.norm(centred, axis=0), 1e-30)
    strengths = np.abs(centred.T @ centred)
    # A categorical input or an angle is as related to another as its closest feature is.
    strengths = np.maximum.reduceat(np.maximum.reduceat(strengths, starts, 0), starts, 1)
    tree = average(squareform(np.maximum(1 - strengths, 0), checks=False))
    count = np.clip(np.count_nonzero(tree[:, 2] > 1 - RELATED) + 1, fewest, most)
    if count >= len(starts):  # older scipy never cuts a tree into all of its leaves
        return [[position] for position in range(len(starts))]
    clusters = fcluster(tree, count, "maxclust")
    return sorted(np.flatnonzero(clusters == cluster).tolist() for cluster in np.unique(clusters))
