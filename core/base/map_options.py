"""The options of making a map, and of the jobs that take a finished one.

QGIS reads these as it starts, so they stand apart from the code that uses them.
"""

from __future__ import annotations

from typing import Any

from .defaults import LARGEST_SMOOTH, LEVEL, SEED, SMOOTH, SNAPSHOT, THRESHOLD
from .limits import POINTS
from .settings import AutoInteger, Choice, Flag, Integer, Number, Options, Text

_MATCH_CODES = Flag(
    "The codes mean the same on both sides",
    False,
    "Matches classes by code whatever their names, and switches off the check that refuses "
    "codes which seem to be mixed up.",
    advanced=True,
)
_MIN_CELLS = Integer(
    "Minimum mapping unit, in cells",
    1,
    "Patches of fewer cells join the class with which they share most border. One hectare is 100 "
    "cells of 10 m, or about 11 of 30 m.",
    1,
    10_000,
)


class _WindowSide(Integer):
    def checked(self, value: Any) -> int:
        side: int = super().checked(value)
        if side % 2 == 0:
            raise self.refusal(side, "an odd number, so that the window has a middle cell")
        return side


class MappingOptions(Options):
    """Left out, `smooth` and `threshold` are the model's own."""

    title = "Mapping"

    smooth = AutoInteger(
        SMOOTH.label,
        None,
        "Removes speckle and keeps edges. Left out, the model's own radius is used, which is the "
        "one that its held-out accuracy includes. 0 turns it off.",
        0,
        LARGEST_SMOOTH,
        advanced=True,
    )
    snapshot = SNAPSHOT
    scheduler = Text(
        "Dask scheduler",
        "",
        "An address such as tcp://scheduler:8786, to spread a large mosaic over a cluster. Its "
        "workers need Terraglass's wheel, GDAL, and the rasters at the same paths.",
        advanced=True,
    )
    threshold = THRESHOLD
    level = LEVEL
    kriging = Flag(
        "Add the kriged residuals",
        True,
        "For a model that was trained with kriging. Turn it off to map from the rasters alone, as "
        "for another date.",
    )


class SmoothingOptions(Options):
    title = "Smoothing"

    size = _WindowSide(
        "Window size, in cells",
        3,
        "The side of the square around each cell: an odd number. Larger windows remove larger "
        "specks, and narrow features such as roads and streams with them. With 1, only the "
        "minimum mapping unit acts.",
        1,
        255,
    )
    min_cells = _MIN_CELLS


class LumpingOptions(Options):
    title = "Lumping"

    size = Integer(
        "Window size, in cells",
        3,
        "Each square of this many cells a side becomes one cell.",
        1,
        1_000,
    )
    keep_grid = Flag(
        "Keep the original resolution",
        False,
        "Writes each square's class into all of its cells, so that the result lies on the input's "
        "grid. Nodata cells stay nodata.",
    )


class ValidationSampleOptions(Options):
    title = "A validation sample"

    target_error = Number(
        "Target standard error",
        0.02,
        "Of the overall accuracy, as a fraction. The 95 % confidence interval is about twice this "
        "to each side. Halving it takes four times the points.",
        0.0005,
        0.25,
    )
    expected_accuracy = Number(
        "Expected accuracy",
        0.8,
        "A guess at the classes' user's accuracy, as a fraction. It affects only the number of "
        "points; 0.5 asks for the most.",
        0.01,
        0.99,
    )
    min_per_class = Integer(
        "Fewest points for one class",
        30,
        "Points are shared out by area, but a rare class gets at least this many.",
        2,
        POINTS.most,
    )
    count = AutoInteger(
        "Number of points",
        None,
        "A fixed total, in place of the one worked out from the target.",
        2,
        POINTS.most,
    )
    change = Flag(
        "The map shows change",
        False,
        "For a from-to map, or a map in which 1 is changed. Points are drawn where it changed, "
        "near a change, and where it is stable. The maps of Map change are known without this.",
        advanced=True,
    )
    seed = SEED


class AssessmentOptions(Options):
    title = "An assessment"

    probability_sample = Flag(
        "The reference is a random sample",
        False,
        "For points drawn at random over the map, or within each of its classes. Gives accuracies "
        "for the whole map and corrected areas, with confidence intervals. Not for places chosen "
        "by eye. Points that carry a stratum and a weight are always treated so.",
    )
    match_codes = _MATCH_CODES


class QuantityAssessmentOptions(Options):
    title = "An assessment of a quantity"

    level = LEVEL
    band = AutoInteger(
        "Band", None, "For a map of several bands, such as fractions.", 1, 10_000, advanced=True
    )


PER_AREAS = {"Hectare": 1, "Square metre": 1e-4, "Square kilometre": 100, "Cell": 0}  # in hectares


class ZoneOptions(Options):
    title = "A summary of zones"

    level = LEVEL
    per_area = Choice(
        "The values are per",
        "Hectare",
        "For the totals of a quantity. Tonnes per hectare give tonnes, and millimetres of rain per "
        "square metre give litres.",
        list(PER_AREAS),
    )


class OutlineOptions(Options):
    title = "Polygons"

    min_cells = _MIN_CELLS
    round_outlines = Flag(
        "Round the outlines",
        False,
        "Takes the steps of the cells out of the borders between classes. Neighbours still fit "
        "together, and no point moves as far as half a cell.",
    )


class ChangeOptions(Options):
    title = "Change detection"

    min_cells = Integer(
        "Smallest patch of change, in cells",
        1,
        "Smaller patches count as unchanged. One hectare is 100 cells of 10 m, or 11 of 30 m.",
        1,
        10_000,
    )


class MapComparisonOptions(Options):
    title = "A comparison of maps"

    change = Flag(
        "Report change rather than accuracy",
        False,
        "The reference is the earlier map. The report gives each class's gains and losses.",
    )
    match_codes = _MATCH_CODES
