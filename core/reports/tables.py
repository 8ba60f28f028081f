"""The tables and the formats of numbers that several reports share."""

from __future__ import annotations

import csv
import io
from collections.abc import Sequence

import numpy as np

from ..base.wording import guarded, percent
from ..maps.captions import node_captions
from ..models.model import Model
from ..targets.legend import Legend
from ..targets.matrix import ErrorMatrix
from .document import ReportTable, TableCell

_ROWS, _COLUMNS = "Mapped as", "Reference class"

_MOST_NODES = 16


def class_cells(legend: Legend) -> list[TableCell]:
    return [TableCell(entry.name, entry.colour) for entry in legend.classes]


def matrix_table(matrix: ErrorMatrix, caption: str) -> ReportTable:
    """Return the matrix, shaded by each cell's share of its column. Areas are shown as per cent."""
    names, totals = class_cells(matrix.legend), matrix.reference_totals
    counted = matrix.counts.dtype.kind != "f"

    def shown(number: float) -> str:
        return f"{number:,}" if counted else f"{100 * number:.2f}"

    def shaded(row: int, column: int) -> TableCell:
        count = matrix.counts[row, column]
        share = count / totals[column] if count else 0.0
        return TableCell(shown(count) if count else "0", shade=share if row == column else -share)

    rows: list[list[str | TableCell]] = [
        [name, *(shaded(row, column) for column in range(len(names))), shown(total)]
        for row, (name, total) in enumerate(zip(names, matrix.map_totals))
    ]
    if matrix.rejected.any():
        rows.append(["Rejected", *map(shown, (*matrix.rejected, matrix.rejected.sum()))])
    rows.append(["Total", *map(shown, (*totals, totals.sum()))])
    return ReportTable(["", *names, "Total"], rows, caption, row_axis=_ROWS, column_axis=_COLUMNS)


def matrix_csv(matrix: ErrorMatrix) -> str:
    """Return the matrix as CSV, laid out as `matrix_table` but without the totals."""
    names, text = [guarded(name) for name in matrix.legend.names], io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow([f"{_ROWS} (rows) / {_COLUMNS} (columns)", *names])
    writer.writerows([name, *row] for name, row in zip(names, matrix.counts.tolist()))
    if matrix.rejected.any():
        writer.writerow(["Rejected", *matrix.rejected.tolist()])
    return text.getvalue()


def class_accuracy_table(matrix: ErrorMatrix) -> ReportTable:
    users, producers = ([percent(s) for s in shares] for shares in (matrix.users, matrix.producers))
    return accuracy_table(matrix, users, producers, matrix.f1)


def accuracy_table(
    counts: ErrorMatrix, users: Sequence[str], producers: Sequence[str], f1: np.ndarray
) -> ReportTable:
    samples = (f"{count:,}" for count in counts.reference_totals)
    return ReportTable(
        ["Class", "Samples", "User's accuracy", "Producer's accuracy", "F1"],
        list(zip(class_cells(counts.legend), samples, users, producers, map(percent, f1))),
        "User's accuracy: of what is mapped as the class, the share that is right. "
        "Producer's accuracy: of what truly is the class, the share that is found.",
    )


def node_table(model: Model) -> ReportTable:
    """Return the hidden nodes that matter most, each with the twins that it stands for."""
    captions = node_captions(model)
    leaders = [caption for caption in captions if not caption.twin_of]
    rows = []
    for leader in leaders[:_MOST_NODES]:
        group = [leader, *(it for it in captions if it.twin_of == leader.name)]
        share = percent(sum(it.importance for it in group), 0)
        rows.append([", ".join(it.name for it in group), leader.text, share])
    caption = "Nodes that share a row are twins: their maps are nearly the same."
    if len(rows) < len(leaders):
        caption += f" These are the first {len(rows)} of {len(leaders):,} rows."
    header = ["Node", "Meaning", "Share of the effect"]
    return ReportTable(header, rows, caption if len(rows) < len(captions) else "", text_columns=2)
