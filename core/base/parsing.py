"""Reading the lists and numbers that users type."""

from __future__ import annotations

import math
import re

DECIMAL_MARKS = {"automatic": "", "point": ".", "comma": ","}


def split_list(text: str) -> list[str]:
    """Return the items between commas, semicolons and line ends. An item may hold spaces."""
    return list(filter(None, map(str.strip, re.split("[,;\n]", text))))


def split_words(text: str) -> list[str]:
    """Return the items between commas, semicolons and spaces."""
    return re.findall(r"[^,;\s]+", text)


def number_in(text: str) -> float:
    """Return the finite number that the text spells, or NaN."""
    try:
        number = float(text.replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        return math.nan
    return number if math.isfinite(number) else math.nan


def is_text(value: object) -> bool:
    """Return whether it is text without a NUL or half a surrogate pair, which JSON can spell."""
    return isinstance(value, str) and not re.search("[\0\ud800-\udfff]", value)
