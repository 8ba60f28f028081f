"""Kohonen's batch rule for a self-organising map."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...base.progress import Progress
from ...base.rows import thinned
from .geometry import nearest, principal_plane, sums_by
from .lattice import Lattice

GAUSSIAN, BUBBLE = NEIGHBOURHOODS = ("Gaussian", "Bubble")
FINAL_RADIUS = 0.25
# Going past the mean, as in successive over-relaxation, gets units out of shallow minima.
_OVERSHOOT = 1.7


@dataclass(frozen=True)
class Ordering:
    """The schedule of a map's training: a neighbourhood that shrinks over so many epochs."""

    lattice: Lattice
    epochs: int
    neighbourhood: str = GAUSSIAN
    first_radius: float | None = None
    final_radius: float = FINAL_RADIUS

    def start(self, samples: np.ndarray) -> np.ndarray:
        """Return units spread over the samples' principal plane, so the map starts untangled."""
        positions = self.lattice.positions
        extent = np.ptp(positions, axis=0)
        plane = principal_plane(thinned(samples, 4_000))
        offsets = (positions - positions.mean(axis=0)) / np.maximum(extent, 1)
        along = offsets if extent[0] >= extent[1] else offsets[:, ::-1]
        return (samples.mean(axis=0) + 3 * along @ plane).astype(np.float32)

    def radius(self, epoch: int) -> float:
        first = self.first_radius or max(self.lattice.rows, self.lattice.columns) / 6
        first = max(first, self.final_radius)
        # The last fifth stays at the final radius, where the units settle.
        done = min((epoch - 1) / (0.8 * (self.epochs - 1)), 1) if self.epochs > 1 else 1
        return first * (self.final_radius / first) ** done

    def advance(
        self, codebook: np.ndarray, samples: np.ndarray, epoch: int, progress: Progress
    ) -> np.ndarray:
        """Move each unit to the mean of the samples, weighted by how near their winners lie."""
        winners = nearest(samples, codebook, progress)
        hits = np.bincount(winners, minlength=len(codebook)).astype(np.float32)
        totals = np.column_stack([sums_by(winners, samples, len(codebook)), hits])
        moved = codebook.copy()
        for start in range(0, len(codebook), 256):
            progress.check()
            units = slice(start, start + 256)
            pulls = self._kernel(self.lattice.squared_spacings(units), self.radius(epoch)) @ totals
            np.divide(pulls[:, :-1], pulls[:, -1:], out=moved[units], where=pulls[:, -1:] > 0)
        is_settling = epoch == 1 or epoch >= self.epochs - 1
        return moved if is_settling else codebook + _OVERSHOOT * (moved - codebook)

    def _kernel(self, squared_spacings: np.ndarray, radius: float) -> np.ndarray:
        if self.neighbourhood == BUBBLE:
            # A disc of twice the radius has the Gaussian's variance.
            return (squared_spacings <= (2 * radius) ** 2 + 1e-3).astype(np.float32)
        exponents = squared_spacings * np.float32(-0.5 / radius**2)
        # Cut off before denormal numbers, which are slow.
        return np.exp(np.maximum(exponents, -50)) * (exponents > -50)


def merged_units(codebook: np.ndarray, count: int) -> np.ndarray:
    """Return each unit's cluster by Ward's method, numbered in the order of the units."""
    from scipy.cluster.hierarchy import fcluster, ward

    clusters = fcluster(ward(codebook), count, "maxclust")
    _, first_units, positions = np.unique(clusters, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first_units))[positions]
