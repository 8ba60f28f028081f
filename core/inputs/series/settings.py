"""The options of a time series."""

from __future__ import annotations

import re
from typing import Any

from ...base.settings import Choice, Integer, Options, Text
from ...rasters.settings import MASK_VALUES

INTERPOLATION, MEDIANS, PERCENTILES_METHOD = "Interpolation", "Medians", "Percentiles"
DETECT, AS_STORED, SINCE_2022 = "Detect", "As stored", "Offset since 2022"


class _Dates(Text):
    def checked(self, value: Any) -> str:
        value = "" if value is None else value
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
    units = Choice(
        "Units of band files",
        DETECT,
        "Detect turns band files into reflectance by the product's metadata beside them, and asks "
        "if dates could differ without it. “As stored” keeps their numbers. “Offset since 2022” "
        "says that Sentinel-2 files without metadata have 1,000 added from 25 January 2022.",
        (DETECT, AS_STORED, SINCE_2022),
        advanced=True,
    )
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
        "Some of each date's bands, by name or number: red, nir or B4, B8. Left out, the bands "
        "that all dates have are used.",
        advanced=True,
    )
    percentiles = Text(
        "Percentiles", "10,25,50,75,90", "For the method Percentiles.", advanced=True
    )
