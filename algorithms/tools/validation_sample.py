"""Stratified random points to label."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from qgis.core import QgsProcessingOutputNumber

from ...core.base.defaults import LABEL_FIELD
from ...core.base.limits import POINTS
from ...core.base.settings import AutoInteger, Integer, Number, named
from ...core.base.wording import counted, percent
from .. import parameters as shared
from ..base import Algorithm, Group
from ..class_maps import class_map, class_map_from
from ..resources import tr
from ..vector_output import points_output, write_table

if TYPE_CHECKING:
    from ..job import Job

TARGET_ERROR = named(
    "TARGET_ERROR",
    Number(
        "Target standard error",
        0.02,
        "Of the overall accuracy, as a fraction. The 95 % confidence interval is about twice this "
        "to each side. Halving it takes four times the points.",
        0.0005,
        0.25,
    ),
)
EXPECTED_ACCURACY = named(
    "EXPECTED_ACCURACY",
    Number(
        "Expected accuracy",
        0.8,
        "A guess at the classes' user's accuracy, as a fraction. It affects only the number of "
        "points; 0.5 asks for the most.",
        0.01,
        0.99,
    ),
)
MIN_PER_CLASS = named(
    "MIN_PER_CLASS",
    Integer(
        "Fewest points for one class",
        30,
        "Points are shared out by area, but a rare class gets at least this many.",
        2,
        POINTS.most,
    ),
)
COUNT = named(
    "COUNT",
    AutoInteger(
        "Number of points",
        None,
        "A fixed total, in place of the one worked out from the target.",
        2,
        POINTS.most,
    ),
)


class ValidationSample(Algorithm):
    key = "validation_sample"
    title = "Validation sample"
    section = Group.ASSESS
    summary = (
        "Draws random points in each class of a map, enough for the precision that you ask for. "
        "Use it before publishing a map's accuracy or areas.\n\nWrite each point's true class into "
        f"its “{LABEL_FIELD}” field, then run Assess accuracy. The points record how they "
        "were drawn, so they stay valid if you smooth or retrain the map."
    )
    keywords = ("stratified", "random", "points", "sample size", "accuracy", "ground truth")

    def declare(self) -> list[Any]:
        settings = (TARGET_ERROR, EXPECTED_ACCURACY, MIN_PER_CLASS, COUNT, shared.SEED)
        return [
            class_map("MAP"),
            *map(shared.parameter_for, settings),
            points_output("OUTPUT", "Validation points", "Cell centres, in random order."),
            QgsProcessingOutputNumber("POINTS", tr("Number of points")),
        ]

    def compute(self, job: Job) -> dict[str, Any]:
        from ...core.accuracy import design
        from ...core.accuracy.estimation import Z_95

        source = class_map_from(job, "MAP", job.progress.part(0, 0.25), measured=True)
        accuracy, fewest = job.setting(EXPECTED_ACCURACY), job.setting(MIN_PER_CLASS)
        if job.given("COUNT"):
            sizes = design.sizes_for_total(source, job.setting(COUNT), fewest)
        else:
            sizes = design.sizes_for_error(source, job.setting(TARGET_ERROR), accuracy, fewest)
        points = design.draw_points(
            source, sizes, job.setting(shared.SEED), job.progress.part(0.25, 0.9)
        )
        for name, size, share in zip(source.legend.names, sizes, source.shares):
            job.progress.log(f"“{name}” covers {percent(share)} and gets {counted(size, 'point')}.")
        margin = Z_95 * design.expected_error(source, sizes, accuracy)
        job.progress.log(
            f"Drew {counted(len(points), 'point')}, which should measure the overall accuracy to "
            f"± {100 * margin:.1f} percentage points, with 95 % confidence."
        )
        write_table(job, "OUTPUT", points, job.progress.part(0.9, 1))
        return {"POINTS": len(points)}
