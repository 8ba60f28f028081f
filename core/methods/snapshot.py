"""A method's state at one moment of its training."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..base import limits
from ..base.errors import require


@dataclass(frozen=True, eq=False)
class Snapshot:
    """All that is needed to classify with this state, or to go on training from it.

    `arrays` are plain numbers and never change once yielded; `info` is JSON. `curve` has a row
    (epoch, training error, held-out error or NaN) for each epoch since the previous snapshot.
    """

    epoch: float  # an int, but for the snapshots that a network takes within its first epochs
    arrays: Mapping[str, np.ndarray]
    info: Mapping[str, Any] = field(default_factory=dict)
    curve: np.ndarray = field(default_factory=lambda: np.empty((0, 3)))

    def array(self, name: str, *shape: int | None) -> np.ndarray:
        """Return a float array of this shape (None: any length). Files are not trusted."""
        array = self._shaped(name, shape)
        require(array.dtype.kind == "f", f"“{name}” does not hold real numbers")
        require(bool(np.isfinite(array).all()), f"“{name}” holds NaN or infinite values")
        return array

    def indices(self, name: str, *shape: int | None, below: int, least: int = 0) -> np.ndarray:
        """Return an integer array of this shape, with `least` <= every value < `below`."""
        array = self._shaped(name, shape)
        require(array.dtype.kind in "iu", f"“{name}” does not hold whole numbers")
        inside = array.size == 0 or (array.min() >= least and array.max() < below)
        require(inside, f"“{name}” holds an index out of range")
        return array

    def count(self, name: str) -> int:
        """Return a whole number in `info`, from 0 up."""
        value = self.info.get(name, -1)
        require(type(value) is int and 0 <= value < 2**53, f"“{name}” is not a count")
        return value

    def _shaped(self, name: str, shape: Sequence[int | None]) -> np.ndarray:
        require(name in self.arrays, f"the array “{name}” is missing")
        array = self.arrays[name]
        fits = array.ndim == len(shape) and all(
            wanted in (None, actual) for wanted, actual in zip(shape, array.shape)
        )
        require(fits, f"“{name}” has the wrong shape, {array.shape}")
        return array


def is_snapshot_epoch(epoch: int, every: int | None) -> bool:
    """Return whether to keep this epoch. By default: 0, 1 … 10, 15 … 50, 60 … 200, 250 …"""
    if every is None:
        steps = ((10, 1), (50, 5), (200, 10), (1_000, 50), (10_000, 500))
        every = next((step for until, step in steps if epoch <= until), 5_000)
    return epoch % every == 0


def check_snapshot_count(epochs: int, every: int | None, snapshot_bytes: int) -> None:
    """Refuse, before it starts, a run whose snapshots would not fit in a model file."""
    count = sum(is_snapshot_epoch(epoch, every) for epoch in range(epochs + 1))
    subject = f"A run of {epochs:,} epochs with this SNAPSHOT_EVERY"
    limits.SNAPSHOTS.check(count, subject)
    limits.MODEL_MEGABYTES.check(count * snapshot_bytes // 10**6, subject)
