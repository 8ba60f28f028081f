"""Reading the stack parameters as a stack."""

from __future__ import annotations

from dataclasses import replace

from ..core.base.errors import InputError
from ..core.inputs.stack import DerivedStack, with_elevation
from ..core.rasters.bands import Kind
from ..core.rasters.source import Raster
from ..core.rasters.stack import Stack
from .job import Job
from .recipe_parameters import recipe_options
from .stack_parameters import BANDS, FILL, MASK_VALUES


def rasters_from(job: Job) -> list[Raster]:
    """Return RASTERS with their kinds, then those that only CATEGORICAL or ANGLES name."""
    rasters = list(job.rasters("RASTERS"))
    for name, kind in (("CATEGORICAL", Kind.CATEGORICAL), ("ANGLES", Kind.ANGLE)):
        for marked in job.rasters(name):
            places = [i for i, raster in enumerate(rasters) if raster.is_same_data(marked)]
            if any(rasters[place].kind not in (Kind.CONTINUOUS, kind) for place in places):
                raise InputError(f"“{marked.title}” is given both as categories and as directions.")
            for place in places:
                rasters[place] = replace(rasters[place], kind=kind)
            if not places:
                rasters.append(replace(marked, kind=kind))
    return with_fill(job, with_elevation(rasters, job.raster("TERRAIN")))


def with_fill(job: Job, rasters: list[Raster]) -> list[Raster]:
    """Return the rasters with the job's FILL."""
    return [replace(raster, fill=job.setting(FILL)) for raster in rasters]


def mask_from(job: Job) -> Raster | None:
    """Return MASK with the job's MASK_VALUES."""
    mask = job.raster("MASK")
    if mask is None and job.given("MASK_VALUES"):
        raise InputError("Mask values (MASK_VALUES) are given, but no mask (MASK).")
    return mask and replace(mask, mask_values=job.setting(MASK_VALUES))


def stack_from(job: Job) -> Stack:
    stack = DerivedStack.open(
        rasters_from(job),
        bands=job.setting(BANDS),
        grid=job.raster("GRID"),
        mask=mask_from(job),
        **recipe_options(job),
    )
    stack.announce(job.progress)
    for band, source in zip(stack.bands, stack.sources):
        if band.kind is Kind.CONTINUOUS and source.bands[0].has_colour_table:
            job.progress.warn(
                f"“{band.name}” has a colour table, but is used as a measurement. If its values "
                "are categories, list it under Categorical rasters (CATEGORICAL)."
            )
    return stack
