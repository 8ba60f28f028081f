"""The comparison of two maps as a report, and as tables."""

from __future__ import annotations

from contextlib import closing
from dataclasses import replace

import numpy as np

from ..accuracy.comparison import MapComparison, Transitions, transitions
from ..base.wording import counted, percent
from ..rasters.overview import overview
from ..samples.table import Table
from ..targets.legend import Legend, MapClass
from .assessment import AreaFormat, agreement_headlines, area_basis
from .document import (
    Caution,
    Element,
    Headlines,
    ReportTable,
    Section,
    render_report,
    titled_bullets,
)
from .map_pictures import MAP_SIDE, class_panels
from .tables import MATRIX_AXES, accuracy_table, class_cells, matrix_table

_MOST_TRANSITIONS = 15


def map_comparison_report(comparison: MapComparison) -> str:
    """Return the report as HTML: of accuracy, or of change."""
    found, maps = transitions(comparison), comparison.maps
    shown = AreaFormat(comparison.areas.sum())
    sections = [
        _summary(comparison, found, shown),
        Section(
            "Classes", [(_changes if comparison.is_change else _accuracies)(comparison, shown)]
        ),
        _transitions(comparison, found, shown),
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
            "change. To publish areas, draw a validation sample on the from-to map and assess it."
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
    """Return the cells that differ in the colour of the map's class, with the rest in grey."""
    maps, pairing = comparison.maps, comparison.pairing
    with closing(maps.stack):
        grid, cells = overview(maps.stack, MAP_SIDE)
    legend = _difference_legend(comparison)
    new, old = (
        np.append(positions, -1)[source.look_up(values, cells.valid)]
        for source, positions, values in zip(
            (maps.source, maps.reference), (pairing.of_map, pairing.of_reference), cells.values
        )
    )
    positions = np.where(cells.valid, np.where(new == old, 0, new + 1), len(legend))
    what = "changed, by their new class" if comparison.is_change else "differ, by the map's class"
    return class_panels(positions[None], (), grid, legend, f"The cells that {what}.")


def _difference_legend(comparison: MapComparison) -> Legend:
    same, prefix = ("Unchanged", "Now") if comparison.is_change else ("Correct", "Wrongly")
    classes = comparison.pairing.legend.classes[: comparison.pairing.of_map.max() + 1]
    different = (replace(entry, name=f"{prefix} {entry.name}") for entry in classes)
    return Legend((MapClass(0, same, "#e8ebee"), *different))


def _accuracies(comparison: MapComparison, shown: AreaFormat) -> ReportTable:
    matrix = comparison.matrix
    areas = (map(shown, column) for column in (matrix.map_totals, matrix.reference_totals))
    return accuracy_table(matrix, dict(zip(_titles(comparison, "Mapped", "Reference"), areas)))


def _changes(comparison: MapComparison, shown: AreaFormat) -> ReportTable:
    matrix = comparison.matrix
    before, after, kept = matrix.reference_totals, matrix.map_totals, np.diag(matrix.counts)
    areas = (map(shown, column) for column in (before, after, before - kept, after - kept))
    net = [("+" if area > 0 else "") + shown(area) for area in after - before]
    return ReportTable(
        ["Class", *_titles(comparison, "Before", "After", "Lost", "Gained", "Net")],
        list(zip(class_cells(matrix.legend), *areas, net)),
    )


def _transitions(comparison: MapComparison, found: Transitions, shown: AreaFormat) -> Section:
    title = "Largest changes" if comparison.is_change else "Largest confusions"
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
        *_axes(comparison)[::-1],
        "Value in the from-to map",
        "Cells",
        *_titles(comparison, "Area"),
        "Share",
    ]
    return Section(title, [ReportTable(header, list(zip(*columns)), text_columns=2)])


def _matrix(comparison: MapComparison, shown: AreaFormat) -> Section:
    caption = f"In {comparison.cell_areas.unit.name}."
    table = matrix_table(comparison.matrix, caption, shown, _axes(comparison))
    return Section("Change matrix" if comparison.is_change else "Confusion matrix", [table])


def _titles(comparison: MapComparison, *names: str) -> list[str]:
    return [f"{name}, {comparison.cell_areas.unit.symbol}" for name in names]


def _axes(comparison: MapComparison) -> tuple[str, str]:
    return ("To", "From") if comparison.is_change else MATRIX_AXES


def _cells(comparison: MapComparison) -> Section:
    stack = comparison.maps.stack
    blocks: list[Element] = [
        f"{counted(int(comparison.cells.sum()), 'cell')} were compared on the grid of "
        f"“{stack.base.name}”: {stack.grid.describe()}. "
        f"{area_basis(comparison.cell_areas)} {comparison.pairing.note}"
    ]
    return Section("Cells", [*blocks, *titled_bullets("Left out:", comparison.left_out)])
