"""Find where to draw the next training areas."""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING, Any

from ...core.base.defaults import DEFAULT_COUNT, SNAPSHOT
from ...core.base.limits import LOCATIONS
from ...core.base.settings import Integer, named
from ...core.base.wording import counted
from ..base import Algorithm, Group
from ..jobs.vector_output import points_output, write_table
from ..parameters import common as shared
from ..parameters.models import model_parameters

if TYPE_CHECKING:
    from ..jobs.job import Job

COUNT = named(
    "COUNT",
    Integer(
        "Number of locations", DEFAULT_COUNT, "How many locations to suggest.", 1, LOCATIONS.most
    ),
)


class SuggestSamples(Algorithm):
    key = "suggest_samples"
    title = "Suggest samples (next areas)"
    section = Group.SAMPLES
    summary = (
        "Suggests where to draw: well-spread locations where a new training area would help a "
        "model the most. Use it after a first training, or before taking a model to another scene."
        "\n\nThe locations are unlike the training samples, or lie between two classes. Draw an "
        "area at each, or fill in the field “class” or “value”, and train again. They are chosen "
        "for being hard, so do not use them to assess a map."
    )
    keywords = ("active learning", "training", "uncertainty", "applicability", "next", "fieldwork")

    def declare(self) -> list[Any]:
        return [
            *model_parameters(),
            *map(shared.parameter_for, (COUNT, shared.SEED)),
            shared.snapshot(),
            points_output(
                "OUTPUT", "Suggested locations", "The most useful first, with the reason."
            ),
        ]

    def compute(self, job: Job) -> dict[str, Any]:
        from ...core.advice.suggestion import suggest_locations, suggestion_table
        from ..jobs.model import model_and_stack

        model, stack = model_and_stack(job)
        epoch, progress = job.setting(SNAPSHOT), job.progress
        locations = suggest_locations(
            model, stack, job.setting(COUNT), job.setting(shared.SEED), progress, epoch
        )
        reasons = Counter(location.reason for location in locations).most_common()
        tally = ", ".join(f"{count} {reason}" for reason, count in reasons)
        progress.log(f"Suggested {counted(len(locations), 'location')}: {tally}.")
        write_table(job, "OUTPUT", suggestion_table(locations, model.target, stack.grid.crs))
        return {}
