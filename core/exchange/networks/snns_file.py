"""The text of an SNNS .net file, as units and their links."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from typing import Callable, NamedTuple, TypeVar

from ...base import limits
from ...base.errors import InputError
from ...base.progress import Progress

Number = TypeVar("Number", int, float)
_UNITS = limits.Limit("units", limits.INPUTS.most + limits.NODES.most)


@dataclass
class Unit:
    number: int
    name: str
    role: str  # i, h or o for input, hidden or output; other letters mark special units
    bias: float
    activation: str
    output_function: str
    links: dict[int, float] = field(default_factory=dict)  # weights by source unit


class NetFile(NamedTuple):
    header: dict[str, str]
    units: dict[int, Unit]


class _Row(NamedTuple):
    line: int
    cells: list[str]

    def cell(self, position: int) -> str:
        return self.cells[position] if position < len(self.cells) else ""

    def number(self, kind: Callable[[str], Number], text: str) -> Number:
        try:
            return kind(text)
        except ValueError:
            raise self.fault(f"“{text.strip()[:40]}” stands where a number belongs") from None

    def fault(self, what: str) -> InputError:
        return InputError(f"On line {self.line:,}, {what}.")


def parse_net(text: str, progress: Progress) -> NetFile:
    if not text.lstrip().startswith("SNNS network definition file"):
        raise InputError("It does not start with “SNNS network definition file”.")
    header, tables = _split(text, progress)
    units = _units(tables)
    _add_links(units, tables.get("connection definition", []), progress)
    links = sum(len(unit.links) for unit in units.values())
    for what, found in (("units", len(units)), ("connections", links)):
        declared = header.get(f"no. of {what}", "no")
        if declared != str(found):
            raise InputError(
                f"It is cut short or damaged: it declares {declared[:20]} {what} and holds {found}."
            )
    return NetFile(header, units)


def _split(text: str, progress: Progress) -> tuple[dict[str, str], dict[str, list[_Row]]]:
    """Return the `key : value` lines, and the rows between each section's two ruled lines."""
    header: dict[str, str] = {}
    tables: dict[str, list[_Row]] = {}
    section, rules = "", 0
    for number, line in enumerate(map(str.strip, text.splitlines()), start=1):
        progress.check()
        if not line or line.startswith("#"):
            continue
        key, _, value = line.partition(":")
        if line.startswith("--"):
            rules += 1
        elif rules == 1:
            tables[section].append(_Row(number, [cell.strip() for cell in line.split("|")]))
        elif key.strip().endswith(" section"):
            section, rules = key.strip().removesuffix(" section"), 0
        elif not section:
            header[key.strip()] = value.strip()
        tables.setdefault(section, [])
    if rules == 1:
        raise InputError("It is cut short: its last table has no closing line.")
    return header, tables


def _units(tables: dict[str, list[_Row]]) -> dict[int, Unit]:
    """Return the units. A blank cell takes the value of the unit's type, or else the default."""
    rows = tables.get("unit definition", [])
    _UNITS.check(len(rows), "It")
    blank = _Row(0, [])
    default = next(iter(tables.get("unit default", [])), blank)
    types = {row.cell(0): row for row in tables.get("type definition", []) if row.cell(0)}
    units: dict[int, Unit] = {}
    for row in rows:
        kind = types.get(row.cell(1), blank)
        if row.cell(9) or kind.cell(3):
            raise row.fault("a unit has sites, and only plain weighted sums can be read")
        if row.cell(1) and kind is blank:
            raise row.fault(f"the unit type “{row.cell(1)[:40]}” is not defined")
        unit = Unit(
            row.number(int, row.cell(0)),
            row.cell(2),
            row.cell(5) or default.cell(2) or "h",
            row.number(float, row.cell(4) or default.cell(1) or "0"),
            row.cell(7) or kind.cell(1) or default.cell(5) or "Act_Logistic",
            row.cell(8) or kind.cell(2) or default.cell(6) or "Out_Identity",
        )
        if units.setdefault(unit.number, unit) is not unit:
            raise row.fault(f"unit {unit.number} is defined again")
    return dict(sorted(units.items()))


def _add_links(units: dict[int, Unit], rows: list[_Row], progress: Progress) -> None:
    def unit_at(row: _Row, text: str) -> Unit:
        number = row.number(int, text)
        if number not in units:
            raise row.fault(f"a link names unit {text.strip()[:20]}, which is not defined")
        return units[number]

    target = None
    for row in rows:
        progress.check()
        # A long list of links wraps onto lines without a target.
        if target is None or (len(row.cells) > 1 and row.cell(0)):
            target = unit_at(row, row.cell(0))
        for link in re.findall("[^,]+", row.cells[-1]):
            source, colon, weight = link.partition(":")
            if not colon:
                raise row.fault(f"“{link.strip()[:40]}” is not a link such as 3:-0.25")
            target.links[unit_at(row, source).number] = row.number(float, weight)
