"""The parameters of the tools that take a finished map, and reading them."""

from __future__ import annotations

from typing import TYPE_CHECKING

from qgis.core import QgsProcessingParameterField

from ...core.base.progress import Progress
from ...core.base.settings import Flag, named
from . import common as shared
from .common import Parameter, raster

if TYPE_CHECKING:
    from ...core.accuracy.weighting import Design
    from ...core.rasters.class_map import ClassMap
    from ...core.targets.matrix import ErrorMatrix
    from ..jobs.job import Job

PROBABILITY_SAMPLE = named(
    "PROBABILITY_SAMPLE",
    Flag(
        "The reference is a random sample",
        False,
        "For points drawn at random over the map, or within each of its classes. Gives accuracies "
        "for the whole map and corrected areas, with confidence intervals. Not for places chosen "
        "by eye. Points that carry a stratum and a weight are always treated so.",
    ),
)
MATCH_CODES = named(
    "MATCH_CODES",
    Flag(
        "The codes mean the same on both sides",
        False,
        "Matches classes by code whatever their names, and switches off the check that refuses "
        "codes which seem to be mixed up.",
        advanced=True,
    ),
)


def class_map(name: str, label: str = "Classified raster", optional: bool = False) -> Parameter:
    return raster(
        name,
        label,
        "One band of whole numbers, from any classifier. Class names and colours come from the "
        "layer's paletted style, or else from the file.",
        optional,
    )


def class_map_from(job: Job, name: str, progress: Progress, *, measured: bool = False) -> ClassMap:
    from ...core.rasters.class_map import ClassMap

    source = ClassMap.open(job.rasters(name)[0], job.styles[name], progress, measured=measured)
    if measured and not source.grid.crs:
        progress.warn(
            f"No CRS is set for “{source.name}”: coordinates are taken as they are, and as metres."
        )
    return source


def training_areas() -> shared.Parameter:
    help = "What lies in these is left out, because it would flatter the map."
    return shared.features("TRAINING", "Training areas", help, optional=True)


def report_output(label: str) -> shared.Parameter:
    help = "All figures, explained."
    return shared.file_output("REPORT", label, help, shared.HTML_FILTER, optional=True)


def matrix_output(unit: str) -> shared.Parameter:
    help = f"Counts of {unit}. Rows are the map's classes, and columns the reference's."
    return shared.file_output(
        "MATRIX", "Confusion matrix", help, "CSV files (*.csv)", optional=True, shown=False
    )


def write_matrix(job: Job, matrix: ErrorMatrix) -> None:
    from ...core.reports.tables import matrix_csv

    if "MATRIX" in job.outputs:
        # Without the byte-order mark, Excel garbles names that are not ASCII.
        job.staging.write_text(job.outputs["MATRIX"], "\ufeff" + matrix_csv(matrix))


def training_geometries(job: Job, crs: str, progress: Progress) -> list[bytes]:
    return job.layer("TRAINING", crs, progress).read([])[0] if job.given("TRAINING") else []


def design_fields() -> list[shared.Parameter]:
    """Return STRATUM_FIELD and WEIGHT_FIELD. Read them with `design_from`."""
    return [
        shared.described(
            QgsProcessingParameterField(name, label, None, "REFERENCE", optional=True),
            f"For a stratified sample from another program: for each point, {holds}.",
            advanced=True,
        )
        for name, label, holds in (
            ("STRATUM_FIELD", "Stratum field", "the stratum that it was drawn in"),
            ("WEIGHT_FIELD", "Weight field", "the area or cells that it stands for"),
        )
    ]


def design_from(job: Job, progress: Progress) -> Design | None:
    from ...core.accuracy.weighting import Design

    layer = job.layer("REFERENCE", "", progress)
    return Design.read(layer, job.text("STRATUM_FIELD"), job.text("WEIGHT_FIELD"))
