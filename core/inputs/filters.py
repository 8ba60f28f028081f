"""Sums, means and extremes over square neighbourhoods, for arrays of shape (..., rows, columns).

An input carries a margin of `radius` cells on every side, and the result leaves that margin out.
Every cell is summed in the same order, so its result is the same to the last bit wherever the
array starts. Running and cumulative sums, as in scipy's `uniform_filter`, do not round alike.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np


def trim(values: np.ndarray, margin: int) -> np.ndarray:
    """Return a view without `margin` cells on every side."""
    rows, columns = values.shape[-2:]
    return values[..., margin : rows - margin, margin : columns - margin]


def box_sum(values: np.ndarray, radius: int) -> np.ndarray:
    """Return the sum of the (2 * radius + 1)² cells around each cell, in the type of `values`."""
    return next(box_sums(values, [radius]))


def box_sums(
    values: np.ndarray, radii: Sequence[int], add: np.ufunc = np.add
) -> Iterator[np.ndarray]:
    """Yield `box_sum` for each radius, all without the margin of the widest.

    This is faster than separate calls, because the sums down the columns share their parts. With
    `np.minimum` or `np.maximum` as `add`, it yields each box's extreme.
    """
    margin = max(radii)
    *planes, rows, columns = values.shape
    shape = (*planes, rows - 2 * margin, columns - 2 * margin)
    # Each plane is shifted as one long row, which numpy adds much faster than many short ones.
    # Sums that run over the end of a row fall in the margin.
    down = _RunSums(np.ascontiguousarray(values).reshape(*planes, rows * columns), columns, add)
    for radius in radii:
        side, skipped = 2 * radius + 1, margin - radius
        strips = down.of(side)[..., skipped * columns :][..., : shape[-2] * columns]
        sums = _RunSums(strips, 1, add).of(side) if radius else strips.copy()
        strides = (*sums.strides[:-1], columns * sums.itemsize, sums.itemsize)
        yield np.ndarray(shape, sums.dtype, sums, skipped * sums.itemsize, strides)


def box_mean(values: np.ndarray, radius: int, valid: np.ndarray | None = None) -> np.ndarray:
    """Return the mean of the valid cells around each cell, or 0 where there are none.

    `valid` has the shape (rows, columns). Other cells may hold anything, even NaN. The result is
    float32 unless `values` needs float64.
    """
    return next(box_means(values, [radius], valid))


def box_means(
    values: np.ndarray, radii: Sequence[int], valid: np.ndarray | None = None
) -> Iterator[np.ndarray]:
    """Yield `box_mean` for each radius, all without the margin of the widest."""
    dtype = np.result_type(values.dtype, np.float32)
    sums = box_sums(zero_filled(values, valid, dtype), radii)
    for total, weight in zip(sums, box_weights(valid, radii, dtype)):
        yield total * weight


def box_weights(
    valid: np.ndarray | None, radii: Sequence[int], dtype: np.dtype
) -> list[np.ndarray]:
    """Return for each radius the factor that turns a box's sum into the mean of its valid cells."""
    one = np.ones((), dtype)
    if valid is None or valid.all():
        return [one / np.array((2 * radius + 1) ** 2, dtype) for radius in radii]
    counts = box_sums(valid.astype(np.min_scalar_type((2 * max(radii) + 1) ** 2)), radii)
    return [one / np.maximum(count.astype(dtype), one) for count in counts]


def opening(plane: np.ndarray, radius: int, valid: np.ndarray) -> np.ndarray:
    """Return a plane without its peaks that are narrower than the box, and a margin of 2 * radius.

    That is the greatest of the least values in the boxes around valid cells (Serra 1982).
    """
    is_whole = valid.all()
    for extreme, neutral in ((np.minimum, np.inf), (np.maximum, -np.inf)):
        filled = plane if is_whole else np.where(valid, plane, plane.dtype.type(neutral))
        plane, valid = next(box_sums(filled, [radius], extreme)), trim(valid, radius)
    return plane if is_whole else zero_filled(plane, valid, plane.dtype)


def zero_filled(values: np.ndarray, valid: np.ndarray | None, dtype: np.dtype) -> np.ndarray:
    """Return the values in `dtype`, with 0 at the cells that are not valid."""
    if valid is None or valid.all():
        return values.astype(dtype, copy=False)
    with np.errstate(all="ignore"):
        filled = values.astype(dtype)
    np.copyto(filled, 0, where=~valid, casting="unsafe")
    return filled


class _RunSums:
    """Sums of runs of items that lie `step` apart on the last axis, built from shorter runs."""

    def __init__(self, values: np.ndarray, step: int, add: np.ufunc) -> None:
        self._sums, self._step, self._add = {1: values}, step, add

    def of(self, length: int) -> np.ndarray:
        """Return the sum of the run of `length` items that starts at each position."""
        if length not in self._sums:
            self._sums[length] = self._joined(length)
        return self._sums[length]

    def _joined(self, length: int) -> np.ndarray:
        head = 1 << ((length - 1).bit_length() - 1)  # the largest power of two below `length`
        # An extreme may count items twice, and a sum can take its middle item off again.
        shares_middle = self._add is np.add and 2 * head - 1 == length > 7
        rest = head if shares_middle or self._add is not np.add else length - head
        tail = self.of(rest)[..., (length - rest) * self._step :]
        count = tail.shape[-1]
        first = self.of(head)[..., :count]
        if not shares_middle:
            return self._add(first, tail)
        sums = first - self._sums[1][..., (head - 1) * self._step :][..., :count]
        sums += tail
        return sums
