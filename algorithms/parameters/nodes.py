"""The parameters that choose which nodes are mapped or drawn."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ...core.base.defaults import MOST_NODES, READING_SECONDS
from ...core.base.settings import Integer, Number, Text, named
from .common import Parameter, parameter_for

if TYPE_CHECKING:
    from ...core.figures.network import FigureView
    from ...core.models.model import Model
    from ..jobs.job import Job

NODES = named(
    "NODES",
    Text(
        "Only these hidden nodes",
        "",
        "By number or name, such as 1-4, H9. Left out, all are taken.",
    ),
)
CLASSES = named(
    "CLASSES",
    Text(
        "Only these output nodes",
        "",
        "Classes by name or code, such as water, forest. Left out, all are taken.",
    ),
)
MAX_NODES = named(
    "MAX_NODES",
    Integer(
        "Most nodes drawn for one layer",
        MOST_NODES,
        "A larger layer shows the nodes that matter most to the outputs that are drawn.",
        1,
        32,
        advanced=True,
    ),
)
READING_TIME = named(
    "READING_TIME",
    Number(
        "Seconds for reading the rasters",
        READING_SECONDS,
        "A huge scene without overviews is drawn more coarsely if reading would take longer.",
        0.1,
        3600,
        advanced=True,
    ),
)


def node_parameters() -> list[Parameter]:
    return [parameter_for(NODES), parameter_for(CLASSES)]


def view_parameters() -> list[Parameter]:
    """Return the parameters that `view_from` reads."""
    return [*node_parameters(), parameter_for(MAX_NODES), parameter_for(READING_TIME)]


def view_from(job: Job, model: Model) -> FigureView:
    from ...core.figures.network import FigureView
    from ...core.maps.nodes import find_hidden, find_outputs

    hidden = find_hidden(job.setting(NODES), model.predictor())
    outputs = find_outputs(job.setting(CLASSES), model.target)
    most, seconds = job.setting(MAX_NODES), job.setting(READING_TIME)
    return FigureView(hidden, outputs, most=most, reading_seconds=seconds)
