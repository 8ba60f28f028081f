"""The settings of a validation sample. QGIS reads them as it starts, so they stand apart."""

from __future__ import annotations

from ..base.limits import POINTS
from ..base.settings import AutoInteger, Integer, Number, named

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
