"""Reading the sample parameters as samples."""

from __future__ import annotations

from ..core.base.errors import InputError
from ..core.base.progress import Progress
from ..core.rasters.stack import Stack
from ..core.samples.extraction import Extraction
from ..core.samples.from_areas import extract_areas
from ..core.samples.from_rasters import sample_labels
from ..core.samples.samples import Samples
from .job import Job
from .sample_parameters import MAX_PER_CLASS, UNLABELLED


def has_labels(job: Job) -> bool:
    return job.given("TRAINING") or job.given("LABELS")


def samples_from(job: Job, stack: Stack, seed: int, progress: Progress) -> Samples:
    return extraction_from(job, stack, job.setting(MAX_PER_CLASS), seed, progress).samples


def extraction_from(job: Job, stack: Stack, cap: int, seed: int, progress: Progress) -> Extraction:
    if job.given("TRAINING") == job.given("LABELS"):
        both = ", not both" if has_labels(job) else ""
        raise InputError(f"Give either training areas (TRAINING) or a label raster (LABELS){both}.")
    unlabelled = job.setting(UNLABELLED)
    if labels := job.raster("LABELS"):
        styles = job.styles["LABELS"]
        return Extraction(sample_labels(stack, labels, unlabelled, cap, seed, progress, styles))
    if unlabelled is not None:
        progress.warn("UNLABELLED applies only to a label raster. To leave out areas, filter them.")
    areas = job.areas("TRAINING", "CLASS_FIELD", stack.grid.crs, progress.part(0, 0.3))
    return extract_areas(stack, areas, cap, seed, progress.part(0.3, 1))
