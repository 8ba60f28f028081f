"""Plots of a predicted quantity against observed values, for training and assessment reports."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from ..figures.page import INK, MUTED
from ..figures.plots import HELD_OUT_COLOUR, TRAINING_COLOUR, plain, tidy_axes
from .document import Picture
from .plots import plot

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MOST_POINTS = 5_000
_MOST_INTERVALS = 300


def observed_against_predicted(
    observed: np.ndarray, predicted: np.ndarray, name: str, log: bool = False
) -> Picture:
    """Return a scatter plot with the 1:1 line. `log` applies only if all values are positive."""
    shown, note = _drawn(len(observed), _MOST_POINTS)
    low, high = min(observed.min(), predicted.min()), max(observed.max(), predicted.max())

    def draw(figure: Figure) -> None:
        axes = figure.subplots()
        if log and low > 0:
            axes.set(xscale="log", yscale="log")
            _plain_log_ticks(axes, high / low)
        axes.plot([low, high], [low, high], color=INK, linewidth=1, zorder=3)
        look = {"s": _marker_area(len(shown)), "alpha": 0.55, "linewidths": 0}
        axes.scatter(predicted[shown], observed[shown], color=TRAINING_COLOUR, **look)
        axes.set(xlabel=f"Predicted {plain(name)}", ylabel=f"Observed {plain(name)}", aspect=1)
        tidy_axes(axes)

    caption = "Observed against predicted values. A perfect prediction lies on the line."
    return plot(draw, caption + note, 4.6, 4.4)


def residual_map(positions: np.ndarray, residuals: np.ndarray, name: str) -> Picture:
    """Return a map of the residuals (predicted − observed) at `positions`, rows of (x, y)."""
    shown, note = _drawn(len(residuals), _MOST_POINTS)
    shown = shown[np.argsort(np.abs(residuals[shown]))]  # the largest lie on top
    # A few outliers must not wash out the colours of the rest.
    reach = float(np.percentile(np.abs(residuals), 95)) or 1.0
    width, height = np.ptp(positions, axis=0)

    def draw(figure: Figure) -> None:
        axes = figure.subplots()
        colours = {"c": residuals[shown], "cmap": "RdBu_r", "vmin": -reach, "vmax": reach}
        look = {"s": 1.5 * _marker_area(len(shown)), "edgecolors": MUTED, "linewidths": 0.25}
        points = axes.scatter(*positions[shown].T, **colours, **look)
        label = f"Predicted − observed {plain(name)}"
        figure.colorbar(points, ax=axes, label=label, extend="both", shrink=0.9)
        axes.set_aspect(1, "datalim")
        axes.ticklabel_format(style="plain", useOffset=False)
        axes.locator_params(nbins=4)
        axes.set(xlabel="x", ylabel="y")
        tidy_axes(axes)

    caption = (
        "Residuals on the map: red is predicted too high, and blue too low. Patches of one colour "
        "point to an influence that the inputs lack."
    )
    return plot(draw, caption + note, 6.4, float(np.clip(5 * height / (width or 1), 3.2, 5.5)))


def interval_plot(observed: np.ndarray, lower: np.ndarray, upper: np.ndarray, name: str) -> Picture:
    """Return a plot of each sample's interval and observed value, from low intervals to high."""
    shown, note = _drawn(len(observed), _MOST_INTERVALS)
    shown = shown[np.argsort(lower[shown] + upper[shown], kind="stable")]
    values, ranks = observed[shown], np.arange(1, len(shown) + 1)
    inside = (lower[shown] <= values) & (values <= upper[shown])

    def draw(figure: Figure) -> None:
        axes = figure.subplots()
        axes.vlines(ranks, lower[shown], upper[shown], "#b9cfee", linewidth=1.5, label="Interval")
        for chosen, colour, label in (
            (inside, INK, "Observed, inside"),
            (~inside, HELD_OUT_COLOUR, "Observed, outside"),
        ):
            axes.plot(ranks[chosen], values[chosen], "o", ms=2.5, color=colour, label=label)
        axes.set(xlabel="Samples, from the lowest interval to the highest", ylabel=plain(name))
        axes.legend(frameon=False, loc="upper left")
        tidy_axes(axes)

    return plot(draw, "Each sample's prediction interval, and its observed value." + note)


def _drawn(count: int, most: int) -> tuple[np.ndarray, str]:
    """Return the positions of at most `most` samples, and a sentence for the caption if fewer."""
    if count <= most:
        return np.arange(count), ""
    chosen = np.random.default_rng(0).choice(count, most, replace=False)
    return chosen, f" A random {most:,} of the {count:,} samples are shown."


def _marker_area(count: int) -> float:
    return float(np.clip(500 / np.sqrt(count), 5, 28))


def _plain_log_ticks(axes: Axes, span: float) -> None:
    """Label the axes 100, 200, 500 rather than with powers of ten."""
    from matplotlib.ticker import LogLocator, NullFormatter

    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(LogLocator(subs=(1, 2, 5) if span < 300 else (1,)))
        axis.set_major_formatter("{x:,.10g}")
        axis.set_minor_formatter(NullFormatter())
