"""The settings of a time series."""

from __future__ import annotations

from ...base.settings import Choice, Integer, Text, named

INTERPOLATION, MEDIANS, PERCENTILES_METHOD = "Interpolation", "Medians", "Percentiles"

METHOD = named(
    "METHOD",
    Choice(
        "Method",
        INTERPOLATION,
        "Interpolation draws a line between each cell's clear dates. Medians takes the median of "
        "each step, which resists clouds that the masks miss. Percentiles describe each cell's "
        "values over the whole time, whenever they occur.",
        (INTERPOLATION, MEDIANS, PERCENTILES_METHOD),
    ),
)
STEP = named("STEP", Integer("Step in days", 10, "The time from one band to the next.", 1, 3650))
PERCENTILES = named(
    "PERCENTILES",
    Text("Percentiles", "10,25,50,75,90", "For the method Percentiles.", advanced=True),
)
DATES = named(
    "DATES",
    Text(
        "Dates",
        "",
        "A date for each raster or for each band, in their order: 2020-05-01, 2020-05-11. Left "
        "out, they are read from band descriptions, names or metadata.",
        advanced=True,
    ),
)
START = named(
    "START",
    Text(
        "First day",
        "",
        "Such as 2020-04-01. Left out, the series starts with the month of its first date. Give "
        "the same day and month for each year that one model should map.",
        advanced=True,
    ),
)
END = named(
    "END",
    Text(
        "Last day",
        "",
        "Such as 2020-10-31. Left out, the series ends with the month of its last date.",
        advanced=True,
    ),
)
VARIABLES = named(
    "BANDS",
    Text(
        "Bands",
        "",
        "Some of each date's bands, by name or number: B4, B8. Left out, every band is used.",
        advanced=True,
    ),
)
