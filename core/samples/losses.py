"""Counting what sampling leaves out, and naming the input that caused it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from contextlib import closing
from typing import SupportsInt

import numpy as np

from ..base.defaults import NOTABLE_LOSS
from ..base.rows import thinned
from ..base.wording import counted, listed, percent
from ..inputs.stack import Stack
from ..rasters.grid import Window
from .reservoir import Drawn

_PROBES = 20  # cells that are read again to find the cause of a loss


class Losses:
    """What was left out. Each note completes "Left out: …"."""

    def __init__(self) -> None:
        self.serious: list[str] = []  # whole classes, and more than a few per cent
        self.minor: list[str] = []

    @property
    def notes(self) -> tuple[str, ...]:
        return (*self.serious, *self.minor)

    def count(self, lost: SupportsInt, total: int, noun: str, reason: str) -> None:
        """Note that `lost` of `total` things were left out, if any were."""
        if int(lost) > NOTABLE_LOSS * total:
            share = percent(int(lost) / total, 0)
            self.serious.append(f"{counted(int(lost), noun)} {reason} ({share}).")
        elif int(lost):
            self.minor.append(f"{counted(int(lost), noun)} {reason}.")

    def lose_classes(self, names: Sequence[str], cause: str = "") -> None:
        """Note, before all else, that these classes have no samples."""
        if names:
            sentence = f"Every sample of {listed(names)}, which therefore cannot appear in the map."
            self.serious.insert(0, f"{sentence} {cause}".strip())


def nodata_cause(stack: Stack, lost: Drawn) -> str:
    """Return a phrase that names the inputs without a value at these cells."""
    first_of_class = np.unique(lost.classes, return_index=True)[1][:_PROBES]
    probes = np.union1d(first_of_class, thinned(np.arange(len(lost.classes)), _PROBES))
    blamed: Counter[str] = Counter()
    layer_bands = len(stack.rasters.sources)
    with closing(stack):
        for column, row in lost.cells[probes].tolist():
            missing = list(stack.rasters.missing(Window(column, row, 1, 1)))
            # Where every input lacks a value, none is to blame.
            blamed.update(missing if len(missing) < max(layer_bands, 2) else ["*"])
    names = [name for name, _ in blamed.most_common() if name != "*"]
    if not names:
        return "on nodata in every raster" if blamed else "on nodata"
    mask = stack.rasters.mask.name if stack.rasters.mask else None
    bands = [name for name in names if name != mask]
    causes = [f"on nodata in {listed(bands, 3)}"] * bool(bands)
    causes += ["in every raster" if bands else "on nodata in every raster"] * ("*" in blamed)
    return " or ".join(causes + [f"under the mask “{mask}”"] * (mask in names))


def extent_cause(stack: Stack) -> str:
    """Return a phrase for features off the grid, which names a raster that makes the grid small."""
    areas = {
        source.name: source.grid.width * source.grid.height * np.prod(source.grid.cell_size)
        for source in stack.rasters.sources
        if source.grid.crs == stack.rasters.base.grid.crs
    }
    if areas and min(areas.values()) < (1 - NOTABLE_LOSS) * max(areas.values()):
        return f"off the rasters, of which “{min(areas, key=areas.__getitem__)}” is the smallest"
    return "off the rasters"
