"""The shared groups of parameters, read as stacks, samples and models."""

from __future__ import annotations

from dataclasses import replace

from ..core.errors import InputError
from ..core.formats.model_file import load_model
from ..core.models.matching import open_inputs
from ..core.models.model import Model
from ..core.progress import Progress
from ..core.rasters.bands import Kind
from ..core.rasters.source import Raster
from ..core.rasters.stack import Stack
from ..core.samples.from_areas import sample_areas
from ..core.samples.from_rasters import sample_labels
from ..core.samples.samples import Samples
from .job import Job
from .parameters import BANDS, CHECK_INPUTS, COORDINATES, MAX_PER_CLASS, UNLABELLED


def rasters_from(job: Job) -> list[Raster]:
    """RASTERS with their kinds, then those that only CATEGORICAL or ANGLES name."""
    rasters = list(job.rasters("RASTERS"))
    for name, kind in (("CATEGORICAL", Kind.CATEGORICAL), ("ANGLES", Kind.ANGLE)):
        for marked in job.rasters(name):
            places = [i for i, raster in enumerate(rasters) if raster.is_same_data(marked)]
            if any(rasters[place].kind not in (Kind.CONTINUOUS, kind) for place in places):
                raise InputError(f"“{marked.title}” is given both as categories and as directions.")
            for place in places:
                rasters[place] = replace(rasters[place], kind=kind)
            if not places:
                rasters.append(replace(marked, kind=kind))
    return rasters


def stack_from(job: Job) -> Stack:
    stack = Stack.open(
        rasters_from(job),
        bands=job.setting(BANDS),
        grid=job.raster("GRID"),
        mask=job.raster("MASK"),
        coordinates=job.setting(COORDINATES),
    )
    stack.announce(job.progress)
    for band, source in zip(stack.bands, stack.sources):
        if band.kind is Kind.CONTINUOUS and source.bands[0].has_colour_table:
            job.progress.warn(
                f"“{band.name}” has a colour table, but is used as a measurement. If its values "
                "are categories, list it under Categorical rasters (CATEGORICAL)."
            )
    return stack


def has_labels(job: Job) -> bool:
    return job.given("TRAINING") or job.given("LABELS")


def samples_from(job: Job, stack: Stack, seed: int, progress: Progress) -> Samples:
    if job.given("TRAINING") == job.given("LABELS"):
        both = ", not both" if has_labels(job) else ""
        raise InputError(f"Give either training areas (TRAINING) or a label raster (LABELS){both}.")
    cap, labels = job.setting(MAX_PER_CLASS), job.raster("LABELS")
    if labels:
        unlabelled = job.setting(UNLABELLED)
        return sample_labels(stack, labels, unlabelled, cap, seed, progress, job.styles["LABELS"])
    areas = job.areas("TRAINING", "CLASS_FIELD", stack.grid.crs, progress.part(0, 0.3))
    return sample_areas(stack, areas, cap, seed, progress.part(0.3, 1))


def model_and_stack(job: Job) -> tuple[Model, Stack]:
    model = load_model(job.text("MODEL"))
    stack = open_inputs(
        model,
        job.rasters("RASTERS"),
        grid=job.raster("GRID"),
        mask=job.raster("MASK"),
        bounds=job.bounds,
        check=job.setting(CHECK_INPUTS),
        progress=job.progress,
    )
    return model, stack
