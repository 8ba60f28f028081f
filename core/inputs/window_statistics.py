"""The statistics of one plane in square windows, which leave out invalid cells."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Callable

import numpy as np

from .filters import box_sum, box_sums, box_weights, opening, trim, zero_filled

# Model files hold these names.
MEAN, COMPONENT_MEAN = "mean", "component mean"
TEXTURE, GRADIENT, OPENING, CLOSING = "texture", "gradient", "opening", "closing"
DIFFERENCES = (TEXTURE, GRADIENT)  # these measure how much a window's cells differ


class Windows:
    """The valid cells of a block. What depends only on them is worked out once for all planes.

    Each statistic takes a plane with the margin of its widest window, and fills a plane of `out`
    for each radius.
    """

    def __init__(self, valid: np.ndarray, margin: int) -> None:
        self._valid, self._margin = valid, margin
        self._weights: dict[tuple[int, np.dtype], np.ndarray] = {}
        self._pair_counts: dict[int, np.ndarray] = {}

    def means(self, plane: np.ndarray, radii: Sequence[int], out: np.ndarray) -> None:
        dtype = np.result_type(plane.dtype, np.float32)
        sums = box_sums(zero_filled(plane, self._within(max(radii)), dtype), radii)
        for radius, total, target in zip(radii, sums, out):
            np.multiply(total, self._weight(radius, dtype), out=target)

    def textures(self, plane: np.ndarray, radii: Sequence[int], out: np.ndarray) -> None:
        """Fill in the standard deviations."""
        # In float32 the difference of the two means would drown the texture of smooth ground.
        plane = zero_filled(plane, self._within(max(radii)), np.dtype(np.float64))
        sums = box_sums(plane, radii), box_sums(plane * plane, radii)
        for radius, total, squares, target in zip(radii, *sums, out):
            spread, weight = np.square(total), self._weight(radius, plane.dtype)
            spread *= weight
            np.subtract(squares, spread, out=spread)
            variance = np.multiply(spread, weight, out=np.empty(spread.shape, np.float32))
            # Rounding can leave a variance of 0 slightly below it.
            np.sqrt(np.abs(variance, out=variance), out=target)

    def gradients(self, plane: np.ndarray, radii: Sequence[int], out: np.ndarray) -> None:
        """Fill in the mean absolute differences between valid cells and their four neighbours."""
        steps = [np.diff(plane, axis=axis) for axis in (0, 1)]
        for step, is_pair in zip(steps, _pairs_in(self._within(max(radii) + 1))):
            np.abs(step, out=step)
            np.copyto(step, 0, where=~is_pair)
        for radius, total, target in zip(radii, box_sums(_four_sides(*steps), radii), out):
            np.divide(total, self._pairs(radius), out=target)

    def openings(self, plane: np.ndarray, radii: Sequence[int], out: np.ndarray) -> None:
        for radius, target in zip(radii, out):
            own = trim(plane, 2 * (max(radii) - radius))
            target[...] = opening(own, radius, self._within(2 * radius))

    def closings(self, plane: np.ndarray, radii: Sequence[int], out: np.ndarray) -> None:
        self.openings(-plane, radii, out)
        np.negative(out, out=out)

    def _within(self, margin: int) -> np.ndarray:
        """Return which cells are valid, up to this margin."""
        return trim(self._valid, self._margin - margin)

    def _weight(self, radius: int, dtype: np.dtype) -> np.ndarray:
        """Return the factor that turns a window's sum into its mean."""
        if (radius, dtype) not in self._weights:
            self._weights[radius, dtype] = box_weights(self._within(radius), [radius], dtype)[0]
        return self._weights[radius, dtype]

    def _pairs(self, radius: int) -> np.ndarray:
        if radius not in self._pair_counts:
            self._pair_counts[radius] = _count_pairs(self._within(radius + 1), radius)
        return self._pair_counts[radius]


def _count_pairs(valid: np.ndarray, radius: int) -> np.ndarray:
    """Return the number of valid neighbours of the valid cells in each window, and at least 1."""
    most = 4 * (2 * radius + 1) ** 2
    if valid.all():
        return np.array(most, np.float32)
    pairs = _four_sides(*(it.astype(np.min_scalar_type(most)) for it in _pairs_in(valid)))
    return np.maximum(box_sum(pairs, radius).astype(np.float32), np.float32(1))


def _pairs_in(valid: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return where a cell and the next are both valid, down and across."""
    return valid[:-1] & valid[1:], valid[:, :-1] & valid[:, 1:]


def _four_sides(down: np.ndarray, across: np.ndarray) -> np.ndarray:
    """Return each inner cell's sum over its sides, from values between rows and between columns."""
    total = down[:-1, 1:-1] + down[1:, 1:-1]
    total += across[1:-1, :-1]
    total += across[1:-1, 1:]
    return total


STATISTICS: dict[str, Callable[[Windows, np.ndarray, Sequence[int], np.ndarray], None]] = {
    MEAN: Windows.means,
    COMPONENT_MEAN: Windows.means,
    TEXTURE: Windows.textures,
    GRADIENT: Windows.gradients,
    OPENING: Windows.openings,
    CLOSING: Windows.closings,
}
