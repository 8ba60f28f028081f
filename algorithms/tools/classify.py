"""Apply a model to rasters."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ...core.base.settings import Text, named
from .. import parameters as shared
from ..base import Algorithm, Group
from ..model_parameters import model_parameters

if TYPE_CHECKING:
    from ..job import Job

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


class Classify(Algorithm):
    key = "classify"
    title = "Classify"
    section = Group.CLASSIFY
    summary = (
        "Applies a trained model to rasters of any size. Use it for the scene that the model was "
        "trained on, for another date or place with the same inputs, or to map how sure the model "
        "is and where the scene is unlike its training samples.\n\nThe classified raster opens "
        "with its legend. Cells that lack a value in any input are nodata. To get one of the other "
        "maps, choose a file or a temporary file under its “…” button."
    )
    keywords = (
        "predict",
        "apply",
        "model",
        "map",
        "confidence",
        "probability",
        "land cover",
        "applicability",
        "extrapolation",
        "susceptibility",
        "suitability",
    )

    def declare(self) -> list[Any]:
        return [
            *model_parameters(),
            shared.snapshot(),
            shared.parameter_for(SCHEDULER),
            shared.raster_output("OUTPUT", "Classification", "Each cell's class.", optional=False),
            shared.raster_output(
                "CONFIDENCE",
                "Confidence",
                "The probability of the class that was given, from 0 to 1.",
            ),
            shared.raster_output(
                "PROBABILITIES",
                "Class probabilities",
                "A band for each class. With two classes it opens on the second, such as 1 or "
                "“true”, as a map of susceptibility or suitability.",
            ),
            shared.raster_output("RUNNER_UP", "Runner-up class", "The second likeliest class."),
            shared.raster_output(
                "APPLICABILITY",
                "Applicability",
                "How unlike the training samples each cell is. Above 1 it lies outside the area of "
                "applicability: the model may be wrong there, however sure it is.",
            ),
        ]

    def compute(self, job: Job) -> dict[str, Any]:
        from ...core.maps.classification import classify
        from ...core.rasters.qml import SEQUENTIAL
        from ...core.rasters.stretches import Stretch
        from ..band_styles import offer_styles
        from ..model_inputs import model_and_stack

        model, stack = model_and_stack(job)
        if "PROBABILITIES" in job.outputs:
            scale = Stretch.linear(0, 1, SEQUENTIAL)
            offer_styles(job, "PROBABILITIES", [(name, scale) for name in model.legend.names])
        classify(
            model,
            stack,
            **{name.lower(): path for name, path in job.outputs.items()},
            snapshot=job.optional_integer("SNAPSHOT"),
            scheduler=job.setting(SCHEDULER),
            progress=job.progress,
            staging=job.staging,
        )
        return {}
