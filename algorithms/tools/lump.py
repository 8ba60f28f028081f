"""The dominant class in each window."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ...core.base.map_options import LumpingOptions
from ..base import Algorithm, Group
from ..parameters import common as shared
from ..parameters.assessment import class_map, class_map_from

if TYPE_CHECKING:
    from ..jobs.job import Job


class Lump(Algorithm):
    key = "lump"
    title = "Lump (coarsen a map)"
    section = Group.PAPERS
    summary = (
        "Coarsens a map of classes by giving each square of cells its commonest class. Use it to "
        "match a coarser grid or a minimum mapping unit, where ordinary resampling would take "
        "whichever cell lies in the middle.\n\nNodata has no vote, and the legend is kept."
    )
    keywords = ("aggregate", "resample", "mode", "majority", "coarsen", "generalise", "upscale")

    def declare(self) -> list[Any]:
        return [
            class_map("INPUT"),
            *shared.parameters_for(LumpingOptions),
            shared.raster_output("OUTPUT", "Lumped", "Each square's class.", optional=False),
        ]

    def compute(self, job: Job) -> dict[str, Any]:
        from ...core.maps.postprocessing.lumping import lump

        lump(
            class_map_from(job, "INPUT", job.progress.part(0, 0.25)),
            job.outputs["OUTPUT"],
            progress=job.progress.part(0.25, 1),
            staging=job.staging,
            **job.options(LumpingOptions),
        )
        return {}
