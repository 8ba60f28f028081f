"""Apply a model to rasters."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ...core.base.defaults import THRESHOLD
from ..base import Algorithm, Group
from ..parameters import common as shared
from ..parameters.mapping import applicability_output, map_with_model, mapping_parameters
from ..parameters.models import model_parameters

if TYPE_CHECKING:
    from ..jobs.job import Job


class Classify(Algorithm):
    key = "classify"
    title = "Classify (apply a model)"
    section = Group.START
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
            *mapping_parameters(),
            shared.parameter_for(THRESHOLD),
            shared.raster_output("OUTPUT", "Classification", "Each cell's class.", shown=True),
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
            shared.raster_output(
                "SUITABILITY",
                "Suitability",
                "For a model of presences and background points: from 0 to 1. It ranks the cells, "
                "and is not the chance of a presence.",
            ),
            shared.raster_output("RUNNER_UP", "Runner-up class", "The second likeliest class."),
            applicability_output(),
        ]

    def compute(self, job: Job) -> dict[str, Any]:
        return map_with_model(job)
