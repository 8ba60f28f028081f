"""One page on how any model reaches its map."""

from __future__ import annotations

import math
import os

import numpy as np

from ..base.defaults import READING_SECONDS, ROUNDS_FOR_A_MAP
from ..base.errors import InputError
from ..base.progress import SILENT, Progress
from ..base.rows import thinned
from ..base.staging import PathLike, Staging, refuse_overwriting, staged
from ..base.wording import joined, listed, percent
from ..figures.thumbnails import MainMap, drawn_cells
from ..inputs.stack import Stack
from ..maps.contributions import DecidingInput
from ..maps.evaluation import EncodedCells, evaluate
from ..maps.mapping import write_products
from ..maps.nodes import scene_sample
from ..maps.outputs import make_products, outputs_of
from ..maps.preview import Preview, with_thinned_smoothing
from ..maps.products import output_stretch
from ..models.importance import inputs_and_groups, permutation_importance
from ..models.matching import Inputs, stack_for
from ..models.model import Model
from ..models.responses import response_curve
from ..rasters.bands import Kind
from ..rasters.overview import resized
from ..rasters.styles import HIDDEN_RAMP, Stretch
from .document import Caution, Element, Headlines, ReportTable, Section, TableCell, render_report
from .map_pictures import band_picture, map_picture
from .plots import share_bars
from .response_plots import response_picture
from .tables import class_cells, node_table

_SIDE, _LEAST_SIDE = 360, 48  # of the maps, in cells
_COUNTED_SIDE = 128
_MOST_PREDICTIONS = 4_000_000  # for the map of the deciding input
_MOST_CURVES, _MOST_CLASSES, _MOST_DECIDING = 9, 30, 3
_UNSURE, _NOTABLE = 0.6, 0.1  # a confidence, and a share of cells


def explain_model(
    model: Model,
    stack: Inputs,
    report: PathLike | None = None,
    dominant_input: PathLike | None = None,
    *,
    progress: Progress = SILENT,
    staging: Staging | None = None,
) -> None:
    """Write the page that explains a model, the raster of each cell's deciding input, or both."""
    stack = stack_for(model, stack, progress)
    if not (report or dominant_input):
        raise InputError("Ask for REPORT, DOMINANT_INPUT or both.")
    refuse_overwriting(filter(None, (report, dominant_input)), stack.files)
    split = 0.3 if dominant_input else 1
    with staged(staging) as files:
        if report:
            files.write_text(report, explanation_report(model, stack, progress.part(0, split)))
        if dominant_input:
            product = DecidingInput(model, scene_sample(stack, model.encoding), progress)
            products = {os.fspath(dominant_input): product}
            write_products(stack, model.encoding, products, progress.part(split, 1), files)


def explanation_report(model: Model, stack: Stack, progress: Progress = SILENT) -> str:
    """Return the page as HTML. It is made from a thinned copy of the scene."""
    subtitle = f"{model.method.name}, for {model.target.description}"
    return render_report(
        "Model explanation", subtitle, explanation_sections(model, stack, progress)
    )


def explanation_sections(model: Model, stack: Stack, progress: Progress = SILENT) -> list[Section]:
    page = _Page(model, stack, progress.part(0, 0.1))
    sections = [
        Section("Which inputs matter", page.importance(progress.part(0.1, 0.2))),
        Section("Response curves", page.responses(progress.part(0.2, 0.3))),
        Section("The input that decided each cell", page.deciding(progress.part(0.3, 0.8))),
        Section("Where the model is unsure", page.uncertainty(progress.part(0.8, 0.85))),
        Section("Where it is outside its samples", page.applicability(progress.part(0.85, 1))),
        Section("Hidden nodes", page.nodes()),
    ]
    summary = [*page.cautions, Headlines(page.headlines), page.main_map(progress)]
    return [Section("Summary", summary), *sections]


class _Page:
    """Builds the report. Each method returns one section, and adds its figures to the summary."""

    def __init__(self, model: Model, stack: Stack, progress: Progress) -> None:
        self._model, self._stack = model, stack
        self._cells = drawn_cells(model, stack, _SIDE, READING_SECONDS, progress)[0]
        self._encoded = EncodedCells(model.encoding, self._cells)
        self._counted = Preview.of(stack, _COUNTED_SIDE, progress.part(1, 1), model.smooth)
        self._table = thinned(self._cells.table(), 10_000)
        self._names = [band.name for band in model.encoding.bands]
        self._ranking = np.arange(len(self._names))
        self.headlines: list[tuple[str, str]] = []
        self.cautions: list[Element] = []

    def main_map(self, progress: Progress) -> Element:
        model, target = self._model, self._model.target
        rgba = MainMap(model, self._cells, self._stack).rgba(model.predictor(), progress)
        key = target.legend or output_stretch(target)
        caption = "The model's map. This page describes the model, not causes on the ground."
        return map_picture([rgba], key, self._stack.grid, caption, label=target.map_title)

    def importance(self, progress: Progress) -> list[Element]:
        sets, count = inputs_and_groups(self._model, self._table), len(self._names)
        drops = permutation_importance(self._model, self._table, None, sets, progress).drops
        self._ranking = np.argsort(-drops[:count], kind="stable")
        self.headlines.append((self._names[self._ranking[0]], "matters most"))
        has_classes = self._model.target.class_count > 0
        measure = (
            "Cells that change class (%)" if has_classes else "Change, as % of the map's variance"
        )
        caption = "How much the map changes when one input is shuffled among the cells."
        return [
            share_bars(self._names, drops[:count], measure, caption),
            *(
                f"The inputs {listed((self._names[at] for at in group), 8)} are alike, and can "
                f"stand in for each other. Shuffled together, they score {percent(drop, 0)}."
                for group, drop in list(zip(sets, drops))[count : count + 5]
            ),
        ]

    def responses(self, progress: Progress) -> list[Element]:
        model, table = self._model, self._table
        shown = self._ranking[:_MOST_CURVES].tolist()
        curves = [response_curve(model, at, table, progress) for at in shown]
        caveat = (
            "Where inputs are alike, or one is derived from another, changing only one makes "
            "cells that do not occur. Trust a curve's direction more than its height."
        )
        return [response_picture(model, curves, table), caveat]

    def deciding(self, progress: Progress) -> list[Element]:
        model, window = self._model, self._stack.grid.window
        affordable = math.isqrt(_MOST_PREDICTIONS // (ROUNDS_FOR_A_MAP * len(self._names)))
        cells = resized(
            self._cells,
            window.shape_within(min(max(affordable, _LEAST_SIDE), max(self._cells.valid.shape))),
        )
        product = DecidingInput(model, self._encoded, progress)
        (planes,) = evaluate([product], EncodedCells(model.encoding, cells), progress)
        role = "speaks most for its class" if model.target.legend else "moves its value most"
        caption = f"In each cell, the input that {role}, by estimated Shapley values."
        picture = band_picture(planes[0], product.colouring, self._stack.grid, caption)
        if not cells.valid.any():
            return [picture]
        mapped = self._counted.labels(model, progress)
        deciding = planes[0][cells.valid].astype(int) - 1
        return [picture, _deciding_table(model, cells.table(), deciding, mapped)]

    def uncertainty(self, progress: Progress) -> list[Element]:
        offered, grid = outputs_of(self._model), self._stack.grid
        if "confidence" in offered:
            (confidence,) = self._planes(["confidence"], progress)
            (counted,) = self._counted.products(self._model, ["confidence"], progress)
            share = percent(float(np.mean(counted[:, self._counted.cells.valid] < _UNSURE)), 0)
            self.headlines.append((share, f"of cells have a confidence below {_UNSURE}"))
            caption = "The probability of each cell's class. The model is unsure of dark cells."
            stretch = Stretch.linear(0, 1, HIDDEN_RAMP)
            return [band_picture(confidence, stretch, grid, caption, "Confidence")]
        if "lower" in offered:
            lower, upper = self._planes(["lower", "upper"], progress)
            low, middle, high = np.nanpercentile(upper - lower, [2, 50, 98])
            self.headlines.append((f"{middle:,.4g}", "is the usual width of a 90 % interval"))
            caption = "The width of the 90 % prediction interval. Bright cells are less sure."
            stretch = Stretch.linear(low, high, HIDDEN_RAMP)
            return [band_picture(upper - lower, stretch, grid, caption, "Width of the interval")]
        if "lower" in self._model.target.products:
            return ["This model has no prediction intervals. Train it with validation to get them."]
        return [f"A model of {self._model.target.description} gives no measure of how sure it is."]

    def applicability(self, progress: Progress) -> list[Element]:
        if "applicability" not in outputs_of(self._model):
            return ["This model keeps no training samples to compare the cells with."]
        (product,) = make_products(self._model, None, ["applicability"], progress)
        distances = evaluate([product], self._encoded, progress)[0][0]
        outside = float(np.mean(distances[self._cells.valid] > 1))
        self.headlines.append((percent(outside, 0), "of cells are unlike the samples"))
        if outside > _NOTABLE:
            self.cautions.append(
                Caution(
                    f"{percent(outside, 0)} of the cells are unlike every training sample. The "
                    "model's accuracy says nothing of them. Add samples there."
                )
            )
        caption = (
            "Each cell's distance from the nearest training sample. Above 1 (yellow to red) it is "
            "outside the area of applicability, however sure the model seems."
        )
        return [band_picture(distances, product.colouring, self._stack.grid, caption, "Distance")]

    def nodes(self) -> list[Element]:
        advice = (
            "“Simplify a model” copies any model into a few distinct nodes, each with a meaning."
        )
        return [node_table(self._model), advice] if self._model.predictor().layers[1:] else [advice]

    def _planes(self, keys: list[str], progress: Progress) -> list[np.ndarray]:
        model = with_thinned_smoothing(self._model, self._cells, self._stack)
        products = make_products(model, None, keys, progress)
        return [planes[0] for planes in evaluate(products, self._encoded, progress)]


def _deciding_table(
    model: Model, table: np.ndarray, deciding: np.ndarray, mapped: np.ndarray
) -> ReportTable:
    """Return, for each class or for high and low values, the inputs that decide it most often.

    `deciding` explains each cell's result before smoothing. The last column counts `mapped`,
    which is smoothed.
    """
    results = model.predict_samples(table), mapped
    typical = table if model.samples is None else model.samples.values
    if model.target.legend is None:
        usual = model.predict_samples(thinned(typical, 2_000)).mean()
        groups, on_map = (it < usual for it in results)
        labels = [TableCell(f"{level} {model.target.map_title}") for level in ("High", "Low")]
    else:
        groups, on_map = (it if it.ndim == 1 else it.argmax(axis=1) for it in results)
        labels = class_cells(model.legend)[:_MOST_CLASSES]
    rows: list[list[str | TableCell]] = []
    for group, label in enumerate(labels):
        if count := np.count_nonzero(own := groups == group):
            shares = np.bincount(deciding[own]) / count
            phrases = [
                f"{_state(model, at, table[own & (deciding == at), at], typical[:, at])} "
                f"({percent(shares[at], 0)})"
                for rank, at in enumerate(np.argsort(-shares)[:_MOST_DECIDING].tolist())
                if shares[at] >= _NOTABLE or not rank
            ]
            rows.append([label, joined(phrases), percent(np.mean(on_map == group), 0)])
    caption = "In brackets is the share of those cells that the input decided."
    return ReportTable(
        ["Result", "Most often decided because", "Share of the map"], rows, caption, 2
    )


def _state(model: Model, position: int, decided: np.ndarray, typical: np.ndarray) -> str:
    """Return words for an input's values in the cells that it decided, beside typical ones."""
    band = model.encoding.bands[position]
    if band.kind is Kind.CATEGORICAL:
        categories, counts = np.unique(decided, return_counts=True)
        return f"{band.name} is {categories[counts.argmax()]:.10g}"
    if band.kind is Kind.ANGLE:
        bearing = np.degrees(np.angle(np.exp(1j * np.radians(decided.astype(float))).sum()))
        return f"{band.name} faces about {bearing % 360:.0f}°"
    rank = np.mean(typical < np.median(decided))
    level = "low" if rank < 0.45 else "high" if rank > 0.55 else "middling"
    return f"{band.name} is {level}, about {float(f'{np.median(decided):.3g}'):,g}"
