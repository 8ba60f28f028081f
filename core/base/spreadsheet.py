"""Keeping text from being taken for a formula when a spreadsheet opens a CSV file."""

from __future__ import annotations

import re

_FORMULA = re.compile(r"'*\s*(?![+-]\d+([.,]\d+)?$)[=+\-@]")


def guarded(text: str) -> str:
    """With the apostrophe by which spreadsheets mark a cell as text, where it needs one."""
    return f"'{text}" if _FORMULA.match(text) else text


def unguarded(text: str) -> str:
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text
