"""The train_* and regress_* algorithms, made from each method's declared settings."""

from __future__ import annotations

from collections.abc import Iterator
from copy import copy
from typing import TYPE_CHECKING, Any

from ..core.base.errors import InputError
from ..core.base.settings import Setting
from ..core.methods import METHODS, MLP, REGRESSORS, Method
from ..core.methods.committee.automatic import Automatic, AutomaticMethod, AutomaticRegressor
from ..core.targets.target import CLASSES, FRACTIONS, QUANTITY
from ..core.validation.options import TrainingOptions
from .base import Algorithm, Group
from .jobs.vector_output import table_output
from .kinds import KINDS
from .parameters import common as shared
from .parameters.models import RASTER_GAIN, matching_parameters
from .parameters.samples import input_parameters, label_parameters

if TYPE_CHECKING:
    from ..core.validation.training import Training
    from .jobs.job import Job

# The trainers that are not listed under their method's title, in their target's group.
_LISTED_AS = {
    "train_auto": ("Train a classifier (automatic)", Group.START),
    "regress_auto": ("Train a regression (automatic)", Group.START),
    "train_classical": ("Maximum likelihood and more", Group.TRAIN),
    "train_svm": ("Support vector classifier", Group.TRAIN),
    "regress_svm": ("Support vector regression", Group.REGRESS),
    "regress_classical": ("Linear and k-NN regression", Group.REGRESS),
    "train_som": ("Self-organising map (SOM)", Group.PAPERS),
    "train_lvq": ("Learning vector quantisation", Group.PAPERS),
    "train_dataspaces": ("Dataspaces classifier", Group.PAPERS),
}
_SETTING_TYPES = ("number", "enum", "boolean", "string", "file")
_CAPS = ("MOST_SAMPLES", "MAX_SAMPLES", "MAX_PER_CLASS")
_AUTOMATIC_SMOOTH = copy(TrainingOptions.smooth)
_AUTOMATIC_SMOOTH.advanced = True
_AUTOMATIC_SMOOTH.help = (
    "Removes speckle from the map, and keeps the edges that the rasters show. With 0 the method "
    "chooses the radius itself. The held-out accuracy includes it."
)
_AUTOMATIC_KRIGING = copy(TrainingOptions.kriging)
_AUTOMATIC_KRIGING.default, _AUTOMATIC_KRIGING.advanced = True, True
_AUTOMATIC_KRIGING.help = (
    "Kriges the residuals of points, if that lowers the held-out errors. Turn it off for a model "
    "that uses only the rasters."
)


class Trainer(Algorithm):
    """Trains one method on one kind of target."""

    def __init__(self, method: type[Method], kind: str) -> None:
        super().__init__()
        self.method, self.kind, tools = method, kind, KINDS[kind]
        self.key = tools.key.format(method.key)
        usual = tools.title.format(method.title), tools.section
        self.title, self.section = _LISTED_AS.get(self.key, usual)
        self.summary = tools.summary.format(method.summary)
        self.unfolded = ("EFFORT",)
        self.keywords = ("train", "model", *tools.keywords, *method.tags)

    def createInstance(self) -> Trainer:
        return Trainer(self.method, self.kind)

    def declare(self) -> list[Any]:
        tools = KINDS[self.kind]
        return [
            *input_parameters(),
            *label_parameters(tools),
            *map(shared.parameter_for, [*self.method.settings(), *self._options()]),
            *(_resuming_parameters() if self.method.resumable else []),
            shared.file_output(
                "MODEL", "Model", "The trained model, for the other tools.", shared.MODEL_FILTER
            ),
            shared.report_output(
                "Training report", "Accuracy, what was learned, and what was left out and why."
            ),
            shared.raster_output("OUTPUT", tools.map_title, tools.map_help, shown=True),
            *([_suitability_output()] if tools.suitability else []),
            table_output(
                "HELD_OUT",
                "Held-out predictions",
                "Each sample with its fold, and what a model that had not seen it predicted.",
                optional=True,
                shown=False,
            ),
            *(shared.number_output(name, text) for name, text in tools.results.items()),
        ]

    def compute(self, job: Job) -> dict[str, Any]:
        from .jobs.training import run_training

        self._refuse_foreign_settings(job)
        figures = _figures(run_training(job, self.method, self.kind))
        return {name: figures.get(name) for name in KINDS[self.kind].results}

    def _options(self) -> list[Setting[Any]]:
        """Return those of `TrainingOptions` that suit the target and the method."""
        # BAND_ROLES is among the stack's parameters.
        left_out = [TrainingOptions.band_roles, *KINDS[self.kind].idle_options]
        own: dict[Setting[Any], Setting[Any]] = {}
        if issubclass(self.method, AutomaticMethod):
            left_out += [TrainingOptions.search, TrainingOptions.select_inputs]
            own[TrainingOptions.smooth] = _AUTOMATIC_SMOOTH
            own[TrainingOptions.kriging] = _AUTOMATIC_KRIGING
        return [own.get(it, it) for it in TrainingOptions.settings() if it not in left_out]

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


def _resuming_parameters() -> list[shared.Parameter]:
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


def _figures(training: Training) -> dict[str, float | None]:
    """Return the held-out figures by the names of the outputs; none without validation."""
    if (validation := training.validation) is None:
        return {}
    return {
        "ACCURACY": training.accuracy,
        "R2": training.accuracy,
        "RMSE": getattr(validation.scores, "rmse", None),
        "AUC": validation.auc,
        "BOYCE": validation.boyce,
    }
