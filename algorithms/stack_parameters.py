"""The parameters that describe a stack of rasters."""

from __future__ import annotations

from ..core.base.settings import Text, named
from .parameters import (
    Parameter,
    parameter_for,
    raster,
    rasters,
)
from .recipe_parameters import recipe_parameters

BANDS = named(
    "BANDS",
    Text(
        "Bands",
        "",
        "Some of the bands, by number or name, counting through all the rasters: 1-4, B8A. "
        "7:categorical or 8:angle sets one band's kind. Left out, every band is used.",
        advanced=True,
    ),
)


def stack_parameters() -> list[Parameter]:
    """Read them with `stack_inputs.stack_from`."""
    return [
        rasters(
            "RASTERS",
            "Rasters",
            "Every band of each is an input. They may differ in CRS, cell size and extent: "
            "all are aligned to the first.",
        ),
        rasters(
            "CATEGORICAL",
            "Categorical rasters",
            "Those whose values are categories, such as geology. They need not be in Rasters too.",
            True,
        ),
        rasters(
            "ANGLES",
            "Direction rasters",
            "Those that hold directions in degrees, such as aspect. They need not be in Rasters.",
            True,
        ),
        parameter_for(BANDS),
        *recipe_parameters(),
        mask(advanced=True),
        grid(),
    ]


def mask(advanced: bool = False) -> Parameter:
    help = "Cells to leave out, such as clouds: those where this raster is neither 0 nor nodata."
    return raster("MASK", "Mask", help, True, advanced)


def grid() -> Parameter:
    return raster(
        "GRID",
        "Grid",
        "A raster whose CRS and cells to use instead of the first input's.",
        True,
        True,
    )
