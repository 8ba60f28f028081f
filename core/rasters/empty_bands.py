"""Finding the bands that would leave no cell with data: empty ones, and those marked as bad."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from contextlib import closing

import numpy as np

from .bands import Kind
from .mosaic import open_reader, read_each_band
from .source import FileBand, Source

_MOST_SEARCHED = 2**28  # values
_VALUES_A_READ = 2**22


def useless_bands(
    sources: Sequence[Source], chosen: Mapping[int, Kind], keep_marked: bool
) -> dict[int, str]:
    """Return why each such band is of no use, by its position. Some band is always kept."""
    reasons: dict[int, str] = {}
    start = 0
    for source in sources:
        own = {start + i: band for i, band in enumerate(source.bands) if start + i in chosen}
        start += len(source.bands)
        marked = [] if keep_marked else [at for at, band in own.items() if band.is_marked_bad]
        reasons |= dict.fromkeys(marked, "the file marks them as bad")
        unseen = {
            at: band
            for at, band in own.items()
            if band.number in source.fills.unseen_bands and at not in marked
            # Flat ground is nodata in an aspect raster, and is still classified.
            if chosen[at] is not Kind.ANGLE
        }
        reasons |= dict.fromkeys(_empty(source, unseen), "they hold nothing but nodata")
    return reasons if len(reasons) < len(chosen) else {}


def _empty(source: Source, unseen: dict[int, FileBand]) -> list[int]:
    """Search the bands in whose patches no data was seen, and return those that have none."""
    scene = source.grid.window
    if not unseen or math.prod(scene.shape) * len(unseen) > _MOST_SEARCHED:
        # Too large to search: trust the patches, if they found data in the file's other bands.
        return list(unseen) if len(source.fills.unseen_bands) < len(source.bands) else []
    has_data = np.zeros(len(unseen), dtype=bool)
    height = max(1, _VALUES_A_READ // (scene.width * len(unseen)))
    with closing(
        open_reader(source, list(unseen.values()), Kind.CONTINUOUS, source.grid)
    ) as reader:
        for window in scene.tiles(scene.width, height):
            _, valid = read_each_band(reader, window, window.shape)
            has_data |= valid.any(axis=(1, 2))
            if has_data.all():
                break
    return [position for position, found in zip(unseen, has_data) if not found]
