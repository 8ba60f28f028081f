"""QGIS styles for result rasters. Beside its raster, a .qml is applied whenever the file opens."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from ..base.templates import render_template
from ..targets.legend import Legend

# Dark to light, and legible with every common kind of colour blindness.
SEQUENTIAL = ("#1b1040", "#3b3b8f", "#2a7aa1", "#2fb08a", "#a5d84c", "#fdf08a")


class Stop(NamedTuple):
    value: float
    colour: str
    label: str


def even_stops(low: float, high: float, colours: Sequence[str] = SEQUENTIAL) -> list[Stop]:
    values = [low + (high - low) * index / (len(colours) - 1) for index in range(len(colours))]
    return [Stop(value, colour, f"{value:.3g}") for value, colour in zip(values, colours)]


def paletted_style(legend: Legend, band: int = 1, periods: Sequence[tuple[str, str]] = ()) -> str:
    """`periods` gives each band a start and an end in ISO time, which QGIS 3.38 and later play."""
    return render_template("raster.qml", classes=legend.classes, band=band, periods=periods)


def gradient_style(stops: Sequence[Stop], band: int = 1) -> str:
    return render_template("raster.qml", stops=stops, band=band)
