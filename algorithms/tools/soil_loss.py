"""The areas that erode faster than a tolerance."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ...core.base.errors import InputError
from ...core.base.settings import AutoNumber, named
from ..base import Algorithm, Group
from ..parameters import common as shared

if TYPE_CHECKING:
    from ..jobs.job import Job

_LOWEST = 1e-6  # the dialog cannot leave a required number blank, and starts at its lowest value


class _RequiredNumber(AutoNumber):
    """Without a default, since any would be wrong in another system of units."""

    optional = False


RAINFALL = named(
    "R",
    _RequiredNumber(
        "Rainfall erosivity, R", None, "In the same system of units as K.", _LOWEST, 1e6
    ),
)
TOLERANCE = named(
    "TOLERANCE",
    _RequiredNumber(
        "Soil loss tolerance, T",
        None,
        "In the units of R·K: tons an acre a year in US units, or tonnes a hectare a year in SI.",
        _LOWEST,
        1e6,
    ),
)


class SoilLoss(Algorithm):
    key = "soil_loss"
    title = "Label by soil loss (USLE)"
    section = Group.PAPERS
    summary = (
        "Multiplies the factors of the Universal Soil Loss Equation, R·K·LS·C·P, and labels the "
        "cells whose loss exceeds a tolerance. Use it to make a label raster of the areas that "
        "need management, as the erosion chain does.\n\nThe factors are aligned to the grid of LS."
    )
    keywords = ("erosion", "usle", "rusle", "tolerance", "management", "labels")

    def declare(self) -> list[Any]:
        return [
            shared.parameter_for(RAINFALL),
            shared.raster("K", "Soil erodibility, K", "The factor's values, not soil codes."),
            shared.raster("LS", "Slope length and steepness, LS", "The results take its grid."),
            shared.raster("C", "Cover and management, C", "From 0 to 1."),
            shared.raster("P", "Support practice, P", "From 0 to 1. Left out, it is 1.", True),
            shared.parameter_for(TOLERANCE),
            shared.extent("Only this part of the rasters is labelled."),
            shared.raster_output(
                "OUTPUT", "Management areas", "1 above the tolerance, else 0.", optional=False
            ),
            shared.raster_output("LOSS", "Soil loss", "In the units of R·K."),
        ]

    def compute(self, job: Job) -> dict[str, Any]:
        from ...core.rasters.aligned import AlignedRasters, inspect_all
        from ...core.rasters.bands import Kind
        from ...core.samples.soil_loss import write_soil_loss

        for setting in (RAINFALL, TOLERANCE):
            if job.setting(setting) == _LOWEST:
                raise InputError(f"{setting.label} has no default. Give the value for your area.")
        sources = inspect_all([r for name in ("LS", "K", "C", "P") for r in job.rasters(name)])
        for source in sources:
            if len(source.bands) > 1:
                raise InputError(f"“{source.name}” has several bands; a factor has one.")
        kinds = dict.fromkeys(range(len(sources)), Kind.CONTINUOUS)
        factors = AlignedRasters(
            sources, kinds, base=sources[0], bounds=job.bounds(sources[0].grid.crs)
        )
        factors.announce(job.progress)
        write_soil_loss(
            factors,
            job.setting(RAINFALL),
            job.setting(TOLERANCE),
            job.outputs["OUTPUT"],
            job.outputs.get("LOSS"),
            job.progress,
            job.staging,
        )
        return {}
