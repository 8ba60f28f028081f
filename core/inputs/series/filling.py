"""The arithmetic of a series. Values are (dates, cells) in Float32, with NaN for a gap."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

_NEVER = np.float32(1e30)  # the time of a neighbour that does not exist, which so has no weight


def daily_means(values: np.ndarray, days: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return one row for each distinct day, with the mean of its clear values, and those days.

    `days` must be in ascending order.
    """
    distinct, firsts, counts = np.unique(days, return_index=True, return_counts=True)
    if len(distinct) == len(days):
        return values, days
    means = values[firsts]
    for row in np.flatnonzero(counts > 1):
        same = values[firsts[row] : firsts[row] + counts[row]]
        with np.errstate(invalid="ignore"):
            means[row] = np.nansum(same, axis=0) / np.count_nonzero(same == same, axis=0)
    return means, distinct


def interpolate(values: np.ndarray, days: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Return each cell's values at `targets`, as `numpy.interp` gives them from its clear days.

    Before the first clear day and after the last, the nearest value holds. `values` is changed.
    """
    count, cells = values.shape
    clear = values == values
    # Backwards: each row becomes the next clear value, at or after its day.
    next_days = np.empty((count + 1, cells), np.float32)
    next_days[count], zeros = _NEVER, np.zeros(cells, np.float32)
    following = [*values, zeros]
    for row in reversed(range(count)):
        gaps = ~clear[row]
        next_days[row] = days[row]
        np.copyto(next_days[row], next_days[row + 1], where=gaps)
        np.copyto(values[row], following[row + 1], where=gaps)

    results = np.empty((len(targets), cells), np.float32)
    last, last_days, done = zeros.copy(), np.full(cells, -_NEVER), 0
    rows = np.searchsorted(days, targets)
    for row in np.unique(rows).tolist():
        for earlier in range(done, row):
            np.copyto(last, values[earlier], where=clear[earlier])
            np.copyto(last_days, np.float32(days[earlier]), where=clear[earlier])
        done, change, span = row, last - following[row], next_days[row] - last_days
        for target in np.flatnonzero(rows == row):
            result = np.subtract(next_days[row], np.float32(targets[target]), out=results[target])
            result /= span
            result *= change
            result += following[row]
    results[:, next_days[0] == _NEVER] = np.nan
    return results


def percentiles(values: np.ndarray, levels: Sequence[float]) -> np.ndarray:
    """Return each cell's percentiles, as `numpy.nanpercentile` gives them but at once."""
    if not len(values):
        return np.full((len(levels), values.shape[1]), np.nan, np.float32)
    ordered = np.array(values.T, order="C")
    ordered.sort(axis=1)  # gaps go last
    last = np.maximum(np.count_nonzero(values == values, axis=0) - 1, 0)
    starts, results = np.arange(len(ordered)) * len(values), []
    for level in levels:
        rank = last * (level / 100)
        below = rank.astype(np.intp)
        low, high = ordered.take(starts + below), ordered.take(starts + np.minimum(below + 1, last))
        results.append(low + (high - low) * (rank - below))
    return np.array(results, np.float32)


def period_medians(values: np.ndarray, days: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """Return the median from each edge up to the next, interpolated where a period has none."""
    rows, starts = np.searchsorted(days, edges), edges[:-1]
    medians = [percentiles(values[first:last], [50]) for first, last in zip(rows, rows[1:])]
    return interpolate(np.concatenate(medians), starts, starts)
