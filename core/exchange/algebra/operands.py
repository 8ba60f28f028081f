"""Where a calculator finds each of a model's inputs."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Mapping
from itertools import count
from typing import NamedTuple

from ...base.errors import InputError
from ...inputs.indices import Index
from ...inputs.recipe import Coordinates
from ...inputs.stack import Stack
from ...models.model import Model
from ...rasters.bands import Kind
from ...rasters.reader import FLAT_GROUND
from ...rasters.satellite.files import is_product
from ...rasters.source import Range, Source
from ...rasters.undeclared import stated_fill
from .formulas import can_write

DERIVED_LAYER = "derived"


class CalculatorRaster(NamedTuple):
    number: int  # from 1; names may repeat
    name: str
    path: str
    is_multiband: bool
    tiles: tuple[str, ...] = ()  # the names of those that `path` must first be built from


class Operand(NamedTuple):
    layer: CalculatorRaster
    band: int = 1
    scale: float = 1.0  # with `offset`, what unpacks the stored values
    offset: float = 0.0
    gain: float = 1.0  # with `shift`, the part of them that the user gave, and not the file
    shift: float = 0.0
    axis: str = ""  # x or y, where the input is a coordinate
    # Ranges of unpacked values that are missing data, though the file does not say so.
    fills: tuple[Range, ...] = ()
    shared_fill: float | None = None  # only where all the layer's bands hold it
    recoding: tuple[tuple[int, int], ...] = ()  # a category's code in the file, and in the model
    is_masked: bool = False  # by a mask band or an alpha band

    def codes_for(self, category: float) -> list[float]:
        """Return the file's codes for one of the model's categories."""
        codes = dict([(category, category), *self.recoding])
        return [stored for stored, own in codes.items() if own == category]


Operands = Mapping[int, Operand]  # by the input's position; an index that is written out has none


def operands_of(model: Model, stack: Stack | None = None) -> Operands:
    """Return where each input is read from.

    A model knows only its layers' names, so without a stack each file is taken to have one. The
    derived bands that cannot be written out are read from the output of `derive_inputs`.
    """
    found = dict(enumerate(_in_stack(stack) if stack else _in_model(model)))
    first, numbers = len(found), count(max(it.layer.number for it in found.values()) + 1)
    for position, band in enumerate(model.recipe.bands, start=first):
        if band in Coordinates.bands:
            layer = CalculatorRaster(next(numbers), band.label, f"{band.label}.tif", False)
            found[position] = Operand(layer, axis=band.label)
    derived = CalculatorRaster(
        next(numbers), DERIVED_LAYER, f"{DERIVED_LAYER}.tif", len(model.recipe.bands) > 1
    )
    return found | {at: Operand(derived, at - first + 1) for at in unwritten_inputs(model)}


def layers_of(operands: Operands) -> list[CalculatorRaster]:
    return sorted({operand.layer for operand in operands.values()})


def written_indices(model: Model) -> dict[int, Index]:
    """Return the indices that become expressions, by their position among the inputs."""
    owners = [it for it in model.recipe.derivations for _ in it.bands]
    placed = enumerate(owners, start=len(model.layer_bands))
    return {at: it for at, it in placed if isinstance(it, Index) and can_write(it)}


def unwritten_inputs(model: Model) -> list[int]:
    """Return the positions of the derived inputs that a calculator cannot compute."""
    written, placed = written_indices(model), enumerate(model.recipe.bands, len(model.layer_bands))
    return [at for at, band in placed if at not in written and band not in Coordinates.bands]


def _in_stack(stack: Stack) -> list[Operand]:
    layers: dict[str, CalculatorRaster] = {}
    operands = []
    for source, wanted in zip(stack.rasters.sources, stack.bands):
        layer = layers.setdefault(source.uri, _layer_of(source, len(layers) + 1))
        band = next(band for band in source.bands if band.label == wanted.label)
        given = source.raster.gain.get(band.number, 1.0), source.raster.offset.get(band.number, 0.0)
        operand = Operand(layer, band.number, band.scale, band.offset, *given)
        operand = operand._replace(recoding=band.recoding, is_masked=bool(band.mask))
        operands.append(_with_fills(operand, source, wanted.kind))
    return operands


def _layer_of(source: Source, number: int) -> CalculatorRaster:
    if is_product(source.raster.uri):
        raise InputError(
            f"A calculator cannot read the product “{source.name}”. Write it with Open a "
            "satellite scene (open_scene), and give that file."
        )
    if not source.tiles:
        return CalculatorRaster(number, source.name, source.uri, len(source.bands) > 1)
    tiles = tuple(tile.name for tile in source.tiles)
    return CalculatorRaster(
        number, f"mosaic{number}", f"mosaic{number}.vrt", len(source.bands) > 1, tiles
    )


def _with_fills(operand: Operand, source: Source, kind: Kind) -> Operand:
    """Return the operand with the fills that were stated, set in its layer, or met in its files."""
    found = [part.fills for part in source.parts]
    known = {stated_fill(source.raster.fill), *(value for it in found for value in it.met)}
    own = {value for it in found for value in it.by_band.get(operand.band, ())} & known
    if kind is Kind.ANGLE:
        own -= set(FLAT_GROUND)
    shared = next((it.in_all_bands for it in found if it.in_all_bands is not None), None)

    def unpacked(value: float) -> float:
        return value * operand.scale + operand.offset

    ranges = [*((it, it) for it in sorted(own)), *source.raster.nodata.get(operand.band, ())]
    ends = (sorted(map(unpacked, it)) for it in ranges)
    return operand._replace(
        fills=tuple((low, high) for low, high in ends),
        shared_fill=None if shared is None else unpacked(shared),
    )


def _in_model(model: Model) -> list[Operand]:
    bands = model.offered or model.layer_bands
    layers: dict[tuple[str, int], CalculatorRaster] = {}
    repeats: Counter[str] = Counter()
    sizes: Counter[CalculatorRaster] = Counter()
    offered = []
    for band in bands:
        # A band's name comes again only in another layer of the same name.
        repeats[band.name] += 1
        new = CalculatorRaster(len(layers) + 1, band.layer, f"{band.layer}.tif", bool(band.label))
        layer = layers.setdefault((band.layer, repeats[band.name]), new)
        sizes[layer] += 1
        numbered = re.fullmatch(r"band (\d{1,6})", band.label)
        offered.append(Operand(layer, int(numbered[1]) if numbered else sizes[layer]))
    return [offered[position] for position in model.chosen] or offered
