"""Turn dated, cloudy rasters into a regular stack without gaps."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ...core.inputs.series.settings import SeriesOptions
from ...core.rasters.settings import FILL, TILES
from ..base import Algorithm, Group
from ..parameters import common as shared
from ..parameters.rasters import grid

if TYPE_CHECKING:
    from ..jobs.job import Job


class BuildSeries(Algorithm):
    key = "build_series"
    title = "Build a time series (fill clouds)"
    section = Group.SAMPLES
    summary = (
        "Turns images of many dates and their cloud masks into one regular stack without gaps. "
        "Train on that stack to map crops and vegetation by how they change through the year."
        "\n\nDates are read from band descriptions, file names or metadata. The bands of the "
        "result are named by day and month, so a model of one year applies to the next."
    )
    keywords = (
        *("time series", "multitemporal", "cloud", "gap filling", "composite", "median"),
        *("interpolate", "phenology", "sentinel-2", "landsat", "modis", "scl", "qa_pixel"),
    )

    def declare(self) -> list[Any]:
        return [
            shared.rasters(
                "RASTERS",
                "Dated rasters",
                "A satellite product or a raster for each date, a file for each band of each date, "
                "or one raster with a band for each date. They may differ in CRS, cell size and "
                "extent.",
            ),
            shared.rasters(
                "MASKS",
                "Cloud masks",
                "A raster or a band for each date: SCL, QA_PIXEL, Fmask, or any mask that is 0 "
                "where the sky is clear. They are paired with the images by date, or else in "
                "order. Products have their own.",
                True,
            ),
            *shared.parameters_for(SeriesOptions),
            *map(shared.parameter_for, (FILL, TILES)),
            shared.extent("Only this part of the rasters is written."),
            grid(),
            shared.raster_output("OUTPUT", "Time series", "A named band each.", optional=False),
            shared.raster_output("COUNT", "Clear dates", "How many dates each cell rests on."),
            shared.number_output("CLEAR_SHARE", "Share of the cells and dates that is clear"),
        ]

    def compute(self, job: Job) -> dict[str, Any]:
        from ...core.inputs.series.building import build_series
        from ..jobs.stack import as_stated

        series = build_series(
            as_stated(job, job.rasters("RASTERS")),
            job.outputs["OUTPUT"],
            masks=job.rasters("MASKS"),
            grid=job.raster("GRID"),
            bounds=job.bounds,
            count=job.outputs.get("COUNT"),
            progress=job.progress,
            staging=job.staging,
            **job.options(SeriesOptions),
        )
        return {"CLEAR_SHARE": series.clear_share}
