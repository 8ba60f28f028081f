"""The train_* and regress_* algorithms, made from each method's declared settings."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

from qgis.core import QgsProcessingContext, QgsProcessingOutputNumber, QgsProcessingUtils

from ..core.base.defaults import on_held_out
from ..core.base.errors import AmbiguousInputError, InputError
from ..core.inputs.settings import DerivedInputs
from ..core.methods import METHODS, MLP, REGRESSORS, Method
from ..core.methods.committee.automatic import Automatic, AutomaticMethod, AutomaticRegressor
from ..core.targets.target import CLASSES, FRACTIONS, QUANTITY
from .base import Algorithm, Group
from .jobs.vector_output import table_output, write_table
from .layers.loading import when_loaded
from .parameters import common as shared
from .parameters.samples import input_parameters, label_parameters
from .parameters.training import (
    FOLDS,
    method_from,
    resume_from,
    resuming_parameters,
    training_settings,
)
from .resources import tr

if TYPE_CHECKING:
    from ..core.base.progress import Progress
    from ..core.base.settings import Setting
    from ..core.inputs.stack import Stack
    from ..core.models.resuming import Resume
    from ..core.samples.samples import Samples
    from ..core.validation.training import Training
    from .jobs.job import Job


class _Wording(NamedTuple):
    """What differs between the trainers of each kind of target. {} stands for the method's own."""

    key: str
    title: str
    summary: str
    keywords: tuple[str, ...]
    map_title: str
    map_help: str
    results: dict[str, str]


_SETTING_TYPES = ("number", "enum", "boolean", "string", "file")
_CAPS = ("MOST_SAMPLES", "MAX_SAMPLES", "MAX_PER_CLASS")
_KEEPING = "To keep the model after QGIS closes, give it a file name."
_ERRORS = {"R2": f"R² {on_held_out()}", "RMSE": f"Root mean squared error {on_held_out()}"}
_WORDING = {
    CLASSES: _Wording(
        "train_{}",
        "{}",
        "{}\n\nTo learn your classes, choose rasters, training areas and their class field. "
        f"Maps of categories, such as geology, go under Categorical rasters.\n\n{_KEEPING} For "
        "probability maps, run Classify next: it opens with this model.",
        ("supervised", "land cover", "susceptibility"),
        "Classification",
        "The rasters, classified by the new model.",
        {
            "ACCURACY": f"Accuracy {on_held_out()}",
            "AUC": f"AUC {on_held_out()}, for two classes",
            "BOYCE": f"Boyce index {on_held_out()}, with background points",
        },
    ),
    QUANTITY: _Wording(
        "regress_{}",
        "{}",
        "{}\n\nTo map an amount, choose the rasters, the places where it was measured and their "
        f"value field.\n\n{_KEEPING} For lower and upper bounds, run Predict next: it opens with "
        "this model.",
        ("regression", "quantity", "continuous", "soil", "biomass"),
        "Prediction",
        "The quantity over the rasters, in its own units.",
        _ERRORS,
    ),
    FRACTIONS: _Wording(
        "train_fractions",
        "Fractions of classes",
        "Trains a neural network to give each class's share of a cell. The shares sum to one. "
        "Use it where cells are larger than the things that you map, as for tree cover or sealed "
        "ground.\n\nIt learns from a finer raster of classes, or from ordinary training areas by "
        f"mixing their cells at random.\n\n{_KEEPING} Apply it to other rasters with Predict.",
        ("regression", "unmixing", "subpixel", "cover", "proportion"),
        "Fractions",
        "A band for each class, from 0 to 1.",
        _ERRORS,
    ),
}


class Trainer(Algorithm):
    """Trains one method on one kind of target."""

    def __init__(self, method: type[Method], kind: str) -> None:
        super().__init__()
        self.method, self.kind, wording = method, kind, _WORDING[kind]
        self.section = Group.TRAIN if kind == CLASSES else Group.REGRESS
        self.key, self.title = wording.key.format(method.key), wording.title.format(method.title)
        self.summary = wording.summary.format(method.summary)
        self.unfolded = ("EFFORT",)
        self.keywords = ("train", "model", *wording.keywords, *method.tags)

    def createInstance(self) -> Trainer:
        return Trainer(self.method, self.kind)

    def declare(self) -> list[Any]:
        wording = _WORDING[self.kind]
        return [
            *input_parameters(),
            *label_parameters(kind=self.kind),
            *map(shared.parameter_for, [*self.method.settings(), *self._options()]),
            *(resuming_parameters() if self.method.resumable else []),
            shared.file_output(
                "MODEL", "Model", "The trained model, for the other tools.", shared.MODEL_FILTER
            ),
            shared.file_output(
                "REPORT",
                "Training report",
                "Accuracy, what was learned, and what was left out and why.",
                shared.HTML_FILTER,
                optional=True,
            ),
            shared.raster_output("OUTPUT", wording.map_title, wording.map_help, shown=True),
            *([_suitability_output()] if self.kind == CLASSES else []),
            table_output(
                "HELD_OUT",
                "Held-out predictions",
                "Each sample with its fold, and what a model that had not seen it predicted.",
                optional=True,
                shown=False,
            ),
            *(QgsProcessingOutputNumber(name, tr(text)) for name, text in wording.results.items()),
        ]

    def compute(self, job: Job) -> dict[str, Any]:
        from ..core.models.model_file import save_model
        from ..core.validation.held_out_table import held_out_table
        from ..core.validation.training import train

        self._refuse_foreign_settings(job)
        warnings: list[str] = []
        job.progress = job.progress.recording(warnings)
        resume = resume_from(job)
        method, stack = method_from(job, self.method, resume), self._stack(job, resume)
        ends = _stage_ends(job, method, stack)
        sampling, fitting, mapping, reporting = map(job.progress.part, ends, ends[1:])

        samples = self._samples(job, stack, method.seed, sampling)
        _settle_suitability(job, samples)
        options = {it.name: job.setting(it) for it in self._options() if job.given(it.name.upper())}
        options["band_roles"] = job.setting(DerivedInputs.band_roles)
        wants_report = "REPORT" in job.outputs
        training = train(
            method, samples, resume=resume, importance=wants_report, progress=fitting, **options
        )
        model = training.model
        job.method_name = "Automatic" if training.choices else model.method.name
        save_model(model, job.outputs["MODEL"], job.staging)
        if job.given("HELD_OUT"):
            write_table(job, "HELD_OUT", held_out_table(training))
        inputs = _write_maps(job, training, mapping) if _maps(job) else training.stack
        if wants_report:
            from ..core.reports.training import training_report

            report = training_report(
                replace(training, warnings=tuple(warnings)), reporting, stack=inputs
            )
            job.write_report(report)
        return _results(training, _WORDING[self.kind])

    def _options(self) -> list[Setting[Any]]:
        return training_settings(self.kind, self.method)

    def _refuse_foreign_settings(self, job: Job) -> None:
        """Refuse a setting that only other trainers have, which QGIS would ignore.

        Scripts hand one dictionary to several tools. So layers, fields and outputs pass, and what
        plainly belongs to another method, such as EPOCHS, gets only a warning.
        """
        unknown = [
            name
            for name in job.parameters
            if not self.parameterDefinition(name) and job.given(name)
        ]
        for other in trainers() if unknown else ():
            declared = {it.name(): it for it in other.declare() if isinstance(it, shared.Parameter)}
            of_method = {it.name.upper() for it in other.method.settings()} - {*_CAPS}
            for name in [name for name in unknown if name in declared]:
                unknown.remove(name)
                is_setting = declared[name].type() in _SETTING_TYPES
                if not is_setting or job.parameters[name] == declared[name].defaultValue():
                    continue
                fault = f"{self.key} has no parameter {name}, which belongs to {other.key}."
                if name in of_method:
                    job.progress.warn(f"{fault} It is left out.")
                    continue
                caps = [it for it in _CAPS if name in _CAPS and self.parameterDefinition(it)]
                advice = f"To cap the samples, use {caps[0]}." if caps else "Leave it out."
                raise InputError(f"{fault} {advice}")

    def _stack(self, job: Job, resume: Resume | None) -> Stack | None:
        from .jobs.model import resumed_stack
        from .jobs.samples import sampling_stack

        if job.given("HELD_OUT") and not job.setting(FOLDS):
            raise InputError("HELD_OUT needs FOLDS of 2 or more.")
        if resume and not job.given("SAMPLES"):
            return resumed_stack(job, resume.model)
        stack = sampling_stack(job)
        if stack is None and _maps(job) and not job.given("RASTERS"):
            job.progress.warn("No map is made, because no rasters were given with the table.")
            _drop_maps(job)
        return stack

    def _samples(self, job: Job, stack: Stack | None, seed: int, progress: Progress) -> Samples:
        from ..core.samples.from_rasters import sample_scene
        from .jobs.samples import has_labels, samples_from

        if stack and self.method.labels_optional and not has_labels(job):
            job.progress.log("No training areas were given, so the scene is clustered.")
            return sample_scene(stack, seed=seed, progress=progress)
        return samples_from(job, stack, seed, progress, kind=self.kind)


def trainers() -> Iterator[Trainer]:
    """Yield a trainer for each method and each kind of target that has one."""
    yield from (Trainer(Automatic, CLASSES), Trainer(AutomaticRegressor, QUANTITY))
    yield from (Trainer(method, CLASSES) for method in METHODS.values())
    yield from (Trainer(method, QUANTITY) for method in REGRESSORS.values())
    yield Trainer(MLP, FRACTIONS)


def _suitability_output() -> shared.Parameter:
    return shared.raster_output(
        "SUITABILITY",
        "Suitability",
        "With background points: each cell's suitability, from 0 to 1. Left out, it opens as a "
        "temporary layer whenever the classification opens.",
    )


def _settle_suitability(job: Job, samples: Samples) -> None:
    """Refuse SUITABILITY for other targets, and open it unasked beside a map of suitable area."""
    if samples.target is None or "suitability" not in samples.target.products:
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
    from ..core.maps.classification import write_maps
    from .jobs.model import inputs_of
    from .jobs.stack import rasters_from
    from .parameters.mapping import offer_class_styles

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


def _results(training: Training, wording: _Wording) -> dict[str, float | None]:
    validation = training.validation
    if validation is None:
        return dict.fromkeys(wording.results)
    figures = {
        "ACCURACY": training.accuracy,
        "R2": training.accuracy,
        "RMSE": getattr(validation.scores, "rmse", None),
        "AUC": validation.auc,
        "BOYCE": validation.boyce,
    }
    return {name: figures[name] for name in wording.results}


def _stage_ends(job: Job, method: Method, stack: Stack | None) -> list[float]:
    """Return where sampling, training, mapping and reporting end on the bar, by rough cost."""
    cells = math.prod(stack.grid.window.shape) if stack else 10**7
    mapping, reporting = bool(_maps(job)) * cells / 2e7, ("REPORT" in job.outputs) * 0.7
    fit = 3 if isinstance(method, AutomaticMethod) else 0.3
    costs = [0, 0.2, fit * (1 + job.setting(FOLDS)), mapping, reporting]
    return [sum(costs[: stage + 1]) / sum(costs) for stage in range(len(costs))]
