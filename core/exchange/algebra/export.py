"""A model's network as the text of a file for one calculator."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import chain

from ...base import limits
from ...base.defaults import GDAL, GRASS, QGIS
from ...base.errors import AmbiguousInputError, InputError
from ...base.progress import SILENT, Progress
from ...base.wording import counted, listed
from ...inputs.stack import Stack
from ...methods.mlp.forward import NetworkPredictor
from ...models.model import Model
from . import dialects, syntax
from .operands import DERIVED_LAYER, Operands, layers_of, operands_of, unwritten_inputs
from .steps import Program

_SYNTAXES = {QGIS: syntax.QGIS, GDAL: syntax.NUMPY, GRASS: syntax.GRASS}
_TEXTS = {QGIS: dialects.qgis_text, GDAL: dialects.gdal_shell, GRASS: dialects.grass_text}
_SCRIPTS = {QGIS: dialects.qgis_script, GDAL: dialects.gdal_script}
_WEIGHTS = limits.Limit("weights to write out", 200_000)


def map_algebra(
    model: Model,
    dialect: str,
    epoch: float | None = None,
    *,
    as_python: bool = False,
    stack: Stack | None = None,
    progress: Progress = SILENT,
) -> str:
    """Return a network's expressions, or with `as_python` a script that runs them all.

    `stack` gives the inputs' real files.
    """
    predictor = model.unmerged.predictor(epoch)
    if not isinstance(predictor, NetworkPredictor):
        raise InputError(
            "Only a neural network (MLP) can be written as map algebra. This model's method is "
            f"“{model.method.name}”."
        )
    writers = _SCRIPTS if as_python else _TEXTS
    if dialect not in writers:
        kind = "A Python file" if as_python else "Map algebra"
        raise InputError(f"{kind} can be written for {listed(writers)}, not for “{dialect}”.")
    _require_same_map(model, dialect, stack)
    network = predictor.network
    _WEIGHTS.check(len(network.flat()), "The network")
    operands = operands_of(model, stack)
    steps = Program(_SYNTAXES[dialect], progress).write(model, network, operands)
    title = f"A {network.describe()} network at epoch {model.snapshot(epoch).epoch}"
    progress.log(f"{title} is written as {counted(len(steps), 'expression')}.")
    omissions = _omissions(model, operands)
    for omission in omissions:
        progress.warn(f"{omission}.")
    lines = writers[dialect](steps, operands)
    if dialect == GRASS:
        lines = _with_comments_logged(lines, progress)
    else:
        lines = chain(
            [f"# {title}, from Terraglass, for {dialect}."], map(dialects.comment, omissions), lines
        )
    return "\n".join(lines).rstrip() + "\n"


def _require_same_map(model: Model, dialect: str, stack: Stack | None) -> None:
    """Raise `AmbiguousInputError` if the expressions would not give the model's map."""
    if model.smooth:
        raise AmbiguousInputError(
            f"The model smooths its map, at a radius of {model.smooth}, and map algebra cannot do "
            "that. To export the map without smoothing, set Smoothing radius (SMOOTH) to 0.",
            {"Export without smoothing": {"SMOOTH": 0}},
        )
    if model.surface:
        raise AmbiguousInputError(
            "The model adds kriged residuals, and map algebra cannot do that. To export the map "
            "without them, turn KRIGING off.",
            {"Export without kriging": {"KRIGING": False}},
        )
    # Only QGIS applies a file's scale and offset by itself.
    if stack is None and (model.had_fills or (model.was_packed and dialect != QGIS)):
        cause = (
            "missing data that they did not declare" if model.had_fills else "a scale or an offset"
        )
        raise AmbiguousInputError(
            f"The training rasters had {cause}, and the expressions must allow for that. Give "
            "the rasters that they will read as Rasters (RASTERS)."
        )


def _omissions(model: Model, operands: Operands) -> list[str]:
    """Return a sentence, without its full stop, for each part that a calculator cannot do."""
    found = [
        f"A calculator cannot join tiles, so the expressions read “{layer.path}”. Make that with "
        f"Build Virtual Raster (gdalbuildvrt), from {listed(layer.tiles)}"
        for layer in layers_of(operands)
        if layer.tiles
    ]
    if names := [model.encoding.bands[position].name for position in unwritten_inputs(model)]:
        found.append(
            f"These inputs cannot be written as map algebra: {listed(names, 60)}. The expressions "
            f"read them from “{DERIVED_LAYER}.tif”. Make that with Derive inputs (derive_inputs), "
            "giving it this model and the rasters"
        )
    if masked := sorted({it.layer.name for it in operands.values() if it.is_masked}):
        found.append(
            f"A calculator does not read the mask band or alpha band of {listed(masked)}, so the "
            "cells that it hides get a result too"
        )
    return found


def _with_comments_logged(lines: Iterable[str], progress: Progress) -> Iterator[str]:
    """Yield the lines that are not comments, since r.mapcalc has none, and log the others."""
    for line in lines:
        if line.startswith("# "):
            progress.log(line[2:])
        else:
            yield line
