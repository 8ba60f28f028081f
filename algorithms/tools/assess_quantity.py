"""The accuracy of a map of a quantity."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ...core.base.map_options import QuantityAssessmentOptions
from ...core.base.wording import counted
from ..base import Algorithm, Group
from ..jobs.vector_output import points_output, write_table
from ..parameters import assessment as layers
from ..parameters import common as shared

if TYPE_CHECKING:
    from ..jobs.job import Job

_SCORES = {"R2": "R²", "RMSE": "RMSE", "MAE": "MAE", "BIAS": "Bias", "CONCORDANCE": "Concordance"}


class AssessQuantity(Algorithm):
    key = "assess_quantity"
    title = "Assess a regression (R², RMSE)"
    section = Group.ASSESS
    summary = (
        "Compares a map of a quantity, from any program, with measured values. Use it to validate "
        "a regression with samples that played no part in training.\n\nIt gives R², RMSE, MAE, "
        "bias and concordance, and shows where the map errs. With maps of lower and upper bounds, "
        "it also tells how often the values really lie between them."
    )
    keywords = ("regression", "validation", "accuracy", "rmse", "r2", "residuals", "coverage")

    def declare(self) -> list[Any]:
        bound = "With the other bound, from Predict or any other program."
        return [
            shared.raster("MAP", "Map of a quantity", "In the same units as the reference."),
            shared.features(
                "REFERENCE",
                "Reference",
                "Points, lines or polygons with measured values, in any CRS. A line or a polygon "
                "is compared with the mean of its cells.",
            ),
            shared.field(
                "VALUE_FIELD",
                "Value field",
                "REFERENCE",
                "The measured value. Numbers that are stored as text work too.",
            ),
            shared.raster("LOWER", "Lower bound", bound, optional=True),
            shared.raster("UPPER", "Upper bound", bound, optional=True),
            shared.parameter_for(QuantityAssessmentOptions.level),
            layers.training_areas(),
            shared.parameter_for(QuantityAssessmentOptions.band),
            *layers.design_fields(),
            shared.report_output("Accuracy report"),
            points_output(
                "RESIDUALS",
                "Residuals",
                "Each sample with its observed value, its predicted value and their difference.",
                optional=True,
                shown=False,
            ),
            *(shared.number_output(name, title) for name, title in _SCORES.items()),
            shared.number_output("COVERAGE", "Share of values within the bounds"),
            shared.number_output("SAMPLES", "Samples used"),
        ]

    def compute(self, job: Job) -> dict[str, Any]:
        from ...core.accuracy.quantities import assess_values, open_quantity
        from ...core.reports.quantity_assessment import quantity_assessment_report, residual_table

        options = QuantityAssessmentOptions(**job.options(QuantityAssessmentOptions))
        bounds = job.raster("LOWER"), job.raster("UPPER")
        stack = open_quantity(job.rasters("MAP")[0], *bounds, options.band, job.progress)
        reading = job.progress.part(0, 0.3)
        reference = layers.reference_from(job, "VALUE_FIELD", stack.grid.crs, reading)
        assessment = assess_values(stack, reference, options.level, job.progress.part(0.3, 0.8))
        if "REPORT" in job.outputs:
            job.write_report(quantity_assessment_report(assessment))
        write_table(job, "RESIDUALS", residual_table(assessment))
        scores, coverage = assessment.scores, assessment.coverage
        count = counted(len(assessment.observed), "sample")
        job.progress.log(f"Accuracy {assessment.basis}: {scores.describe()} ({count}).")
        return {
            **{name: shared.none_if_nan(getattr(scores, name.lower())) for name in _SCORES},
            "COVERAGE": coverage[0] if coverage else None,
            "SAMPLES": len(assessment.observed),
        }
