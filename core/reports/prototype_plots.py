"""Pictures of self-organising maps and of prototypes."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from ..figures.plots import plain, tidy_axes
from ..methods.prototypes.decoding import ComponentPlane
from ..methods.prototypes.geometry import principal_plane
from ..methods.prototypes.lattice import Lattice, UnitMap
from ..targets.legend import Legend
from .document import Picture
from .plots import axes_below_legend, legend_strip_height, plot
from .tables import short_number

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

NO_SAMPLES = "#eceff2"


def map_overview(
    unit_map: UnitMap,
    hits: np.ndarray,
    fills: Mapping[str, Sequence[str]],
    caption: str,
    legend: Legend | None,
) -> Picture:
    """Return a panel for each titled set of unit colours, then the U-matrix and the hits."""
    count = len(fills) + 2

    def draw(figure: Figure) -> None:
        *panels, distances, counts = axes_below_legend(figure, legend, count, count)
        for axes, (title, colours) in zip(panels, fills.items()):
            _draw_units(axes, unit_map.lattice, title, facecolors=colours)
        _draw_values(distances, unit_map.lattice, "U-matrix", unit_map.u_matrix, "bone_r")
        _draw_values(counts, unit_map.lattice, "Hits", np.ma.masked_equal(hits, 0), "YlOrBr")

    height = 7.8 / count * _tallness(unit_map.lattice) + 0.9
    return plot(draw, caption, 8.4, height + legend_strip_height(legend))


def component_planes(lattice: Lattice, planes: Sequence[ComponentPlane], caption: str) -> Picture:
    columns = 4 if len(planes) in (4, 7, 8) else min(max(len(planes), 3), 6)
    rows = math.ceil(len(planes) / columns)

    def draw(figure: Figure) -> None:
        for position, (name, values, _) in enumerate(planes):
            axes = figure.add_subplot(rows, columns, position + 1)
            _draw_values(axes, lattice, plain(name, 120 // columns), values, "viridis")

    return plot(draw, caption, 8.4, rows * (min(7.8 / columns, 2) * _tallness(lattice) + 0.7))


def prototype_scatter(
    samples: np.ndarray,
    labels: np.ndarray,
    prototypes: np.ndarray,
    prototype_labels: np.ndarray,
    legend: Legend,
) -> Picture:
    plane = principal_plane(samples)
    plane /= np.maximum(np.linalg.norm(plane, axis=1, keepdims=True), 1e-30)
    colours = np.array(legend.colours)

    def draw(figure: Figure) -> None:
        (axes,) = axes_below_legend(figure, legend, 1, 1)
        axes.scatter(*(plane @ samples.T), 7, legend.rgb[labels] / 255, alpha=0.35, linewidths=0)
        axes.scatter(
            *(plane @ prototypes.T),
            34,
            colours[prototype_labels],
            marker="D",
            edgecolors="black",
            linewidths=0.7,
        )
        axes.set(xlabel="First principal component", ylabel="Second principal component")
        tidy_axes(axes)

    caption = (
        "Prototypes (diamonds) among the samples (dots), in the plane that shows most of the "
        "spread. Classes that overlap here may still be apart in other directions."
    )
    return plot(draw, caption, height=4.4 + legend_strip_height(legend))


def _draw_units(axes: Axes, lattice: Lattice, title: str, **fill: Any) -> Any:
    from matplotlib.collections import PolyCollection

    sides = 6 if lattice.hexagonal else 4
    angles = (np.arange(sides) + 0.5) * 2 * np.pi / sides
    corners = np.column_stack([np.cos(angles), np.sin(angles)]) / (2 * np.cos(np.pi / sides))
    outlines = lattice.positions[:, None] + corners
    units = PolyCollection(outlines, edgecolors="face", linewidths=0.3, **fill)
    axes.add_collection(units)
    (left, top), (right, bottom) = outlines.min(axis=(0, 1)), outlines.max(axis=(0, 1))
    axes.set(xlim=(left, right), ylim=(bottom, top), aspect="equal")
    axes.set_title(title, fontsize=9)
    axes.set_axis_off()
    return units


def _draw_values(axes: Axes, lattice: Lattice, title: str, values: np.ndarray, ramp: str) -> None:
    if np.ma.is_masked(values):  # masked units are transparent, and show these
        _draw_units(axes, lattice, title, facecolors=NO_SAMPLES)
    units = _draw_units(axes, lattice, title, array=values, cmap=ramp)
    ends = [values.min(), values.max()]
    strip = axes.inset_axes((0.15, -0.07, 0.7, 0.035))
    bar = axes.figure.colorbar(units, strip, orientation="horizontal")
    bar.set_ticks(ends)
    bar.set_ticklabels([short_number(end) for end in ends])
    strip.tick_params(labelsize=8)
    bar.outline.set_visible(False)


def _tallness(lattice: Lattice) -> float:
    width, height = np.ptp(lattice.positions, axis=0) + 1
    return float(np.clip(height / width, 0.3, 1.6))
