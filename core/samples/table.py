"""A table or point layer in memory, ready to be written in any format."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Integral, Real
from typing import Any, Union

import numpy as np

from ..base.progress import Progress
from ..targets.legend import Legend
from .fields import CLASS_FIELD

Column = Union[Sequence[Any], np.ndarray]
_BATCH_VALUES = 20_000


@dataclass(frozen=True, eq=False)
class Table:
    """Columns of whole numbers, real numbers or text. None and NaN are written as NULL."""

    columns: Mapping[str, Column]
    points: np.ndarray | None = None  # (rows, 2)
    crs: str = ""
    legend: Legend | None = None  # colours the points by their labels in `class_field`
    class_field: str = CLASS_FIELD
    kinds: Mapping[str, type] = field(default_factory=dict)  # for columns that may be all NULL

    def __len__(self) -> int:
        return len(next(iter(self.columns.values())))

    def kind(self, name: str) -> type:
        """Return a column's type: int, float or str."""
        column = self.columns[name]
        if name in self.kinds:
            return self.kinds[name]
        if isinstance(column, np.ndarray) and column.dtype.kind != "O":
            return {"i": int, "u": int, "b": int, "f": float}.get(column.dtype.kind, str)
        types = set(map(type, column)) - {type(None)}
        if not types or not all(issubclass(found, Real) for found in types):
            return str
        return int if all(issubclass(found, Integral) for found in types) else float

    def rows(self, progress: Progress) -> Iterator[tuple[list[float] | None, tuple[Any, ...]]]:
        """Yield each row's point, and its values as Python's own types."""
        kinds = [self.kind(name) for name in self.columns]
        step = _BATCH_VALUES // (len(kinds) + 4) + 1
        for start in range(0, len(self), step):
            progress.advance(start / len(self))
            part = slice(start, start + step)
            columns = [_plain(c[part], kind) for c, kind in zip(self.columns.values(), kinds)]
            points = [None] * step if self.points is None else self.points[part].tolist()
            yield from zip(points, zip(*columns))


def _plain(column: Column, kind: type) -> list[Any]:
    values = column.tolist() if isinstance(column, np.ndarray) else column
    return [None if value is None or value != value else kind(value) for value in values]
