"""Finding a spreadsheet's samples between the titles above its header and the totals below."""

from __future__ import annotations

import re
from collections.abc import Sequence

import numpy as np

from ..base.progress import Progress
from ..targets.legend import label_key
from .layers import Features, FeatureSource, find_field
from .numbers import is_numeric, rough_numbers

_MADE_UP = re.compile(r"field_?\d+", re.IGNORECASE)
_SUMMARY = re.compile(r"(grand )?totals?|sum|mean|average")
# Alone, these may be a person or a place.
_FURTHER_SUMMARY = re.compile(r"median|m(in|ax)(imum)?|sd|st\.? ?dev")
_TITLE_ROWS = 20
_SUMMED_FIELDS = 5  # that are checked
_ROUNDING = 0.005  # by which a total that a spreadsheet shows may differ from the sum


class Spreadsheet:
    """A `FeatureSource` of only a table's samples, under the names in its header.

    GDAL and QGIS make names up if the first row is a title or holds numbers, such as wavelengths.
    """

    def __init__(self, layer: FeatureSource, target: str, progress: Progress) -> None:
        """Find the header, which is the row that names the field `target`."""
        self.name, self.crs, self.unread = layer.name, layer.crs, layer.unread
        self.fields, self._layer, self._progress = list(layer.fields), layer, progress
        self._whole: Features | None = None
        self._first = 0
        made_up = [bool(_MADE_UP.fullmatch(name)) for name in self.fields]
        is_named = label_key(target) in map(label_key, self.fields)
        # A title names the first field, and at most a few others.
        if any(made_up) and (all(made_up[1:]) or not is_named):
            self._whole = layer.read(layer.fields)
            self._take_header(self._whole[2], target)
            if is_named and not self._first:  # the target may be a field in another letter case
                self._take_header(self._whole[2], find_field(layer, target))

    def renamed(self, name: str) -> str:
        """Return the header's name for a field that was chosen by the name that QGIS shows."""
        renames, key = dict(zip(self._layer.fields, self.fields)), label_key(name)
        if name in renames or key in map(label_key, self.fields):
            return renames.get(name, name)
        return next((new for old, new in renames.items() if label_key(old) == key), name)

    def read(self, names: Sequence[str]) -> Features:
        """Return the samples' WKB, their ids, and a column for each field. The first has labels."""
        geometries, ids, columns = self._whole or self._layer.read(names)
        if self._whole:
            columns = [columns[self.fields.index(name)] for name in names]
        end = len(ids)
        while end > self._first and not geometries[end - 1]:
            if any(label_key(column[end - 1]) is not None for column in columns):
                if not _ends_in_summary([column[self._first : end] for column in columns]):
                    break
                self._progress.log(
                    f"Row {end - self._first:,} sums up the others: it is no sample."
                )
            end -= 1
        rows = slice(self._first, end)
        return geometries[rows], ids[rows], [column[rows] for column in columns]

    def _take_header(self, columns: list[list[object]], target: str) -> None:
        for number, row in enumerate(zip(*(column[:_TITLE_ROWS] for column in columns))):
            keys = list(map(label_key, row))
            if 2 * keys.count(None) >= len(keys):
                continue
            if target in self.fields:
                if not _is_header(row, columns[self.fields.index(target)], number):
                    return
            elif label_key(target) not in keys:
                continue
            for place, (cell, key) in enumerate(zip(row, keys)):
                if key is not None and key not in keys[:place]:
                    self.fields[place] = str(key if isinstance(key, int) else cell).strip()
            self._first = number + 1
            return


def _is_header(row: Sequence[object], labels: Sequence[object], number: int) -> bool:
    """Return whether a row's label is a word that no other has, and any numbers run in order."""
    label, numbers = labels[number], rough_numbers(row)
    steps = np.sign(np.diff(numbers[np.isfinite(numbers)]))
    return not is_numeric([label]) and labels.count(label) == 1 and abs(steps.sum()) == len(steps)


def _ends_in_summary(columns: list[list[object]]) -> bool:
    """Return whether the last row holds the sums of the others, or is named as their summary."""
    labels = columns[0]
    if (
        label_key(labels[-1]) is not None
        and labels.count(labels[-1]) > 1
        and not is_numeric(labels)
    ):
        return False
    words = [str(label_key(it[-1])).rstrip(":") for it in columns if _ends_in_own_text(it)]
    if any(map(_SUMMARY.fullmatch, words)):
        return True
    if any(map(_FURTHER_SUMMARY.fullmatch, words)) and len(labels) > 1:
        return _ends_in_summary([column[:-1] for column in columns])
    filled = [column for column in columns if is_numeric(column[-1:])][:_SUMMED_FIELDS]
    sums = [_ends_in_sum(rough_numbers(column)) for column in filled]
    return sum(sums) > max(1, len(sums) / 2)


def _ends_in_own_text(column: list[object]) -> bool:
    return isinstance(label_key(column[-1]), str) and column.count(column[-1]) == 1


def _ends_in_sum(numbers: np.ndarray) -> bool:
    others = np.nan_to_num(numbers[:-1])
    is_sum = abs(others.sum() - numbers[-1]) < _ROUNDING * abs(numbers[-1])
    return bool(is_sum and np.count_nonzero(others) > 2)
