"""Where a calculator finds each of a model's inputs."""

from __future__ import annotations

import re
from collections import Counter
from typing import NamedTuple

from ...inputs.recipe import Coordinates
from ...models.model import Model
from ...rasters.stack import Stack


class Layer(NamedTuple):
    number: int  # from 1; names may repeat
    name: str
    path: str
    is_multiband: bool


class Operand(NamedTuple):
    layer: Layer
    band: int = 1
    scale: float = 1.0  # with `offset`, what unpacks the stored values
    offset: float = 0.0
    axis: str = ""  # x or y, where the input is a coordinate


def operands_of(model: Model, stack: Stack | None = None) -> list[Operand]:
    """A model knows only its layers' names, so without a stack each file is taken to have one."""
    found = _in_stack(stack) if stack else _in_model(model)
    last = max(operand.layer.number for operand in found)
    axes = [band.label for band in model.encoding.bands if band in Coordinates.bands]
    return found + [
        Operand(Layer(number, axis, f"{axis}.tif", False), axis=axis)
        for number, axis in enumerate(axes, start=last + 1)
    ]


def _in_stack(stack: Stack) -> list[Operand]:
    layers: dict[str, Layer] = {}
    operands = []
    for source, wanted in zip(stack.sources, stack.bands):
        new = Layer(len(layers) + 1, source.name, source.uri, len(source.bands) > 1)
        band = next(band for band in source.bands if band.label == wanted.label)
        layer = layers.setdefault(source.uri, new)
        operands.append(Operand(layer, band.number, band.scale, band.offset))
    return operands


def _in_model(model: Model) -> list[Operand]:
    bands = model.offered or model.layer_bands
    layers: dict[tuple[str, int], Layer] = {}
    repeats: Counter[str] = Counter()
    sizes: Counter[Layer] = Counter()
    offered = []
    for band in bands:
        # A band's name comes again only in another layer of the same name.
        repeats[band.name] += 1
        new = Layer(len(layers) + 1, band.layer, f"{band.layer}.tif", bool(band.label))
        layer = layers.setdefault((band.layer, repeats[band.name]), new)
        sizes[layer] += 1
        numbered = re.fullmatch(r"band (\d{1,6})", band.label)
        offered.append(Operand(layer, int(numbered[1]) if numbered else sizes[layer]))
    return [offered[position] for position in model.chosen] or offered
