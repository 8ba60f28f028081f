"""The tables and the formats of numbers that several reports share."""

from __future__ import annotations

import csv
import io
import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Callable

from ..base.wording import guarded, percent
from ..maps.captions import node_captions
from ..models.model import Model
from ..targets.legend import Legend
from ..targets.matrix import ErrorMatrix
from .document import ReportTable, TableCell

MATRIX_AXES = "Mapped as", "Reference class"  # the rows, and the columns
USERS_MEANING = "of what is mapped as the class, the share that is right."
PRODUCERS_MEANING = "of what truly is the class, the share that is found."

_MOST_NODES = 16


def short_number(value: float, signed: bool = False) -> str:
    """Return a value to three digits, and a large one whole."""
    sign = "+" if signed else ""
    return f"{value:{sign},.0f}" if abs(value) >= 999.5 else f"{value:{sign}.3g}"


def coefficient(value: float) -> str:
    return f"{value:.3f}" if math.isfinite(value) else "–"


def percentage_points(share: float) -> str:
    return f"{round(100 * float(share), 1) + 0:.1f}"  # adding 0 drops the sign of -0.0


def class_cells(legend: Legend) -> list[TableCell]:
    return [TableCell(entry.name, entry.colour) for entry in legend.classes]


def matrix_table(
    matrix: ErrorMatrix,
    caption: str,
    shown: Callable[[float], str] = "{:,}".format,
    axes: tuple[str, str] = MATRIX_AXES,
) -> ReportTable:
    """Return the matrix, shaded by each cell's share of its column. `shown` writes a number."""
    names, totals = class_cells(matrix.legend), matrix.reference_totals

    def shaded(row: int, column: int) -> TableCell:
        count = matrix.counts[row, column]
        share = count / totals[column] if count else 0.0
        return TableCell(shown(count) if count else "0", shade=share if row == column else -share)

    table = matrix.with_totals()
    rows: list[list[str | TableCell]] = [
        [name, *(shaded(row, column) for column in range(len(names))), shown(table[row, -1])]
        for row, name in enumerate(names)
    ]
    margins = table[len(names) :]
    titles = ["Rejected", "Total"][-len(margins) :]
    rows += [[title, *map(shown, own)] for title, own in zip(titles, margins)]
    return ReportTable(["", *names, "Total"], rows, caption, 1, *axes)


def matrix_csv(matrix: ErrorMatrix) -> str:
    """Return the matrix as CSV, laid out as `matrix_table` but without the totals."""
    names, text = [guarded(name) for name in matrix.legend.names], io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(["{} (rows) / {} (columns)".format(*MATRIX_AXES), *names])
    writer.writerows([name, *row] for name, row in zip(names, matrix.counts.tolist()))
    if matrix.rejected.any():
        writer.writerow(["Rejected", *matrix.rejected.tolist()])
    return text.getvalue()


def accuracy_table(
    matrix: ErrorMatrix,
    sizes: Mapping[str, Iterable[str]] | None = None,
    accuracies: Sequence[Iterable[str]] = (),
) -> ReportTable:
    """Return each class's user's and producer's accuracy and F1.

    `sizes` are columns in place of the number of samples, and `accuracies` the three columns'
    texts in place of the matrix's own figures.
    """
    users, producers, f1 = accuracies or [
        map(percent, shares) for shares in (matrix.users, matrix.producers, matrix.f1)
    ]
    columns: dict[str, Iterable[str | TableCell]] = {
        "Class": class_cells(matrix.legend),
        **(sizes or {"Samples": map("{:,}".format, matrix.reference_totals)}),
        "User's accuracy": users,
        "Producer's accuracy": producers,
        "F1": f1,
    }
    return ReportTable.of_columns(
        columns, f"User's accuracy: {USERS_MEANING} Producer's accuracy: {PRODUCERS_MEANING}"
    )


def node_table(model: Model) -> ReportTable:
    """Return the hidden nodes that matter most, with similar nodes in one row."""
    captions = node_captions(model)
    leaders = [caption for caption in captions if not caption.similar_to]
    rows = []
    for leader in leaders[:_MOST_NODES]:
        group = [leader, *(it for it in captions if it.similar_to == leader.name)]
        share = percent(sum(it.importance for it in group), 0)
        rows.append([", ".join(it.name for it in group), leader.text, share])
    caption = "Nodes that share a row are similar: their maps are nearly the same."
    if len(rows) < len(leaders):
        caption += f" These are the first {len(rows)} of {len(leaders):,} rows."
    header = ["Node", "Meaning", "Share of the effect"]
    return ReportTable(header, rows, caption if len(rows) < len(captions) else "", text_columns=2)
