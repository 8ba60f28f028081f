"""The settings of generalising. QGIS reads them as it starts, so they stand apart."""

from __future__ import annotations

from ...base.defaults import FILTER_SIZE
from ...base.settings import Integer, named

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
