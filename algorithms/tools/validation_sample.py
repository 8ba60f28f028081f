"""Stratified random points to label."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ...core.base.defaults import LABEL_FIELD
from ...core.base.map_options import ValidationSampleOptions
from ..base import Algorithm, Group
from ..jobs.vector_output import points_output, write_table
from ..parameters import common as shared
from ..parameters.assessment import class_map, class_map_from, optional_layer, training_geometries

if TYPE_CHECKING:
    from ..jobs.job import Job


class ValidationSample(Algorithm):
    key = "validation_sample"
    title = "Validation sample (random)"
    section = Group.ASSESS
    summary = (
        "Draws random points in each class of a map, enough for the precision that you ask for. "
        "Use it before publishing a map's accuracy or areas.\n\nWrite each point's true class into "
        f"its “{LABEL_FIELD}” field, then run Assess accuracy. The points record how they "
        "were drawn, so they stay valid if you smooth or retrain the map. On a map of change, "
        "write the class of both dates into “before” and “after”, and run Assess change."
    )
    keywords = ("stratified", "random", "points", "sample size", "accuracy", "ground truth")

    def declare(self) -> list[Any]:
        return [
            class_map("MAP"),
            *shared.parameters_for(ValidationSampleOptions),
            shared.features(
                "EARLIER",
                "Earlier sample to add to",
                "Points that this tool drew on the same map. The result holds them, with their "
                "labels, and then new ones. The target and the number apply to all together.",
                optional=True,
            ),
            shared.features(
                "TRAINING",
                "Training areas",
                "No point is drawn in these, since Assess accuracy would leave it out.",
                optional=True,
            ),
            points_output("OUTPUT", "Validation points", "Cell centres, in random order."),
            shared.number_output("POINTS", "Number of points"),
        ]

    def compute(self, job: Job) -> dict[str, Any]:
        from ...core.accuracy.design import draw_sample, refuse_replacing_labels

        if file := job.vector_files.get("OUTPUT"):
            refuse_replacing_labels(file)
        source = class_map_from(job, "MAP", job.progress.part(0, 0.25), measured=True)
        options = ValidationSampleOptions(**job.options(ValidationSampleOptions))
        earlier = optional_layer(job, "EARLIER", source.grid.crs, job.progress.part(0.25, 0.25))
        training = training_geometries(job, source.grid.crs, job.progress.part(0.25, 0.25))
        points = draw_sample(source, options, earlier, job.progress.part(0.25, 0.9), training)
        write_table(job, "OUTPUT", points, job.progress.part(0.9, 1))
        return {"POINTS": len(points)}
