"""Fixed samples of a scene: `Survey` to fit derived bands, and the quicker `probe` for checks."""

from __future__ import annotations

import math
from dataclasses import replace
from functools import cached_property

import numpy as np

from ..base.progress import Progress
from ..base.rows import thinned
from ..rasters.aligned import AlignedRasters
from ..rasters.grid import Window
from ..rasters.patches import map_patches, read_patches
from ..rasters.windows import Cells

_PATCHES, _PATCH_SIDE = 25, 48
_MOST_VALUES = 2**21
_PROBES, _PROBE_SIDE, _PROBED_CELLS = 10, 128, 4_096
_MOST_THINNING = 4  # coarser cells mix the classes, and no longer look like samples
_SMALL_SCENE_VALUES = 2**23


class Survey:
    """Patches that are spread over the rasters whatever their bounds, read when first needed."""

    def __init__(self, layers: AlignedRasters) -> None:
        self.layers = layers

    @cached_property
    def patches(self) -> list[Cells]:
        layers = self.layers
        scene = layers.whole.window.shifted(-layers.crop.column, -layers.crop.row)
        side = min(_PATCH_SIDE, math.isqrt(_MOST_VALUES // len(layers.bands) // _PATCHES))
        return read_patches(layers, side, _PATCHES, scene)

    @cached_property
    def table(self) -> np.ndarray:
        """Return the valid cells, as (cells, bands)."""
        return np.concatenate([patch.table() for patch in self.patches])


def probe(stack: AlignedRasters, progress: Progress, window: Window | None = None) -> np.ndarray:
    """Return some valid cells (cells, bands) from patches spread over a window, at little cost."""
    scene, step = window or stack.grid.window, min(_MOST_THINNING, stack.cheap_thinning)
    side, cells = _PROBE_SIDE * step, math.prod(scene.shape)
    is_small = cells * len(stack.bands) <= _SMALL_SCENE_VALUES

    def read(patch: Window) -> np.ndarray | None:
        found = stack.read(patch, (math.ceil(patch.height / step), math.ceil(patch.width / step)))
        chosen = np.flatnonzero(found.valid)
        if len(chosen) and not is_small:
            stack.close()  # or GDAL keeps the blocks around every patch
        values = found.values.reshape(len(stack.bands), -1)
        return values[:, thinned(chosen, _PROBED_CELLS)].T if len(chosen) else None

    # A small scene is read whole. Its strips share blocks, which each thread would decode again.
    count, threads = (math.ceil(cells / side**2), 1) if is_small else (_PROBES, progress.threads)
    quiet = replace(progress.part(0, 0), threads=threads)
    tables = map_patches(read, stack, side, count, quiet, scene)
    return thinned(np.concatenate([np.empty((0, len(stack.bands))), *tables]), _PROBED_CELLS)
