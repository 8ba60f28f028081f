"""The plots that show how classes lie among the inputs."""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import compress
from typing import TYPE_CHECKING

import numpy as np

from ..advice.exploration import Exploration
from ..base.rows import PrincipalAxes, rows_by_class, thinned
from ..figures.plots import plain, tidy_axes
from ..rasters.bands import Band, Kind
from ..samples.reservoir import Reservoir, lottery_tickets
from ..samples.samples import Samples
from ..targets.legend import Legend
from .document import Picture
from .plots import axes_below_legend, label_small_axes, legend_strip_height, plot

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_WIDTH = 7.5
_MOST_SHADED = 8
_MOST_TICKS, _MOST_DOTS, _MOST_HISTOGRAMS = 24, 3_000, 12


def signatures(samples: Samples, noun: str = "class") -> list[Picture]:
    """Return a plot of each class's mean in the rasters' own bands, in their units.

    Bands of other scales, such as terrain beside a spectrum, are standardised in a second plot.
    """
    labels, legend = samples.labelled()
    derived = len(samples.stack.recipe.bands) if samples.stack else 0
    own = samples.bands[: len(samples.bands) - derived]
    columns = np.flatnonzero([band.kind is Kind.CONTINUOUS for band in own])
    if len(columns) < 2:
        return []
    values = samples.values[:, columns]
    by_class = [values[rows] for rows in rows_by_class(labels, len(legend))]
    means = np.array([it.mean(axis=0) if len(it) else np.nan * columns for it in by_class])
    deviations = np.array([it.std(axis=0) if len(it) else np.nan * columns for it in by_class])
    bands = [samples.bands[column] for column in columns]
    centres, spreads = values.mean(axis=0), values.std(axis=0)
    alike, pictures = _of_one_scale(bands, centres, spreads), []
    names, others = ([it.name for it in compress(bands, own)] for own in (alike, ~alike))
    if names:
        pictures.append(
            _signature_plot(legend, names, means[:, alike], deviations[:, alike], noun, False)
        )
    if len(others) > 1:
        scales = np.where(spreads > 0, spreads, 1)
        standard = ((means - centres) / scales)[:, ~alike], (deviations / scales)[:, ~alike]
        pictures.append(_signature_plot(legend, others, *standard, noun, True))
    return pictures


def _of_one_scale(bands: Sequence[Band], centres: np.ndarray, spreads: np.ndarray) -> np.ndarray:
    """Return which bands can share an axis: most of the largest raster's, or of all single ones."""
    layers, counts = np.unique([band.layer for band in bands], return_counts=True)
    main = np.array([band.layer == layers[counts.argmax()] or counts.max() < 3 for band in bands])
    spread, centre = np.median(spreads[main]), np.median(centres[main])
    alike = main & (spreads <= 8 * spread) & (np.abs(centres - centre) <= 25 * spread)
    is_spectrum = alike.sum() > 1 and np.mean(spreads[main] >= spread / 8) >= 0.8
    return alike & (is_spectrum and alike.sum() >= 0.8 * main.sum())


def _signature_plot(
    legend: Legend,
    names: Sequence[str],
    means: np.ndarray,
    deviations: np.ndarray,
    noun: str,
    is_standardised: bool,
) -> Picture:
    """Return a line for each class. `means` and `deviations` are (classes, inputs)."""
    is_shaded, steps = len(legend) <= _MOST_SHADED, np.arange(len(names))

    def draw(figure: Figure) -> None:
        (axes,) = axes_below_legend(figure, legend, 1, 1)
        marker = "o" if len(steps) <= _MOST_TICKS else ""
        for colour, mean, deviation in zip(legend.colours, means, deviations):
            axes.plot(steps, mean, color=colour, marker=marker, markersize=3.5, linewidth=1.4)
            if is_shaded:
                band = (steps, mean - deviation, mean + deviation)
                axes.fill_between(*band, color=colour, alpha=0.13, linewidth=0)
        _name_ticks(axes, names)
        axes.set_ylabel("Deviations from the mean of all" if is_standardised else "Value")
        tidy_axes(axes)

    shading = ", with one standard deviation to either side" if is_shaded else ""
    units = "standardised, since they differ in scale" if is_standardised else "in their own units"
    caption = f"Each {noun}'s mean{shading}. These inputs are {units}."
    return plot(draw, caption, _WIDTH, 3.6 + legend_strip_height(legend))


def histograms(found: Exploration) -> Picture:
    shown = sorted(found.telling_features(_MOST_HISTOGRAMS))
    across = min(len(shown), 3)
    down, classes = math.ceil(len(shown) / across), len(found.legend)

    def draw(figure: Figure) -> None:
        for column, axes in zip(shown, axes_below_legend(figure, found.legend, len(shown), across)):
            values = found.in_units(found.features[:, column].astype(float), column)
            edges = _bin_edges(values)
            bins = (np.arange(classes + 1), edges)
            counts = np.histogram2d(found.labels, values, bins)[0]
            for level, (colour, row) in enumerate(zip(found.legend.colours, counts)):
                heights = np.pad(np.repeat(0.9 * row / max(row.max(), 1), 2), 1)
                axes.fill(np.repeat(edges, 2), heights - level, color=colour, linewidth=0.3)
            axes.set(yticks=[], ylim=(0.9 - classes, 1))
            label_small_axes(axes, found.names[column])

    caption = "A row a class, each scaled to its own peak. Two peaks suggest two kinds in one."
    if len(shown) < len(found.names):
        caption += f" These are the {len(shown)} inputs that part the classes best."
    return plot(draw, caption, _WIDTH, min(0.9 + 0.14 * classes, 3.5) * down + 0.7)


def scatter_plots(found: Exploration, components: PrincipalAxes) -> Picture:
    """Return plots of the best pairs of inputs. `components` are of the correlation matrix."""
    rows = Reservoir(_MOST_DOTS // len(found.legend), 0).contenders(
        np.arange(len(found.labels)), found.labels
    )
    rows = rows[np.argsort(lottery_tickets(rows, 1))]  # so that no class hides the others
    features, colours = found.features[rows], found.legend.rgb[found.labels[rows]] / 255
    best, values = found.telling_features(4), found.in_units(features)
    pairs = [(first, second) for end, second in enumerate(best) for first in best[:end]][:5]
    panels = [(values[:, [x, y]], found.names[x], found.names[y]) for x, y in pairs]
    if len(best) > 2:
        scores = features / np.maximum(found.spreads, 1e-30) @ components.loadings[:, :2]
        panels.append((scores, "Component 1", "Component 2"))
    across = min(len(panels), 3 if len(panels) > 4 else 2)
    down = math.ceil(len(panels) / across)

    def draw(figure: Figure) -> None:
        grid = axes_below_legend(figure, found.legend, len(panels), across)
        for axes, (points, x_name, y_name) in zip(grid, panels):
            axes.scatter(*points.T, s=5, c=colours, alpha=0.7, linewidths=0)
            label_small_axes(axes, x_name, y_name)

    caption = "The inputs that part the classes best. Dots among another colour may be mislabelled."
    return plot(draw, caption, _WIDTH, 2.4 * down + 0.7)


def matrix_picture(
    matrix: np.ndarray, names: Sequence[str], span: tuple[float, float], ramp: str, caption: str
) -> Picture:
    """Return a picture of a matrix that is too large to be read as a table."""

    def draw(figure: Figure) -> None:
        axes = figure.subplots()
        image = axes.imshow(matrix, ramp, vmin=span[0], vmax=span[1], interpolation="nearest")
        _name_ticks(axes, names)
        axes.set_yticks(axes.get_xticks())
        axes.set_yticklabels([label.get_text() for label in axes.get_xticklabels()], fontsize=8)
        figure.colorbar(image, ax=axes, shrink=0.7)

    return plot(draw, caption, _WIDTH, 6)


def _bin_edges(values: np.ndarray) -> np.ndarray:
    """Return bins that leave out the farthest strays. Whole numbers get whole bins."""
    low, high = np.percentile(values, [0.2, 99.8])
    sample = thinned(values, 1_000)
    if high == low or (high - low >= 1 and np.abs(sample - sample.round()).max() < 1e-2):
        step = max(math.ceil((high - low) / 48), 1)
        return np.round(low) - 0.5 + step * np.arange((high - low + 1) // step + 2)
    return np.linspace(low, high, 49)


def _name_ticks(axes: Axes, names: Sequence[str]) -> None:
    ticks = range(0, len(names), math.ceil(len(names) / _MOST_TICKS))
    axes.set_xticks(ticks)
    axes.set_xticklabels(
        [plain(names[tick], 20) for tick in ticks], rotation=35, ha="right", size=8
    )
