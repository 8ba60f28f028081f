"""The parameters of the tools that apply a model to rasters."""

from __future__ import annotations

from qgis.core import QgsProcessingParameterExtent

from ..core.base.settings import Flag, named
from .parameters import (
    Parameter,
    described,
    parameter_for,
    prefilled,
    rasters,
    recent_model_input,
)
from .recent_model import RECENT
from .stack_parameters import grid, mask

CHECK_INPUTS = named(
    "CHECK_INPUTS",
    Flag(
        "Check the inputs",
        True,
        "Refuses rasters whose values are far off the training scale, or clearly in another order.",
        advanced=True,
    ),
)


def model_parameters() -> list[Parameter]:
    """A model and the rasters to apply it to. Read them with `model_inputs.model_and_stack`."""
    inputs = rasters(
        "RASTERS",
        "Rasters",
        "The model's inputs, categorical and direction rasters too. They are matched by name, or "
        "else in the order of training.",
    )
    return [
        recent_model_input(),
        prefilled(inputs, RECENT.rasters()),
        mask(),
        described(
            QgsProcessingParameterExtent("EXTENT", "Extent", optional=True),
            "Only this part of the rasters is mapped.",
        ),
        grid(),
        parameter_for(CHECK_INPUTS),
    ]
