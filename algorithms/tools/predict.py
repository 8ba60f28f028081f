"""Apply a model of a quantity or of fractions to rasters."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ...core.base.defaults import LEVEL
from ...core.base.map_options import MappingOptions
from ..base import Algorithm, Group
from ..parameters import common as shared
from ..parameters.mapping import applicability_output, map_with_model, mapping_parameters
from ..parameters.models import model_parameters

if TYPE_CHECKING:
    from ..jobs.job import Job


class Predict(Algorithm):
    key = "predict"
    title = "Predict (apply a regression)"
    section = Group.CLASSIFY
    summary = (
        "Applies a regression model or a model of fractions to rasters of any size. Use it to map "
        "a quantity such as clay, carbon or biomass, with bounds that say how far the true value "
        "may lie from the map.\n\nThe bounds come from the errors on held-out samples. They are "
        "wider where a cell is unlike the training samples."
    )
    keywords = (
        "regression",
        "apply",
        "continuous",
        "prediction interval",
        "uncertainty",
        "soil",
        "unmixing",
    )

    def declare(self) -> list[Any]:
        return [
            *model_parameters(),
            *map(shared.parameter_for, (LEVEL, MappingOptions.kriging)),
            *mapping_parameters(),
            shared.raster_output(
                "OUTPUT",
                "Prediction",
                "The quantity in its own units. Fractions have a band for each class or part.",
                shown=True,
            ),
            shared.raster_output(
                "LOWER", "Lower bound", "For a quantity: the low end of each cell's interval."
            ),
            shared.raster_output(
                "UPPER", "Upper bound", "For a quantity: the high end of each cell's interval."
            ),
            applicability_output(),
            shared.raster_output(
                "KRIGED", "Added by kriging", "What the kriged residuals add to the prediction."
            ),
        ]

    def compute(self, job: Job) -> dict[str, Any]:
        return map_with_model(job)
