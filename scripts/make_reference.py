"""Write docs/reference.md and the table in docs/limits.md from the declarations in the code."""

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

This page lists every tool with its parameters and results. In a script, put `terraglass:` before a
tool's id, as in `terraglass:classify`. You can give an option by its name or by its position,
counted from 0.

Parameters marked * are required. An output without * is made only if you ask for it. Parameters
that many tools have are described once, under [Shared parameters](#shared-parameters).

`make reference` writes this page from the code.
"""
# Each shared section, with a tool that has its parameters and their names.
SHARED = {
    "Rasters": ("train_som", "RASTERS CATEGORICAL ANGLES BANDS MASK MASK_VALUES FILL GRID"),
    "Derived inputs": (
        "train_som",
        "INDICES CONTEXT TERRAIN RATIOS GRADIENTS SHAPES COORDINATES "
        "BAND_ROLES TERRAIN_RADII HEIGHT_UNIT",
    ),
    "Class labels": (
        "train_som",
        "TRAINING CLASS_FIELD LABELS UNLABELLED BACKGROUND MAX_PER_CLASS",
    ),
    "Measured values": (
        "regress_mlp",
        "TRAINING VALUE_FIELD LABELS UNLABELLED LOG_SCALE MAX_SAMPLES",
    ),
    "Tables of samples": (
        "train_som",
        "SAMPLES TARGET_FIELD INPUT_FIELDS CATEGORICAL_FIELDS ANGLE_FIELDS",
    ),
    "Groups and seed": ("train_som", "GROUP_FIELD BLOCK_SIZE SEED"),
    "Training": ("train_som", "SMOOTH FOLDS SEARCH SELECT_INPUTS MODEL REPORT HELD_OUT"),
    "Results for classes": ("train_som", "THRESHOLD THRESHOLD_RULE OUTPUT ACCURACY AUC"),
    "Results for quantities": ("regress_mlp", "OUTPUT R2 RMSE"),
    "Learning in steps": ("train_som", "SCALING BALANCE SNAPSHOT_EVERY RESUME SNAPSHOT"),
    "Applying a model": ("classify", "MODEL RASTERS MASK MASK_VALUES FILL EXTENT GRID SNAPSHOT"),
    "Matching inputs": ("classify", "PAIRING GAIN OFFSET CHECK_INPUTS"),
}
LIMITS = {
    "INPUTS": "Inputs, with the derived ones; bands that a series writes",
    "CATEGORIES": "Categories in one input",
    "FEATURES": "Inputs, when each category counts as one",
    "CLASSES": "Classes",
    "CLUSTERS": "Clusters, or the units or prototypes of a model",
    "DATASPACES": "Dataspaces",
    "MEMBERS": "Members of a committee",
    "INDEX_COUNT": "Indices and formulas",
    "FORMULA_PARTS": "Names, numbers and signs in one formula",
    "RADII": "Radii in `CONTEXT` or `TERRAIN_RADII`",
    "RADIUS": "Cells in one such radius",
    "OBSERVATIONS": "Bands that a series reads, over all its dates",
    "LAYERS": "Layers of a network",
    "NODES": "Nodes of a network",
    "WEIGHTS": "Weights of a network",
    "EPOCHS": "Epochs",
    "SNAPSHOTS": "Snapshots in a model",
    "MODEL_MEGABYTES": "Megabytes of arrays in a model",
    "LOCATIONS": "Suggested locations",
    "POINTS": "Validation points, or background points",
    "TRANSITIONS": "Pairs of classes in a from-to map",
    "ZONE_VALUES": "Zones times classes, in `summarise_zones`",
    "_FILE_SIZE": "Megabytes in the file of an imported network",
    "_UNITS": "Units in an SNNS file",
    "_OPERATIONS": "Operations in an ONNX graph",
    "_NUMBERS": "Numbers in the steps of an ONNX graph",
    "_WEIGHTS": "Weights that are exported as map algebra",
}
FEWEST_TO_LINK = 3  # parameters; fewer are quicker to read again than to look up


def reference_page(provider: Any) -> str:
    tools = sorted(provider.algorithms(), key=lambda a: (a.group(), a.displayName()))
    groups = {group: list(members) for group, members in groupby(tools, lambda a: a.group())}
    lines = [INTRODUCTION, "| Group | Tool | Id |", "|---|---|---|"]
    for group, members in groups.items():
        for tool in members:
            heading = group if tool is members[0] else ""
            lines.append(_row(heading, tool.displayName(), _link(f"`{tool.name()}`")))

    sections = _shared_sections(provider)
    lines += ["", "## Shared parameters", ""]
    for title, rows in sections.items():
        lines += [f"### {title}", "", *_table(rows)]
    paragraphs: list[str] = []
    for group, members in groups.items():
        lines += [f"## {group}", ""]
        for tool in members:
            title, summary = f"`{tool.name()}`", getattr(tool, "summary", tool.shortDescription())
            first, *rest = summary.split("\n\n")
            new = [paragraph for paragraph in rest if paragraph not in paragraphs]
            paragraphs += new
            sections[title], links = _own_rows(_rows(tool), sections)
            lines += [f"### {tool.name()}", "", _introduction(tool, [first, *new])]
            lines += ["", *_table(sections[title]), *links]
    return "\n".join(lines)


def limits_page(page: str) -> str:
    """Return the page with its table of limits brought up to date."""
    limits = declared_limits()
    rows = "".join(f"| {what} | {limits[name].most:,} |\n" for name, what in LIMITS.items())
    return re.sub(r"(\| What \| At most \|\n\|.*\n)(\|.*\n)*", lambda m: m[1] + rows, page, count=1)


def declared_limits() -> dict[str, Any]:
    """Return every `Limit` that a module of the core declares, by its name."""
    limits = {}
    for path in sorted(ROOT.glob("core/**/*.py")):
        source = path.read_text(encoding="utf-8")
        for name in re.findall(r"^(\w+) = (?:limits\.)?Limit\(", source, re.MULTILINE):
            module = _module(".".join(path.relative_to(ROOT).with_suffix("").parts))
            limits[name] = getattr(module, name)
    return limits


def _module(name: str) -> Any:
    return importlib.import_module(f"terraglass.{name}")


def _introduction(tool: Any, paragraphs: list[str]) -> str:
    """Return a tool's title and summary, with a link to the page that its Help button opens."""
    page = _module("algorithms.dialogs.shared").help_url(tool.name()).partition(":")[2]
    link = "" if page.startswith("reference.md") else f" The [manual]({page}) has more."
    return f"**{tool.displayName()}.** " + "\n\n".join(paragraphs) + link


def _shared_sections(provider: Any) -> dict[str, list[str]]:
    sections = {}
    for title, (tool, names) in SHARED.items():
        rows = {_name(row): row for row in _rows(provider.algorithm(tool))}
        sections[title] = [rows[f"`{name}`"] for name in names.split()]
    return sections


def _own_rows(rows: list[str], sections: dict[str, list[str]]) -> tuple[list[str], list[str]]:
    """Return the rows that no earlier section has, and a paragraph that points to the others."""
    links = {}
    for titles in (SHARED, sections):
        while True:
            title = max(titles, key=lambda title: len(set(rows) & set(sections[title])))
            same = [row for row in rows if row in sections[title]]
            if len(same) < FEWEST_TO_LINK:
                break
            rows = [row for row in rows if row not in same]
            links[title] = _link(title) + _choice(same, sections[title])
    listed = "; ".join(links[title] for title in sections if title in links)
    return rows, [f"It also has the parameters of: {listed}.", ""] * bool(links)


def _choice(chosen: list[str], rows: list[str]) -> str:
    """Return which of a section's rows were chosen, in the fewest words."""
    others = [row for row in rows if row not in chosen]
    if not others:
        return ""
    words, named = ("without", others) if len(others) < len(chosen) else ("only", chosen)
    return f" ({words} {', '.join(map(_name, named))})"


def _name(row: str) -> str:
    return row.split()[1]


def _link(heading: str) -> str:
    return f"[{heading}](#{heading.strip('`').lower().replace(' ', '-')})"


def _table(rows: list[str]) -> list[str]:
    return ["| Name | Kind | Default | Meaning |", "|---|---|---|---|", *rows, ""] * bool(rows)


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
