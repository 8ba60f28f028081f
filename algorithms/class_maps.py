"""The parameter of the tools that take a classified raster."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..core.base.progress import Progress
from .parameters import Parameter, raster

if TYPE_CHECKING:
    from ..core.rasters.class_map import ClassMap
    from .job import Job


def class_map(name: str, label: str = "Classified raster", optional: bool = False) -> Parameter:
    return raster(
        name,
        label,
        "One band of whole numbers, from any classifier. Class names and colours come from the "
        "layer's paletted style, or else from the file.",
        optional,
    )


def class_map_from(job: Job, name: str, progress: Progress, *, measured: bool = False) -> ClassMap:
    from ..core.rasters.class_map import ClassMap

    source = ClassMap.open(job.rasters(name)[0], job.styles[name], progress, measured=measured)
    if measured and not source.grid.crs:
        progress.warn(
            f"No CRS is set for “{source.name}”: coordinates are taken as they are, and as metres."
        )
    return source
