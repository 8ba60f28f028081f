"""A majority or edge-aware filter, and a minimum mapping unit."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ...core.base.map_options import SmoothingOptions
from ..base import Algorithm, Group
from ..parameters import common as shared
from ..parameters.assessment import class_map, class_map_from

if TYPE_CHECKING:
    from ..jobs.job import Job


class SmoothMap(Algorithm):
    key = "smooth_map"
    title = "Smooth a map (majority filter)"
    section = Group.CLASSIFY
    summary = (
        "Gives each cell the commonest class around it. Use it after classifying, to remove "
        "salt-and-pepper specks.\n\nWith the class probabilities, doubtful cells give way and sure "
        "ones hold. With the imagery as a guide, edges and thin features are kept. A minimum "
        "mapping unit removes all patches below a size. Nodata and the legend are kept."
    )
    keywords = (
        "majority filter",
        "guided filter",
        "minimum mapping unit",
        "mmu",
        "mode",
        "sieve",
        "speckle",
        "noise",
        "generalise",
    )

    def declare(self) -> list[Any]:
        return [
            class_map("INPUT"),
            shared.parameter_for(SmoothingOptions.size),
            shared.raster(
                "PROBABILITIES",
                "Class probabilities",
                "From Classify: a band for each class, summed over the window in place of votes. "
                "One band, such as the confidence, weighs each cell's vote instead.",
                optional=True,
            ),
            shared.rasters(
                "GUIDE",
                "Imagery whose edges are kept",
                "Usually the rasters that were classified. Smoothing then stops at their edges, so "
                "roads and streams survive. Try it with the probabilities and a window of 5.",
                optional=True,
            ),
            shared.parameter_for(SmoothingOptions.min_cells),
            shared.raster_output("OUTPUT", "Smoothed", "On the same grid.", optional=False),
        ]

    def compute(self, job: Job) -> dict[str, Any]:
        from ...core.maps.postprocessing.smoothing import smooth_map

        surveyed = 0.05 if job.given("PROBABILITIES") else 0.25
        settings = job.options(SmoothingOptions)
        smooth_map(
            class_map_from(job, "INPUT", job.progress.part(0, surveyed)),
            job.outputs["OUTPUT"],
            probabilities=job.raster("PROBABILITIES"),
            guide=job.rasters("GUIDE"),
            progress=job.progress.part(surveyed, 1),
            staging=job.staging,
            **settings,
        )
        return {}
