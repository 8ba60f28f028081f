"""Copy any model into a small network whose nodes can be read."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ...core.base.defaults import MAX_NODES, MIN_AGREEMENT, SNAPSHOT
from ..base import Algorithm, Group
from ..parameters import common as shared
from ..parameters.models import model_parameters

if TYPE_CHECKING:
    from ..jobs.job import Job


class SimplifyModel(Algorithm):
    key = "simplify_model"
    title = "Simplify a model"
    section = Group.INSPECT
    summary = (
        "Copies any model into the smallest neural network that draws the same map. Use it to "
        "see inside a large network, a forest or an SVM: each of the few nodes is a map with a "
        "caption.\n\nIt says how well the copy agrees with the model, and where it does not. The "
        "copy is a model like any other. It needs no training areas, and takes a few seconds on "
        "a scene of any size."
    )
    keywords = ("distil", "distill", "surrogate", "prune", "explain", "neural network")
    unfolded = ("MAX_NODES",)

    def declare(self) -> list[Any]:
        return [
            *model_parameters(),
            *map(shared.parameter_for, (MAX_NODES, MIN_AGREEMENT, shared.SEED)),
            shared.snapshot("The epoch whose state is copied. Left out, the final state."),
            shared.file_output("OUTPUT", "Simplified model", "The copy.", shared.MODEL_FILTER),
            shared.report_output(
                "Report", "The nodes as maps with their captions, and where the copy differs."
            ),
            shared.raster_output(
                "DISAGREEMENT",
                "Disagreement",
                "1 where the class is the same, and 2 where it is not. For a quantity, the copy's "
                "value less the model's. For fractions, the share of the cell that differs.",
            ),
            shared.number_output("AGREEMENT", "Share of cells that agree, or R²"),
            shared.number_output("NODE_COUNT", "Number of hidden nodes"),
        ]

    def compute(self, job: Job) -> dict[str, Any]:
        from ...core.models.model_file import save_model
        from ...core.reports.simplification import simplification_report
        from ...core.validation.simplifying import simplify_model
        from ..jobs.model import model_and_stack

        model, stack = model_and_stack(job)
        result = simplify_model(
            model,
            stack,
            job.setting(MAX_NODES),
            min_agreement=job.setting(MIN_AGREEMENT),
            snapshot=job.setting(SNAPSHOT),
            seed=job.setting(shared.SEED),
            progress=job.progress.part(0, 0.7),
        )
        save_model(result.model, job.outputs["OUTPUT"], job.staging, job.progress)
        if "DISAGREEMENT" in job.outputs:
            mapping = job.progress.part(0.7, 0.9)
            result.write_disagreement(stack, job.outputs["DISAGREEMENT"], mapping, job.staging)
        if "REPORT" in job.outputs:
            job.write_report(simplification_report(result, job.progress.part(0.9, 1)))
        return {"AGREEMENT": result.agreement, "NODE_COUNT": result.node_count}
