"""Telling the user, soon after it has started, that training will take long."""

from __future__ import annotations

from dataclasses import replace
from time import monotonic

from ..base.progress import Progress
from ..base.wording import counted

_SECONDS_TO_MEASURE = 2
_LONG_SECONDS = 20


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
