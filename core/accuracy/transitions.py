"""The from-to map of a comparison: a class for each pair of classes that occurs."""

from __future__ import annotations

from contextlib import closing
from typing import NamedTuple

import numpy as np

from ..base.limits import Limit
from ..base.progress import SILENT, Progress
from ..base.staging import PathLike, Staging, refuse_overwriting
from ..rasters.geotiff import Layout
from ..rasters.stack import map_windows
from ..rasters.writing import raster_writer
from ..targets.colours import hex_colour
from ..targets.legend import Legend, MapClass
from .comparison import MapComparison

TRANSITIONS = Limit("pairs of classes", 10_000)
_LARGEST_JOINED_CODE = 9_999


class Transitions(NamedTuple):
    """The pairs of classes that occur, in order of the reference's class and then the map's."""

    legend: Legend
    before: Legend  # each pair's class in the reference
    after: Legend  # and in the map
    changed: np.ndarray
    cells: np.ndarray
    areas: np.ndarray
    indices: np.ndarray  # as `MapPair.pairs` gives them


def transitions(comparison: MapComparison) -> Transitions:
    maps, pairing = comparison.maps, comparison.pairing
    columns, rows = np.nonzero(comparison.cells.T)
    first, second = pairing.of_reference[columns], pairing.of_map[rows]
    before, after, changed = (
        pairing.legend.subset(first),
        pairing.legend.subset(second),
        first != second,
    )
    old_codes, new_codes = maps.reference.legend.codes, maps.source.legend.codes
    every_code = np.concatenate([old_codes, new_codes])
    codes = np.arange(1, len(rows) + 1)
    if every_code.min() >= 0 and every_code.max() <= _LARGEST_JOINED_CODE:
        # From 3 to 5 is 305: both codes can be read from the value.
        codes = old_codes[columns] * 10 ** max(len(str(every_code.max())), 2) + new_codes[rows]
    # Unchanged cells are pale, so that the changes stand out in the colour of their new class.
    colours = np.where(
        changed[:, None], 0.8 * after.rgb + 0.2 * before.rgb, 0.15 * after.rgb + 0.85 * 255
    )
    same = "unchanged" if comparison.is_change else "correct"
    names = [
        f"{old} → {new}" if differs else f"{new} ({same})"
        for old, new, differs in zip(before.names, after.names, changed)
    ]
    classes = map(MapClass, codes.tolist(), names, map(hex_colour, colours.astype(int).tolist()))
    sizes = comparison.cells[rows, columns], comparison.areas[rows, columns]
    indices = rows * maps.shape[1] + columns
    return Transitions(Legend(tuple(classes)), before, after, changed, *sizes, indices)


def write_transitions(
    comparison: MapComparison,
    path: PathLike,
    progress: Progress = SILENT,
    staging: Staging | None = None,
) -> None:
    """Write the from-to map. Cells that were not compared are nodata."""
    maps, found = comparison.maps, transitions(comparison)
    refuse_overwriting([path], maps.stack.files)
    TRANSITIONS.check(len(found.legend), "The from-to map")
    layout = Layout.of_classes(found.legend, ("From and to",))
    codes = np.full(comparison.cells.size + 2, layout.nodata, layout.dtype)
    codes[found.indices] = found.legend.codes
    stream = map_windows(lambda window: codes.take(maps.pairs(window)), maps.windows, progress)
    writer = raster_writer([(path, layout)], maps.stack.grid, maps.window_size, staging)
    with writer as write, closing(maps.stack), closing(stream):
        for window, values in stream:
            write(window, [values[None]])
