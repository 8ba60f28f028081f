"""The train_* algorithms: one for each method, made from its declared settings."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from qgis.core import QgsProcessingOutputNumber

from ..core.base.defaults import DEFAULT_FOLDS
from ..core.base.errors import InputError
from ..core.base.settings import Flag, Integer, named
from ..core.methods.base import Method
from . import parameters as shared
from .base import Algorithm, Group
from .model_parameters import CHECK_INPUTS
from .resources import tr
from .sample_parameters import label_parameters
from .stack_parameters import stack_parameters

if TYPE_CHECKING:
    from ..core.models.fitting import Resume
    from ..core.rasters.stack import Stack
    from .job import Job

FOLDS = named(
    "FOLDS",
    Integer(
        "Cross-validation folds",
        DEFAULT_FOLDS,
        "Accuracy is measured on whole areas that are held out, or on spatial blocks of points and "
        "label rasters. 0 skips this. The saved model is trained on everything either way.",
        0,
        100,
        advanced=True,
    ),
)
SEARCH = named(
    "SEARCH",
    Flag(
        "Search for better settings",
        False,
        "Tries a few values of the main settings in nested cross-validation, and keeps the best. "
        "Takes about ten times as long.",
        advanced=True,
    ),
)
_HOW_TO = (
    "To learn your classes, choose the rasters, the training areas and their class field. "
    "Maps of categories, such as geology, go under Categorical rasters.\n\nTo keep the model after "
    "QGIS closes, give it a file name. For probability maps, run Classify next: it opens with "
    "this model."
)


class Trainer(Algorithm):
    section = Group.TRAIN

    def __init__(self, method: type[Method]) -> None:
        super().__init__()
        self.method = method
        self.key = f"train_{method.key}"
        self.title = f"Train: {method.title}"
        self.summary = f"{method.summary}\n\n{_HOW_TO}"
        self.keywords = (
            "train",
            "supervised",
            "model",
            "land cover",
            "susceptibility",
            *method.tags,
        )

    def createInstance(self) -> Trainer:
        return Trainer(self.method)

    def declare(self) -> list[Any]:
        resuming = [
            shared.model_input(
                "RESUME",
                "Model to continue",
                "Goes on training this model, with other settings or more samples if you wish. It "
                "keeps its structure, its input scaling and its class codes.",
                optional=True,
                advanced=True,
            ),
            shared.snapshot("The epoch to continue from. Left out, the model's final state."),
            shared.parameter_for(CHECK_INPUTS),
        ]
        return [
            *stack_parameters(),
            *label_parameters(),
            *map(shared.parameter_for, [*self.method.settings(), FOLDS, SEARCH]),
            *(resuming if self.method.resumable else []),
            shared.file_output(
                "MODEL",
                "Model",
                "The trained model, for Classify and the other tools.",
                shared.MODEL_FILTER,
            ),
            shared.file_output(
                "REPORT",
                "Training report",
                "Accuracy, what was learned, and what was left out and why.",
                shared.HTML_FILTER,
                optional=True,
            ),
            shared.raster_output(
                "OUTPUT", "Classification", "The rasters, classified by the new model.", shown=True
            ),
            QgsProcessingOutputNumber("ACCURACY", tr("Held-out overall accuracy")),
        ]

    def compute(self, job: Job) -> dict[str, Any]:
        from ..core.maps.mapping import write_products
        from ..core.maps.products import MappedClasses
        from ..core.models.model_file import save_model
        from ..core.samples.from_rasters import sample_scene
        from ..core.validation.training import train
        from .model_inputs import resumed_stack
        from .sample_inputs import has_labels, samples_from
        from .stack_inputs import stack_from

        resume = self._resume(job)
        classifier = self._classifier(job, resume)
        stack = resumed_stack(job, resume.model) if resume else stack_from(job)
        ends = _stage_ends(job, stack)
        sampling, training_part, reporting, mapping = map(job.progress.part, ends, ends[1:])

        if self.method.labels_optional and not has_labels(job):
            job.progress.log("No training areas were given, so the scene is clustered.")
            samples = sample_scene(stack, seed=classifier.seed, progress=sampling)
        else:
            samples = samples_from(job, stack, classifier.seed, sampling)
        training = train(
            classifier,
            stack,
            samples,
            folds=job.setting(FOLDS),
            search=job.setting(SEARCH),
            resume=resume,
            importance="REPORT" in job.outputs,
            progress=training_part,
        )
        model = training.model
        save_model(model, job.outputs["MODEL"], job.staging)
        if "REPORT" in job.outputs:
            from ..core.reports.training import training_report

            job.staging.write_text(job.outputs["REPORT"], training_report(training, reporting))
        if "OUTPUT" in job.outputs:
            products = {job.outputs["OUTPUT"]: MappedClasses(model.predictor(), model.legend)}
            write_products(stack, model.encoding, products, mapping, job.staging)
        return {"ACCURACY": training.accuracy}

    def _resume(self, job: Job) -> Resume | None:
        from ..core.models.fitting import Resume
        from ..core.models.model_file import load_model

        if job.given("RESUME"):
            return Resume(load_model(job.text("RESUME")), shared.snapshot_of(job))
        if job.given("SNAPSHOT"):
            raise InputError("SNAPSHOT needs a model to continue (RESUME).")
        return None

    def _classifier(self, job: Job, resume: Resume | None) -> Method:
        """When resuming, settings that a script leaves out are the model's own."""
        settings = [s for s in self.method.settings() if s.name.upper() in job.parameters]
        given = {setting.name: job.setting(setting) for setting in settings}
        if resume is None:
            return self.method(**given)
        resume.settled(self.method())  # refuses a model of another method
        inherited = resume.model.method.get_params()
        if 0 < (inherited.get("epochs") or 0) <= resume.model.snapshot(resume.epoch).epoch:
            del inherited["epochs"]  # all used up
        classifier = resume.settled(self.method(**inherited | given))
        for setting in settings:
            if given[setting.name] not in (setting.default, getattr(classifier, setting.name)):
                job.progress.warn(f"{setting.label} cannot change in a resumed model, and is kept.")
        return classifier


def _stage_ends(job: Job, stack: Stack) -> list[float]:
    """Where sampling, training, reporting and mapping end on the progress bar, by rough cost."""
    mapping = ("OUTPUT" in job.outputs) * stack.grid.width * stack.grid.height / 2e7
    costs = [0, 0.2, 0.3 * (1 + job.setting(FOLDS)), 0.7 * ("REPORT" in job.outputs), mapping]
    return [sum(costs[: stage + 1]) / sum(costs) for stage in range(len(costs))]
