"""The parameters that say how a model is validated, tuned and resumed."""

from __future__ import annotations

from copy import copy
from typing import TYPE_CHECKING, Any

from ...core.base.defaults import SMOOTH, THRESHOLD
from ...core.base.errors import InputError
from ...core.base.settings import Setting
from ...core.methods.base import Method
from ...core.methods.committee.automatic import AutomaticMethod
from ...core.targets.ranking import THRESHOLD_RULE
from ...core.targets.target import CLASSES, FRACTIONS
from ...core.validation.options import TrainingOptions
from . import common as shared
from .models import RASTER_GAIN, matching_parameters

if TYPE_CHECKING:
    from ...core.models.resuming import Resume
    from ..jobs.job import Job

FOLDS, CLEAN = TrainingOptions.folds, TrainingOptions.clean
SEARCH, SELECT_INPUTS = TrainingOptions.search, TrainingOptions.select_inputs
_AUTOMATIC_SMOOTH = copy(SMOOTH)
_AUTOMATIC_SMOOTH.advanced = True
_AUTOMATIC_SMOOTH.help = (
    "Removes speckle from the map, and keeps the edges that the rasters show. With 0 the method "
    "chooses the radius itself. The held-out accuracy includes it."
)


def training_settings(kind: str, family: type[Method] = Method) -> list[Setting[Any]]:
    """Return the options of `TrainingRun` that suit a kind of target and a method."""
    thresholds = [THRESHOLD, THRESHOLD_RULE] * (kind == CLASSES)
    cleaning = [CLEAN] * (kind != FRACTIONS)
    if issubclass(family, AutomaticMethod):
        return [_AUTOMATIC_SMOOTH, FOLDS, *cleaning, *thresholds]
    return [SMOOTH, FOLDS, SEARCH, SELECT_INPUTS, *cleaning, *thresholds]


def resuming_parameters() -> list[shared.Parameter]:
    return [
        shared.model_input(
            "RESUME",
            "Model to continue",
            "Goes on training this model, with other settings or more samples if you wish. It "
            "keeps its structure, its input scaling and its class codes.",
            optional=True,
            advanced=True,
        ),
        shared.snapshot("The epoch to continue from. Left out, the model's final state."),
        *matching_parameters(RASTER_GAIN),
    ]


def resume_from(job: Job) -> Resume | None:
    from ...core.models.model_file import load_model
    from ...core.models.resuming import Resume

    if job.given("RESUME"):
        return Resume(load_model(job.text("RESUME")), job.snapshot())
    if job.given("SNAPSHOT"):
        raise InputError("SNAPSHOT needs a model to continue (RESUME).")
    return None


def method_from(job: Job, family: type[Method], resume: Resume | None) -> Method:
    """Return the method with the job's settings. A resumed model supplies those left out."""
    settings = [s for s in family.settings() if s.name.upper() in job.parameters]
    given = {setting.name: job.setting(setting) for setting in settings}
    if resume is None:
        return family(**given)
    resume.settled(family())  # refuses a model of another method
    inherited = resume.model.method.get_params()
    if 0 < (inherited.get("epochs") or 0) <= resume.model.snapshot(resume.epoch).epoch:
        del inherited["epochs"]  # all used up
    method = resume.settled(family(**inherited | given))
    for setting in settings:
        if given[setting.name] not in (setting.default, getattr(method, setting.name)):
            job.progress.warn(f"{setting.label} cannot change in a resumed model, and is kept.")
    return method
