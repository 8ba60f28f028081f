"""The shared groups of parameters, read as stacks, samples and models."""

from __future__ import annotations

from dataclasses import replace

from ..core.errors import InputError
from ..core.formats.model_file import load_model
from ..core.models.matching import open_inputs
from ..core.models.model import Model
from ..core.progress import Progress
from ..core.rasters.bands import Kind, select_bands
from ..core.rasters.source import Raster
from ..core.rasters.stack import Stack
from ..core.samples.extraction import Extraction
from ..core.samples.from_areas import extract_areas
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


def model_and_stack(job: Job) -> tuple[Model, Stack]:
    model = load_model(job.text("MODEL"))
    return model, _inputs_of(model, job, job.rasters("RASTERS"))


def resumed_stack(job: Job, model: Model) -> Stack:
    """For a trainer: the model's own inputs, whatever else the job asks for."""
    stack = _inputs_of(model, job, rasters_from(job))
    own = {position: band.kind for position, band in zip(stack.chosen, stack.bands)}
    asked = select_bands(job.setting(BANDS), stack.offered)
    other_bands = job.given("BANDS") and asked.keys() != own.keys()
    other_kinds = any(asked.get(at) not in (None, Kind.CONTINUOUS, own[at]) for at in own)
    new_coordinates = job.setting(COORDINATES) and len(stack.bands) == len(own)
    if other_bands or other_kinds or new_coordinates:
        job.progress.warn("The inputs cannot change in a resumed model, and are kept.")
    return stack


def _inputs_of(model: Model, job: Job, rasters: list[Raster]) -> Stack:
    return open_inputs(
        model,
        rasters,
        grid=job.raster("GRID"),
        mask=job.raster("MASK"),
        bounds=job.bounds,
        check=job.setting(CHECK_INPUTS),
        progress=job.progress,
    )
