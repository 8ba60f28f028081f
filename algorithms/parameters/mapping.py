"""What Classify and Predict share: their parameters, and writing a model's maps."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ...core.base.defaults import LARGEST_SMOOTH, LEVEL, SMOOTH
from ...core.base.settings import AutoInteger, Text, named
from .common import Parameter, parameter_for, raster_output, snapshot

if TYPE_CHECKING:
    from ...core.models.model import Model
    from ..jobs.job import Job

SCHEDULER = named(
    "SCHEDULER",
    Text(
        "Dask scheduler",
        "",
        "An address such as tcp://scheduler:8786, to spread a large mosaic over a cluster. Its "
        "workers need Terraglass's wheel, GDAL, and the rasters at the same paths.",
        advanced=True,
    ),
)
OTHER_SMOOTH = named(
    "SMOOTH",
    AutoInteger(
        SMOOTH.label,
        None,
        "Removes speckle and keeps edges. Left out, the model's own radius is used, which is the "
        "one that its held-out accuracy includes. 0 turns it off.",
        0,
        LARGEST_SMOOTH,
        advanced=True,
    ),
)


def mapping_parameters() -> list[Parameter]:
    return [parameter_for(OTHER_SMOOTH), snapshot(), parameter_for(SCHEDULER)]


def applicability_output() -> Parameter:
    return raster_output(
        "APPLICABILITY",
        "Applicability",
        "How unlike the training samples each cell is. Above 1 it lies outside the area of "
        "applicability: the model may be wrong there, however sure it is.",
    )


def map_with_model(job: Job, threshold: float | None = None) -> dict[str, Any]:
    """Write the job's outputs, each of which is named after one of the model's products."""
    from ...core.maps.classification import model_for, with_smoothing, write_maps
    from ..jobs.model import inputs_of

    paths = {name.lower(): path for name, path in job.outputs.items()}
    model = model_for(job.algorithm.name(), job.text("MODEL"))
    model = with_smoothing(model, job.setting(OTHER_SMOOTH), paths).deciding(threshold=threshold)
    stack = inputs_of(model, job, job.rasters("RASTERS"))
    offer_class_styles(job, model)
    write_maps(
        model,
        stack,
        paths,
        job.snapshot(),
        job.setting(LEVEL),
        job.setting(SCHEDULER),
        job.progress,
        job.staging,
    )
    return {}


def offer_class_styles(job: Job, model: Model) -> None:
    """Give a result with a band for each class a style for each."""
    from ...core.maps.products import Probabilities
    from ...core.targets.target import FRACTIONS
    from ..jobs.band_styles import offer_styles

    name = "OUTPUT" if model.target.kind == FRACTIONS else "PROBABILITIES"
    if name in job.outputs:
        offer_styles(job, name, [(own, Probabilities.colouring) for own in model.legend.names])
