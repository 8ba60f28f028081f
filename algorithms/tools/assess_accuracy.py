"""The accuracy of a classified raster, and its classes' areas."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ...core.base.map_options import AssessmentOptions
from ...core.base.progress import Progress
from ...core.base.wording import counted
from ..base import Algorithm, Group
from ..jobs.vector_output import table_output, write_table
from ..parameters import assessment as layers
from ..parameters import common as shared
from ..parameters.assessment import class_map, class_map_from

if TYPE_CHECKING:
    from ...core.accuracy.assessment import Assessment
    from ..jobs.job import Job


class AssessAccuracy(Algorithm):
    key = "assess_accuracy"
    title = "Assess accuracy (confusion matrix)"
    section = Group.START
    summary = (
        "Compares a map from any classifier with places of known class. Use it to get the "
        "confusion matrix and each class's accuracy, from samples that played no part in training."
        "\n\nWith a random sample, such as the points from Validation sample, it also estimates "
        "each class's true area, with confidence intervals. Areas are those on the ground, in any "
        "CRS. Without a CRS, they are in cells and square map units."
    )
    keywords = (
        "confusion matrix",
        "error matrix",
        "kappa",
        "f1",
        "validation",
        "area",
        "olofsson",
        "roc",
        "auc",
    )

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
            shared.parameter_for(AssessmentOptions.probability_sample),
            layers.training_areas(),
            shared.raster(
                "PROBABILITIES",
                "Class probabilities",
                "For two classes: adds the ROC curve, AUC and a calibration plot. From Classify, "
                "or one band with the probability of either class.",
                optional=True,
            ),
            *layers.design_fields(),
            shared.parameter_for(AssessmentOptions.match_codes),
            shared.report_output("Accuracy report"),
            table_output(
                "TABLE",
                "Accuracy by class",
                "A row for each class: accuracies from 0 to 1, areas in hectares, their 95 % "
                "confidence bounds, and Olofsson's half-widths.",
                optional=True,
            ),
            layers.matrix_output("samples"),
            shared.number_output("ACCURACY", "Overall accuracy"),
            shared.number_output("ACCURACY_LOWER", "Its lower 95 % bound"),
            shared.number_output("ACCURACY_UPPER", "Its upper 95 % bound"),
            shared.number_output("ACCURACY_CI", "Olofsson's half-width"),
            shared.number_output("KAPPA", "Kappa"),
            shared.number_output("AUC", "Area under the ROC curve"),
            shared.number_output("SAMPLES", "Samples used"),
        ]

    def compute(self, job: Job) -> dict[str, Any]:
        from ...core.accuracy.assessment import assess
        from ...core.reports.assessment import assessment_report, assessment_table

        source = class_map_from(job, "MAP", job.progress.part(0, 0.5), measured=True)
        reading, assessing = job.progress.part(0.5, 0.65), job.progress.part(0.65, 0.9)
        reference = layers.reference_from(job, "CLASS_FIELD", source.grid.crs, reading)
        options = AssessmentOptions(**job.options(AssessmentOptions))
        assessment = assess(source, reference, options, job.raster("PROBABILITIES"), assessing)
        if "REPORT" in job.outputs:
            job.write_report(assessment_report(assessment))
        layers.write_matrix(job, assessment.counts)
        write_table(job, "TABLE", assessment_table(assessment))
        return _results(assessment, job.progress)


def _results(assessment: Assessment, progress: Progress) -> dict[str, Any]:
    from ...core.reports.assessment import overall_text

    matrix, inference, samples = assessment.matrix, assessment.inference, assessment.counts.total
    progress.log(
        f"Overall accuracy {assessment.basis}: {overall_text(assessment)}, "
        f"from {counted(int(samples), 'sample')}."
    )
    return {
        "ACCURACY": matrix.overall,
        "ACCURACY_LOWER": float(inference.overall.lower[0]) if inference else None,
        "ACCURACY_UPPER": float(inference.overall.upper[0]) if inference else None,
        "ACCURACY_CI": float(inference.overall.margin[0]) if inference else None,
        "KAPPA": shared.none_if_nan(matrix.kappa),
        "AUC": assessment.ranking.roc.area if assessment.ranking else None,
        "SAMPLES": int(samples),
    }
