"""Reading a field as numbers, also where they are stored as text."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from ..base.errors import AmbiguousInputError, InputError
from ..base.wording import unguarded
from ..rasters.source import LARGEST_VALUE
from ..rasters.undeclared import fills_in

_BLANKS = ("", "-", "?", ".", "na", "n/a", "#n/a", "nan", "null", "none", "nodata")
_NO_NUMBER = re.compile(r"#[\w/]+[!?]|[+-]?inf(inity)?")  # such as #DIV/0!
_SPACING = re.compile(r"[\s'’]")
_BY_DECIMAL_MARK = {
    ".": re.compile(r"[+-]?(\d*|[1-9]\d{0,2}(,\d{3})+)(\.\d*)?(e[+-]?\d+)?"),
    ",": re.compile(r"[+-]?(\d*|[1-9]\d{0,2}(\.\d{3})+)(,\d*)?(e[+-]?\d+)?"),
}


class Notation(NamedTuple):
    """The evidence for a table's decimal mark, which settles ambiguous numbers such as 1.398."""

    stated: str = ""  # by the user
    shown: frozenset[str] = frozenset()  # by the table's other numbers

    def beside(self, columns: Iterable[Sequence[object]]) -> Notation:
        """Return the notation with the decimal marks that these columns show."""
        texts = (text for column in columns for text in _first_entries(column))
        return self._replace(shown=frozenset(map(_decimal_marks, texts)) & {".", ","})

    def mark_of(self, text: str) -> str:
        """Return the decimal mark of a number that reads both ways, or "" if it is in doubt."""
        if self.stated:
            return self.stated
        if "," in text:
            return "," if self.shown == {","} else ""
        return "" if "." in text and "," in self.shown else "."


UNKNOWN_NOTATION = Notation()


def read_numbers(
    column: Sequence[object],
    subject: str,
    lenient: bool = False,
    notation: Notation = UNKNOWN_NOTATION,
) -> np.ndarray:
    """Return a column as float64, with NaN for blanks. `subject` names it in messages.

    Text that is no number is refused, or if `lenient`, is a blank too.
    """
    try:
        numbers = np.array(column, dtype=float) if notation.mark_of(".") == "." else None
    except (TypeError, ValueError):
        numbers = None
    if numbers is None:
        numbers = _parse(column, subject, lenient, notation)
    return np.where(np.abs(numbers) < LARGEST_VALUE, numbers, np.nan)


def rough_numbers(column: Sequence[object]) -> np.ndarray:
    """Return a column's numbers and NaN for all else, without asking about decimal marks."""
    return read_numbers(column, "", True, Notation("."))


def is_numeric(column: Sequence[object]) -> bool:
    """Return whether most of a column's entries that are not blank are numbers."""
    texts = _first_entries(column)
    return sum(bool(_decimal_marks(text)) for text in texts) > len(texts) / 2


def without_fill(numbers: np.ndarray) -> np.ndarray:
    """Return the numbers with NaN for fills such as -9999."""
    return np.where(np.isin(numbers, list(fills_in(numbers))), np.nan, numbers)


def _parse(column: Sequence[object], subject: str, lenient: bool, notation: Notation) -> np.ndarray:
    texts = {value: _tidy(value) for value in column}
    marks = {text: _decimal_marks(text) for text in texts.values() if text not in _BLANKS}
    proven = frozenset(marks.values()) & {".", ","}
    if len(proven) == 1:
        notation = Notation(min(proven))
    else:
        notation = notation._replace(shown=notation.shown | proven)
    numbers = {}
    for value, text in texts.items():
        mark = marks.get(text)
        if mark is None or (lenient and not mark):
            numbers[value] = np.nan
            continue
        if len(mark) == 2:
            mark = notation.mark_of(text) if isinstance(value, str) else "."
        if not mark:
            found = f"{subject} holds “{value}” in row {list(column).index(value) + 1:,}."
            if not marks[text]:
                raise InputError(f"{found} That is not a number. Correct it, or leave it empty.")
            raise AmbiguousInputError(
                f"{found} Its {'comma' if ',' in text else 'point'} may mark decimals or "
                "thousands. Set the decimal mark (DECIMAL_MARK), or write all numbers with a "
                "decimal point and no mark for thousands.",
                {f"Decimal {name}": {"DECIMAL_MARK": name} for name in ("point", "comma")},
            )
        numbers[value] = float(text.replace("," if mark == "." else ".", "").replace(",", "."))
    return np.array([numbers[value] for value in column])


def _first_entries(column: Sequence[object]) -> list[str]:
    return list(islice((text for text in map(_tidy, column) if text not in _BLANKS), 200))


def _decimal_marks(text: str) -> str:
    """Return those of "." and "," under which the text is a number."""
    if not re.match(r"[+-]?[.,]?\d", text):
        return ""
    return "".join(mark for mark, form in _BY_DECIMAL_MARK.items() if form.fullmatch(text))


def _tidy(value: object) -> str:
    text = "" if value is None else unguarded(str(value))
    text = _SPACING.sub("", text).replace("\N{MINUS SIGN}", "-").casefold()
    return "" if _NO_NUMBER.fullmatch(text) else text.removesuffix("%") or text
