"""Where the maps of two models of one target differ."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from ..models.model import Model
from ..rasters.geotiff import Layout
from ..rasters.stretches import SIGNED_RAMP, Categories, Colouring, Stretch
from ..targets.legend import Legend, MapClass
from ..targets.target import Classes, Quantity
from .combined import CombinedMap
from .outputs import make_products

_SAME_OR_NOT = Legend((MapClass(1, "The same", "#e3e6ea"), MapClass(2, "Different", "#c2185b")))
_REACH = 0.25  # of a quantity's usual range, or of a whole cell


class Disagreement(CombinedMap):
    """Whether the class differs, the difference in a quantity, or the share that differs."""

    def __init__(self, original: Model, copy: Model) -> None:
        pair = [(make_products(it, None, ["output"])[0], it.encoding) for it in (original, copy)]
        super().__init__(pair)
        self._target = target = original.target
        self.colouring: Colouring
        if isinstance(target, Classes):
            self.colouring = Categories(_SAME_OR_NOT)
            self.layout = Layout.of_classes(_SAME_OR_NOT, ["Whether the class differs"])
        elif isinstance(target, Quantity):
            reach = _REACH * float(np.ptp(target.usual_range))
            self.colouring = Stretch.linear(-reach, reach, SIGNED_RAMP)
            self.layout = Layout.of_values(["Copy less original"], self.colouring.style())
        else:
            self.colouring = Stretch.linear(0, _REACH, SIGNED_RAMP[2:])
            self.layout = Layout.of_values(["Share that differs"], self.colouring.style())

    def combine(self, maps: Iterator[np.ndarray], valid: np.ndarray) -> np.ndarray:
        original, copy = maps
        if isinstance(self._target, Classes):
            return ((1 + (original != copy)) * valid).astype(self.layout.dtype)
        if isinstance(self._target, Quantity):
            return copy - original
        return np.abs(copy - original).sum(axis=0, keepdims=True) / 2
