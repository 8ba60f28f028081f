"""The parameters of the tools that apply a model to rasters."""

from __future__ import annotations

from ...core.base.settings import Flag, Setting, Text, named
from .common import Parameter, extent, model_input, parameter_for, prefilled, rasters
from .rasters import grid, reading_parameters
from .recent_model import RECENT

PAIRING = named(
    "PAIRING",
    Text(
        "Pairing",
        "",
        "Which band stands for each input of the model. Left empty, bands are found by name. "
        "“order” takes them in the order given. Or list them in the model's order, by number or "
        "name: “3, 2, 1, srtm”.",
        advanced=True,
    ),
)
GAIN = named(
    "GAIN",
    Text(
        "Gain",
        "",
        "Brings rasters to the units of training, as value × gain + offset. One number applies to "
        "every continuous input. For some bands only, write “1-6: 0.25”.",
        advanced=True,
    ),
)
OFFSET = named(
    "OFFSET",
    Text(
        "Offset",
        "",
        "Is added after the gain, and is written in the same way. “-1000” removes the offset that "
        "Sentinel-2 has had since 2022.",
        advanced=True,
    ),
)
CHECK_INPUTS = named(
    "CHECK_INPUTS",
    Flag(
        "Check the inputs",
        True,
        "Refuses rasters that seem to be in other units or another order than in training, or of "
        "a date that the model does not fit. It says how to correct them.",
        advanced=True,
    ),
)
ADAPT = named(
    "ADAPT",
    Flag(
        "Match to the training scene",
        False,
        "For another date or season. It gives the clear cells of each band the mean and the spread "
        "that they had in training. On another place, this assumes a like mix of cover.",
    ),
)
# In a trainer, GAIN is the network's logistic gain.
RASTER_GAIN = named("RASTER_GAIN", Text("Gain of the rasters", "", GAIN.help, advanced=True))


def recent_model_input(help: str = "A model file from any of the training tools.") -> Parameter:
    help += " The dialog opens with the one that was last made or used."
    return prefilled(model_input("MODEL", "Model", help), RECENT.model())


def matching_parameters(gain: Setting[str] = GAIN) -> list[Parameter]:
    """Return the settings of how rasters are matched to a model. See `jobs.model.inputs_of`."""
    return [parameter_for(setting) for setting in (PAIRING, gain, OFFSET, CHECK_INPUTS)]


def model_parameters() -> list[Parameter]:
    """Return a model and the rasters to apply it to. `jobs.model.model_and_stack` reads them."""
    inputs = rasters(
        "RASTERS",
        "Rasters",
        "The model's inputs, categorical and direction rasters too. They are matched by name, or "
        "else in the order of training.",
    )
    return [
        recent_model_input(),
        prefilled(inputs, RECENT.rasters()),
        parameter_for(ADAPT),
        *reading_parameters(),
        extent("Only this part of the rasters is mapped."),
        grid(),
        *matching_parameters(),
    ]
