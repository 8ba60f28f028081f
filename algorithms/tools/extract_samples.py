"""Turn training areas into points with the rasters' values."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ...core.base.errors import InputError
from ...core.base.settings import Text, named
from ..base import Algorithm, Group
from ..jobs.vector_output import points_output, write_table
from ..parameters import common as shared
from ..parameters.samples import GENEROUS_CAP, sample_parameters

if TYPE_CHECKING:
    from ..jobs.job import Job

SCENE = named(
    "SCENE",
    Text(
        "Name of the scene",
        "",
        "Goes into the field tg_scene, which keeps scenes apart after their samples are merged. "
        "Left out, it is the first raster's name with a checksum.",
        advanced=True,
    ),
)


class ExtractSamples(Algorithm):
    key = "extract_samples"
    title = "Extract samples (cell values)"
    section = Group.SAMPLES
    summary = (
        "Writes a point for each cell of the training areas, with its class or value, its area and "
        "the rasters' values. Use it to look at the samples in a table or another program, to edit "
        "them before training, or to merge the samples of several scenes.\n\nEvery training tool "
        "takes these points as a table of samples, and still holds out whole areas."
    )
    keywords = (
        *("training", "points", "pixel values", "csv", "export", "roi", "rasterize", "labels"),
        "zonal statistics",
    )

    def declare(self) -> list[Any]:
        return [
            *sample_parameters(GENEROUS_CAP, tables=False),
            shared.parameter_for(SCENE),
            points_output(
                "OUTPUT", "Samples", "A point a cell, in any vector format or CSV.", optional=True
            ),
            shared.raster_output(
                "LABEL_RASTER",
                "Samples as a label raster",
                "The same samples as one raster. It does not record their areas.",
            ),
        ]

    def compute(self, job: Job) -> dict[str, Any]:
        from ...core.samples.extraction import write_label_raster
        from ..jobs.samples import tool_extraction

        points, raster = job.given("OUTPUT"), job.outputs.get("LABEL_RASTER")
        if not (points or raster):
            raise InputError("Ask for points (OUTPUT), a label raster (LABEL_RASTER), or both.")
        extraction = tool_extraction(job, job.progress.part(0, 0.3), GENEROUS_CAP)
        stack = extraction.samples.stack
        middle = 0.3 if not raster else 0.45 if points else 1
        if raster and stack:
            burning = job.progress.part(0.3, middle)
            write_label_raster(extraction.samples, stack.grid, raster, job.staging, burning)
        if points:
            table = extraction.table(job.setting(SCENE))
            write_table(job, "OUTPUT", table, job.progress.part(middle, 1))
        return {}
