"""Samples by the places of their cells, by which they are excluded and runs are compared."""

from __future__ import annotations

import json
from collections.abc import Collection, Sequence
from dataclasses import replace
from zlib import crc32

import numpy as np

from ...algorithms.resources import tr
from ...core.base.errors import InputError
from ...core.samples.extraction import Extraction
from ...core.samples.grouping import Origins
from ...core.samples.samples import Samples
from ...core.samples.table import Table
from .records import Fingerprint, Options


def fingerprint_of(samples: Samples, excluded_cells: np.ndarray, options: Options) -> Fingerprint:
    """Return checksums of the inputs' names, the places and labels in use, and the options."""
    centres = cell_centres(samples)
    used = ~np.isin(centres, excluded_cells)
    labels = np.asarray(samples.supervised()[0][used], dtype="<f8")
    inputs = [(band.name, band.kind.name) for band in samples.bands]
    chosen = [options.smooth, options.log, options.group_field, options.block_size]
    return Fingerprint(
        crc32(json.dumps(inputs).encode()),
        crc32(centres[used].tobytes() + labels.tobytes()),
        crc32(json.dumps(chosen).encode()),
    )


def used_samples(samples: Samples, excluded_cells: np.ndarray) -> Samples:
    """Return the samples that are not excluded, under a legend of only their classes."""
    used = samples.subset(~np.isin(cell_centres(samples), excluded_cells))
    if not len(used):
        raise InputError(tr("Every sample is excluded. Take some back under Draw > Scatter plot."))
    return used.without_empty_classes()


def used_points(samples: Samples, excluded_cells: np.ndarray) -> Table:
    """Return training points that give the used samples again, with their groups and weights."""
    used = used_samples(samples, excluded_cells)
    areas, groups = ((numbers + 1).astype(object) for numbers in (used.areas, used.groups))
    origins = Origins(np.full(len(used), None), areas, groups, None)
    return Extraction(replace(used, bands=(), values=used.values[:, :0]), origins).table("dock")


def excluded_areas(
    samples: Samples, ids: Sequence[object], excluded_cells: np.ndarray
) -> set[object]:
    """Return the ids of the areas of which every sample is excluded."""
    excluded = np.isin(cell_centres(samples), excluded_cells)
    return {ids[area] for area in np.setdiff1d(samples.areas[excluded], samples.areas[~excluded])}


def cells_of_areas(
    samples: Samples, ids: Sequence[object], wanted: Collection[object]
) -> np.ndarray:
    """Return the places of the samples in the areas with the wanted ids."""
    return cell_centres(samples)[np.array([it in wanted for it in ids])[samples.areas]]


def cell_centres(samples: Samples | None) -> np.ndarray:
    """Return places as x + yi, rounded since another common extent changes their last digit."""
    if samples is None:
        return np.empty(0, dtype=complex)
    x, y = np.round(samples.places, 7).T
    return x + 1j * y
