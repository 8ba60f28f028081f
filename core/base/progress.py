"""How a job talks to whoever started it: log lines, progress, cancelling and a thread budget."""

from __future__ import annotations

import logging
import os
from dataclasses import dataclass, field, replace
from time import monotonic
from typing import Callable

from .errors import CancelledError
from .wording import counted

_LOGGER = logging.getLogger("terraglass")
_THREADS_BYTES = 180 * 2**20  # for all of a job's threads together

_SECONDS_TO_MEASURE = 2
_LONG_SECONDS = 20


@dataclass(frozen=True)
class Progress:
    """A job's log, progress bar, cancel check and thread budget.

    By default it logs through `logging`, is never cancelled, and allows every core.
    """

    log: Callable[[str], None] = _LOGGER.info
    warn: Callable[[str], None] = _LOGGER.warning
    show: Callable[[float], None] = lambda fraction: None
    is_cancelled: Callable[[], bool] = lambda: False
    threads: int = field(default_factory=lambda: os.cpu_count() or 1)

    def check(self) -> None:
        """Raise if the user has cancelled. Safe to call from any thread."""
        if self.is_cancelled():
            raise CancelledError("Cancelled.")

    def advance(self, fraction: float) -> None:
        self.check()
        self.show(min(fraction, 1.0))

    def part(self, start: float, end: float) -> Progress:
        """Return the progress of a step that takes this job from `start` to `end`."""
        return replace(self, show=lambda fraction: self.show(start + fraction * (end - start)))

    def step(self, index: int, count: int) -> Progress:
        """Return the progress of one of `count` equal steps."""
        return self.part(index / count, (index + 1) / count)

    def threads_for(self, thread_bytes: int) -> int:
        """Return how many of the allowed threads fit in memory, if each needs this much."""
        return max(1, min(self.threads, _THREADS_BYTES // thread_bytes))

    def recording(self, warnings: list[str]) -> Progress:
        """Return a progress that also adds each warning to a list, and gives none of them twice."""

        def warn(message: str) -> None:
            if message not in warnings:
                warnings.append(message)
                self.warn(message)

        return replace(self, warn=warn)

    def quiet(self) -> Progress:
        """Return a progress without messages, for repeated inner work such as folds."""
        return replace(self, log=lambda message: None, warn=lambda message: None)


SILENT = Progress()


def with_forecast(progress: Progress, advice: str) -> Progress:
    """Return a progress that warns once, if its pace shows that the work will take long."""
    start, is_told = monotonic(), False

    def show(fraction: float) -> None:
        nonlocal is_told
        progress.show(fraction)
        elapsed = monotonic() - start
        if is_told or elapsed < _SECONDS_TO_MEASURE or not 0 < fraction < 0.5:
            return
        if elapsed / fraction > _LONG_SECONDS:
            is_told = True
            progress.warn(
                f"Training will take about {_duration(elapsed / fraction)}. Each fold of the "
                f"validation can take nearly as long. {advice}".strip()
            )

    return replace(progress, show=show)


def _duration(seconds: float) -> str:
    if seconds < 90:
        return counted(round(seconds / 10) * 10, "second")
    return counted(round(seconds / 60), "minute")
