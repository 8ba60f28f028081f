"""Explain any model on one page."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ..base import Algorithm, Group
from ..parameters import common as shared
from ..parameters.models import model_parameters

if TYPE_CHECKING:
    from ..jobs.job import Job


class ExplainModel(Algorithm):
    key = "explain_model"
    title = "Explain a model (importance)"
    section = Group.INSPECT
    summary = (
        "Explains how any model reaches its map, on one page. Use it to check that a model relies "
        "on inputs that make sense, and to find the places where you should not trust it.\n\nThe "
        "page has each input's importance and response curve, a map of the input that decided "
        "each cell, and maps of where the model is unsure or outside its training samples."
    )
    keywords = ("partial dependence", "response curves", "importance", "shap", "xai", "why")

    def declare(self) -> list[Any]:
        return [
            *model_parameters(),
            shared.report_output("Explanation", "The page.", optional=False),
            shared.raster_output(
                "DOMINANT_INPUT",
                "Deciding input",
                "The number of the input that speaks most for each cell's class, or that moves "
                "its quantity most. It costs 16 predictions for each input in each cell: on a "
                "large scene, choose an extent.",
            ),
        ]

    def compute(self, job: Job) -> dict[str, Any]:
        from ...core.reports.explanation import explain_model, explanation_report
        from ..jobs.model import model_and_stack

        model, stack = model_and_stack(job)
        path = job.outputs.get("DOMINANT_INPUT")
        split = 0.3 if path else 1
        report = explanation_report(model, stack, job.progress.part(0, split))
        if path:
            mapping = job.progress.part(split, 1)
            explain_model(model, stack, dominant_input=path, progress=mapping, staging=job.staging)
        job.write_report(report)
        return {}
