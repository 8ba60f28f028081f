"""The options of a time series."""

from __future__ import annotations

import re
from typing import Any

from ...base.settings import Choice, Integer, Options, Text
from ...rasters.settings import MASK_VALUES

INTERPOLATION, MEDIANS, PERCENTILES_METHOD = "Interpolation", "Medians", "Percentiles"


class _Dates(Text):
    def checked(self, value: Any) -> str:
        dates = value if isinstance(value, str) else ",".join(map(str, value))
        # A space separates dates, so it must not also separate a day from its time.
        return re.sub(r" (?=\d\d:)", "T", dates.strip())


class SeriesOptions(Options):
    title = "A series"

    method = Choice(
        "Method",
        INTERPOLATION,
        "Interpolation draws a line between each cell's clear dates. Medians takes the median of "
        "each step, which resists clouds that the masks miss. Percentiles describe each cell's "
        "values over the whole time, whenever they occur.",
        (INTERPOLATION, MEDIANS, PERCENTILES_METHOD),
    )
    step = Integer("Step in days", 10, "The time from one band to the next.", 1, 3650)
    mask_values = MASK_VALUES
    dates = _Dates(
        "Dates",
        "",
        "A date for each raster or for each band, in their order: 2020-05-01, 2020-05-11. Left "
        "out, they are read from band descriptions, names or metadata.",
        advanced=True,
    )
    start = Text(
        "First day",
        "",
        "Such as 2020-04-01. Left out, the series starts with the month of its first date. Give "
        "the same day and month for each year that one model should map.",
        advanced=True,
    )
    end = Text(
        "Last day",
        "",
        "Such as 2020-10-31. Left out, the series ends with the month of its last date.",
        advanced=True,
    )
    bands = Text(
        "Bands",
        "",
        "Some of each date's bands, by name or number: B4, B8. Left out, every band is used.",
        advanced=True,
    )
    percentiles = Text(
        "Percentiles", "10,25,50,75,90", "For the method Percentiles.", advanced=True
    )
