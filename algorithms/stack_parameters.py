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


FILL = named(
    "FILL",
    Text(
        "Fill value",
        "",
        "A value that stands for no data though the rasters do not say so, such as 0 in a border. "
        "Left out, it is detected. With “none”, every undeclared value is data.",
        advanced=True,
    ),
)


MASK_VALUES = named(
    "MASK_VALUES",
    Text(
        "Mask values",
        "",
        "What to leave out: values (3, 8-10), bits (bits 1-4), or the clouds and shadows of SCL "
        "(Sentinel-2) or QA_PIXEL (Landsat). Left out, those two are known by their names, and in "
        "any other mask it is every value but 0.",
        advanced=True,
    ),
)


def stack_parameters() -> list[Parameter]:
    """Return the parameters that `stack_inputs.stack_from` reads."""
    return [
        rasters(
            "RASTERS",
            "Rasters",
            "Every band of each is an input. They may differ in CRS, cell size and extent: "
            "all are aligned to one grid. Tiles of one mosaic are read as one raster.",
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
        *reading_parameters(advanced=True),
        grid(),
    ]


def reading_parameters(advanced: bool = False) -> list[Parameter]:
    """Return MASK, MASK_VALUES and FILL. Read them with `mask_from` and `with_fill`."""
    return [mask(advanced), parameter_for(MASK_VALUES), parameter_for(FILL)]


def mask(advanced: bool = False) -> Parameter:
    help = "Cells to leave out, such as clouds: where this raster is not 0, or as Mask values says."
    return raster("MASK", "Mask", help, True, advanced)


def grid() -> Parameter:
    return raster(
        "GRID",
        "Grid",
        "A raster whose CRS and cells to use. Left out, the grid is the first input's, "
        "unless most bands are finer.",
        True,
        True,
    )
