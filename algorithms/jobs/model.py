"""Reading the model parameters as a model and the stack that feeds it."""

from __future__ import annotations

from ...core.base.errors import InputError
from ...core.inputs.context import Context, Shares
from ...core.inputs.derivation import Derivation
from ...core.inputs.indices import Index
from ...core.inputs.ratios import Ratios
from ...core.inputs.recipe import Recipe, plan_recipe
from ...core.inputs.stack import Stack
from ...core.models.matching import open_inputs
from ...core.models.model import Model
from ...core.models.model_file import load_model
from ...core.rasters.bands import select_bands
from ...core.rasters.settings import BANDS
from ...core.rasters.source import Raster
from ..parameters.models import ADAPT, CHECK_INPUTS, GAIN, OFFSET, PAIRING, RASTER_GAIN
from ..parameters.rasters import recipe_options
from .job import Job
from .stack import as_stated, mask_from, rasters_from, with_mask_values_checked


def model_and_stack(job: Job) -> tuple[Model, Stack]:
    """Return the job's model, and its rasters as that model's inputs."""
    model = load_model(job.text("MODEL"))
    return model, inputs_of(model, job)


def resumed_stack(job: Job, model: Model) -> Stack:
    """Return the inputs of a model that a trainer resumes, whatever else the job asks for."""
    stack = inputs_of(model, job)
    own = {position: band.kind for position, band in zip(stack.rasters.chosen, stack.bands)}
    asked = select_bands(job.setting(BANDS), stack.rasters.offered)
    other_bands = job.given("BANDS") and asked.keys() != own.keys()
    stated = [source.raster.kind for source in stack.rasters.given for _ in source.bands]
    other_kinds = any((asked.get(at) or stated[at]) not in (None, own[at]) for at in own)
    if other_bands or other_kinds or _asks_for_other_recipe(job, stack):
        job.progress.warn("The inputs cannot change in a resumed model, and are kept.")
    return stack


def _asks_for_other_recipe(job: Job, stack: Stack) -> bool:
    """Return whether a kind of derived band that the job names would differ from the model's."""
    try:
        asked = plan_recipe(stack.rasters, Recipe(), **recipe_options(job)).derivations
    except InputError:
        return True
    kinds = set(map(type, asked))
    own = [it for it in stack.recipe.derivations if type(it) in kinds]
    return set(map(_identity, asked)) != set(map(_identity, own))


def _identity(derivation: Derivation) -> object:
    """Return what the user chose of a derivation, without what was fitted to the scene."""
    if isinstance(derivation, Context):
        return frozenset((it.statistic, it.radius) for it in derivation.measures)
    if isinstance(derivation, (Ratios, Shares)):
        return derivation.radii if isinstance(derivation, Shares) else derivation.positions
    return (derivation.name, derivation.formula) if isinstance(derivation, Index) else derivation


def inputs_of(model: Model, job: Job, rasters: list[Raster] | None = None) -> Stack:
    """Return rasters, by default the job's, as a model's inputs under the job's parameters."""
    job.method_name = model.method.name
    is_trainer = job.algorithm.parameterDefinition("FOLDS") is not None
    gain = RASTER_GAIN if is_trainer else GAIN
    try:
        stack = open_inputs(
            model,
            as_stated(job, rasters) if rasters else rasters_from(job),
            grid=job.raster("GRID"),
            mask=mask_from(job),
            bounds=job.bounds,
            pairing=job.setting(PAIRING),
            gain=job.setting(gain),
            offset=job.setting(OFFSET),
            check=job.setting(CHECK_INPUTS),
            adapt=job.setting(ADAPT),
            progress=job.progress,
        )
    except InputError as error:
        if not is_trainer:
            raise
        raise InputError(str(error).replace(GAIN.name.upper(), gain.name.upper())) from error
    return with_mask_values_checked(job, stack)
