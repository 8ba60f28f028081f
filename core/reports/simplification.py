"""The report of a simplified model: its nodes, and where it differs from the original."""

from __future__ import annotations

from ..base.defaults import READING_SECONDS
from ..base.progress import SILENT, Progress
from ..base.wording import percent
from ..figures.network import FigureView, network_png
from ..figures.thumbnails import drawn_cells
from ..maps.combined import Disagreement
from ..maps.preview import with_thinned_smoothing
from ..validation.simplifying import Simplified
from .document import (
    Caution,
    Element,
    Headlines,
    Picture,
    ReportTable,
    Section,
    TableCell,
    render_report,
)
from .map_pictures import band_picture
from .tables import node_table

_SIDE, _MOST_DRAWN = 500, 8


def simplification_report(result: Simplified, progress: Progress = SILENT) -> str:
    """Return the report as HTML."""
    agreement = (
        (percent(result.agreement), "of cells keep their class")
        if result.matrix
        else (f"{result.agreement:.3f}", "R² against the original")
    )
    opening: list[Element] = [
        *map(Caution, result.warnings()),
        Headlines([(str(result.node_count), "hidden nodes"), agreement]),
        f"The agreement says how well the copy's map follows that of {result.source}, and not "
        "how accurate either is.",
    ]
    png = network_png(
        result.model, result.stack, None, FigureView(most=_MOST_DRAWN), progress.part(0, 0.5)
    )
    nodes: list[Element] = [Picture(png, "Each node is drawn as a map."), node_table(result.model)]
    sections = [
        Section("Summary", opening),
        Section("What each node found", nodes),
        Section("Where the copy differs", _differences(result, progress.part(0.5, 1))),
    ]
    subtitle = f"A copy of {result.source}: {result.original.method.name}"
    return render_report("Simplified model", subtitle, sections)


def _differences(result: Simplified, progress: Progress) -> list[Element]:
    blocks: list[Element] = []
    if result.stack is not None:
        cells, _ = drawn_cells(result.model, result.stack, _SIDE, READING_SECONDS, progress)
        pair = (
            with_thinned_smoothing(it, cells, result.stack)
            for it in (result.original, result.model)
        )
        product = Disagreement(*pair)
        caption = (
            f"{product.layout.band_names[0]}. Scattered cells are of little concern. A whole patch "
            "is a place that the nodes do not explain."
        )
        plane = product.of_cells(cells, progress)[0]
        grid = result.stack.grid
        blocks.append(band_picture(plane, product.colouring, grid, caption, "Difference"))
    if result.matrix:
        colours = dict(zip(result.model.legend.names, result.model.legend.colours))
        rows: list[list[str | TableCell]] = [
            [
                TableCell(it.name, colours[it.name]),
                it.rival or "–",
                f"{it.cells:,}",
                percent(it.share),
            ]
            for it in result.classes()
        ]
        header = ["Class in the original", "Most often changed to", "Cells compared", "Unchanged"]
        blocks.append(ReportTable(header, rows, text_columns=2))
    return blocks
