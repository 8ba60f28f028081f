"""A trainer's run: the method and the samples from its parameters, then the maps and the report."""

from __future__ import annotations

import math
from dataclasses import replace

from qgis.core import QgsProcessingContext, QgsProcessingUtils

from ...core.base.defaults import SNAPSHOT
from ...core.base.errors import AmbiguousInputError, InputError
from ...core.base.progress import Progress
from ...core.inputs.stack import Stack
from ...core.maps.classification import write_maps
from ...core.methods.base import Method
from ...core.methods.committee.automatic import AutomaticMethod
from ...core.models.model_file import load_model, save_model
from ...core.models.resuming import Resume
from ...core.targets.target import Target
from ...core.validation.clustering import cluster
from ...core.validation.held_out_table import held_out_table
from ...core.validation.options import TrainingOptions
from ...core.validation.training import Training, train
from ..layers.loading import when_loaded
from ..parameters.mapping import offer_class_styles
from ..resources import tr
from .job import Job
from .model import inputs_of, resumed_stack
from .samples import has_labels, samples_from, sampling_stack
from .stack import rasters_from
from .vector_output import write_table


def run_training(job: Job, family: type[Method], kind: str) -> Training:
    """Train a method on samples of one kind, and write the outputs that were asked for."""
    warnings: list[str] = []
    job.progress = job.progress.recording(warnings)
    resume = _resume_from(job)
    method, stack = _method_from(job, family, resume), _stack(job, resume)
    ends = _stage_ends(job, method, stack)
    sampling, fitting, mapping, reporting = map(job.progress.part, ends, ends[1:])

    wants_report = "REPORT" in job.outputs
    options = {**job.options(TrainingOptions), "resume": resume, "importance": wants_report}
    if stack and family.labels_optional and not has_labels(job):
        job.progress.log("No training areas were given, so the scene is clustered.")
        _settle_suitability(job, None)
        training = cluster(stack, None, method, progress=job.progress.part(0, ends[2]), **options)
    else:
        samples = samples_from(job, stack, method.seed, sampling, kind)
        _settle_suitability(job, samples.target)
        training = train(method, samples, progress=fitting, **options)
    model = training.model
    job.method_name = "Automatic" if training.choices else model.method.name
    save_model(model, job.outputs["MODEL"], job.staging)
    if job.given("HELD_OUT"):
        write_table(job, "HELD_OUT", held_out_table(training))
    inputs = _write_maps(job, training, mapping) if _maps(job) else training.stack
    if wants_report:
        from ...core.reports.training import training_report

        report = training_report(
            replace(training, warnings=tuple(warnings)), reporting, stack=inputs
        )
        job.write_report(report)
    return training


def _resume_from(job: Job) -> Resume | None:
    if job.given("RESUME"):
        return Resume(load_model(job.text("RESUME")), job.setting(SNAPSHOT))
    if job.given("SNAPSHOT"):
        raise InputError("SNAPSHOT needs a model to continue (RESUME).")
    return None


def _method_from(job: Job, family: type[Method], resume: Resume | None) -> Method:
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


def _stack(job: Job, resume: Resume | None) -> Stack | None:
    if job.given("HELD_OUT") and not job.setting(TrainingOptions.folds):
        raise InputError("HELD_OUT needs FOLDS of 2 or more.")
    if resume and not job.given("SAMPLES"):
        return resumed_stack(job, resume.model)
    stack = sampling_stack(job)
    if stack is None and _maps(job) and not job.given("RASTERS"):
        job.progress.warn("No map is made, because no rasters were given with the table.")
        _drop_maps(job)
    return stack


def _settle_suitability(job: Job, target: Target | None) -> None:
    """Refuse SUITABILITY without background points. With them, load it whenever OUTPUT is."""
    if target is None or "suitability" not in target.products:
        if "SUITABILITY" in job.outputs:
            raise InputError("SUITABILITY needs presences of one class, and BACKGROUND above 0.")
        return
    context, classes = job.context, job.outputs.get("OUTPUT", "")
    if "SUITABILITY" not in job.outputs and context.willLoadLayerOnCompletion(classes):
        path = job.outputs["SUITABILITY"] = QgsProcessingUtils.generateTempFilename(
            "SUITABILITY.tif"
        )
        project = context.layerToLoadOnCompletionDetails(classes).project
        details = QgsProcessingContext.LayerDetails(tr("Suitability"), project, "SUITABILITY")
        details.layerSortKey = len(job.outputs)  # on top of the classes
        context.addLayerToLoadOnCompletion(path, details)
        job.staging.reserve(path)
        when_loaded(context, path, lambda layer: layer.loadDefaultStyle())


def _maps(job: Job) -> list[str]:
    return [name for name in ("OUTPUT", "SUITABILITY") if name in job.outputs]


def _drop_maps(job: Job) -> None:
    for name in _maps(job):
        job.drop_output(name)


def _write_maps(job: Job, training: Training, progress: Progress) -> Stack | None:
    """Map the rasters and return them. If they do not suit the model, only the maps are lost."""

    def give_up(error: InputError) -> None:
        tool = training.model.target.tool.title()
        job.progress.warn(f"The model is saved, but no map is made. Apply it with {tool}. {error}")
        _drop_maps(job)

    try:
        inputs = training.stack or inputs_of(training.model, job, rasters_from(job))
    except InputError as error:
        give_up(error)
        return None
    paths = {name.lower(): job.outputs[name] for name in _maps(job)}
    try:
        write_maps(training.model, inputs, paths, progress=progress, staging=job.staging)
    except AmbiguousInputError as error:
        give_up(error)
    else:
        offer_class_styles(job, training.model)
    return inputs


def _stage_ends(job: Job, method: Method, stack: Stack | None) -> list[float]:
    """Return where sampling, training, mapping and reporting end on the bar, by rough cost."""
    cells = math.prod(stack.grid.window.shape) if stack else 10**7
    mapping, reporting = bool(_maps(job)) * cells / 2e7, ("REPORT" in job.outputs) * 0.7
    fit = 3 if isinstance(method, AutomaticMethod) else 0.3
    costs = [0, 0.2, fit * (1 + job.setting(TrainingOptions.folds)), mapping, reporting]
    return [sum(costs[: stage + 1]) / sum(costs) for stage in range(len(costs))]
