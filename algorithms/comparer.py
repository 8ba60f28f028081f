"""What the tools that compare methods share."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from qgis.core import QgsProcessingOutputString, QgsProcessingParameterEnum

from ..core.base.defaults import DEFAULT_FOLDS, SMOOTH, on_held_out
from ..core.base.settings import Text, named
from ..core.targets import TARGETS
from ..core.targets.ranking import AUC, OVERALL
from ..core.validation.default_methods import PARTS, RANK_BY, SPLITS, default_methods, with_settings
from .base import Algorithm
from .jobs.vector_output import table_output, write_table
from .kinds import KINDS
from .parameters import common as shared
from .parameters.samples import input_parameters, label_parameters
from .resources import tr

if TYPE_CHECKING:
    from ..core.base.progress import Progress
    from ..core.methods.base import Method
    from ..core.validation.comparison_results import Comparison
    from .jobs.job import Job

SETTINGS = named(
    "SETTINGS",
    Text(
        "Changed settings",
        "",
        "Parameters of the training tools, such as “HIDDEN=32,16; SCALING=None”. Each goes to "
        "every method that has it, or to the one named before a dot: “lvq.EPOCHS=50”.",
        advanced=True,
    ),
)
_RESULTS = {  # the description, and the measure
    "ACCURACY": (f"Its mean accuracy {on_held_out()}", OVERALL),
    "AUC": (f"Its mean AUC {on_held_out()}, for two classes", AUC),
    "R2": (f"Its mean R² {on_held_out()}", OVERALL),
    "RMSE": (f"Its mean root mean squared error {on_held_out()}", "rmse"),
}


class Comparer(Algorithm):
    """Compares the methods for one kind of target."""

    kind: str
    figures: tuple[str, ...]  # the names of its numeric results
    by_class = False  # whether it has the output CLASS_TABLE

    def declare(self) -> list[Any]:
        names = [tr(method.name) for method in default_methods(TARGETS[self.kind])]
        methods = QgsProcessingParameterEnum(
            "METHODS", "Methods", names, True, list(range(len(names)))
        )
        ranking = [RANK_BY] if len(TARGETS[self.kind].measures) > 1 else []
        return [
            *input_parameters(),
            *label_parameters(KINDS[self.kind]),
            shared.described(methods, "One whose library is missing is left out, with a warning."),
            *map(shared.parameter_for, (SPLITS, PARTS, *ranking, SMOOTH, SETTINGS, shared.SEED)),
            *self._destinations(),
            QgsProcessingOutputString("BEST", tr("Most accurate method")),
            *(shared.number_output(name, _RESULTS[name][0]) for name in self.figures),
        ]

    def _destinations(self) -> list[shared.Parameter]:
        by_class = table_output(
            "CLASS_TABLE",
            "Comparison by class",
            "A row for each method and class: its accuracies and its share of the map.",
            optional=True,
            shown=False,
        )
        return [
            table_output("TABLE", "Comparison", "A row for each method, the best first.", True),
            *([by_class] if self.by_class else []),
            shared.report_output("Comparison report", "Tables, plots and small maps."),
            shared.file_output(
                "MODEL",
                "Best model",
                "The most accurate method, trained on all samples.",
                shared.MODEL_FILTER,
                optional=True,
                shown=False,
            ),
        ]

    def compute(self, job: Job) -> dict[str, Any]:
        from ..core.validation.comparison import compare_methods
        from ..core.validation.comparison_results import class_table, method_table
        from .jobs.samples import samples_from, sampling_stack

        progress, seed, methods = job.progress, job.setting(shared.SEED), self._methods(job)
        samples = samples_from(job, sampling_stack(job), seed, progress.part(0, 0.03), self.kind)
        options = {it.name: job.setting(it) for it in (SPLITS, PARTS, RANK_BY, SMOOTH)}
        comparison = compare_methods(
            samples, methods, seed=seed, progress=progress.part(0.03, 0.9), **options
        )
        best = comparison.best
        progress.log(f"“{best.method.name}” scored highest.")

        if "MODEL" in job.outputs:
            self._save_best(job, comparison, progress.part(0.9, 0.97))
        if "REPORT" in job.outputs:
            from ..core.reports.comparison import comparison_report

            job.write_report(comparison_report(comparison))
        write_table(job, "TABLE", method_table(comparison))
        if self.by_class:
            write_table(job, "CLASS_TABLE", class_table(comparison))
        figures = {name: shared.none_if_nan(best.mean(_RESULTS[name][1])) for name in self.figures}
        return {"BEST": best.method.name, **figures}

    def _methods(self, job: Job) -> list[Method]:
        offered, seed = default_methods(TARGETS[self.kind]), job.setting(shared.SEED)
        chosen = sorted(set(self.parameterAsEnums(job.parameters, "METHODS", job.context)))
        seeded = [offered[position].changed({"seed": seed}) for position in chosen]
        return with_settings(seeded, job.setting(SETTINGS))

    def _save_best(self, job: Job, comparison: Comparison, progress: Progress) -> None:
        from ..core.models.model_file import save_model
        from ..core.validation.training import train

        has_intervals = "lower" in TARGETS[self.kind].products
        folds = DEFAULT_FOLDS if has_intervals else 0  # only intervals need them
        options = {"folds": folds, "smooth": comparison.smooth, "progress": progress}
        # SETTINGS go to every method that has them, also where they have no effect.
        method = comparison.best.method.without_idle_settings()
        model = train(method, comparison.samples, None, **options).model
        save_model(model, job.outputs["MODEL"], job.staging)
