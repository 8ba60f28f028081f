"""Opening rasters as the inputs of a trained model."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from typing import Callable, Union

from ..base.errors import InputError
from ..base.progress import SILENT, Progress
from ..inputs.stack import layers_of, recipe_of, with_recipe
from ..rasters.bands import Band, Kind
from ..rasters.source import Source
from ..rasters.stack import Bounds, RasterLike, Stack, inspect_all, inspect_optional
from .model import Model
from .novelty import warn_of_novelty
from .pairing import Pairing, pair_bands
from .plausibility import check_inputs, probe
from .rescaling import as_parameters, read_scaling, rescaled

Inputs = Union[Stack, RasterLike, Sequence[RasterLike]]


def open_inputs(
    model: Model,
    rasters: RasterLike | Sequence[RasterLike],
    *,
    grid: RasterLike | None = None,
    mask: RasterLike | None = None,
    bounds: Callable[[str], Bounds | None] | Bounds | None = None,
    pairing: str = "",
    gain: float | str = "",
    offset: float | str = "",
    check: bool = True,
    progress: Progress = SILENT,
) -> Stack:
    """Return the rasters as a stack with the model's inputs, in its order and of its kinds.

    `bounds` is in the grid's CRS, or is a function of that CRS. `pairing` is "order", or the given
    bands in the model's order, such as "3, 2, 1"; left out, bands are found by name. Values become
    value × `gain` + `offset`; each is a number for all continuous inputs, or text such as
    "1-6: 0.25". Unless `check` is off, rasters in other units or another order are refused, and a
    scene that is mostly unlike the training samples draws a warning.
    """
    sources, pairs = _paired(model, inspect_all(rasters), pairing)
    kinds = {position: band.kind for position, band in zip(pairs.positions, model.layer_bands)}
    continuous = [position for position, kind in kinds.items() if kind is Kind.CONTINUOUS]
    scaling = read_scaling(gain, offset, _offered(sources), continuous)
    sources = rescaled(sources, scaling)

    base, left_out = inspect_optional(grid), inspect_optional(mask)
    if base is None and pairs.grid_band is not None:
        base = [source for source in sources for _ in source.bands][pairs.grid_band]
    whole = Stack(sources, kinds, base=base, mask=left_out)
    extent = bounds(whole.grid.crs) if callable(bounds) else bounds
    layers = Stack(sources, kinds, base=base, mask=left_out, bounds=extent) if extent else whole
    stack = with_recipe(layers, model.recipe)
    layers_of(stack).is_matched = True

    stack.announce(progress)
    progress.log(_describe_pairs(model.layer_bands, layers.bands))
    if scaling.bands.any():
        progress.log(f"Values are converted with {as_parameters(scaling, continuous)}.")
    if check and model.samples is not None:
        # The whole scene is judged, since an extent may rightly hold nothing but sea.
        with ExitStack() as release:
            release.callback(whole.close)
            cells = probe(whole, progress)
            check_inputs(model, whole, cells, pairs.doubtful, scaling)
            warn_of_novelty(model, cells if layers is whole else probe(layers, progress), progress)
            if layers is whole:
                release.pop_all()  # the blocks that the check decoded will serve the run
    return stack


def stack_for(model: Model, given: Inputs, progress: Progress = SILENT) -> Stack:
    """Return the model's inputs, from a stack of any origin or from the rasters themselves.

    The training stack gains the model's own derived bands. Another stack is matched and checked,
    unless it comes from `open_inputs`.
    """
    if not isinstance(given, Stack):
        return open_inputs(model, given, progress=progress)
    layers, own = layers_of(given), model.layer_bands
    if layers.bands == own or (layers.is_matched and len(layers.bands) == len(own)):
        return given if recipe_of(given) == model.recipe else with_recipe(layers, model.recipe)
    return open_inputs(
        model,
        [tile.raster for source in layers.given for tile in source.tiles or [source]],
        grid=layers.base.raster if layers.grid_band is None else None,
        mask=layers.mask.raster if layers.mask else None,
        bounds=layers.bounds,
        progress=progress,
    )


def _paired(model: Model, sources: list[Source], stated: str) -> tuple[list[Source], Pairing]:
    """Pair the bands, without those tagged as alpha if the model was trained without them."""
    try:
        return sources, pair_bands(model, _offered(sources), stated)
    except InputError as error:
        if not any(source.has_measured_alpha for source in sources):
            raise
        sources = [Source.inspect(replace(it.raster, alpha_is_mask=True)) for it in sources]
        try:
            return sources, pair_bands(model, _offered(sources), stated)
        except InputError:
            raise error from None


def _offered(sources: Sequence[Source]) -> list[Band]:
    return [band for source in sources for band in source.offered]


def _describe_pairs(inputs: Sequence[Band], bands: Sequence[Band]) -> str:
    # Bands that keep their labels are told as one layer.
    names = dict.fromkeys(
        (own.layer, band.layer) if own.label == band.label else (own.name, band.name)
        for own, band in zip(inputs, bands)
    )
    others = [f"“{given}” stands for “{own}”" for own, given in names if own != given]
    if not others:
        return "Each of the model's inputs was found under its own name."
    return f"Among the model's inputs, {', '.join(others)}."
