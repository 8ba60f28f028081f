"""The sections of a training report on a model of presences and background points."""

from __future__ import annotations

from typing import TYPE_CHECKING, cast

import numpy as np

from ..base.progress import Progress
from ..base.wording import percent
from ..figures.plots import HELD_OUT_COLOUR, TRAINING_COLOUR, tidy_axes
from ..maps.preview import Preview
from ..models.model import Model
from ..models.responses import response_curves
from ..samples.samples import Samples
from ..targets.quantity import Quantity
from ..targets.suitability import BACKGROUND, PRESENCE, SuitabilityScores, boyce_curve
from ..validation.cross_validation import Validation, fold_curves
from ..validation.held_out import HeldOut
from ..validation.training import Training
from .document import Element, Headlines, Picture, Section
from .map_pictures import value_panels
from .plots import plot
from .ranking_plots import capture_plot, mean_curve
from .response_plots import response_picture
from .tables import coefficient

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_CURVES = 12


def suitability_accuracy(
    training: Training, validation: Validation, progress: Progress
) -> list[Section]:
    """Return the main figures, and the plots behind them."""
    scores, label = cast(SuitabilityScores, validation.scores), validation.label
    auc, boyce = (np.nan if it is None else it for it in (validation.auc, validation.boyce))
    figures = [
        (coefficient(auc), f"AUC {label}"),
        (coefficient(boyce), f"Boyce index {label}"),
        (
            percent(scores.found, 0),
            f"of held-out presences lie in {percent(scores.area, 0)} of the area",
        ),
    ]
    meaning = (
        "Background points are random places, not absences. So suitability ranks the cells, and is "
        "not the chance of a presence. AUC is the chance that a presence ranks above a random "
        "place: 0.5 by chance, and below 1 even for a perfect model. The Boyce index says how "
        "steadily presences grow denser with suitability: 0 by chance, and 1 at best."
    )
    plots: list[Element] = []
    if validation.held_out and validation.auc is not None:
        curve = mean_curve(fold_curves(training.samples, validation.held_out))
        plots = [
            capture_plot(*curve, auc, (scores.area, scores.found)),
            _boyce_plot(training.samples, validation.held_out, training.model.threshold),
        ]
    return [
        Section("Accuracy", [Headlines(figures), meaning]),
        Section("Presences against the background", plots),
    ]


def suitability_map(model: Model, preview: Preview, progress: Progress) -> list[Element]:
    """Return the map of suitability, and what the threshold makes of it."""
    valid = preview.cells.valid
    (plane,) = preview.products(model, ["suitability"], progress)
    threshold = 0.5 if model.threshold is None else model.threshold
    share = np.count_nonzero(plane[0][valid] >= threshold) / max(valid.sum(), 1)
    caption = "Suitability, as the saved model maps it."
    return [
        value_panels(
            np.where(valid, plane, np.nan), (), preview.grid, Quantity("Suitability"), caption
        ),
        f"The suitable area is the {percent(share, 0)} of the scene with a suitability of "
        f"{threshold:.3g} or more. A lower THRESHOLD takes in more presences, and more land.",
    ]


def suitability_samples(training: Training) -> list[Element]:
    labels, target = training.samples.supervised()
    return [
        f"There are {target.describe_samples(labels)}. The two sets weigh the same in training."
    ]


def response_section(training: Training, progress: Progress) -> Section:
    """Return how suitability responds to each of the user's inputs, over the background."""
    model, samples = training.model, training.samples
    table = samples.values[samples.labelled()[0] == BACKGROUND]
    curves = response_curves(model, table, _MOST_CURVES, progress)
    return Section("Response curves", [response_picture(model, curves, table)])


def _boyce_plot(samples: Samples, held_out: HeldOut, threshold: float | None) -> Picture:
    rows = np.isfinite(held_out.probability)
    is_presence = samples.labelled()[0][rows] == PRESENCE
    curve = boyce_curve(held_out.probability[rows], is_presence, samples.weights[rows])

    def draw(figure: Figure) -> None:
        axes = figure.subplots()
        axes.axhline(1, linestyle="--", color="#8a949e", linewidth=1, label="Chance")
        axes.plot(*curve, color=TRAINING_COLOUR)
        if threshold is not None:
            axes.axvline(threshold, color=HELD_OUT_COLOUR, label="The map's threshold")
        axes.set(xlabel="Suitability", ylabel="Presences, as a multiple of chance", xlim=(0, 1))
        axes.set_ylim(bottom=0)
        axes.legend(loc="upper left", edgecolor="none", framealpha=1)
        tidy_axes(axes)

    caption = (
        "The share of held-out presences at each suitability, over the share of the background "
        "there (the P/E ratio). The Boyce index is the rank correlation of this curve."
    )
    return plot(draw, caption, 4.4, 3.6)
