"""Set aside samples that look wrong."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ...core.base.defaults import OUTLIER_FACTOR, RATIO
from ...core.base.settings import Flag, Number, named
from ..base import Algorithm, Group
from ..jobs.vector_output import points_output, write_table
from ..parameters import common as shared
from ..parameters.samples import GENEROUS_CAP, sample_parameters

if TYPE_CHECKING:
    from ..jobs.job import Job

MISLABELLED = named(
    "MISLABELLED",
    Number(
        "Threshold for wrong labels",
        RATIO,
        "An area, or a point that stands alone, is rejected if it lies this many times nearer to "
        "another class than to its own. The threshold rises by itself where classes overlap. For "
        "a quantity, it is the distance beyond the values of similar samples, in units of their "
        "range. Lower rejects more; 0 turns the check off.",
        0,
        1000,
        advanced=True,
    ),
)
CONFLICTS = named(
    "CONFLICTS",
    Flag(
        "Reject conflicts",
        True,
        "Samples with the same values in different classes. A class that has more than two thirds "
        "of them keeps its own.",
        advanced=True,
    ),
)
OUTLIERS = named(
    "OUTLIERS",
    Number(
        "Threshold for outliers",
        OUTLIER_FACTOR,
        "A sample is rejected if it lies this many times further from its neighbours in the class "
        "than they do from theirs. Lower rejects more; 0 turns the check off.",
        0,
        1000,
        advanced=True,
    ),
)


class CleanSamples(Algorithm):
    key = "clean_samples"
    title = "Clean samples (wrong labels)"
    section = Group.SAMPLES
    summary = (
        "Finds areas that look mislabelled, conflicts between classes, and outliers. Use it before "
        "training, above all on labels that come from an old map or from several people.\n\nIt "
        "writes the kept samples as points that every training tool takes, and the rejected ones "
        "with the reason. Look at those on the map: an odd sample is not always a wrong one."
    )
    keywords = ("training", "outlier", "conflict", "mislabelled", "label noise", "filter", "errors")

    def declare(self) -> list[Any]:
        return [
            *sample_parameters(GENEROUS_CAP),
            *map(shared.parameter_for, (MISLABELLED, CONFLICTS, OUTLIERS)),
            points_output(
                "OUTPUT", "Kept samples", "A point a cell, with the field “class” or “value”."
            ),
            points_output(
                "REJECTED",
                "Rejected samples",
                "With the reason, the class that each looks like, and how strong the evidence is.",
                optional=True,
            ),
        ]

    def compute(self, job: Job) -> dict[str, Any]:
        from ...core.advice.rejections import announce_verdicts, rejected_table
        from ...core.validation.cleaning import clean_samples
        from ..jobs.samples import tool_extraction

        extraction = tool_extraction(job, job.progress.part(0, 0.25), GENEROUS_CAP)
        verdicts = clean_samples(
            extraction.samples,
            extraction.origins.area_numbers(),
            ratio=job.setting(MISLABELLED),
            conflicts=job.setting(CONFLICTS),
            outlier_factor=job.setting(OUTLIERS),
            progress=job.progress.part(0.25, 0.5),
        )
        announce_verdicts(extraction, verdicts, job.progress)
        kept = extraction.subset(verdicts.kept).table(extraction.scene_name())
        write_table(job, "OUTPUT", kept, job.progress.part(0.5, 0.95))
        rejected = rejected_table(extraction, verdicts)
        write_table(job, "REJECTED", rejected, job.progress.part(0.95, 1))
        return {}
