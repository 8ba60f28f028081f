"""The parts of a report, and their rendering as one HTML file that needs nothing else."""

from __future__ import annotations

import configparser
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from pathlib import Path
from typing import Union

from ..base.templates import render_template

_END = "</main>"


@dataclass(frozen=True)
class TableCell:
    """A table cell with a colour swatch before its text, or shaded from -1 (red) to 1 (green)."""

    text: str
    swatch: str = ""
    shade: float = 0.0


@dataclass(frozen=True)
class ReportTable:
    """A table whose first `text_columns` are aligned left and the rest, as numbers, right."""

    header: Sequence[str | TableCell]
    rows: Sequence[Sequence[str | TableCell]]
    caption: str = ""
    text_columns: int = 1
    row_axis: str = ""  # with `column_axis`, the titles of a matrix's two axes
    column_axis: str = ""

    @classmethod
    def of_columns(
        cls, columns: Mapping[str, Iterable[str | TableCell]], caption: str = ""
    ) -> ReportTable:
        """Return the table of these columns, by their titles."""
        return cls(list(columns), list(zip(*columns.values())), caption)

    @property
    def is_crowded(self) -> bool:
        """Return whether the columns' titles are too many and too long to lie side by side."""
        titles = [it if isinstance(it, str) else it.text for it in self.header]
        return len(titles) > 8 and sum(map(len, titles)) > 80


@dataclass(frozen=True)
class Picture:
    data: bytes
    caption: str
    format: str = "png"  # or "svg"
    zoom: float = 1.0  # at which a PNG is shown

    @property
    def width(self) -> int:
        """Return the width to show a PNG at, from its header."""
        return round(int.from_bytes(self.data[16:20], "big") * self.zoom)


@dataclass(frozen=True)
class Code:
    """Text to be copied exactly, such as a command."""

    text: str
    caption: str = ""


@dataclass(frozen=True)
class Headlines:
    figures: Sequence[tuple[str, str]]  # (value, what it is)


@dataclass(frozen=True)
class Bullets:
    lines: Sequence[str]


@dataclass(frozen=True)
class Caution:
    text: str


# A str is a paragraph.
Element = Union[str, ReportTable, Picture, Headlines, Bullets, Caution, Code]


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Element]


def titled_bullets(title: str, lines: Sequence[str]) -> list[Element]:
    """Return a list under its title, or nothing if it has no lines."""
    return [title, Bullets(lines)] if lines else []


def render_report(title: str, subtitle: str, sections: Sequence[Section]) -> str:
    """Return a report as HTML, with the date and the version. Empty sections are left out."""
    made = f"Terraglass {version()}, {datetime.now().astimezone():%Y-%m-%d %H:%M (UTC%z)}"
    return render_template(
        "report.html", title=title, subtitle=subtitle, made=made, sections=sections
    )


def with_section(report: str, section: Section) -> str:
    """Return a rendered report with one more section at its end."""
    return report.replace(_END, render_template("sections.html", sections=[section]) + _END)


@cache
def version() -> str:
    """Return the version in metadata.txt, such as “3.0.0”."""
    metadata = configparser.ConfigParser(interpolation=None)
    metadata.read(Path(__file__).parents[2] / "metadata.txt", encoding="utf-8")
    return metadata["general"]["version"]
