"""Report on samples before training."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from .. import parameters as shared
from ..base import Algorithm, Group
from ..sample_parameters import sample_parameters
from ..vector_output import table_output, write_table

if TYPE_CHECKING:
    from ..job import Job


class ExploreSamples(Algorithm):
    key = "explore_samples"
    title = "Explore samples"
    section = Group.SAMPLES
    summary = (
        "Reports how the classes lie among the inputs, and names those likely to be confused. Use "
        "it before training, to see whether the classes can be told apart and which inputs help."
        "\n\nThe report has Jeffries-Matusita separability, class signatures, histograms, scatter "
        "plots, correlations, and eigenvalues with their loadings."
    )
    keywords = (
        "separability",
        "jeffries-matusita",
        "spectral signature",
        "histogram",
        "scatter plot",
        "pca",
        "correlation",
    )

    def declare(self) -> list[Any]:
        return [
            *sample_parameters(),
            shared.file_output("REPORT", "Sample report", "One HTML file.", shared.HTML_FILTER),
            table_output(
                "TABLE",
                "Separability",
                "Each pair of classes with its Jeffries-Matusita distance, from 0 to 2.",
                optional=True,
                shown=False,
            ),
        ]

    def compute(self, job: Job) -> dict[str, Any]:
        from ...core.advice.exploration import Exploration
        from ...core.reports.exploration import exploration_report, separability_sentence
        from ...core.samples.table import Table
        from ..sample_inputs import samples_from
        from ..stack_inputs import stack_from

        samples = samples_from(
            job, stack_from(job), job.setting(shared.SEED), job.progress.part(0, 0.2)
        )
        found = Exploration(samples, job.progress.part(0.2, 0.3))
        job.progress.log(separability_sentence(found))
        report = exploration_report(found, job.progress.part(0.3, 1))
        job.staging.write_text(job.outputs["REPORT"], report)
        pairs, names = found.pairs(), found.legend.names
        columns: dict[str, list[Any]] = {
            "class_a": [names[first] for first, _ in pairs],
            "class_b": [names[second] for _, second in pairs],
            "distance": [found.separability[pair] for pair in pairs],
        }
        write_table(job, "TABLE", Table(columns, kinds={"distance": float}))
        return {}
