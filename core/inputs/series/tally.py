"""How much of a series rests on clear dates, and what users must be told about it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from datetime import date

import numpy as np

from ...base.defaults import NOTABLE_LOSS
from ...base.errors import InputError
from ...base.progress import Progress
from ...base.wording import counted, percent
from ...rasters.qml import even_stops, gradient_style
from .schedule import Schedule
from .settings import PERCENTILES_METHOD

_LONG_GAP = 60  # days, in which a whole phase of growth can pass unseen


class Tally:
    """Counts over the windows of a series."""

    def __init__(self, schedule: Schedule, days: Iterable[date]) -> None:
        self._schedule, self._days = schedule, list(filter(schedule.holds, days))
        self._cells = self._empty_cells = self._clear_days = self._most_clear_days = 0
        self._clear_by_day: Counter[date] = Counter()
        self._shown: list[np.ndarray] = []

    @property
    def clear_share(self) -> float:
        return self._clear_days / self._cells / max(1, len(self._days))

    @property
    def empty_share(self) -> float:
        return self._empty_cells / self._cells

    def add_window(self, clear_days: np.ndarray, empty: np.ndarray) -> None:
        self._cells += clear_days.size
        self._empty_cells += int(np.count_nonzero(empty))
        self._clear_days += int(clear_days.sum(dtype=np.int64))
        self._most_clear_days = max(self._most_clear_days, int(clear_days.max()))

    def add_image(self, day: date, values: np.ndarray) -> None:
        """Count one image of the first variable, which has NaN for its gaps."""
        self._clear_by_day[day] += int(np.count_nonzero(values == values))

    def add_shown(self, values: np.ndarray) -> None:
        """Keep some values of the band that the style shows."""
        self._shown.append(values[::32, ::32].flatten())

    def series_style(self, band: int) -> str:
        values = np.concatenate(self._shown)
        values = values[values == values]
        low, high = np.percentile(values, [2, 98]).tolist() if len(values) else (0, 1)
        return gradient_style(even_stops(low, high if high > low else low + 1), band)

    def count_style(self) -> str:
        return gradient_style(even_stops(0, max(1, self._most_clear_days)))

    def announce(self, has_masks: bool, step: int, progress: Progress) -> None:
        """Log the counts, and refuse a series in which no cell is ever clear."""
        filled = self._cells - self._empty_cells
        if not filled:
            raise InputError(
                "No cell is clear on any date. If there are masks, say which of their values mark "
                "clouds with Mask values (MASK_VALUES)."
            )
        if self._empty_cells:
            tell = progress.warn if self.empty_share > NOTABLE_LOSS else progress.log
            never = f"{counted(self._empty_cells, 'cell')} ({percent(self.empty_share)})"
            tell(f"Nodata, because no date is clear there: {never}.")
        if not has_masks and self._clear_days == filled * len(self._days):
            progress.warn("There are no masks and no gaps, so any cloud is taken as data.")
        if self._schedule.method != PERCENTILES_METHOD:  # which fills no gap
            self._warn_of_a_long_gap(filled, step, progress)
        usual, dates = self._clear_days / filled, counted(len(self._days), "date")
        progress.log(f"On average a cell is clear on {usual:.1f} of the series' {dates}.")

    def _warn_of_a_long_gap(self, cells: int, step: int, progress: Progress) -> None:
        useful = [day for day, clear in self._clear_by_day.items() if clear > cells / 4]
        first, last = self._schedule.longest_gap(useful)
        if useful and (last - first).days > max(_LONG_GAP, 2 * step):
            progress.warn(
                f"From {first} to {last} no image is clear in even a quarter of the cells, so the "
                "series is a guess there. A model that is trained on it can map this series, but "
                "may be badly wrong in another year."
            )
