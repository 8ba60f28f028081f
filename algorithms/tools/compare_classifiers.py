"""Compare classifiers."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

from qgis.core import (
    QgsProcessingOutputNumber,
    QgsProcessingOutputString,
    QgsProcessingParameterEnum,
)

from ...core.base.defaults import DEFAULT_PARTS, DEFAULT_SPLITS
from ...core.base.settings import Integer, Text, named
from ...core.validation.default_methods import default_methods, with_settings
from .. import parameters as shared
from ..base import Algorithm, Group
from ..resources import tr
from ..sample_parameters import label_parameters
from ..stack_parameters import stack_parameters
from ..vector_output import table_output, write_table

if TYPE_CHECKING:
    from ..job import Job

SPLITS = named(
    "SPLITS",
    Integer(
        "Splits",
        DEFAULT_SPLITS,
        "How often each method is trained and validated. More splits tell close methods apart.",
        1,
        200,
    ),
)
PARTS = named(
    "PARTS",
    Integer(
        "Hold out one part in",
        DEFAULT_PARTS,
        "With 3, two thirds of the areas train and one third validates.",
        2,
        20,
        advanced=True,
    ),
)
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
_OVERVIEW_SIDE, _OVERVIEW_VALUES = 300, 4_000_000


class CompareClassifiers(Algorithm):
    key = "compare_classifiers"
    title = "Compare classifiers"
    summary = (
        "Trains several methods on the same repeated splits of your areas, and ranks them by "
        "accuracy on the areas held out. Use it to choose a method for your data.\n\n"
        "It gives each method's training and validation accuracy with their spread, its accuracy "
        "by class, its speed and its map, says which differences are clear, and can save the best "
        "model."
    )
    section = Group.TRAIN
    keywords = ("methods", "benchmark", "best", "model selection", "cross-validation", "accuracy")

    def declare(self) -> list[Any]:
        names = [tr(classifier.name) for classifier in default_methods()]
        methods = QgsProcessingParameterEnum(
            "METHODS", "Methods", names, True, list(range(len(names)))
        )
        return [
            *stack_parameters(),
            *label_parameters(),
            shared.described(methods, "One whose library is missing is left out, with a warning."),
            *map(shared.parameter_for, (SPLITS, PARTS, SETTINGS, shared.SEED)),
            table_output("TABLE", "Comparison", "A row for each method, the best first.", True),
            table_output(
                "CLASS_TABLE",
                "Comparison by class",
                "A row for each method and class: its accuracies and its share of the map.",
                optional=True,
                shown=False,
            ),
            shared.file_output(
                "REPORT",
                "Comparison report",
                "Tables, plots and small maps.",
                shared.HTML_FILTER,
                True,
            ),
            shared.file_output(
                "MODEL",
                "Best model",
                "The most accurate method, trained on all samples.",
                shared.MODEL_FILTER,
                optional=True,
                shown=False,
            ),
            QgsProcessingOutputString("BEST", tr("Most accurate method")),
            QgsProcessingOutputNumber("ACCURACY", tr("Its mean held-out accuracy")),
        ]

    def compute(self, job: Job) -> dict[str, Any]:
        from ...core.models.model_file import save_model
        from ...core.validation.comparison import compare, repeated_splits
        from ...core.validation.comparison_tables import class_table, method_table
        from ...core.validation.training import train
        from ..sample_inputs import samples_from
        from ..stack_inputs import stack_from

        progress, seed = job.progress, job.setting(shared.SEED)
        offered = default_methods()
        chosen = sorted(set(self.parameterAsEnums(job.parameters, "METHODS", job.context)))
        seeded = [offered[position].changed({"seed": seed}) for position in chosen]
        classifiers = with_settings(seeded, job.setting(SETTINGS))

        stack = stack_from(job)
        samples = samples_from(job, stack, seed, progress.part(0, 0.03))
        splits = repeated_splits(samples, job.setting(SPLITS), job.setting(PARTS), seed)
        side = min(_OVERVIEW_SIDE, math.isqrt(_OVERVIEW_VALUES // len(stack.bands)))
        scene = stack.overview(side)[1]
        stack.close()
        comparison = compare(classifiers, samples, scene.table(), splits, progress.part(0.03, 0.94))
        best = comparison.results[0]
        progress.log(f"“{best.classifier.name}” scored highest.")

        if "MODEL" in job.outputs:
            step = progress.part(0.94, 0.97)
            model = train(best.classifier, stack, samples, folds=0, progress=step).model
            save_model(model, job.outputs["MODEL"], job.staging)
        if "REPORT" in job.outputs:
            from ...core.reports.comparison import comparison_report

            report = comparison_report(comparison, scene.valid)
            job.staging.write_text(job.outputs["REPORT"], report)
        write_table(job, "TABLE", method_table(comparison))
        write_table(job, "CLASS_TABLE", class_table(comparison))
        return {"BEST": best.classifier.name, "ACCURACY": float(best.validation.mean())}
