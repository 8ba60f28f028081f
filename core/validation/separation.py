"""How far held-out samples lie from training samples, and the buffer that keeps them apart."""

from __future__ import annotations

import numpy as np

from ..rasters.grid import spatial_reference
from ..rasters.ground import geocentric, local_scale
from ..samples.samples import Samples


def buffer_cells(samples: Samples, smooth: int) -> int:
    """Return how far a cell's prediction reaches into its neighbours, in cells."""
    return max(samples.margin, 2 * smooth if samples.stack else 0)


def training_mask(samples: Samples, held_out: np.ndarray, smooth: int = 0) -> np.ndarray:
    """Return which samples may train: those not held out, nor within the buffer of one that is.

    Nearer ones share their neighbourhood with a held-out sample, and would give its label away.
    """
    mask, reach = ~held_out, buffer_cells(samples, smooth)
    if reach and samples.positions is not None:
        cells = _in_cells(samples)
        mask[mask] = nearest_distances(cells[mask], cells[held_out], np.inf) > reach + 0.5
    return mask


def _in_cells(samples: Samples) -> np.ndarray:
    """Return the samples' places in units of one cell."""
    if samples.stack is None:
        return samples.places / samples.cell_size
    return np.floor(np.column_stack(samples.stack.grid.to_cells(*samples.places.T)))


def nearest_distances(points: np.ndarray, others: np.ndarray, norm: float = 2) -> np.ndarray:
    """Return the distance from each of `points` to the nearest of `others`."""
    from scipy.spatial import cKDTree

    return cKDTree(others, balanced_tree=False).query(points, p=norm)[0]


def metres_to_nearest(points: np.ndarray, others: np.ndarray, crs: str) -> np.ndarray:
    """Return the metres on the ground from each of `points` to the nearest of `others`."""
    both = in_metres(np.vstack([points, others]), crs)
    return nearest_distances(both[: len(points)], both[len(points) :])


def in_metres(positions: np.ndarray, crs: str) -> np.ndarray:
    """Return points whose distances from each other are metres on the ground."""
    if crs and spatial_reference(crs).IsGeographic():
        return geocentric(positions[:, 0], positions[:, 1], crs, clip=True).T
    return positions * local_scale(positions, crs)


def distances_to_training(
    samples: Samples, held_out: np.ndarray, trained: np.ndarray
) -> np.ndarray:
    """Return the metres from each held-out sample to the nearest that trained; NaN if unplaced."""
    if samples.positions is None:
        return np.full(np.count_nonzero(held_out), np.nan)
    return metres_to_nearest(samples.positions[held_out], samples.positions[trained], samples.crs)
