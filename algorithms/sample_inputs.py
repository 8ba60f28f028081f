"""The parameters of the tools that work on samples."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..core.progress import Progress
from ..core.settings import Integer
from . import parameters as shared

if TYPE_CHECKING:
    from ..core.rasters.stack import Stack
    from ..core.samples.extraction import Extraction
    from .job import Job

SEED = shared.named(
    "SEED",
    Integer("Seed", 0, "The same seed draws the same cells.", 0, 2**31 - 1, advanced=True),
)
# Far above a trainer's own cap, which then draws the same cells from the points as from the areas.
GENEROUS_CAP = shared.named(
    "MAX_PER_CLASS",
    Integer(
        shared.MAX_PER_CLASS.label,
        50_000,
        "A class with more cells is sampled at random; 0 takes all.",
        0,
        10**9,
        advanced=True,
    ),
)


def sample_parameters(cap: shared.Setting = shared.MAX_PER_CLASS) -> list[shared.Parameter]:
    labels = [entry for entry in shared.label_parameters() if entry.name() != "MAX_PER_CLASS"]
    return [*shared.stack_parameters(), *labels, *map(shared.parameter_for, (cap, SEED))]


def extraction_from(job: Job, stack: Stack, progress: Progress) -> Extraction:
    """For a tool that declares `sample_parameters(GENEROUS_CAP)`."""
    from ..core.samples.extraction import Extraction
    from ..core.samples.from_areas import extract_areas
    from .inputs import samples_from

    cap = job.parameters["MAX_PER_CLASS"] = job.setting(GENEROUS_CAP)
    if job.given("LABELS") or not job.given("TRAINING"):
        return Extraction(samples_from(job, stack, job.setting(SEED), progress))
    areas = job.areas("TRAINING", "CLASS_FIELD", stack.grid.crs, progress.part(0, 0.3))
    return extract_areas(stack, areas, cap, job.setting(SEED), progress.part(0.3, 1))
