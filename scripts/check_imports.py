"""Check that imports run one way, also inside core, and that core is free of QGIS and Qt."""

from __future__ import annotations

import ast
import sys
from collections.abc import Iterator
from pathlib import Path

from package import ROOT, shipped_files

LAYERS_ABOVE = {"core": {"algorithms", "ui", "plugin"}, "algorithms": {"ui", "plugin"}}
# A folder of core imports only from itself and from those before it.
CORE_ORDER = (
    "base", "targets", "rasters", "inputs", "samples", "methods", "models", "maps", "validation",
    "accuracy", "change", "polygons", "exchange", "advice", "figures", "views", "reports", "demo",
)  # fmt: skip
OWN_NAMES = {"terraglass", "core", "algorithms", "ui", "plugin"}
QT_BINDINGS = {"PyQt5", "PyQt6", "PySide2", "PySide6", "sip"}
QGIS_MODULES = {"qgis", "processing"}


def violations(path: Path, source: str) -> Iterator[str]:
    """What is wrong with the imports of the file at `path`, relative to the plugin's root."""
    layer = path.parts[0]
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            problems = [_absolute_problem(layer, alias.name) for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and node.level == 0:
            problems = [_absolute_problem(layer, node.module or "")]
        elif isinstance(node, ast.ImportFrom):
            package = [*path.parts[: -node.level], *(node.module or "").split(".")]
            targets = [[*filter(None, package), alias.name] for alias in node.names]
            problems = list(dict.fromkeys(_order_problem(path, target) for target in targets))
        else:
            continue
        yield from (f"{path}:{node.lineno}: {problem}" for problem in problems if problem)


def _order_problem(path: Path, target: list[str]) -> str | None:
    layer, *inner = path.parts
    if target[0] in LAYERS_ABOVE.get(layer, ()):
        return f"{layer} must not import {target[0]}"
    if layer == target[0] == "core" and len(inner) > 1:
        if inner[0] not in CORE_ORDER:
            return f"core/{inner[0]} has no place in CORE_ORDER"
        if target[1] not in CORE_ORDER[: CORE_ORDER.index(inner[0]) + 1]:
            return f"core/{inner[0]} must not import {target[1]}, which comes later"
    return None


def _absolute_problem(layer: str, module: str) -> str | None:
    name = module.partition(".")[0]
    if name in OWN_NAMES:
        return f"import {module} relatively, since a checkout can have any name"
    if layer == "core" and name in QGIS_MODULES | QT_BINDINGS:
        return f"core must not import {name}"
    if name in QT_BINDINGS:
        return f"import {name} through qgis.PyQt"
    return None


if __name__ == "__main__":
    found = [
        violation
        for path in shipped_files()
        if path.suffix == ".py"
        for violation in violations(path, (ROOT / path).read_text(encoding="utf-8"))
    ]
    sys.exit("\n".join(found) or None)
