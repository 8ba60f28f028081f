"""Plots of how well probabilities rank and describe two classes: ROC and calibration."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from ..figures.plots import HELD_OUT_COLOUR, TRAINING_COLOUR, plain, tidy_axes
from ..targets.ranking import RocCurve
from .document import Picture
from .plots import plot

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_SIZE = 4.4, 4.2
_ROC_STEPS = 1_000


def mean_curve(curves: list[RocCurve]) -> tuple[np.ndarray, np.ndarray]:
    """Return the mean true rate at evenly spaced false rates. Its area is the curves' mean."""
    rates = (np.arange(_ROC_STEPS) + 0.5) / _ROC_STEPS
    true = np.mean([np.interp(rates, it.false_rates, it.true_rates) for it in curves], axis=0)
    return np.r_[0, rates, 1], np.r_[0, true, 1]


def roc_plot(
    false_rates: np.ndarray,
    true_rates: np.ndarray,
    auc: float,
    name: str,
    chosen: tuple[float, float],
) -> Picture:
    """Return the ROC curve of the class `name`. `chosen` marks the map's (false, true) rates."""
    caption = (
        f"ROC curve of “{name}”: the share of it that is found, against the share of the other "
        "class that is mistaken for it, at every threshold. The area under the curve (AUC) is 0.5 "
        "by chance and 1 at best."
    )
    titles = "False positive rate", "True positive rate"
    return _roc((false_rates, true_rates), auc, chosen, titles, caption)


def capture_plot(
    areas: np.ndarray, found: np.ndarray, auc: float, chosen: tuple[float, float]
) -> Picture:
    """Return the ROC curve of presences against a background."""
    caption = (
        "ROC curve: the share of held-out presences that lie in the most suitable part of the "
        "area. The curve is the mean of the folds. The dot pools them, so it may lie apart."
    )
    return _roc(
        (areas, found), auc, chosen, ("Share of the area", "Share of the presences"), caption
    )


def _roc(
    curve: tuple[np.ndarray, np.ndarray],
    auc: float,
    chosen: tuple[float, float],
    titles: tuple[str, str],
    caption: str,
) -> Picture:
    def draw(figure: Figure) -> None:
        axes = _unit_square(figure, *titles, "Chance")
        axes.plot(*curve, color=TRAINING_COLOUR, label=f"AUC {auc:.3f}")
        axes.plot(*chosen, "o", color=HELD_OUT_COLOUR, label="The map's threshold")
        axes.legend(frameon=False, loc="lower right")

    return plot(draw, caption, *_SIZE)


def calibration_plot(
    predicted: np.ndarray, observed: np.ndarray, counts: np.ndarray, name: str
) -> Picture:
    """Return a plot of bins: their mean probability, observed share of `name`, and samples."""
    titles = f"Probability of {plain(name, 22)}", "Observed share"
    caption = (
        f"Calibration: how often “{name}” is true at each probability. Below the line the "
        "probabilities are too high, and above it too low. Larger dots hold more samples."
    )
    return plot(lambda figure: _bins(figure, predicted, observed, counts, *titles), caption, *_SIZE)


def confidence_plot(confidence: np.ndarray, hits: np.ndarray, counts: np.ndarray) -> Picture:
    """Return a plot of bins: their mean confidence, the share that is right, and their samples."""
    caption = (
        "Confidence against the hit rate of held-out samples. Below the line the model is surer "
        "than it should be. Larger dots hold more samples."
    )
    titles = "Confidence", "Share that is right"
    return plot(lambda figure: _bins(figure, confidence, hits, counts, *titles), caption, *_SIZE)


def _bins(
    figure: Figure,
    predicted: np.ndarray,
    observed: np.ndarray,
    counts: np.ndarray,
    across: str,
    up: str,
) -> None:
    axes, filled = _unit_square(figure, across, up, "Perfect calibration"), counts > 0
    points = predicted[filled], observed[filled]
    axes.plot(*points, color=TRAINING_COLOUR, linewidth=1)
    areas = 12 + 160 * counts[filled] / counts.max()
    axes.scatter(*points, s=areas, color=TRAINING_COLOUR, linewidths=0, clip_on=False)
    axes.legend(frameon=False, loc="upper left")


def _unit_square(figure: Figure, across: str, up: str, diagonal: str) -> Axes:
    axes = figure.subplots()
    axes.plot([0, 1], [0, 1], "--", color="#8a949e", linewidth=1, label=diagonal)
    axes.set(xlabel=across, ylabel=up, xlim=(-0.02, 1.02), ylim=(-0.02, 1.02), aspect=1)
    tidy_axes(axes)
    return axes
