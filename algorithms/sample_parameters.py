"""The parameters that say where samples come from."""

from __future__ import annotations

from ..core.base.defaults import DEFAULT_CAP
from ..core.base.settings import AutoNumber, Integer, Setting, named
from .parameters import (
    SEED,
    Parameter,
    class_field,
    features,
    parameter_for,
    raster,
)
from .stack_parameters import stack_parameters

UNLABELLED = named(
    "UNLABELLED",
    AutoNumber(
        "Unlabelled value",
        None,
        "A value of the label raster that means no class, besides its nodata.",
        -1e300,
        1e300,
        advanced=True,
    ),
)


MAX_PER_CLASS = named(
    "MAX_PER_CLASS",
    Integer(
        "Most samples for one class",
        DEFAULT_CAP,
        "A class with more cells is sampled at random. A low cap evens out classes; 0 takes all.",
        0,
        10**9,
        advanced=True,
    ),
)


def label_parameters(cap: Setting[int] = MAX_PER_CLASS) -> list[Parameter]:
    """Read them with `sample_inputs.samples_from`."""
    return [
        features(
            "TRAINING",
            "Training areas",
            "Points, lines or polygons of known class, in any CRS.",
            True,
        ),
        class_field("TRAINING", optional=True),
        raster(
            "LABELS",
            "Label raster",
            "A raster of classes, instead of training areas. Its nodata is unlabelled.",
            True,
            True,
        ),
        parameter_for(UNLABELLED),
        parameter_for(cap),
    ]


# Far above a trainer's own cap, which then draws the same cells from the points as from the areas.
GENEROUS_CAP = named(
    "MAX_PER_CLASS",
    Integer(
        MAX_PER_CLASS.label,
        50_000,
        "A class with more cells is sampled at random; 0 takes all.",
        0,
        10**9,
        advanced=True,
    ),
)


def sample_parameters(cap: Setting[int] = MAX_PER_CLASS) -> list[Parameter]:
    seed = parameter_for(SEED)
    return [*stack_parameters(), *label_parameters(cap), seed]
