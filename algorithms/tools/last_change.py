"""Map when training settled on each cell's class."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ..base import Algorithm, Group
from ..parameters import common as shared
from ..parameters.models import model_parameters

if TYPE_CHECKING:
    from ..jobs.job import Job


class MapLastChange(Algorithm):
    key = "last_change"
    title = "Epoch of last change"
    section = Group.PAPERS
    summary = (
        "Maps the epoch at which each cell's class last changed during training. Use it to find "
        "the places that the model was still unsure of when training stopped, which are good "
        "places for more samples.\n\nIt needs a model with snapshots, and is as exact as they are "
        "frequent. A cell whose class never changed gets the first snapshot's epoch.\n\nA quantity "
        "has settled once it stays near its final value: within 5 % of its usual range. Fractions "
        "have settled once they stay within 5 points."
    )
    keywords = ("stability", "convergence", "uncertainty", "snapshots", "where", "explain")

    def declare(self) -> list[Any]:
        help = "The epoch of the first snapshot from which the cell keeps its final class or value."
        return [
            *model_parameters(),
            shared.raster_output("OUTPUT", "Epoch of last change", help, optional=False),
        ]

    def compute(self, job: Job) -> dict[str, Any]:
        from ...core.maps.combined import LastChange
        from ..jobs.model import model_and_stack

        model, stack = model_and_stack(job)
        LastChange(model).write(stack, job.outputs["OUTPUT"], job.progress, job.staging)
        return {}
