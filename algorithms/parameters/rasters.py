"""The parameters that describe a stack: its rasters, and the bands derived from them."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ...core.inputs.settings import DerivedInputs
from ...core.rasters.settings import BANDS, FILL, MASK_VALUES, TILES
from .common import Parameter, described, parameter_for, parameters_for, raster, rasters

if TYPE_CHECKING:
    from ..jobs.job import Job


def stack_parameters() -> list[Parameter]:
    """Return the parameters that `jobs.stack.stack_from` reads."""
    return [
        rasters(
            "RASTERS",
            "Rasters",
            "Every band of each is an input. They may differ in CRS, cell size and extent: "
            "all are aligned to one grid. Tiles of one mosaic are read as one raster. A "
            "Sentinel-2, Landsat or HLS product can be given as its ZIP, tar, folder or "
            "metadata file.",
        ),
        rasters(
            "CATEGORICAL",
            "Categorical rasters",
            "Those whose values are categories, such as geology. They need not be in Rasters too. "
            "A raster that names its categories is known without this.",
            True,
        ),
        rasters(
            "ANGLES",
            "Direction rasters",
            "Those that hold directions in degrees, such as aspect. They need not be in Rasters.",
            True,
        ),
        described(
            rasters("MEASURED", "Measured rasters", "", True),
            "Those whose values are measurements, though they have a colour table or class names.",
            advanced=True,
        ),
        parameter_for(BANDS),
        *recipe_parameters(),
        *reading_parameters(advanced=True),
        grid(),
    ]


def reading_parameters(advanced: bool = False) -> list[Parameter]:
    """Return MASK, MASK_VALUES, FILL and TILES. Read them with `mask_from` and `as_stated`."""
    help = "Cells to leave out, such as clouds: where this raster is not 0, or as Mask values says."
    mask = raster("MASK", "Mask", help, True, advanced)
    return [mask, *map(parameter_for, (MASK_VALUES, FILL, TILES))]


def grid() -> Parameter:
    return raster(
        "GRID",
        "Grid",
        "A raster whose CRS and cells to use. Left out, the grid is the first input's, "
        "unless most bands are finer.",
        True,
        True,
    )


def recipe_parameters() -> list[Parameter]:
    terrain = raster(
        "TERRAIN",
        "Elevation, for terrain inputs",
        "Becomes an input, with its slope, aspect, curvature and relative height at several "
        "scales. It need not be in Rasters too. To apply the model, give it among the rasters.",
        optional=True,
    )
    indices, context, *details = parameters_for(DerivedInputs)
    return [indices, context, terrain, *details]


def recipe_options(job: Job) -> dict[str, Any]:
    """Return the keywords of `Stack.open` that the job sets to other than their defaults."""
    given = job.options(DerivedInputs).items()
    options = {name: it for name, it in given if it != getattr(DerivedInputs, name).default}
    return options | ({"terrain": job.raster("TERRAIN")} if job.given("TERRAIN") else {})
