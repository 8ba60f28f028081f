"""Two classified rasters, compared in every cell."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ...core.base.map_options import MapComparisonOptions
from ...core.base.wording import counted, percent
from ..base import Algorithm, Group
from ..jobs.vector_output import table_output, write_table
from ..parameters import assessment as layers
from ..parameters import common as shared
from ..parameters.assessment import class_map, class_map_from

if TYPE_CHECKING:
    from ..jobs.job import Job


class CompareMaps(Algorithm):
    key = "compare_maps"
    title = "Compare maps (change detection)"
    section = Group.ASSESS
    summary = (
        "Compares two classified rasters in every cell. Use it for the accuracy of a map against "
        "a complete reference map, or for the change between two maps. If you have the images, "
        "Map change gives far less false change.\n\nIt gives the "
        "confusion matrix, areas and a from-to map. Maps on different grids are compared on the "
        "finer one. Classes are matched by name where both maps have names, and else by code."
    )
    keywords = (
        "change detection",
        "land cover change",
        "cross tabulation",
        "confusion matrix",
        "transition",
        "from-to",
        "accuracy",
    )

    def declare(self) -> list[Any]:
        return [
            class_map("MAP", "Map, or later map"),
            class_map("REFERENCE", "Reference map, or earlier map"),
            shared.parameter_for(MapComparisonOptions.change),
            layers.training_areas(),
            shared.raster(
                "MASK",
                "Mask",
                "Cells that are neither 0 nor nodata here are left out, such as clouds or the "
                "label raster that the map was trained on.",
                optional=True,
                advanced=True,
            ),
            shared.parameter_for(MapComparisonOptions.match_codes),
            shared.report_output("Comparison report"),
            shared.raster_output(
                "CHANGES",
                "From-to map",
                "A class for each pair: from 3 in the reference to 5 in the map is 305.",
                shown=True,
            ),
            table_output(
                "TABLE",
                "From-to areas",
                "A row for each pair of classes, with its cells and its area.",
                optional=True,
                shown=False,
            ),
            layers.matrix_output("cells"),
            shared.number_output("ACCURACY", "Share of the area that agrees"),
            shared.number_output("KAPPA", "Kappa"),
            shared.number_output("CHANGED_HA", "Hectares that differ, if there is a CRS"),
            shared.number_output("CHANGED_CELLS", "Cells that differ"),
            shared.number_output("CELLS", "Cells compared"),
        ]

    def compute(self, job: Job) -> dict[str, Any]:
        from ...core.accuracy.comparison import compare_class_maps, write_transitions
        from ...core.rasters.ground import HECTARES
        from ...core.reports.map_comparison import map_comparison_report, transition_table

        progress = job.progress
        source = class_map_from(job, "MAP", progress.part(0, 0.15), measured=True)
        reference = class_map_from(job, "REFERENCE", progress.part(0.15, 0.3))
        comparison = compare_class_maps(
            source,
            reference,
            MapComparisonOptions(**job.options(MapComparisonOptions)),
            lambda crs: layers.training_geometries(job, crs, progress.part(0.3, 0.3)),
            job.raster("MASK"),
            progress.part(0.3, 0.6),
        )
        if "CHANGES" in job.outputs:
            path = job.outputs["CHANGES"]
            write_transitions(comparison, path, progress.part(0.6, 0.95), job.staging)
        if "REPORT" in job.outputs:
            job.write_report(map_comparison_report(comparison))
        layers.write_matrix(job, comparison.counts)
        write_table(job, "TABLE", transition_table(comparison))
        matrix, cells = comparison.matrix, int(comparison.cells.sum())
        progress.log(f"The maps agree in {percent(matrix.overall)} of {counted(cells, 'cell')}.")
        in_hectares = comparison.cell_areas.unit == HECTARES
        return {
            "ACCURACY": matrix.overall,
            "KAPPA": shared.none_if_nan(matrix.kappa),
            "CHANGED_HA": (1 - matrix.overall) * matrix.total if in_hectares else None,
            "CHANGED_CELLS": cells - int(comparison.counts.counts.trace()),
            "CELLS": cells,
        }
