"""The parameters that add derived bands to a stack."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ..core.base.settings import Flag, named
from .parameters import Parameter, parameter_for

if TYPE_CHECKING:
    from .job import Job

COORDINATES = named(
    "COORDINATES",
    Flag(
        "Use x and y as inputs",
        False,
        "Lets the model learn where classes lie. It is then of no use in any other place.",
        advanced=True,
    ),
)


def recipe_parameters() -> list[Parameter]:
    return [parameter_for(COORDINATES)]


def recipe_options(job: Job) -> dict[str, Any]:
    """Return the keywords of `DerivedStack.open` that the job asks for."""
    return {"coordinates": job.setting(COORDINATES)}
