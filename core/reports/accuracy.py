"""An error matrix as tables for a report."""

from __future__ import annotations

from ..assessment.matrix import ErrorMatrix
from ..samples.legend import Legend
from .document import Cell, Table, percent


def class_cells(legend: Legend) -> list[Cell]:
    return [Cell(entry.name, entry.colour) for entry in legend.classes]


def matrix_table(matrix: ErrorMatrix, caption: str) -> Table:
    """Shaded by each cell's share of its reference class."""
    names, totals = class_cells(matrix.legend), matrix.reference_totals

    def shaded(row: int, column: int) -> Cell:
        count = matrix.counts[row, column]
        share = count / totals[column] if count else 0.0
        return Cell(f"{count:,}" if count else "·", shade=share if row == column else -share)

    rows: list[list[str | Cell]] = [
        [name, *(shaded(row, column) for column in range(len(names))), f"{total:,}"]
        for row, (name, total) in enumerate(zip(names, matrix.map_totals))
    ]
    if matrix.rejected.any():
        counts = (*matrix.rejected, matrix.rejected.sum())
        rows.append(["Rejected", *(f"{count:,}" for count in counts)])
    rows.append(["Total", *(f"{count:,}" for count in (*totals, totals.sum()))])
    return Table(
        ["", *names, "Total"], rows, caption, row_axis="Mapped as", column_axis="Reference class"
    )


def class_accuracy_table(matrix: ErrorMatrix) -> Table:
    figures = zip(matrix.reference_totals, matrix.users, matrix.producers, matrix.f1)
    return Table(
        ["Class", "Samples", "User's accuracy", "Producer's accuracy", "F1"],
        [
            [name, f"{count:,}", *map(percent, shares)]
            for name, (count, *shares) in zip(class_cells(matrix.legend), figures)
        ],
        "User's accuracy: of what is mapped as the class, the share that is right. "
        "Producer's accuracy: of what truly is the class, the share that is found.",
    )
