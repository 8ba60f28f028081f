"""The accuracy of a classified raster, and its classes' areas."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

from qgis.core import QgsProcessingOutputNumber, QgsProcessingParameterField

from ...core.base.errors import InputError
from ...core.base.progress import Progress
from ...core.base.settings import Flag, named
from ...core.base.wording import counted
from .. import parameters as shared
from ..base import Algorithm, Group
from ..class_maps import class_map, class_map_from
from ..resources import tr
from ..vector_output import table_output, write_table

if TYPE_CHECKING:
    from ...core.accuracy.assessment import Assessment
    from ...core.accuracy.weighting import Design
    from ..job import Job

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


class AssessAccuracy(Algorithm):
    key = "assess_accuracy"
    title = "Assess accuracy"
    section = Group.ASSESS
    summary = (
        "Compares a map from any classifier with places of known class. Use it to get the error "
        "matrix and each class's accuracy, from samples that played no part in training.\n\nWith a "
        "random sample, such as the points from Validation sample, it also estimates each class's "
        "true area, with confidence intervals. Areas are those on the ground, in any CRS."
    )
    keywords = ("confusion matrix", "error matrix", "kappa", "f1", "validation", "area", "olofsson")

    def declare(self) -> list[Any]:
        return [
            class_map("MAP"),
            shared.features(
                "REFERENCE",
                "Reference",
                "Points, lines or polygons of known class, in any CRS. Classes are matched by name "
                "where the map has names too, and else by code.",
            ),
            shared.class_field("REFERENCE"),
            shared.parameter_for(PROBABILITY_SAMPLE),
            shared.features(
                "TRAINING",
                "Training areas",
                "Reference samples that fall in these are left out, as they would flatter the map.",
                optional=True,
            ),
            _design_field("STRATUM_FIELD", "Stratum field", "the stratum that it was drawn in"),
            _design_field("WEIGHT_FIELD", "Weight field", "the area or cells that it stands for"),
            shared.file_output(
                "REPORT",
                "Accuracy report",
                "All figures, explained.",
                shared.HTML_FILTER,
                optional=True,
            ),
            table_output(
                "TABLE",
                "Accuracy by class",
                "A row for each class: accuracies from 0 to 1, areas in hectares, and the "
                "half-widths of their 95 % confidence intervals.",
                optional=True,
            ),
            shared.file_output(
                "MATRIX",
                "Error matrix",
                "Counts of samples. Rows are the map's classes, and columns the reference's.",
                "CSV files (*.csv)",
                optional=True,
                shown=False,
            ),
            QgsProcessingOutputNumber("ACCURACY", tr("Overall accuracy")),
            QgsProcessingOutputNumber("ACCURACY_CI", tr("Half-width of its 95 % interval")),
            QgsProcessingOutputNumber("KAPPA", tr("Kappa")),
            QgsProcessingOutputNumber("SAMPLES", tr("Samples used")),
        ]

    def compute(self, job: Job) -> dict[str, Any]:
        from ...core.accuracy.assessment import assess
        from ...core.reports.accuracy import matrix_csv
        from ...core.reports.assessment import assessment_report, class_table
        from ..features import read_features

        source = class_map_from(job, "MAP", job.progress.part(0, 0.5), measured=True)
        crs, reading = source.grid.crs, job.progress.part(0.5, 0.65)
        reference = job.areas("REFERENCE", "CLASS_FIELD", crs, reading.step(0, 3))
        design = _design(job, reading.step(1, 3))
        training: list[bytes] = []
        if job.given("TRAINING"):
            transforms = job.context.transformContext()
            training, _ = read_features(
                job.sources["TRAINING"], [], crs, transforms, reading.step(2, 3)
            )
        assessment = assess(
            source,
            reference,
            probability_sample=job.setting(PROBABILITY_SAMPLE),
            design=design,
            training=training,
            progress=job.progress.part(0.65, 0.9),
        )
        if "REPORT" in job.outputs:
            job.staging.write_text(job.outputs["REPORT"], assessment_report(assessment))
        if "MATRIX" in job.outputs:
            # Without the byte-order mark, Excel garbles names that are not ASCII.
            job.staging.write_text(job.outputs["MATRIX"], "\ufeff" + matrix_csv(assessment.counts))
        write_table(job, "TABLE", class_table(assessment))
        return _results(assessment, job.progress)


def _design_field(name: str, label: str, holds: str) -> shared.Parameter:
    return shared.described(
        QgsProcessingParameterField(name, label, None, "REFERENCE", optional=True),
        f"For a stratified sample from another program: for each point, {holds}.",
        advanced=True,
    )


def _design(job: Job, progress: Progress) -> Design | None:
    from ...core.accuracy.design import STRATUM_AREA_FIELD, STRATUM_FIELD, WEIGHT_FIELD
    from ...core.accuracy.weighting import Design
    from ..features import read_features

    source = job.sources["REFERENCE"]
    own = (STRATUM_FIELD, WEIGHT_FIELD, STRATUM_AREA_FIELD)
    names = [name for name in own if source.fields().lookupField(name) >= 0]
    if job.given("STRATUM_FIELD") != job.given("WEIGHT_FIELD"):
        raise InputError("Give both the stratum field and the weight field, or neither.")
    if job.given("STRATUM_FIELD"):
        chosen = [job.text("STRATUM_FIELD"), job.text("WEIGHT_FIELD")]
        names = names if chosen == names[:2] else chosen
    elif names[:2] != list(own[:2]):
        return None
    progress.log(f"The points are weighted by their fields “{names[0]}” and “{names[1]}”.")
    return Design(*read_features(source, names, "", job.context.transformContext(), progress)[1])


def _results(assessment: Assessment, progress: Progress) -> dict[str, Any]:
    from ...core.reports.assessment import overall_text

    matrix, inference, samples = assessment.matrix, assessment.inference, assessment.counts.total
    progress.log(
        f"Overall accuracy is {overall_text(assessment)}, from {counted(int(samples), 'sample')}."
    )
    return {
        "ACCURACY": matrix.overall,
        "ACCURACY_CI": float(inference.overall.margin[0]) if inference else None,
        "KAPPA": None if math.isnan(matrix.kappa) else matrix.kappa,
        "SAMPLES": int(samples),
    }
