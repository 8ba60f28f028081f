"""What Classify and Predict share: their parameters, and writing a model's maps."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ...core.base.map_options import MappingOptions
from .common import Parameter, parameter_for, raster_output

if TYPE_CHECKING:
    from ...core.models.model import Model
    from ..jobs.job import Job


def mapping_parameters() -> list[Parameter]:
    settings = MappingOptions.smooth, MappingOptions.snapshot, MappingOptions.scheduler
    return list(map(parameter_for, settings))


def applicability_output() -> Parameter:
    return raster_output(
        "APPLICABILITY",
        "Applicability",
        "How unlike the training samples each cell is. Above 1 it lies outside the area of "
        "applicability: the model may be wrong there, however sure it is.",
    )


def map_with_model(job: Job) -> dict[str, Any]:
    """Write the job's outputs, each of which is named after one of the model's products."""
    from ...core.maps.classification import model_for, write_maps
    from ..jobs.model import inputs_of

    paths = {name.lower(): path for name, path in job.outputs.items()}
    model = model_for(job.algorithm.name(), job.text("MODEL"))
    options = MappingOptions(**job.options(MappingOptions))
    stack = inputs_of(model, job, job.rasters("RASTERS"))
    offer_class_styles(job, model)
    write_maps(model, stack, paths, options, job.progress, job.staging)
    return {}


def offer_class_styles(job: Job, model: Model) -> None:
    """Give a result with a band for each class a style for each."""
    from ...core.maps.products import output_stretch
    from ..jobs.band_styles import offer_styles

    name = "OUTPUT" if model.target.main_product == "probabilities" else "PROBABILITIES"
    if name in job.outputs:
        colouring = output_stretch(model.target)
        offer_styles(job, name, [(own, colouring) for own in model.legend.names])
