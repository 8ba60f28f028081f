"""An error matrix as tables for a report."""

from __future__ import annotations

import csv
import io
from collections.abc import Sequence

import numpy as np

from ..base.wording import guarded, percent
from ..targets.legend import Legend
from ..targets.matrix import ErrorMatrix
from .document import Table, TableCell

_ROWS, _COLUMNS = "Mapped as", "Reference class"


def class_cells(legend: Legend) -> list[TableCell]:
    return [TableCell(entry.name, entry.colour) for entry in legend.classes]


def matrix_table(matrix: ErrorMatrix, caption: str) -> Table:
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
    return Table(["", *names, "Total"], rows, caption, row_axis=_ROWS, column_axis=_COLUMNS)


def matrix_csv(matrix: ErrorMatrix) -> str:
    """Return the matrix as CSV, laid out as `matrix_table` but without the totals."""
    names, text = [guarded(name) for name in matrix.legend.names], io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow([f"{_ROWS} (rows) / {_COLUMNS} (columns)", *names])
    writer.writerows([name, *row] for name, row in zip(names, matrix.counts.tolist()))
    if matrix.rejected.any():
        writer.writerow(["Rejected", *matrix.rejected.tolist()])
    return text.getvalue()


def class_accuracy_table(matrix: ErrorMatrix) -> Table:
    users, producers = ([percent(s) for s in shares] for shares in (matrix.users, matrix.producers))
    return accuracy_table(matrix, users, producers, matrix.f1)


def accuracy_table(
    counts: ErrorMatrix, users: Sequence[str], producers: Sequence[str], f1: np.ndarray
) -> Table:
    samples = (f"{count:,}" for count in counts.reference_totals)
    return Table(
        ["Class", "Samples", "User's accuracy", "Producer's accuracy", "F1"],
        list(zip(class_cells(counts.legend), samples, users, producers, map(percent, f1))),
        "User's accuracy: of what is mapped as the class, the share that is right. "
        "Producer's accuracy: of what truly is the class, the share that is found.",
    )
