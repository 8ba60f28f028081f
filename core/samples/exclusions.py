"""Excluding samples by their cells' coordinates, and checksums that tell when a run is stale."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple
from zlib import crc32

import numpy as np

from ..base.errors import InputError
from .extraction import Extraction
from .grouping import Origins
from .samples import Samples
from .table import Table


class Fingerprint(NamedTuple):
    """Checksums of what a training starts from, to tell when a run is out of date."""

    inputs: int
    areas: int
    options: int

    @classmethod
    def of(
        cls, samples: Samples, excluded_cells: np.ndarray, options: Sequence[object]
    ) -> Fingerprint:
        """Return checksums of the inputs' names, the places and labels in use, and the options."""
        centres = cell_centres(samples)
        used = ~np.isin(centres, excluded_cells)
        labels = np.asarray(samples.supervised()[0][used], dtype="<f8")
        inputs = [(band.name, band.kind.name) for band in samples.bands]
        return cls(
            crc32(json.dumps(inputs).encode()),
            crc32(centres[used].tobytes() + labels.tobytes()),
            crc32(json.dumps(options).encode()),
        )


def is_excluded(samples: Samples | None, excluded_cells: np.ndarray) -> np.ndarray:
    """Return whether each sample lies on one of these cells."""
    return np.isin(cell_centres(samples), excluded_cells)


def used_samples(samples: Samples, excluded_cells: np.ndarray) -> Samples:
    """Return the samples that are not excluded, under a legend of only their classes."""
    excluded = is_excluded(samples, excluded_cells)
    # Wide samples take hundreds of megabytes, so they are copied only if that changes them.
    used = samples.subset(~excluded) if excluded.any() else samples
    if not len(used):
        raise InputError("Every sample is excluded. Take some back under Draw > Scatter plot.")
    return used.without_empty_classes()


def used_points(samples: Samples, excluded_cells: np.ndarray) -> Table:
    """Return training points that give the used samples again, with their groups and weights."""
    used = used_samples(samples, excluded_cells)
    areas, groups = ((numbers + 1).astype(object) for numbers in (used.areas, used.groups))
    origins = Origins(np.full(len(used), None), areas, groups, None)
    return Extraction(replace(used, bands=(), values=used.values[:, :0]), origins).table("dock")


def carried_exclusions(
    excluded_cells: np.ndarray,
    earlier: Samples,
    earlier_ids: Sequence[object],
    samples: Samples,
    ids: Sequence[object],
) -> np.ndarray:
    """Return the excluded cells, plus those of new samples in areas that were wholly excluded.

    An area gets new samples on another grid, and when a large class is thinned anew.
    """
    excluded = is_excluded(earlier, excluded_cells)
    whole = np.setdiff1d(earlier.areas[excluded], earlier.areas[~excluded])
    left_out = {earlier_ids[area] for area in whole}
    cells = cell_centres(samples)[np.array([it in left_out for it in ids])[samples.areas]]
    return np.append(excluded_cells, np.setdiff1d(cells, excluded_cells))


def with_excluded(excluded_cells: np.ndarray, cells: np.ndarray, excluded: bool) -> np.ndarray:
    """Return the excluded cells with `cells` added if `excluded`, and otherwise removed."""
    # Repeats are left in, since sorting them out of a million would stall the interface.
    return np.append(excluded_cells, cells) if excluded else np.setdiff1d(excluded_cells, cells)


def cell_centres(samples: Samples | None) -> np.ndarray:
    """Return places as x + yi, rounded since another common extent changes their last digit."""
    if samples is None:
        return np.empty(0, dtype=complex)
    x, y = np.round(samples.places, 7).T
    return x + 1j * y
