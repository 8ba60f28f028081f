"""Reading a field as numbers, also where they are stored as text."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import islice

import numpy as np

from ..base.errors import InputError
from ..base.spreadsheet import unguarded
from ..rasters.source import LARGEST_VALUE

_BLANKS = ("", "-", "?", ".", "na", "n/a", "#n/a", "nan", "null", "none", "nodata")
_NO_NUMBER = re.compile(r"#[\w/]+[!?]|[+-]?inf(inity)?")  # such as #DIV/0!
_FILLS = (-9999, -32768, -99999)
_SPACING = re.compile(r"[\s'’]")
_BY_DECIMAL_MARK = {
    ".": re.compile(r"[+-]?(\d*|[1-9]\d{0,2}(,\d{3})+)(\.\d*)?(e[+-]?\d+)?"),
    ",": re.compile(r"[+-]?(\d*|[1-9]\d{0,2}(\.\d{3})+)(,\d*)?(e[+-]?\d+)?"),
}


def read_numbers(column: Sequence[object], subject: str, lenient: bool = False) -> np.ndarray:
    """Return a column as float64, with NaN for blanks. `subject` names it in messages.

    Text that is no number is refused, or if `lenient`, is a blank too.
    """
    try:
        numbers = np.array(column, dtype=float)
    except (TypeError, ValueError):
        numbers = _parse(column, subject, lenient)
    return np.where(np.abs(numbers) < LARGEST_VALUE, numbers, np.nan)


def is_numeric(column: Sequence[object]) -> bool:
    """Return whether most of a column's entries that are not blank are numbers."""
    filled = (text for text in map(_tidy, column) if text not in _BLANKS)
    texts = list(islice(filled, 200))
    return sum(bool(_decimal_marks(text)) for text in texts) > len(texts) / 2


def without_fill(numbers: np.ndarray) -> np.ndarray:
    """Return the numbers with NaN for a fill such as -9999 that lies far below the others."""
    filled = np.isin(numbers, _FILLS)
    if filled.any() and not (numbers[~filled] < max(_FILLS) / 2).any():
        return np.where(filled, np.nan, numbers)
    return numbers


def _parse(column: Sequence[object], subject: str, lenient: bool) -> np.ndarray:
    texts = {value: _tidy(value) for value in column}
    marks = {text: _decimal_marks(text) for text in texts.values() if text not in _BLANKS}
    proven = {found for found in marks.values() if len(found) == 1}
    numbers = {}
    for value, text in texts.items():
        mark = marks.get(text)
        if mark is None or (lenient and not mark):
            numbers[value] = np.nan
            continue
        if len(mark) == 2 and len(proven) == 1 and isinstance(value, str):
            (mark,) = proven
        if not mark or (len(mark) == 2 and "," in text):
            trouble = (
                "Its comma may mark decimals or thousands. Write the numbers with a decimal point."
                if mark
                else "That is not a number. Correct it, or leave it empty."
            )
            row = list(column).index(value) + 1
            raise InputError(f"{subject} holds “{value}” in row {row:,}. {trouble}")
        numbers[value] = float(text.replace("," if "." in mark else ".", "").replace(",", "."))
    return np.array([numbers[value] for value in column])


def _decimal_marks(text: str) -> str:
    """Return those of "." and "," under which the text is a number."""
    if not re.match(r"[+-]?[.,]?\d", text):
        return ""
    return "".join(mark for mark, form in _BY_DECIMAL_MARK.items() if form.fullmatch(text))


def _tidy(value: object) -> str:
    text = "" if value is None else unguarded(str(value))
    text = _SPACING.sub("", text).replace("\N{MINUS SIGN}", "-").casefold()
    return "" if _NO_NUMBER.fullmatch(text) else text.removesuffix("%") or text
