"""Areas of change with their bounds, from points that are labelled on both dates."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ...core.base.defaults import DATE_FIELDS
from ..base import Algorithm, Group
from ..jobs.vector_output import table_output, write_table
from ..parameters import assessment as layers
from ..parameters import common as shared

if TYPE_CHECKING:
    from ..jobs.job import Job


class AssessChange(Algorithm):
    key = "assess_change"
    title = "Assess change (gains and losses)"
    section = Group.ASSESS
    summary = (
        "Estimates the area that changed, and each class's gain and loss, with confidence bounds. "
        "Use it before publishing areas of change.\n\nDraw points on the map of change with "
        "Validation sample, and write each point's class on both dates into its fields."
    )
    keywords = ("change detection", "area", "accuracy", "olofsson", "validation", "deforestation")

    def declare(self) -> list[Any]:
        help = "Each point's class on that date, as text or as a whole number."
        fields = (
            shared.field(f"{name.upper()}_FIELD", label, "REFERENCE", help, default=name)
            for name, label in zip(DATE_FIELDS, ("Earlier class", "Later class"))
        )
        return [
            shared.raster("MAP", "Map of change", "A from-to map, or a map in which 1 is changed."),
            shared.features("REFERENCE", "Labelled points", "The points of a validation sample."),
            *fields,
            *layers.design_fields(),
            shared.report_output("Report"),
            table_output(
                "TABLE",
                "Gains and losses",
                "A row for each class: its gain and its loss, with their 95 % confidence bounds.",
                optional=True,
            ),
            shared.number_output("CHANGED_HA", "Hectares that changed, if there is a CRS"),
            shared.number_output("CHANGED_HA_LOWER", "Their lower 95 % bound"),
            shared.number_output("CHANGED_HA_UPPER", "Their upper 95 % bound"),
        ]

    def compute(self, job: Job) -> dict[str, Any]:
        from ...core.accuracy.change import assess_dates
        from ...core.rasters.ground import HECTARES
        from ...core.reports.change import change_assessment_report, gain_and_loss_table

        source = layers.class_map_from(job, "MAP", job.progress.part(0, 0.6), measured=True)
        crs, reading = source.grid.crs, job.progress.part(0.6, 0.6)
        after = layers.reference_from(job, "AFTER_FIELD", crs, reading)
        before = job.areas("REFERENCE", "BEFORE_FIELD", crs, reading)
        assessment = assess_dates(source, after, before, job.progress.part(0.6, 0.9))
        if "REPORT" in job.outputs:
            job.write_report(change_assessment_report(assessment))
        write_table(job, "TABLE", gain_and_loss_table(assessment))
        value, _, lower, upper = (float(part[0]) for part in assessment.changed)
        unit = assessment.detection.unit
        job.progress.log(f"Changed: {value:,.5g} {unit.symbol}, from {lower:,.5g} to {upper:,.5g}.")
        areas = {"CHANGED_HA": value, "CHANGED_HA_LOWER": lower, "CHANGED_HA_UPPER": upper}
        return areas if unit == HECTARES else dict.fromkeys(areas)
