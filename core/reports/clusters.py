"""The report of a clustering: what a user needs to name the clusters."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np

from ..base.progress import SILENT, Progress
from ..base.wording import counted, percent
from ..figures.plots import plain, tidy_axes
from ..maps.preview import Preview
from ..methods.prototypes.decoding import input_values
from ..methods.prototypes.geometry import squared_norms, sums_by
from ..models.model import Model
from ..rasters.bands import Kind
from ..validation.held_out import mapped_at
from ..validation.training import Training
from .document import (
    Caution,
    Element,
    Headlines,
    Picture,
    ReportTable,
    Section,
    TableCell,
    render_report,
)
from .map_pictures import SIDE, model_map
from .method_sections import method_sections
from .plots import key_beside, plot
from .prototype_plots import short_number
from .tables import class_cells
from .training_record import inputs_section, settings_section

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_COLUMNS, _MOST_LINES, _MOST_TICKS = 12, 24, 16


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
        *([model_map(model, Preview.of(training.stack, SIDE))] if training.stack else []),
    ]
    sections = [
        Section("Warnings", list(map(Caution, training.warnings))),
        Section("Clusters", summary),
        Section("Mean values", [*_signatures(model, means), _table(model, means, sizes)]),
        *method_sections(training, progress),
        inputs_section(training),
        settings_section(training),
    ]
    inputs, cells = counted(len(samples.bands), "input"), counted(len(samples), "random cell")
    return render_report(model.method.name, f"Cluster report: {inputs}, {cells}", sections)


def _signatures(model: Model, means: np.ndarray) -> list[Picture]:
    """Return a plot of the means: in the inputs' units if those are alike, else standardised."""
    encoding = model.encoding
    shown = [i for i, band in enumerate(model.layer_bands) if band.kind is Kind.CONTINUOUS]
    if len(shown) < 2 or len(means) > _MOST_LINES:
        return []
    values, inputs = input_values(encoding, means)[:, shown], [encoding.inputs[i] for i in shown]
    centres, spreads = np.array([(entry.mean, entry.deviation) for entry in inputs]).T
    are_alike = np.ptp(values, axis=0).max() < 20 * np.ptp(values, axis=0).min()
    values = values if are_alike else (values - centres) / np.where(spreads > 0, spreads, 1)
    ticks = range(0, len(shown), math.ceil(len(shown) / _MOST_TICKS))

    def draw(figure: Figure) -> None:
        axes = figure.subplots()
        for line, entry in zip(values, model.legend.classes):
            axes.plot(line, color=entry.colour, label=plain(entry.name))
        axes.set_xticks(ticks)
        axes.set_xticklabels(
            [plain(inputs[i].band.name, 20) for i in ticks], rotation=30, ha="right"
        )
        axes.set_ylabel("Mean value" if are_alike else "Deviations from the scene's mean")
        tidy_axes(axes)
        key_beside(axes, 8)

    return [plot(draw, "Each cluster's signature.", height=max(3.8, 0.19 * len(means)))]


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
