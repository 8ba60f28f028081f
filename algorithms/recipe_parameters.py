"""The parameters that add derived bands to a stack."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ..core.inputs.settings import (
    BAND_ROLES,
    CONTEXT,
    COORDINATES,
    HEIGHT_UNIT,
    INDICES,
    TERRAIN_RADII,
)
from .parameters import Parameter, parameter_for, raster

if TYPE_CHECKING:
    from .job import Job

_DETAILS = (BAND_ROLES, TERRAIN_RADII, HEIGHT_UNIT, COORDINATES)


def recipe_parameters() -> list[Parameter]:
    terrain = raster(
        "TERRAIN",
        "Elevation, for terrain inputs",
        "Becomes an input, with its slope, aspect, curvature and relative height at several "
        "scales. It need not be in Rasters too. To apply the model, give it among the rasters.",
        optional=True,
    )
    return [parameter_for(INDICES), parameter_for(CONTEXT), terrain, *map(parameter_for, _DETAILS)]


def recipe_options(job: Job) -> dict[str, Any]:
    """Return the keywords of `Stack.open` that the job sets to other than their defaults."""
    values = {setting: job.setting(setting) for setting in (INDICES, CONTEXT, *_DETAILS)}
    options = {it.name: value for it, value in values.items() if value != it.default}
    return options | ({"terrain": job.raster("TERRAIN")} if job.given("TERRAIN") else {})
