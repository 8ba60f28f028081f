"""Live maps of the inputs themselves: a derived band, or a picture to draw on."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from typing import cast

import numpy as np

from ..base.errors import InputError
from ..base.progress import Progress
from ..inputs.encoding import Encoding
from ..inputs.roles import StatedRoles, find_images
from ..inputs.stack import Stack, available_indices
from ..maps.evaluation import Chunk
from ..methods.predictor import Predictor
from ..rasters.aligned import AlignedRasters
from ..rasters.styles import INPUT_RAMP, Colouring, Stretch
from .live_maps import LiveMap, MapKind, Painted, pixels_of
from .scene import Scene
from .view_cache import ViewCache

TRUE_COLOUR, FALSE_COLOUR, INDEX = IMAGES = tuple(
    LiveMap(MapKind.IMAGE, name=name) for name in ("True colour", "False colour", "Index")
)
_CHANNELS = {TRUE_COLOUR: ("red", "green", "blue"), FALSE_COLOUR: ("nir", "red", "green")}
_VEGETATION_RAMP = ("#6b3f12", "#d9b56c", "#f5f3e4", "#7dbb5c", "#0b4f22")
_SAMPLE_SIDE, _CLIPPED_PERCENT = 200, 2


class BandMaps:
    """One band on a ramp, or three as red, green and blue.

    It stands in for the encoding, the predictor and the product, so that `evaluate` can paint it.
    """

    layout, chunk = Painted.layout, 2**16

    def __init__(
        self, live_map: LiveMap, title: str, stack: Stack, rows: list[int], ramp: Sequence[str]
    ) -> None:
        self.titles, self.feature_names, self._rows = {live_map: title}, rows, rows
        self.encoding, self.predictor = cast(Encoding, self), cast(Predictor, self)
        window = stack.grid.window
        with closing(stack):
            table = stack.estimate(window, window.shape_within(_SAMPLE_SIDE)).table()[:, rows]
        shares = [_CLIPPED_PERCENT, 100 - _CLIPPED_PERCENT]
        ranges = np.percentile(table, shares, axis=0).T if len(table) else [(0, 1)] * len(rows)
        self._stretches = [Stretch.linear(low, high, ramp) for low, high in ranges]

    def colouring(self, live_map: LiveMap) -> Colouring | None:
        return None if self._stretches[1:] else self._stretches[0]

    def painted(
        self, wanted: Sequence[LiveMap], predictor: Predictor, progress: Progress, draft: bool
    ) -> list[BandMaps]:
        return [self]

    def encode(self, values: np.ndarray, out: np.ndarray) -> None:
        out[:] = values[self._rows]

    def compute(self, chunk: Chunk) -> np.ndarray:
        shades = [it.indices(row) for it, row in zip(self._stretches, chunk.features)]
        if len(shades) == 1:
            return pixels_of(self._stretches[0]).take(shades[0])
        red, green, blue = (shade.astype(np.uint32) for shade in shades)
        return np.uint32(255 << 24) | red << 16 | green << 8 | blue


def input_scene(stack: Stack, live_map: LiveMap, band_roles: str) -> Scene[BandMaps]:
    """Return the scene of a derived band or an image. It reads no more bands than it needs."""
    ramp: Sequence[str] = INPUT_RAMP
    title = live_map.name
    if live_map.kind is MapKind.INPUT:
        own, rows = _derived_band(stack, live_map.name)
    elif live_map == INDEX:
        title, own = _vegetation_index(stack.rasters, band_roles)
        rows, ramp = [len(own.bands) - 1], _VEGETATION_RAMP
    else:
        own, rows = _channels(stack.rasters, _CHANNELS[live_map], band_roles), [0, 1, 2]
    maps = BandMaps(live_map, title, own, rows, ramp)
    return Scene.of(maps, ViewCache(own), maps.predictor)


def _derived_band(stack: Stack, name: str) -> tuple[Stack, list[int]]:
    recipe = stack.recipe
    needed = tuple(it for it in recipe.derivations if name in (band.name for band in it.bands))
    own = stack.with_recipe(replace(recipe, derivations=needed, cell_size=None))
    return own, [max(at for at, band in enumerate(own.bands) if band.name == name)]


def _vegetation_index(layers: AlignedRasters, band_roles: str) -> tuple[str, Stack]:
    known = available_indices(Stack(layers), band_roles, may_ask=True)
    name = next((name for name in ("NDVI", "NGRDI") if name in known), "")
    if not name:
        raise _unknown_roles(("nir", "red"))
    return name, Stack(layers).with_derived(indices=name, band_roles=band_roles)


def _channels(layers: AlignedRasters, roles: Sequence[str], band_roles: str) -> Stack:
    for image in find_images(layers, StatedRoles.parse(band_roles, layers)):
        if all(role in image.positions for role in roles):
            positions = [image.positions[role] for role in roles]
            chosen = {layers.chosen[at]: layers.bands[at].kind for at in positions}
            return Stack(AlignedRasters(layers.given, chosen, base=layers.base))
    raise _unknown_roles(roles)


def _unknown_roles(roles: Sequence[str]) -> InputError:
    return InputError(
        f"This needs the bands {', '.join(roles)}, and the ticked rasters do not say which those "
        "are. Name the sensor or the bands in “Band roles”, under Data > Derived inputs."
    )
