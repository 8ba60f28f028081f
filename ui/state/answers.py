"""The core's questions about inputs, whose answers are Processing parameters, in the dock."""

from __future__ import annotations

import re
from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING, Any, Callable

from ...algorithms.jobs.stack import KIND_PARAMETERS
from ...algorithms.layers.rasters import raster_of
from ...algorithms.resources import tr
from ...core.base.errors import AmbiguousInputError
from .records import Options, Question

if TYPE_CHECKING:
    from .workbench import Workbench


def question_of(
    error: Exception | None, workbench: Workbench, then: Callable[[], object] = lambda: None
) -> Question | None:
    """Return an error as a question, unless the dock has no control for any of its answers.

    An answer sets the inputs or the options, and so is saved and handed on with them.
    """
    if not isinstance(error, AmbiguousInputError):
        return None
    known = {*KIND_PARAMETERS, *map(str.upper, Options._fields)}
    answers = {
        tr(choice): partial(_take, parameters, workbench, then)
        for choice, parameters in error.answers.items()
        if known.issuperset(parameters)
    }
    # The first sentence gives the cause. The others name parameters, for which the buttons stand.
    cause = re.match(r"(“[^”]*”|[^“])*?\.(?= )", str(error))
    return Question(cause[0] if cause else str(error), answers) if answers else None


def _take(parameters: Mapping[str, Any], workbench: Workbench, then: Callable[[], object]) -> None:
    for name, value in parameters.items():
        if name in KIND_PARAMETERS:
            workbench.inputs.tick(
                entry._replace(kind=KIND_PARAMETERS[name])
                if raster_of(workbench.project.mapLayer(entry.layer_id)).uri in value
                else entry
                for entry in workbench.inputs.ticked
            )
        else:
            workbench.inputs.set_options(**{name.lower(): value})
    then()
