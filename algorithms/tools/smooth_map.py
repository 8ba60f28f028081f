"""A majority filter."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ...core.base.defaults import FILTER_SIZE
from .. import parameters as shared
from ..base import Algorithm, Group
from ..class_maps import class_map, class_map_from

if TYPE_CHECKING:
    from ..job import Job


class SmoothMap(Algorithm):
    key = "smooth_map"
    title = "Smooth a map"
    section = Group.CLASSIFY
    summary = (
        "Gives each cell the commonest class around it. Use it after classifying, to remove "
        "salt-and-pepper specks.\n\nWith the class probabilities, doubtful cells give way and sure "
        "ones hold. A tie leaves a cell as it is, nodata stays nodata, and the legend is kept."
    )
    keywords = ("majority filter", "mode", "sieve", "speckle", "noise", "generalise", "regularise")

    def declare(self) -> list[Any]:
        return [
            class_map("INPUT"),
            shared.parameter_for(FILTER_SIZE),
            shared.raster(
                "PROBABILITIES",
                "Class probabilities",
                "From Classify: a band for each class, summed over the window in place of votes. "
                "One band, such as the confidence, weighs each cell's vote instead.",
                optional=True,
            ),
            shared.raster_output("OUTPUT", "Smoothed", "On the same grid.", optional=False),
        ]

    def compute(self, job: Job) -> dict[str, Any]:
        from ...core.maps.postprocessing.smoothing import smooth

        surveyed = 0.05 if job.given("PROBABILITIES") else 0.25
        smooth(
            class_map_from(job, "INPUT", job.progress.part(0, surveyed)),
            job.outputs["OUTPUT"],
            job.setting(FILTER_SIZE),
            probabilities=job.raster("PROBABILITIES"),
            progress=job.progress.part(surveyed, 1),
            staging=job.staging,
        )
        return {}
