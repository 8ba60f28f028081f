"""The dominant class in each window."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ...core.base.defaults import LUMP_SIZE
from ...core.base.settings import Flag, named
from ..base import Algorithm, Group
from ..parameters import common as shared
from ..parameters.assessment import class_map, class_map_from

if TYPE_CHECKING:
    from ..jobs.job import Job

KEEP_GRID = named(
    "KEEP_GRID",
    Flag(
        "Keep the original resolution",
        False,
        "Writes each square's class into all of its cells, so that the result lies on the input's "
        "grid. Nodata cells stay nodata.",
    ),
)


class Lump(Algorithm):
    key = "lump"
    title = "Lump to the dominant class"
    section = Group.CLASSIFY
    summary = (
        "Coarsens a map of classes by giving each square of cells its commonest class. Use it to "
        "match a coarser grid or a minimum mapping unit, where ordinary resampling would take "
        "whichever cell lies in the middle.\n\nNodata has no vote, and the legend is kept."
    )
    keywords = ("aggregate", "resample", "mode", "majority", "coarsen", "generalise", "upscale")

    def declare(self) -> list[Any]:
        return [
            class_map("INPUT"),
            shared.parameter_for(LUMP_SIZE),
            shared.parameter_for(KEEP_GRID),
            shared.raster_output("OUTPUT", "Lumped", "Each square's class.", optional=False),
        ]

    def compute(self, job: Job) -> dict[str, Any]:
        from ...core.maps.postprocessing.lumping import lump

        lump(
            class_map_from(job, "INPUT", job.progress.part(0, 0.25)),
            job.outputs["OUTPUT"],
            job.setting(LUMP_SIZE),
            keep_grid=job.setting(KEEP_GRID),
            progress=job.progress.part(0.25, 1),
            staging=job.staging,
        )
        return {}
