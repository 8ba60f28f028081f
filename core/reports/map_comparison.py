"""The comparison of two maps as a report, and as tables."""

from __future__ import annotations

from contextlib import closing
from dataclasses import replace

import numpy as np

from ..accuracy.comparison import MapComparison, transitions
from ..accuracy.transitions import Transitions
from ..base.wording import counted, percent
from ..rasters.grid import Grid
from ..rasters.ground import AreaUnit
from ..rasters.overview import overview
from ..samples.table import Table
from ..targets.legend import Legend, MapClass
from ..targets.matrix import ErrorMatrix
from .assessment import AreaFormat, agreement_headlines, area_basis
from .document import (
    Caution,
    Element,
    Headlines,
    Picture,
    ReportTable,
    Section,
    render_report,
    titled_bullets,
)
from .map_pictures import MAP_SIDE, class_panels
from .tables import MATRIX_AXES, accuracy_table, class_cells, matrix_table

_MOST_TRANSITIONS = 15
TO_PUBLISH = (
    "To publish areas, draw a validation sample for change, and give it to Assess change "
    "(assess_change)."
)


def map_comparison_report(comparison: MapComparison) -> str:
    """Return the report as HTML: of accuracy, or of change."""
    found, maps = transitions(comparison), comparison.maps
    shown = AreaFormat(comparison.areas.sum())
    unit, matrix = comparison.cell_areas.unit, comparison.matrix
    classes = (gains_and_losses if comparison.is_change else _accuracies)(matrix, unit, shown)
    sections = [
        _summary(comparison, found, shown),
        Section("Classes", [classes]),
        largest_transitions(found, unit, shown, comparison.is_change),
        _matrix(comparison, shown),
        _cells(comparison),
    ]
    new, old = f"“{maps.source.name}”", f"“{maps.reference.name}”"
    if comparison.is_change:
        return render_report("Change between two maps", f"From {old} to {new}", sections)
    return render_report("Accuracy in every cell", f"{new} against {old}", sections)


def transition_table(comparison: MapComparison) -> Table:
    """Return a row for each pair of classes, with its value in the from-to map and its area."""
    found = transitions(comparison)
    return Table(
        {
            "code": found.legend.codes,
            "from_class": found.before.names,
            "to_class": found.after.names,
            "changed": found.changed,
            "cells": found.cells,
            f"area_{comparison.cell_areas.unit.suffix}": found.areas,
            "share": found.areas / found.areas.sum(),
        }
    )


def _summary(comparison: MapComparison, found: Transitions, shown: AreaFormat) -> Section:
    matrix, unit = comparison.matrix, comparison.cell_areas.unit.symbol
    if comparison.is_change:
        figures = [
            (percent(1 - matrix.overall), "of the area changed"),
            (f"{shown(found.areas[found.changed].sum())} {unit}", "changed in all"),
            (percent(matrix.quantity_disagreement), "net change"),
            (percent(matrix.allocation_disagreement), "swapped between places"),
        ]
        text = (
            "An error in either map also shows as change, and such errors often exceed the real "
            "change. Map change (map_change) avoids most of them, because it compares the images. "
            + TO_PUBLISH
        )
    else:
        figures = agreement_headlines(matrix)
        text = (
            "Every cell is compared, so the figures have no sampling error and need no intervals. "
            "They take the reference as true."
        )
    blocks: list[Element] = [Headlines(figures), *map(Caution, comparison.cautions), text]
    title = "Change" if comparison.is_change else "Accuracy"
    return Section(title, [*blocks, _picture(comparison)])


def _picture(comparison: MapComparison) -> Element:
    maps, pairing = comparison.maps, comparison.pairing
    with closing(maps.stack):
        grid, cells = overview(maps.stack, MAP_SIDE)
    new, old = (
        np.append(positions, -1)[source.look_up(values, cells.valid)]
        for source, positions, values in zip(
            (maps.source, maps.reference), (pairing.of_map, pairing.of_reference), cells.values
        )
    )
    legend = pairing.legend.subset(np.arange(pairing.of_map.max() + 1))
    return difference_picture(new, old, cells.valid, grid, legend, comparison.is_change)


def difference_picture(
    new: np.ndarray, old: np.ndarray, valid: np.ndarray, grid: Grid, legend: Legend, is_change: bool
) -> Picture:
    """Return the cells that differ in the colour of their `new` class, with the rest in grey."""
    same, prefix = ("Unchanged", "Now") if is_change else ("Correct", "Wrongly")
    different = (replace(entry, name=f"{prefix} {entry.name}") for entry in legend.classes)
    key = Legend((MapClass(0, same, "#e8ebee"), *different))
    positions = np.where(valid, np.where(new == old, 0, new + 1), len(key))
    what = "changed, by their new class" if is_change else "differ, by the map's class"
    return class_panels(positions[None], (), grid, key, f"The cells that {what}.")


def _accuracies(matrix: ErrorMatrix, unit: AreaUnit, shown: AreaFormat) -> ReportTable:
    areas = (map(shown, column) for column in (matrix.map_totals, matrix.reference_totals))
    return accuracy_table(matrix, dict(zip(_titles(unit, "Mapped", "Reference"), areas)))


def gains_and_losses(matrix: ErrorMatrix, unit: AreaUnit, shown: AreaFormat) -> ReportTable:
    before, after, kept = matrix.reference_totals, matrix.map_totals, np.diag(matrix.counts)
    areas = (map(shown, column) for column in (before, after, before - kept, after - kept))
    net = map(shown.signed, after - before)
    return ReportTable(
        ["Class", *_titles(unit, "Before", "After", "Lost", "Gained", "Net")],
        list(zip(class_cells(matrix.legend), *areas, net)),
    )


def largest_transitions(
    found: Transitions, unit: AreaUnit, shown: AreaFormat, is_change: bool = True
) -> Section:
    title = "Largest changes" if is_change else "Largest confusions"
    order = np.argsort(-found.areas, kind="stable")
    order = order[found.changed[order]][:_MOST_TRANSITIONS]
    if not len(order):
        return Section(title, ["The two maps agree in every cell."])
    columns = (
        *(class_cells(legend.subset(order)) for legend in (found.before, found.after)),
        map(str, found.legend.codes[order]),
        map("{:,}".format, found.cells[order]),
        map(shown, found.areas[order]),
        map(percent, found.areas[order] / found.areas.sum()),
    )
    header = [
        *_axes(is_change)[::-1],
        "Value in the from-to map",
        "Cells",
        *_titles(unit, "Area"),
        "Share",
    ]
    return Section(title, [ReportTable(header, list(zip(*columns)), text_columns=2)])


def _matrix(comparison: MapComparison, shown: AreaFormat) -> Section:
    caption = f"In {comparison.cell_areas.unit.name}."
    table = matrix_table(comparison.matrix, caption, shown, _axes(comparison.is_change))
    return Section("Change matrix" if comparison.is_change else "Confusion matrix", [table])


def _titles(unit: AreaUnit, *names: str) -> list[str]:
    return [f"{name}, {unit.symbol}" for name in names]


def _axes(is_change: bool) -> tuple[str, str]:
    return ("To", "From") if is_change else MATRIX_AXES


def _cells(comparison: MapComparison) -> Section:
    stack = comparison.maps.stack
    blocks: list[Element] = [
        f"{counted(int(comparison.cells.sum()), 'cell')} were compared on the grid of "
        f"“{stack.base.name}”: {stack.grid.describe()}. "
        f"{area_basis(comparison.cell_areas)} {comparison.pairing.note}"
    ]
    return Section("Cells", [*blocks, *titled_bullets("Left out:", comparison.left_out)])
