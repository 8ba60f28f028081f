"""Write indices, local means, texture and terrain measures as a raster."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ...core.base.errors import InputError
from ...core.base.settings import Flag, named
from ..base import Algorithm, Group
from ..parameters import common as shared
from ..parameters.models import matching_parameters
from ..parameters.rasters import recipe_options, stack_parameters

if TYPE_CHECKING:
    from ..jobs.job import Job

WITH_RASTERS = named(
    "WITH_RASTERS",
    Flag("Include the rasters' own bands", False, "They come before the derived bands."),
)


class DeriveInputs(Algorithm):
    key = "derive_inputs"
    title = "Derive inputs (indices, terrain)"
    section = Group.SAMPLES
    unfolded = ("INDICES", "CONTEXT", "TERRAIN", "WITH_RASTERS")
    summary = (
        "Writes spectral indices, ratios, local means, texture, shapes and terrain measures as a "
        "raster with named bands. Use it to look at them, or to take them to another tool."
        "\n\nTraining does not need this step. Every trainer has the same parameters, and its "
        "model then derives the bands from the original rasters."
    )
    keywords = (
        *("ndvi", "evi", "ndwi", "vegetation index", "spectral indices", "band math", "texture"),
        *("focal", "neighbourhood", "slope", "aspect", "curvature", "tpi", "dem"),
        *("band ratio", "gradient", "morphological profile", "opening", "closing"),
    )

    def declare(self) -> list[Any]:
        return [
            *stack_parameters(),
            shared.model_input(
                "MODEL",
                "Model whose inputs to derive",
                "Writes the very bands that this model derives. Leave the indices and radii empty.",
                optional=True,
            ),
            *matching_parameters(),
            shared.extent("Only this part of the rasters is written."),
            shared.parameter_for(WITH_RASTERS),
            shared.raster_output("OUTPUT", "Derived inputs", "A named band each.", optional=False),
        ]

    def compute(self, job: Job) -> dict[str, Any]:
        from ...core.maps.derived_rasters import derive_inputs
        from ..jobs.band_styles import offer_styles
        from ..jobs.model import model_and_stack
        from ..jobs.stack import stack_from

        if not job.given("MODEL"):
            stack = stack_from(job)
            stack = stack.within(job.bounds(stack.grid.crs))
        elif recipe_options(job):
            raise InputError("Give either MODEL or settings such as INDICES, but not both.")
        else:
            stack = model_and_stack(job)[1]
        colourings = derive_inputs(
            stack,
            job.outputs["OUTPUT"],
            with_rasters=job.setting(WITH_RASTERS),
            progress=job.progress,
            staging=job.staging,
        )
        offer_styles(job, "OUTPUT", colourings)
        return {}
