"""Tables that were merged from several scenes: their cell size, and the areas that repeat."""

from __future__ import annotations

import numpy as np

from ..base.rows import rows_by_class

_LEAST_OVERLAP = 0.25  # of the samples that one of two groups shares with other scenes


def coarsest_cell(
    positions: np.ndarray, cells: np.ndarray, scenes: np.ndarray
) -> np.ndarray | None:
    """Return the largest width and height of the scenes' cells, or None if they cannot be told.

    They follow from how far the samples spread, in map units and in columns and rows.
    """
    size, own = np.zeros(2), np.unique(scenes, return_inverse=True)[1]
    for rows in rows_by_class(own, own.max() + 1):
        spans = np.ptp(cells[rows], axis=0)
        size = np.maximum(size, np.ptp(positions[rows], axis=0) / np.where(spans, spans, np.inf))
    return np.where(size > 0, size, size.max()) if size.any() else None


def joined_across_scenes(
    groups: np.ndarray, scenes: np.ndarray, positions: np.ndarray, cell: np.ndarray | None
) -> np.ndarray:
    """Return the groups, from 0, with one number for those that cover the same place."""
    from scipy.sparse import coo_matrix
    from scipy.sparse.csgraph import connected_components

    links = np.array([groups, groups[_first_at_place(positions.round(6))]])
    if cell is not None:
        first = _first_at_place(np.floor(positions / cell))
        near = np.array([groups, groups[first]])[:, scenes != scenes[first]]
        links = np.hstack([links, _overlapping(near)])
    graph = coo_matrix((np.ones(links.shape[1]), tuple(links)), shape=(groups.max() + 1,) * 2)
    return connected_components(graph, directed=False)[1][groups]


def _first_at_place(places: np.ndarray) -> np.ndarray:
    """Return, for each row, the position of the first row that equals it."""
    _, first, inverse = np.unique(places @ [1, 1j], return_index=True, return_inverse=True)
    return first[inverse]


def _overlapping(links: np.ndarray) -> np.ndarray:
    """Return the links (2, samples) between groups that share more than their edges.

    On grids that are shifted, the edges alone would chain all the parcels of a map into one group.
    """
    if not links.size:
        return links
    pairs, counts = np.unique(links, axis=1, return_counts=True)
    totals = [np.bincount(side, counts)[side] for side in pairs]
    return pairs[:, counts >= _LEAST_OVERLAP * np.minimum(*totals)]
