"""What the tools that assess a map share: their reference and training layers."""

from __future__ import annotations

from typing import TYPE_CHECKING

from qgis.core import QgsFeatureSource, QgsProcessingContext

from ..core.base.progress import Progress
from ..core.base.settings import Flag, named
from . import parameters as shared

if TYPE_CHECKING:
    from ..core.accuracy.fields import Fields
    from ..core.targets.matrix import ErrorMatrix
    from .job import Job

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
    from ..core.reports.accuracy import matrix_csv

    if "MATRIX" in job.outputs:
        # Without the byte-order mark, Excel garbles names that are not ASCII.
        job.staging.write_text(job.outputs["MATRIX"], "\ufeff" + matrix_csv(matrix))


def training_geometries(job: Job, crs: str, progress: Progress) -> list[bytes]:
    from .features import read_features

    if not job.given("TRAINING"):
        return []
    return read_features(
        job.sources["TRAINING"], [], crs, job.context.transformContext(), progress
    )[0]


def fields_of(
    source: QgsFeatureSource, context: QgsProcessingContext, progress: Progress
) -> Fields:
    from ..core.accuracy.fields import Fields
    from .features import read_features

    transforms, silent = context.transformContext(), progress.part(0, 0)
    return Fields(
        source.fields().names(),
        lambda names: read_features(source, names, "", transforms, silent)[1],
    )
