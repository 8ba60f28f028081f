"""Refusing rasters that cannot be what a model was trained on, and saying what to change."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import cast

import numpy as np

from ..base.errors import AmbiguousInputError, InputError
from ..base.progress import Progress
from ..base.rows import thinned
from ..base.wording import listed
from ..inputs.encoding import is_flat
from ..inputs.recipe import Coordinates
from ..rasters.aligned import AlignedRasters
from ..rasters.alignment import coverage
from ..rasters.bands import Band, Kind
from ..rasters.grid import Grid, Window
from ..rasters.patches import map_patches
from .corrections import Scaling, describe_scaling
from .diagnosis import Mistake, find_mistake
from .model import KeptSamples, Model

_OVERRIDE = "If they are right as they are, turn off “Check the inputs” (CHECK_INPUTS)."
_PATCHES, _PATCH_SIDE, _CELLS = 10, 128, 4_096
_MOST_THINNING = 4  # coarser cells mix the classes, and no longer look like samples
_SMALL_SCENE_VALUES = 2**23


def check_inputs(
    model: Model,
    stack: AlignedRasters,
    probed: np.ndarray,
    doubtful: Sequence[bool],
    applied: Scaling,
    progress: Progress,
) -> None:
    """Raise InputError if the stack's layers are in other units or another order than in training.

    `probed` are cells from `probe`. `doubtful` marks the inputs whose names do not vouch for their
    place. `applied` is the scaling that the user has already given to the stack's offered bands.
    """
    _refuse_other_place(model, stack.grid)
    refuse_odd_tiles(model, stack, progress, applied)
    if objection := _objection(model, stack, probed, doubtful, applied):
        raise InputError(f"{objection} {_OVERRIDE}")


def refuse_odd_tiles(
    model: Model, stack: AlignedRasters, progress: Progress, applied: Scaling | None = None
) -> None:
    """Refuse a mosaic if only some of its tiles are in other units than the model's samples.

    One such tile is too small a part of its mosaic to show in the whole.
    """
    count = len(stack.offered)
    applied = applied or Scaling(np.ones(count), np.zeros(count))
    tiles = next((source.tiles for source in stack.sources if source.tiles), ())
    objections = [
        (tile.name, _objection(model, stack, probe(stack, progress, at), None, applied))
        for tile in (tiles if model.samples else ())
        if (at := coverage(stack.grid, tile.grid))
    ]
    wrong = [(name, objection) for name, objection in objections if objection]
    if 0 < len(wrong) < len(objections):
        raise AmbiguousInputError(
            "These tiles differ from the others, so map them in a run of their own: "
            f"{listed((name for name, _ in wrong), 5)}. {wrong[0][1]} {_OVERRIDE}"
        )


def _objection(
    model: Model,
    stack: AlignedRasters,
    probed: np.ndarray,
    doubtful: Sequence[bool] | None,
    applied: Scaling,
) -> str:
    """Return what is wrong with some of the stack's cells, or an empty text.

    `doubtful` is None for one tile. A mosaic may have hundreds, so only plain mistakes count there.
    """
    is_tile = doubtful is None
    inputs = model.encoding.inputs[: len(stack.bands)]
    # A band that was constant taught the model nothing.
    used = np.flatnonzero([entry.minimum < entry.maximum for entry in inputs])
    kinds = [inputs[position].band.kind for position in used]
    samples = _comparable(cast(KeptSamples, model.samples).values[:, used], kinds)
    cells = _comparable(probed[:, used], kinds)
    scalable = np.array([kind is Kind.CONTINUOUS for kind in kinds], dtype=bool)
    movable = np.zeros(len(used), bool) if is_tile else np.array(doubtful)[used]
    mistake = find_mistake(samples, cells, scalable, movable)
    if mistake is None or (is_tile and (mistake.may_be_real or not mistake.is_corrected)):
        return ""
    if mistake.scaling is None:
        return _describe_order(mistake, model, stack, used)
    worst = _most_changed(mistake.scaling, samples, cells)
    entry, found = inputs[used[worst]], cells[:, worst]
    subject = "One band" if is_tile else f"“{stack.bands[used[worst]].name}”"
    ranges = (
        f"{subject} holds values from {found.min():,.6g} to "
        f"{found.max():,.6g}, but the input “{entry.band.name}” was trained on "
        f"{entry.minimum:,.6g} to {entry.maximum:,.6g}."
    )
    if mistake.may_be_real:
        return (
            f"{ranges} Either the place really differs, and the model has seen nothing like it, or "
            "the units or the scale differ. Other units can be converted with GAIN and OFFSET."
        )
    advice = _scaling_advice(mistake, mistake.scaling, stack, used, applied)
    return f"The units or the scale seem to differ from training. {ranges} {advice}"


def measured_positions(stack: AlignedRasters) -> list[int]:
    """Return the positions of the continuous inputs among the offered bands."""
    return [at for at, band in zip(stack.chosen, stack.bands) if band.kind is Kind.CONTINUOUS]


def probe(stack: AlignedRasters, progress: Progress, window: Window | None = None) -> np.ndarray:
    """Return some valid cells (cells, bands) from patches spread over a window, at little cost."""
    scene, step = window or stack.grid.window, min(_MOST_THINNING, stack.cheap_thinning)
    side, cells = _PATCH_SIDE * step, math.prod(scene.shape)
    is_small = cells * len(stack.bands) <= _SMALL_SCENE_VALUES

    def read(patch: Window) -> np.ndarray | None:
        found = stack.read(patch, (math.ceil(patch.height / step), math.ceil(patch.width / step)))
        chosen = np.flatnonzero(found.valid)
        if len(chosen) and not is_small:
            stack.close()  # or GDAL keeps the blocks around every patch
        values = found.values.reshape(len(stack.bands), -1)
        return values[:, thinned(chosen, _CELLS)].T if len(chosen) else None

    # A small scene is read whole. Its strips share blocks, which each thread would decode again.
    count, threads = (math.ceil(cells / side**2), 1) if is_small else (_PATCHES, progress.threads)
    quiet = replace(progress.part(0, 0), threads=threads)
    tables = map_patches(read, stack, side, count, quiet, scene)
    return thinned(np.concatenate([np.empty((0, len(stack.bands))), *tables]), _CELLS)


def _comparable(values: np.ndarray, kinds: Sequence[Kind]) -> np.ndarray:
    """Return float64 values, with 0 for the -9999 that marks flat ground."""
    is_angle = np.array([kind is Kind.ANGLE for kind in kinds], dtype=bool)
    return np.where(is_angle & is_flat(values), 0, values).astype(np.float64)


def _most_changed(scaling: Scaling, samples: np.ndarray, cells: np.ndarray) -> int:
    """Return the first band that a scaling moves by more than the samples' spread, if any."""
    moved = np.abs(scaling.apply(cells) - cells).mean(axis=0) > samples.std(axis=0)
    return int(np.argmax(moved if moved.any() else scaling.bands))


def _scaling_advice(
    mistake: Mistake, scaling: Scaling, stack: AlignedRasters, used: np.ndarray, applied: Scaling
) -> str:
    if not mistake.is_corrected:
        return "No gain and offset make the rasters fit well, so check their product and order."
    gain, offset = applied.gain.copy(), applied.offset.copy()
    positions = np.take(stack.chosen, used)
    gain[positions] *= scaling.gain
    offset[positions] = offset[positions] * scaling.gain + scaling.offset
    parameters = describe_scaling(Scaling(gain, offset), measured_positions(stack))
    if not parameters:
        return "They fit without GAIN and OFFSET, so leave those empty."
    advice = f"They fit as value × gain + offset, with {parameters}."
    if len(set(scaling.gain[scaling.bands])) > 1:
        return (
            f"{advice} These numbers are only estimates. If the rasters were stretched for "
            "display, the original ones give a better map."
        )
    return f"{advice} Compare that with the product's metadata, and set it."


def _describe_order(mistake: Mistake, model: Model, stack: AlignedRasters, used: np.ndarray) -> str:
    inputs, given = model.layer_bands, stack.bands
    if mistake.gap:
        missing, spare = used[list(mistake.gap)]
        return (
            "The bands seem to be those of another sensor, or one place off. None of them looks "
            f"like the input “{inputs[missing].name}”, and “{given[spare].name}” is not needed. "
            f"Give the bands that measure the same as {_names(inputs)}, in that order, and set "
            f"PAIRING = “order”."
        )
    order = np.arange(len(inputs))
    order[used] = used[mistake.order]
    moved = np.flatnonzero(order != np.arange(len(order)))
    if not mistake.is_corrected:
        return (
            "The rasters seem to be in another order than in training, or to hold other bands. "
            f"Check {_names([given[at] for at in moved])}, which would stand for "
            f"{_names([inputs[at] for at in moved])}."
        )
    better = listed(
        f"{given[at].name} (given as no. {stack.chosen[at] + 1})" for at in order[moved]
    )
    pairing = ", ".join(str(stack.chosen[at] + 1) for at in order)
    return (
        "The rasters seem to be in another order than in training. For the inputs "
        f"{_names([inputs[at] for at in moved])} this order fits clearly better: {better}. "
        f"To use it, set PAIRING = “{pairing}”."
    )


def _names(bands: Sequence[Band]) -> str:
    return listed(band.name for band in bands)


def _refuse_other_place(model: Model, grid: Grid) -> None:
    """Refuse a grid that lies far from the samples, if their coordinates are among the inputs."""
    corners = grid.to_map(np.array([0, grid.width] * 2), np.repeat([0, grid.height], 2))
    inputs = {entry.band: entry for entry in model.encoding.inputs}
    for band, found in zip(Coordinates.bands, corners):
        if (entry := inputs.get(band)) is None:
            continue
        gap = max(found.min() - entry.maximum, entry.minimum - found.max())
        if gap > 3 * max(np.ptp(found), entry.maximum - entry.minimum):
            raise InputError(
                f"The place or the CRS seems to differ from training. The rasters' {band.name} "
                f"runs from {found.min():,.8g} to {found.max():,.8g}, but the input “{band.name}” "
                f"was trained on {entry.minimum:,.8g} to {entry.maximum:,.8g}. {_OVERRIDE}"
            )
