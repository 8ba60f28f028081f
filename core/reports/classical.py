"""What the classical methods add to the training report."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from ..classifiers.classical.notes import covariance_notes
from ..models.training import Training
from ..rasters.bands import Kind
from ..samples.rows import thinned
from .accuracy import class_cells
from .document import Block, Bullets, Cell, Picture, Section, Table, percent
from .plots import plain, plot, tidy_axes

if TYPE_CHECKING:
    from matplotlib.figure import Figure


_MOST_NAMED = 18
_MOST_SHADED = 12


def classical_sections(training: Training, reject: float) -> list[Section]:
    model = training.model
    arrays = model.snapshot().arrays
    found = []
    if any(band.kind is Kind.CONTINUOUS for band in model.encoding.bands):
        found.append(Section("Class signatures", [_signatures(training)]))
    if "shrinkage" in arrays:
        notes = covariance_notes(arrays, model.encoding, model.legend.names)
        blocks: list[Block] = [
            Bullets(notes) if notes else "All were used as the samples give them."
        ]
        if arrays["shrinkage"][1:].any():
            blocks.append(_shrinkage_table(training))
        found.append(Section("Covariances", blocks))
    if reject:
        found.append(Section("Rejection", [_rejection(training, reject)]))
    return found


def _signatures(training: Training) -> Picture:
    labels, legend = training.samples.labelled()
    inputs = training.model.encoding.inputs
    columns = [at for at, entry in enumerate(inputs) if entry.band.kind is Kind.CONTINUOUS]
    centres = np.array([inputs[at].mean for at in columns])
    spreads = np.array([inputs[at].deviation or 1 for at in columns])
    across = np.arange(len(columns))

    def draw(figure: Figure) -> None:
        axes = figure.subplots()
        for position, entry in enumerate(legend.classes):
            values = (training.samples.values[labels == position][:, columns] - centres) / spreads
            mean, deviation = values.mean(axis=0), values.std(axis=0)
            marker = "o" if len(columns) <= _MOST_NAMED else ""
            axes.plot(
                across, mean, color=entry.colour, marker=marker, ms=4, label=plain(entry.name)
            )
            if len(legend) <= _MOST_SHADED:
                low, high = mean - deviation, mean + deviation
                axes.fill_between(across, low, high, color=entry.colour, alpha=0.1, linewidth=0)
        named = across[:: -(-len(columns) // _MOST_NAMED)]
        axes.set_xticks(named)
        names = [plain(inputs[columns[at]].band.name, 20) for at in named]
        axes.set_xticklabels(names, rotation=30, ha="right", fontsize=8)
        axes.set_ylabel("Standard deviations from the mean")
        if len(legend) <= _MOST_NAMED:
            axes.legend(frameon=False, fontsize=8, loc="upper left", bbox_to_anchor=(1, 1))
        tidy_axes(axes)

    caption = "Class means on the continuous inputs. Classes that run close are hard to separate."
    if len(legend) <= _MOST_SHADED:
        caption += " Shading reaches one standard deviation to each side."
    return plot(draw, caption, height=3.8)


def _shrinkage_table(training: Training) -> Table:
    arrays = training.model.snapshot().arrays
    columns = training.samples.class_counts(), arrays["singular"][1:], arrays["shrinkage"][1:]
    rows: list[list[str | Cell]] = [
        [
            name,
            f"{count:,}",
            "yes" if singular else "no",
            percent(amount, 0),
        ]
        for name, count, singular, amount in zip(class_cells(training.model.legend), *columns)
    ]
    caption = (
        "A covariance is singular if the class has no more samples than there are inputs, or does "
        "not vary in some direction, as when it lacks a category. At 100 % a class uses the pooled "
        "covariance."
    )
    return Table(["Class", "Samples", "Singular", "Shrinkage"], rows, caption)


def _rejection(training: Training, reject: float) -> str:
    model, values = training.model, training.samples.values
    mapped = model.classify_samples(thinned(values, 5_000))
    return (
        f"A cell is left without a class if it lies farther out than all but {100 * reject:g} % of "
        f"its class's Gaussian. That rejects {percent(np.mean(mapped == len(model.legend)))} of "
        "the training samples. Validation counts a rejected sample as an error."
    )
