"""Small pieces of the text that users read."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import SupportsInt

_FORMULA = re.compile(r"'*\s*(?![+-]\d+([.,]\d+)?$)[=+\-@]")
_LEAST_SHARED = 20  # characters, as in the name of a satellite scene


def counted(count: int, noun: str, plural: str = "") -> str:
    """Return a text such as '1 cell' or '2,048 cells'."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def tallied(*entries: tuple[SupportsInt, str, str]) -> list[str]:
    """Return a note for each (count, noun, rest of the sentence) whose count is not 0."""
    return [f"{counted(int(count), noun)} {rest}" for count, noun, rest in entries if count]


def percent(fraction: float, digits: int = 1) -> str:
    return "–" if math.isnan(fraction) else f"{100 * fraction:.{digits}f}\N{NO-BREAK SPACE}%"


def printable(text: str | bytes) -> str:
    """Return the text without control characters. Bytes that are not UTF-8 count as cp1252."""
    if isinstance(text, bytes):
        text = text.decode(errors="surrogateescape")
    text = re.sub(
        "[\udc80-\udcff]",
        lambda byte: bytes([ord(byte[0]) % 256]).decode("cp1252", "replace"),
        text,
    )
    return re.sub("[\0-\b\x0e-\x1f\x7f\ud800-\udfff]", "", text)


def joined(words: Sequence[str]) -> str:
    """Return "a, b and c"."""
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def listed(names: Iterable[object], most: int = 20) -> str:
    """Return a text such as '“a”, “b” and 7 more'."""
    quoted = [f"“{name}”" for name in names]
    rest = f" and {len(quoted) - most:,} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + rest


def short_names(names: Sequence[str]) -> list[str]:
    """Return long names without the words that they begin with in common, such as "B4".

    A name stays whole where another would read the same, as the bands of two scenes would.
    """
    starts = [[name[: gap.end()] for gap in re.finditer(r"[_. ](?=.)", name)] for name in names]
    uses = Counter(start for own in starts for start in own)
    short = []
    for name, own in zip(names, starts):
        shared = [it for it in own if uses[it] > 1 and len(it) >= _LEAST_SHARED]
        # The start that most names have, so that "Red edge 1" and "Red edge 2" keep their words.
        start = max(shared, key=lambda it: (uses[it], len(it)), default="")
        short.append(name.removeprefix(start))
    readings = Counter([*short, *names])
    return [it if readings[it] == 1 else name for it, name in zip(short, names)]


def guarded(text: str) -> str:
    """Return the text, after an apostrophe if a spreadsheet would take it for a formula."""
    return f"'{text}" if _FORMULA.match(text) else text


def unguarded(text: str) -> str:
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text


def length_in_words(metres: float) -> str:
    return f"{metres:,.0f} m" if metres >= 100 else f"{metres:.3g} m"
