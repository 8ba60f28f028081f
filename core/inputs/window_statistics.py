"""The statistics of one plane in square windows, which leave out invalid cells."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Callable, NamedTuple

import numpy as np

from .filters import box_sum, box_sums, opening, trim, zero_filled

# Model files hold these names.
MEAN, COMPONENT_MEAN = "mean", "component mean"
TEXTURE, GRADIENT, OPENING, CLOSING = "texture", "gradient", "opening", "closing"
DIFFERENCES = (TEXTURE, GRADIENT)  # these measure how much a window's cells differ


class Windows(NamedTuple):
    """A plane with the margin of its widest window. Each statistic yields a plane for a radius."""

    plane: np.ndarray
    valid: np.ndarray
    radii: Sequence[int]
    weight: Callable[[int, np.dtype], np.ndarray]  # turns a window's sum into its mean

    def means(self) -> Iterator[np.ndarray]:
        dtype = np.result_type(self.plane.dtype, np.float32)
        sums = box_sums(zero_filled(self.plane, self.valid, dtype), self.radii)
        return (total * self.weight(radius, dtype) for radius, total in zip(self.radii, sums))

    def textures(self) -> Iterator[np.ndarray]:
        """Yield the standard deviations."""
        # In float32 the difference of the two means would drown the texture of smooth ground.
        plane = zero_filled(self.plane, self.valid, np.dtype(np.float64))
        sums = box_sums(plane, self.radii), box_sums(plane * plane, self.radii)
        for radius, total, squares in zip(self.radii, *sums):
            spread, weight = np.square(total), self.weight(radius, plane.dtype)
            spread *= weight
            np.subtract(squares, spread, out=spread)
            variance = np.multiply(spread, weight, out=np.empty(spread.shape, np.float32))
            # Rounding can leave a variance of 0 slightly below it.
            yield np.sqrt(np.abs(variance, out=variance), out=variance)

    def gradients(self) -> Iterator[np.ndarray]:
        """Yield the mean absolute differences between valid cells and their four neighbours."""
        own, is_own = trim(self.plane, 1), trim(self.valid, 1)
        steps, pairs = np.zeros(own.shape, np.float32), np.zeros(own.shape, np.float32)
        for beside in (np.s_[:-2, 1:-1], np.s_[2:, 1:-1], np.s_[1:-1, :-2], np.s_[1:-1, 2:]):
            both = is_own & self.valid[beside]
            steps += zero_filled(np.abs(own - self.plane[beside]), both, steps.dtype)
            pairs += both
        is_whole = self.valid.all()
        for radius, total in zip(self.radii, box_sums(steps, self.radii)):
            inner = trim(pairs, max(self.radii) - radius)
            count = np.float32(4 * (2 * radius + 1) ** 2) if is_whole else box_sum(inner, radius)
            yield total / np.maximum(count, np.float32(1))

    def openings(self) -> Iterator[np.ndarray]:
        for radius in self.radii:
            rim = 2 * (max(self.radii) - radius)
            yield opening(trim(self.plane, rim), radius, trim(self.valid, rim))

    def closings(self) -> Iterator[np.ndarray]:
        return map(np.negative, self._replace(plane=-self.plane).openings())


STATISTICS: dict[str, Callable[[Windows], Iterator[np.ndarray]]] = {
    MEAN: Windows.means,
    COMPONENT_MEAN: Windows.means,
    TEXTURE: Windows.textures,
    GRADIENT: Windows.gradients,
    OPENING: Windows.openings,
    CLOSING: Windows.closings,
}
