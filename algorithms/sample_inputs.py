"""The parameters of the tools that work on samples."""

from __future__ import annotations

from ..core.settings import Integer, Setting, named
from . import parameters as shared

# Far above a trainer's own cap, which then draws the same cells from the points as from the areas.
GENEROUS_CAP = named(
    "MAX_PER_CLASS",
    Integer(
        shared.MAX_PER_CLASS.label,
        50_000,
        "A class with more cells is sampled at random; 0 takes all.",
        0,
        10**9,
        advanced=True,
    ),
)


def sample_parameters(cap: Setting[int] = shared.MAX_PER_CLASS) -> list[shared.Parameter]:
    seed = shared.parameter_for(shared.SEED)
    return [*shared.stack_parameters(), *shared.label_parameters(cap), seed]
