"""Splitting samples into folds, and the buffer that keeps held-out samples apart from the rest."""

from __future__ import annotations

import numpy as np

from ..base.defaults import on_held_out
from ..rasters.ground import in_metres, nearest_distances
from ..samples.folds import ALWAYS_TRAIN, grouped_folds
from ..samples.samples import Samples


def held_out_label(samples: Samples | None) -> str:
    """Return the words that follow a held-out figure, such as "on held-out training areas"."""
    if samples is None or (samples.areas < 0).all() or not samples.are_cells:
        return on_held_out()
    is_spread = samples.group_noun == "area" or np.bincount(samples.areas.clip(0)).max() > 1
    return on_held_out("areas" if is_spread else "points")


def assign_folds(samples: Samples, count: int, seed: int) -> np.ndarray:
    """Return each sample's fold. Groups stay whole, and every stratum is spread over the folds."""
    return grouped_folds(samples.strata(), samples.groups, count, seed)


def fold_masks(samples: Samples, folds: np.ndarray, smooth: int = 0) -> list[np.ndarray]:
    """Return the mask of each fold that can be held out."""
    masks = (folds == fold for fold in np.unique(folds[folds != ALWAYS_TRAIN]))
    return [mask for mask in masks if can_hold_out(samples, mask, smooth)]


def can_hold_out(samples: Samples, held_out: np.ndarray, smooth: int) -> bool:
    """Return whether the samples that may still train have two different labels."""
    rest = samples.supervised()[0][training_mask(samples, held_out, smooth)]
    return bool((rest != rest[:1]).any())


def buffer_cells(samples: Samples, smooth: int) -> int:
    """Return how far a cell's prediction reaches into its neighbours, in cells."""
    if samples.are_spaced_as_map:  # the map's cells share neighbours with the samples just as much
        return 0
    return max(samples.margin, 2 * smooth if samples.stack else 0)


def training_mask(samples: Samples, held_out: np.ndarray, smooth: int = 0) -> np.ndarray:
    """Return which samples may train: those not held out, nor within the buffer of one that is.

    Nearer ones share their neighbourhood with a held-out sample, and would give its label away.
    """
    mask, reach = ~held_out, buffer_cells(samples, smooth)
    if reach and samples.positions is not None and held_out.any():
        cells = np.column_stack(samples.cells())
        mask[mask] = nearest_distances(cells[mask], cells[held_out], np.inf) > reach + 0.5
    return mask


def metres_to_nearest(points: np.ndarray, others: np.ndarray, crs: str) -> np.ndarray:
    """Return the metres on the ground from each of `points` to the nearest of `others`."""
    both = in_metres(np.vstack([points, others]), crs)
    return nearest_distances(both[: len(points)], both[len(points) :])


def distances_to_training(
    samples: Samples, held_out: np.ndarray, trained: np.ndarray
) -> np.ndarray:
    """Return the metres from each held-out sample to the nearest that trained; NaN if unplaced."""
    if samples.positions is None:
        return np.full(np.count_nonzero(held_out), np.nan)
    return metres_to_nearest(samples.positions[held_out], samples.positions[trained], samples.crs)
