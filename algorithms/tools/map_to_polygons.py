"""A map of classes as polygons."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ...core.base.map_options import OutlineOptions
from ..base import Algorithm, Group
from ..jobs.vector_output import polygons_output, write_polygons
from ..parameters import common as shared
from ..parameters.assessment import class_map, class_map_from

if TYPE_CHECKING:
    from ..jobs.job import Job


class MapToPolygons(Algorithm):
    key = "map_to_polygons"
    title = "Map to polygons (vectorise)"
    section = Group.CLASSIFY
    summary = (
        "Turns a map of classes into polygons, with the classes' names and colours. Use it to "
        "deliver a map as a vector layer.\n\nEach polygon has its hectares on the ground, in any "
        "CRS. Small patches can join a neighbour, and outlines can be rounded without gaps."
    )
    keywords = ("polygonize", "vectorize", "raster to vector", "shapefile", "minimum mapping unit")

    def declare(self) -> list[Any]:
        return [
            class_map("MAP"),
            *shared.parameters_for(OutlineOptions),
            polygons_output("Polygons", "One for each patch, with its code, class and hectares."),
        ]

    def compute(self, job: Job) -> dict[str, Any]:
        from ...core.polygons.outlines import map_to_polygons

        source = class_map_from(job, "MAP", job.progress.part(0, 0.05), measured=True)
        given = {"progress": job.progress.part(0.05, 1), **job.options(OutlineOptions)}
        write_polygons(
            job, lambda file, staging: map_to_polygons(source, file, staging=staging, **given).style
        )
        return {}
