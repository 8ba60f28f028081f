"""The bands of a series: their days, their names, and how they are computed."""

from __future__ import annotations

import calendar
import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta

import numpy as np

from ...base.errors import InputError
from ...base.parsing import split_words
from .dating import parse_date
from .settings import INTERPOLATION, MEDIANS, PERCENTILES_METHOD, SeriesOptions

# Not the locale's names: a model finds its bands by name on any computer.
_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
_COMMON_YEAR = 2001

_NEVER = np.float32(1e30)  # the day of a missing neighbour: so far off that it has no weight


@dataclass(frozen=True)
class Schedule:
    method: str
    step: int  # in days
    steps: tuple[date, ...]  # the day of each band, or the first day of its period
    last_day: date
    levels: tuple[float, ...]  # of the percentiles

    @classmethod
    def plan(cls, days: Sequence[date], options: SeriesOptions) -> Schedule:
        """Lay steps over the days of the images, so that each year has the same days.

        Steps count from `start`, or else from 1 January, and do not count 29 February.
        """
        method, step, start, end = options.method, options.step, options.start, options.end
        first = parse_date(start, "START").date() if start else days[0].replace(day=1)
        last = parse_date(end, "END").date() if end else _end_of_month(days[-1])
        if last < first or last < days[0] or first > days[-1]:
            raise InputError(
                f"A series from {first} to {last} (START, END) holds none of the rasters' time, "
                f"which runs from {days[0]} to {days[-1]}."
            )
        opening = _number(first)
        if not start and method != PERCENTILES_METHOD:
            opening -= opening % 365 % step
        steps = tuple(map(_day, range(opening, _number(last) + 1, step)))
        return cls(method, step, steps, last, _levels(options.percentiles))

    @property
    def names(self) -> list[str]:
        """Return the bands' names, such as `May 01`, `year 2 May 01` or `p90`."""
        if self.method == PERCENTILES_METHOD:
            return [f"p{level:g}" for level in self.levels]
        # A year that starts in September is named as one, so a season keeps its names.
        years = [(_number(day) - _number(self.steps[0])) // 365 for day in self.steps]
        return [
            (f"year {year + 1} " if year else "") + f"{_MONTHS[day.month - 1]} {day.day:02}"
            for year, day in zip(years, self.steps)
        ]

    @property
    def dates(self) -> list[str]:
        """Return each band's date in ISO form, or an empty text for a percentile."""
        is_dated = self.method != PERCENTILES_METHOD
        return [day.isoformat() for day in self.steps] if is_dated else [""] * len(self.levels)

    def offsets(self, days: Sequence[date]) -> np.ndarray:
        """Return days as the numbers that `compute` takes."""
        return np.array([(day - self.steps[0]).days for day in days])

    def compute(self, values: np.ndarray, days: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the bands (bands, cells), and each cell's clear days within the series' time.

        `values` is (days, cells) with NaN for gaps, and may be changed. `days` ascend.
        """
        values, days = daily_means(values, days)
        edges = self.offsets([*self.steps, self.last_day + timedelta(1)])
        within = slice(*np.searchsorted(days, edges[[0, -1]]))
        counts = np.add.reduce(~np.isnan(values[within]), axis=0, dtype=np.uint16)
        if self.method == INTERPOLATION:
            return interpolate(values, days, edges[:-1]), counts
        if self.method == MEDIANS:
            return period_medians(values, days, edges), counts
        return percentiles(values[within], self.levels), counts

    def holds(self, day: date) -> bool:
        return self.steps[0] <= day <= self.last_day

    def longest_gap(self, clear_days: Sequence[date]) -> tuple[date, date]:
        """Return the longest part of the series' time that has none of these days."""
        marks = [self.steps[0], *sorted(filter(self.holds, clear_days)), self.last_day]
        return max(zip(marks, marks[1:]), key=lambda pair: pair[1] - pair[0])

    def describe(self) -> str:
        span = f"from {self.steps[0]} to {self.last_day}"
        if self.method == PERCENTILES_METHOD:
            return f"percentiles of the clear values {span}"
        what = "values interpolated" if self.method == INTERPOLATION else "medians"
        return f"{what} for every {self.step} days {span}"


def _levels(text: str) -> tuple[float, ...]:
    items = split_words(text)
    levels = [float(item) for item in items if re.fullmatch(r"\d+\.?\d*", item)]
    if not items or len(levels) < len(items) or max(levels) > 100:
        raise SeriesOptions.percentiles.refusal(text, "numbers from 0 to 100")
    return tuple(sorted(set(levels)))


def _end_of_month(day: date) -> date:
    return day.replace(day=calendar.monthrange(day.year, day.month)[1])


def _number(day: date) -> int:
    """Return a day's number in a calendar whose years all have 365 days."""
    common = date(_COMMON_YEAR, day.month, min(day.day, 28) if day.month == 2 else day.day)
    return 365 * day.year + (common - date(_COMMON_YEAR, 1, 1)).days


def _day(number: int) -> date:
    year, offset = divmod(number, 365)
    return (date(_COMMON_YEAR, 1, 1) + timedelta(offset)).replace(year=year)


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
