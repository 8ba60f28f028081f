"""Two rasters of classes, compared in every cell: as accuracy or as change."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import Callable

import numpy as np

from ..base.defaults import NOTABLE_LOSS
from ..base.errors import InputError
from ..base.map_options import MapComparisonOptions
from ..base.progress import SILENT, Progress
from ..base.staging import PathLike, Staging, refuse_overwriting
from ..base.wording import percent, tallied
from ..rasters.aligned import AlignedRasters, RasterLike, inspect_optional
from ..rasters.alignment import fineness
from ..rasters.bands import Kind
from ..rasters.class_map import ClassMap
from ..rasters.geotiff import Layout, repeated_cautions
from ..rasters.grid import Window
from ..rasters.ground import CellAreas
from ..rasters.windows import map_windows
from ..rasters.writing import WindowResult, write_windows
from ..targets.matrix import ErrorMatrix
from .assessment import announce
from .miscoding import check_agreement
from .overlay import TrainingCells
from .pairing import ClassPairing, class_names, pair_classes
from .transitions import TRANSITIONS, UNCHANGED, Transitions

_CLEARLY_FINER = 1.1  # cells of the reference along one cell of the map


class MapPair:
    """Two maps on the finer of their grids, so that no cell of either is skipped."""

    def __init__(
        self,
        source: ClassMap,
        reference: ClassMap,
        training_in: Callable[[str], Sequence[bytes]],
        mask: RasterLike | None,
        progress: Progress,
    ) -> None:
        self.source, self.reference = source, reference
        finer = reference if fineness(source.grid, reference.grid) > _CLEARLY_FINER else source
        base, training = finer.stack.base, training_in(finer.grid.crs)
        kinds = {0: Kind.CATEGORICAL, 1: Kind.CATEGORICAL}
        sources = [source.stack.base, reference.stack.base]
        self.stack = AlignedRasters(sources, kinds, base=base, mask=inspect_optional(mask))
        self.window_size = self.stack.window_size(48)
        self._trained = TrainingCells(training, self.stack.grid, self.window_size, progress)
        self.windows = list(self.stack.grid.window.tiles(*self.window_size))
        self.shape = len(source.legend), len(reference.legend)

    def pairs(self, window: Window) -> np.ndarray:
        """Return each cell's index in a flat table of (map class, reference class).

        The two indices after the table stand for nodata and for the training areas.
        """
        cells, blank = self.stack.read(window), self.shape[0] * self.shape[1]
        pairs = self.source.look_up(cells.values[0], cells.valid).astype(np.intp)
        pairs *= self.shape[1]
        pairs += self.reference.look_up(cells.values[1], cells.valid)
        pairs[self._trained.within(window)] = blank + 1
        pairs[~cells.valid] = blank
        return pairs


@dataclass(frozen=True, eq=False)
class MapComparison:
    """The cross-tabulation of two maps.

    Rows are the map's classes and columns the reference's. For change, the reference is the
    earlier map.
    """

    maps: MapPair
    is_change: bool
    pairing: ClassPairing
    cells: np.ndarray  # (classes of the map, classes of the reference), each in its own legend
    areas: np.ndarray  # likewise, in the unit of `cell_areas`
    cell_areas: CellAreas
    left_out: tuple[str, ...]
    cautions: tuple[str, ...]

    @property
    def counts(self) -> ErrorMatrix:
        """Return the error matrix in cells."""
        return _matrix(self.pairing, self.cells)

    @property
    def matrix(self) -> ErrorMatrix:
        """Return the error matrix in areas, which the figures come from."""
        return _matrix(self.pairing, self.areas)


def compare_class_maps(
    source: ClassMap,
    reference: ClassMap,
    options: MapComparisonOptions,
    training_in: Callable[[str], Sequence[bytes]],
    mask: RasterLike | None = None,
    progress: Progress = SILENT,
) -> MapComparison:
    """Count the cells and the area of every pair of classes.

    `training_in` returns the geometries to leave out, in the CRS that it is given.
    """
    maps = MapPair(source, reference, training_in, mask, progress.part(0, 0))
    change, match_codes = options.change, options.match_codes
    pairing = pair_classes(source.legend, reference.legend, match_codes)
    cell_areas = CellAreas(maps.stack.grid)
    all_cells, all_areas = _cross_tabulate(maps, cell_areas, progress)
    cells, areas = (flat[:-2].reshape(maps.shape) for flat in (all_cells, all_areas))
    left_out = tallied(
        (all_cells[-2], "cell", "masked or nodata in one of the maps."),
        (all_cells[-1], "cell", "in the training areas."),
    )
    if not cells.any():
        raise InputError(
            f"“{source.name}” and “{reference.name}” have no cell to compare. "
            f"Left out: {' '.join(left_out)}"
        )
    shared = (areas.sum() + all_areas[-1]) / source.hectares.sum()
    if cell_areas.unit != source.cell_areas.unit:  # only one of the maps has a CRS
        finer = np.prod(source.grid.cell_size) / np.prod(maps.stack.grid.cell_size)
        shared = (cells.sum() + all_cells[-1]) / finer / source.cells.sum()
    cautions = list(repeated_cautions(source.stack.base, reference.stack.base))
    if shared < 1 - NOTABLE_LOSS:
        cautions.append(
            f"{percent(1 - shared, 0)} of “{source.name}” is masked, or has no class in "
            f"“{reference.name}”. All figures describe the rest."
        )
    if not (pairing.by_name or match_codes):
        # Between two maps without names, one class may really have replaced another.
        is_named = bool(class_names(source.legend) | class_names(reference.legend))
        table = _matrix(pairing, cells).counts.astype(float)
        cautions += check_agreement(pairing.legend, table, is_named or not change)
    cautions += pairing.cautions
    announce(cautions, left_out, progress)
    maps.stack.announce(progress)
    progress.log(pairing.note)
    notes = tuple(left_out), tuple(cautions)
    return MapComparison(maps, change, pairing, cells, areas, cell_areas, *notes)


def _cross_tabulate(
    maps: MapPair, areas: CellAreas, progress: Progress
) -> tuple[np.ndarray, np.ndarray]:
    size = maps.shape[0] * maps.shape[1] + 2

    def count(window: Window) -> tuple[np.ndarray, np.ndarray]:
        pairs = maps.pairs(window).ravel()
        counts = np.bincount(pairs, minlength=size)
        if areas.uniform is None:
            return counts, np.bincount(pairs, areas.of(window).ravel(), size)
        return counts, counts * areas.uniform

    cells, totals = np.zeros(size, np.int64), np.zeros(size)
    with closing(maps.stack), closing(map_windows(count, maps.windows, progress)) as stream:
        for _, (counts, sizes) in stream:
            cells += counts
            totals += sizes
    return cells, totals


def _matrix(pairing: ClassPairing, table: np.ndarray) -> ErrorMatrix:
    rows, columns = np.nonzero(table)
    mapped, reference = pairing.of_map[rows], pairing.of_reference[columns]
    return ErrorMatrix.of(pairing.legend, mapped, reference, table[rows, columns])


def transitions(comparison: MapComparison) -> Transitions:
    maps, pairing = comparison.maps, comparison.pairing
    dates = (
        (pairing.of_reference, maps.reference.legend.codes),
        (pairing.of_map, maps.source.legend.codes),
    )
    same = UNCHANGED if comparison.is_change else "correct"
    return Transitions.of(pairing.legend, *dates, comparison.cells, comparison.areas, same)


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

    def compute(window: Window) -> WindowResult:
        return [codes.take(maps.pairs(window))[None]], Counter()

    stream = map_windows(compute, maps.windows, progress)
    with closing(maps.stack):
        write_windows(stream, [(path, layout)], maps.stack.grid, maps.window_size, staging)
