"""A table or point layer in memory, ready to be written in any format."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count
from numbers import Integral, Real
from typing import Any, Union

import numpy as np

from ..base.progress import Progress
from ..targets.legend import Legend
from .fields import CLASS_FIELD

Column = Union[Sequence[Any], np.ndarray]
_BATCH_VALUES = 20_000
# Names that formats keep for a feature's number or its place.
_RESERVED = ("fid", "ogc_fid", "objectid", "geom", "geometry", "shape", "wkt", "x", "y")
# Names that are not taken for inputs when a table is read.
_NOT_INPUTS = ("id", "layer", "path")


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


def free_names(names: Iterable[str], taken: Iterable[str] = ()) -> list[str]:
    """Return `distinct_names` for new fields, which avoid the names that have a meaning."""
    return distinct_names(names, (*taken, *_RESERVED, *_NOT_INPUTS))


def distinct_names(
    names: Iterable[str], taken: Iterable[str] = (), most_bytes: int = sys.maxsize
) -> list[str]:
    """Return names that differ, in any letter case, from each other and from the taken ones."""
    used, distinct = {name.casefold() for name in taken}, []
    for name in names:
        for number in count(1):
            end = f"_{number}" if number > 1 else ""
            candidate = whole_letters(name.encode()[: most_bytes - len(end)]) + end
            if candidate.casefold() not in used:
                break
        used.add(candidate.casefold())
        distinct.append(candidate)
    return distinct


def whole_letters(part: bytes) -> str:
    """Return a part of a text in UTF-8, without any letter that the cut went through."""
    return part.decode(errors="ignore")


def _plain(column: Column, kind: type) -> list[Any]:
    values = column.tolist() if isinstance(column, np.ndarray) else column
    return [None if value is None or value != value else kind(value) for value in values]
