"""Writes docs/reference.md and docs/limits.md's table from the declarations in the code."""

from __future__ import annotations

import importlib
import re
from collections.abc import Iterator
from itertools import groupby
from typing import Any

from qgis_profile import ROOT, loaded_provider

KINDS = {
    "multilayer": "rasters",
    "source": "features",
    "string": "text",
    "boolean": "true or false",
    "rasterDestination": "raster output",
    "fileDestination": "file output",
    "sink": "layer output",
    "vectorDestination": "layer output",
}
INTRODUCTION = """# Algorithm reference

The provider's id is `terraglass`, as in `terraglass:classify`. An option can be given by its
name or by its position, from 0. Parameters marked * are required; other outputs are
made only when asked for. `make reference` writes this page from the code.
"""


def reference_page(provider: Any) -> str:
    sections = list(importlib.import_module("terraglass.algorithms.base").Group)
    order = [section.name.lower() for section in sections]
    algorithms = sorted(provider.algorithms(), key=lambda a: (order.index(a.groupId()), a.name()))
    trainers = [algorithm for algorithm in algorithms if algorithm.name().startswith("train_")]
    shared = [row for row in _rows(trainers[0]) if all(row in _rows(other) for other in trainers)]

    lines = [INTRODUCTION]
    for group, members in groupby(algorithms, lambda algorithm: algorithm.group()):
        lines += [f"## {group}", ""]
        for algorithm in members:
            if algorithm is trainers[0]:
                lines += ["### All trainers", "", *_table(shared)]
            own = [
                row for row in _rows(algorithm) if algorithm not in trainers or row not in shared
            ]
            summary = getattr(algorithm, "summary", None) or algorithm.shortDescription()
            lines += [f"### `{algorithm.name()}`", "", f"**{algorithm.displayName()}.** {summary}"]
            lines += ["", *_table(own)]
    return "\n".join(lines)


def limits_page(page: str) -> str:
    """The page with its table of limits brought up to date."""
    module = importlib.import_module("terraglass.core.base.limits")
    limits = [limit for limit in vars(module).values() if isinstance(limit, module.Limit)]
    rows = "".join(f"| {what[0].upper()}{what[1:]} | {most:,} |\n" for what, most in limits)
    return re.sub(r"(\| What \| At most \|\n\|.*\n)(\|.*\n)*", lambda m: m[1] + rows, page)


def _table(rows: list[str]) -> list[str]:
    return ["| Name | Kind | Default | Meaning |", "|---|---|---|---|", *rows, ""]


def _rows(algorithm: Any) -> list[str]:
    rows = [_row(*cells) for cells in map(_describe, algorithm.parameterDefinitions())]
    for output in algorithm.outputDefinitions():
        if algorithm.parameterDefinition(output.name()) is None:
            rows.append(_row(f"`{output.name()}`", "result", "", f"{output.description()}."))
    return rows


def _describe(parameter: Any) -> Iterator[str]:
    default, kind = parameter.defaultValue(), parameter.type()
    optional = parameter.flags() & parameter.Flag.FlagOptional
    yield f"`{parameter.name()}`" + ("" if optional or default is not None else " *")
    if kind == "enum":
        options = parameter.options()
        yield ("any of: " if parameter.allowMultiple() else "") + ", ".join(options)
        chosen = [] if default is None else default if isinstance(default, list) else [default]
        default = ", ".join(options[int(position)] for position in chosen)
    else:
        yield KINDS.get(kind, kind)
    if isinstance(default, float):
        default = f"{default:g}"
    yield "" if default is None else str(default).lower() if kind == "boolean" else str(default)
    yield f"{parameter.description()}. {parameter.help()}"


def _row(*cells: str) -> str:
    escaped = (re.sub(r"([|<])", r"\\\1", " ".join(cell.split())) for cell in cells)
    return f"| {' | '.join(escaped)} |"


if __name__ == "__main__":
    with loaded_provider() as provider:
        (ROOT / "docs/reference.md").write_text(reference_page(provider), encoding="utf-8")
        page = ROOT / "docs/limits.md"
        page.write_text(limits_page(page.read_text(encoding="utf-8")), encoding="utf-8")
