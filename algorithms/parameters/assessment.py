"""The parameters of the tools that take a finished map, and reading them."""

from __future__ import annotations

from typing import TYPE_CHECKING

from qgis.core import QgsProcessingParameterField

from ...core.base.progress import Progress
from . import common as shared
from .common import Parameter, raster

if TYPE_CHECKING:
    from ...core.accuracy.reference import Reference
    from ...core.rasters.class_map import ClassMap
    from ...core.samples.layers import FeatureSource
    from ...core.targets.matrix import ErrorMatrix
    from ..jobs.job import Job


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
    help = "What lies in these is left out, because it would overstate the map's accuracy."
    return shared.features("TRAINING", "Training areas", help, optional=True)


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


def optional_layer(job: Job, name: str, crs: str, progress: Progress) -> FeatureSource | None:
    return job.layer(name, crs, progress) if job.given(name) else None


def training_geometries(job: Job, crs: str, progress: Progress) -> list[bytes]:
    from ...core.accuracy.reference import geometries_in

    return geometries_in(optional_layer(job, "TRAINING", crs, progress))


def design_fields() -> list[shared.Parameter]:
    """Return STRATUM_FIELD and WEIGHT_FIELD. Read them with `reference_from`."""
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


def reference_from(job: Job, field: str, crs: str, progress: Progress) -> Reference:
    """Read REFERENCE, labelled by the field in the parameter `field`, and TRAINING."""
    from ...core.accuracy.reference import Reference
    from ...core.accuracy.weighting import Design

    areas = job.areas("REFERENCE", field, crs, progress.step(0, 3))
    layer = job.layer("REFERENCE", "", progress.step(1, 3))
    design = Design.read(layer, job.text("STRATUM_FIELD"), job.text("WEIGHT_FIELD"))
    training = training_geometries(job, crs, progress.step(2, 3))
    return Reference(areas, design, training, job.layer("REFERENCE", "", progress.part(1, 1)))
