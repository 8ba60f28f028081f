"""Reading the stack parameters as a stack."""

from __future__ import annotations

from dataclasses import replace

from ...core.base.errors import InputError
from ...core.inputs.stack import Stack, with_elevation
from ...core.rasters.bands import Kind
from ...core.rasters.settings import BANDS, FILL, MASK_VALUES, TILES
from ...core.rasters.source import Raster
from ..parameters.rasters import recipe_options
from .job import Job

KIND_PARAMETERS = {
    "CATEGORICAL": Kind.CATEGORICAL,
    "ANGLES": Kind.ANGLE,
    "MEASURED": Kind.CONTINUOUS,
}


def rasters_from(job: Job) -> list[Raster]:
    """Return RASTERS with their kinds, then any listed only in the `KIND_PARAMETERS`."""
    rasters = list(job.rasters("RASTERS"))
    for name, kind in KIND_PARAMETERS.items():
        for marked in job.rasters(name):
            places = [i for i, raster in enumerate(rasters) if raster.is_same_data(marked)]
            if any(rasters[place].kind not in (None, kind) for place in places):
                other = next(
                    key for key, it in KIND_PARAMETERS.items() if it is rasters[places[0]].kind
                )
                raise InputError(f"“{marked.title}” is given both under {other} and under {name}.")
            for place in places:
                rasters[place] = replace(rasters[place], kind=kind)
            if not places:
                rasters.append(replace(marked, kind=kind))
    return as_stated(job, with_elevation(rasters, job.raster("TERRAIN")))


def as_stated(job: Job, rasters: list[Raster], mask: str = "MASK") -> list[Raster]:
    """Return the rasters with the job's FILL and TILES, and without a `mask` its MASK_VALUES."""
    values = "" if job.given(mask) or job.given("MASKS") else job.setting(MASK_VALUES)
    fill, tiling = job.setting(FILL), job.setting(TILES)
    return [replace(it, fill=fill, tiling=tiling, mask_values=values) for it in rasters]


def mask_from(job: Job, name: str = "MASK") -> Raster | None:
    """Return a mask with the job's MASK_VALUES."""
    mask = job.raster(name)
    return mask and replace(mask, mask_values=job.setting(MASK_VALUES))


def stack_from(job: Job) -> Stack:
    stack = Stack.open(
        rasters_from(job),
        bands=job.setting(BANDS),
        grid=job.raster("GRID"),
        mask=mask_from(job),
        **recipe_options(job),
    )
    stack.announce(job.progress)
    return with_mask_values_checked(job, stack)


def with_mask_values_checked(job: Job, stack: Stack) -> Stack:
    if job.given("MASK_VALUES") and not (stack.rasters.mask or stack.rasters.has_quality_band):
        raise InputError("Mask values (MASK_VALUES) are given, but no mask (MASK).")
    return stack
