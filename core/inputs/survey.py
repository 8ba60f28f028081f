"""A fixed sample of a scene, to which derived bands are fitted."""

from __future__ import annotations

import math
from functools import cached_property

import numpy as np

from ..rasters.aligned import AlignedRasters
from ..rasters.patches import read_patches
from ..rasters.windows import Cells

_PATCHES, _PATCH_SIDE = 25, 48
_MOST_VALUES = 2**21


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
