"""The report of a clustering: what a user needs to name the clusters."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from ..base.progress import SILENT, Progress
from ..base.wording import counted, percent
from ..maps.preview import Preview
from ..methods.prototypes.decoding import input_values
from ..methods.prototypes.geometry import squared_norms, sums_by
from ..models.model import Model
from ..validation.held_out import mapped_at
from ..validation.training import Training
from .class_sections import class_map_section
from .document import (
    Caution,
    Element,
    Headlines,
    ReportTable,
    Section,
    TableCell,
    render_report,
)
from .map_pictures import PREVIEW_SIDE
from .method_sections import method_sections
from .plots import MOST_IN_LEGEND
from .sample_plots import signatures
from .tables import class_cells, short_number
from .training_record import inputs_section, settings_section

_MOST_COLUMNS = 12


def cluster_report(training: Training, progress: Progress = SILENT) -> str:
    """Return the report as HTML."""
    model, samples = training.model, training.samples
    features = model.encoding.encode_rows(samples.values)
    clusters = mapped_at(model, samples, progress.part(0, 0))
    sizes = np.bincount(clusters, minlength=len(model.legend))
    means = sums_by(clusters, features, len(sizes)) / np.maximum(sizes, 1)[:, None]
    within, whole = (
        squared_norms(features - own).sum() for own in (means[clusters], features.mean(0))
    )
    figures = [
        (str(len(sizes)), "clusters"),
        (percent(1 - within / whole), "of the variance lies between clusters"),
    ]
    summary: list[Element] = [
        Headlines(figures),
        "Clusters are groups of similar cells, and not yet classes. Name and merge them with Name "
        "classes. If one cluster holds two of your classes, ask for more clusters.",
    ]
    if training.stack:
        summary += class_map_section(model, Preview.of(training.stack, PREVIEW_SIDE))
    labelled = replace(samples, labels=clusters, target=model.target)
    plots = signatures(labelled, "cluster") if len(sizes) <= MOST_IN_LEGEND else []
    sections = [
        Section("Warnings", list(map(Caution, training.warnings))),
        Section("Clusters", summary),
        Section("Mean values", [*plots, _table(model, means, sizes)]),
        *method_sections(training, progress),
        inputs_section(training),
        settings_section(training),
    ]
    inputs, cells = counted(len(samples.bands), "input"), counted(len(samples), "random cell")
    return render_report(model.method.name, f"Cluster report: {inputs}, {cells}", sections)


def _table(model: Model, means: np.ndarray, sizes: np.ndarray) -> ReportTable:
    bands = model.encoding.bands
    shown = range(0, len(bands), math.ceil(len(bands) / _MOST_COLUMNS))
    rows: list[list[str | TableCell]] = [
        [name, percent(share), *(short_number(values[i]) if share else "–" for i in shown)]
        for name, share, values in zip(
            class_cells(model.legend), sizes / sizes.sum(), input_values(model.encoding, means)
        )
    ]
    caption = "Each cluster's share of the map, and its mean values or commonest category."
    if len(shown) < len(bands):
        caption += f" These are {len(shown)} of the {len(bands):,} inputs."
    return ReportTable(["Cluster", "Share", *(bands[i].name for i in shown)], rows, caption)
