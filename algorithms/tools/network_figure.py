"""Draw a model as a diagram whose nodes are maps."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ...core.base.defaults import SNAPSHOT
from ..base import Algorithm, Group
from ..parameters import common as shared
from ..parameters.models import model_parameters
from ..parameters.nodes import view_from, view_parameters

if TYPE_CHECKING:
    from ..jobs.job import Job


class DrawNetwork(Algorithm):
    key = "network_figure"
    title = "Network figure"
    section = Group.INSPECT
    summary = (
        "Draws a model as a diagram whose nodes are maps, beside its own map. Use it to "
        "trace which inputs drive which hidden nodes and classes, or as a figure for a paper or a "
        "lesson. Each hidden node has a caption, and those that matter most come first.\n\n"
        "Links are red for positive weights and blue for negative ones, on a log scale. "
        "Name one class to see only the nodes that matter most to it. Methods other than neural "
        "networks are drawn without links.\n\nThe figure is a PNG file, not a layer. The log gives "
        "its path."
    )
    keywords = ("diagram", "weights", "picture", "png", "explain", "neural network")

    def declare(self) -> list[Any]:
        return [
            *model_parameters(),
            shared.snapshot(),
            *view_parameters(),
            shared.file_output("OUTPUT", "Figure", "The picture.", "PNG files (*.png)"),
        ]

    def compute(self, job: Job) -> dict[str, Any]:
        from ...core.figures.network import network_png
        from ..jobs.model import model_and_stack

        model, stack = model_and_stack(job)
        epoch, view = job.setting(SNAPSHOT), view_from(job, model)
        png = network_png(model, stack, epoch, view, job.progress.part(0, 0.7))
        job.staging.write_bytes(job.outputs["OUTPUT"], png)
        return {}
