"""The settings for smoothing and assessing a map. QGIS reads them as it starts."""

from __future__ import annotations

from .limits import POINTS
from .settings import AutoInteger, Integer, Number, named

TARGET_ERROR = named(
    "TARGET_ERROR",
    Number(
        "Target standard error",
        0.02,
        "Of the overall accuracy, as a fraction. The 95 % confidence interval is about twice this "
        "to each side. Halving it takes four times the points.",
        0.0005,
        0.25,
    ),
)
EXPECTED_ACCURACY = named(
    "EXPECTED_ACCURACY",
    Number(
        "Expected accuracy",
        0.8,
        "A guess at the classes' user's accuracy, as a fraction. It affects only the number of "
        "points; 0.5 asks for the most.",
        0.01,
        0.99,
    ),
)
MIN_PER_CLASS = named(
    "MIN_PER_CLASS",
    Integer(
        "Fewest points for one class",
        30,
        "Points are shared out by area, but a rare class gets at least this many.",
        2,
        POINTS.most,
    ),
)
COUNT = named(
    "COUNT",
    AutoInteger(
        "Number of points",
        None,
        "A fixed total, in place of the one worked out from the target.",
        2,
        POINTS.most,
    ),
)
LUMP_SIZE = named(
    "SIZE",
    Integer(
        "Window size, in cells",
        3,
        "Each square of this many cells a side becomes one cell.",
        1,
        1_000,
    ),
)
FILTER_SIZE = named(
    "SIZE",
    Integer(
        "Window size, in cells",
        3,
        "The side of the square around each cell: an odd number. Larger windows remove larger "
        "specks, and narrow features such as roads and streams with them.",
        1,
        255,
    ),
)
MIN_CELLS = named(
    "MIN_CELLS",
    Integer(
        "Minimum mapping unit, in cells",
        1,
        "Patches of fewer cells join the class with which they share most border. One hectare is "
        "100 cells of 10 m, or about 11 of 30 m. With a window size of 1, only this is done.",
        1,
        10_000,
    ),
)


def check_filter_size(size: float) -> int:
    checked: int = FILTER_SIZE.checked(size)
    if checked % 2 == 0:
        raise FILTER_SIZE.refusal(checked, "an odd number, so that the window has a middle cell")
    return checked
