"""Samples by the places of their cells, by which they are excluded and runs are compared."""

from __future__ import annotations

import json
from zlib import crc32

import numpy as np

from ...core.samples.samples import Samples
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
    return samples.subset(~np.isin(cell_centres(samples), excluded_cells))


def cell_centres(samples: Samples | None) -> np.ndarray:
    """Return places as x + yi, rounded since another common extent changes their last digit."""
    if samples is None:
        return np.empty(0, dtype=complex)
    x, y = np.round(samples.places, 7).T
    return x + 1j * y
