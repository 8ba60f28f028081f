"""Keeping text from being taken for a formula when a spreadsheet opens a CSV file."""

from __future__ import annotations

import re

_FORMULA = re.compile(r"'*\s*(?![+-]\d+([.,]\d+)?$)[=+\-@]")


def guarded(text: str) -> str:
    """Return the text, after an apostrophe if a spreadsheet would take it for a formula."""
    return f"'{text}" if _FORMULA.match(text) else text


def unguarded(text: str) -> str:
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text
