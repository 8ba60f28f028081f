"""Report on samples before training."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ..base import Algorithm, Group
from ..jobs.vector_output import table_output, write_table
from ..parameters import common as shared
from ..parameters.samples import sample_parameters

if TYPE_CHECKING:
    from ...core.samples.samples import Samples
    from ...core.samples.table import Table
    from ..jobs.job import Job


class ExploreSamples(Algorithm):
    key = "explore_samples"
    title = "Explore samples (separability)"
    section = Group.SAMPLES
    summary = (
        "Reports how the classes lie among the inputs, and names those likely to be confused. Use "
        "it before training, to see whether the classes can be told apart and which inputs help."
        "\n\nThe report has Jeffries-Matusita separability, class signatures, histograms, scatter "
        "plots, correlations, and eigenvalues with their loadings. For a quantity, it shows the "
        "distribution and how each input follows it."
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
            shared.report_output("Sample report", "One HTML file.", optional=False),
            table_output(
                "TABLE",
                "Separability",
                "Each pair of classes with its Jeffries-Matusita distance, from 0 to 2, and how "
                "often it is confused. For a quantity, each input's rank correlation.",
                optional=True,
                shown=False,
            ),
        ]

    def compute(self, job: Job) -> dict[str, Any]:
        from ..jobs.samples import tool_extraction

        samples = tool_extraction(job, job.progress.part(0, 0.2)).samples
        report, table = (_explore_classes if samples.legend else _explore_quantity)(job, samples)
        job.write_report(report)
        write_table(job, "TABLE", table)
        return {}


def _explore_classes(job: Job, samples: Samples) -> tuple[str, Table]:
    from ...core.advice.exploration import Exploration
    from ...core.reports.exploration import exploration_report, separability_sentence
    from ...core.samples.table import Table

    found = Exploration(samples, job.progress.part(0.2, 0.4))
    job.progress.log(separability_sentence(found))
    pairs, names = found.pairs(), found.legend.names
    columns: dict[str, list[Any]] = {
        "class_a": [names[first] for first, _ in pairs],
        "class_b": [names[second] for _, second in pairs],
        "distance": [found.separability[pair] for pair in pairs],
        "confused": [found.confusion[pair] for pair in pairs],
    }
    table = Table(columns, kinds={"distance": float, "confused": float})
    return exploration_report(found, job.progress.part(0.4, 1)), table


def _explore_quantity(job: Job, samples: Samples) -> tuple[str, Table]:
    from ...core.reports.quantity_exploration import QuantityExploration, quantity_report
    from ...core.samples.table import Table

    found = QuantityExploration(samples)
    job.progress.log(found.sentence())
    names = [found.names[feature] for feature in found.order]
    table = Table({"input": names, "spearman": found.correlations[found.order]})
    return quantity_report(found, job.progress.part(0.4, 1)), table
