"""Two rasters of classes, compared in every cell: as accuracy or as change."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass

import numpy as np

from ..base.defaults import NOTABLE_LOSS
from ..base.errors import InputError
from ..base.progress import SILENT, Progress
from ..base.wording import percent, tallied
from ..rasters.alignment import fineness
from ..rasters.bands import Kind
from ..rasters.class_map import ClassMap
from ..rasters.grid import Window
from ..rasters.ground_area import CellAreas
from ..rasters.stack import RasterLike, Stack, inspect_optional, map_windows
from ..samples.footprint import Footprint
from ..targets.matrix import ErrorMatrix
from .assessment import announce
from .miscoding import check_agreement
from .pairing import Pairing, class_names, pair_classes

_CLEARLY_FINER = 1.1  # cells of the reference along one cell of the map


class MapPair:
    """Two maps on the finer of their grids, so that no cell of either is skipped."""

    def __init__(
        self,
        source: ClassMap,
        reference: ClassMap,
        training: Sequence[bytes] = (),
        mask: RasterLike | None = None,
        progress: Progress = SILENT,
    ) -> None:
        self.source, self.reference = source, reference
        base = finer_map(source, reference).stack.base
        kinds = {0: Kind.CATEGORICAL, 1: Kind.CATEGORICAL}
        sources = [source.stack.base, reference.stack.base]
        self.stack = Stack(sources, kinds, base=base, mask=inspect_optional(mask))
        self.window_size = self.stack.window_size(48)
        grid, classes = self.stack.grid, np.zeros(len(training), int)
        self._trained = Footprint(training, classes, grid, self.window_size, progress)
        self._trained_windows = set(self._trained.windows)
        self.windows = list(grid.window.tiles(*self.window_size))
        self.shape = len(source.legend), len(reference.legend)

    def pairs(self, window: Window) -> np.ndarray:
        """Return each cell's index in a flat table of (map class, reference class).

        The two indices after the table stand for nodata and for the training areas.
        """
        cells, blank = self.stack.read(window), self.shape[0] * self.shape[1]
        pairs = self.source.look_up(cells.values[0], cells.valid).astype(np.intp)
        pairs *= self.shape[1]
        pairs += self.reference.look_up(cells.values[1], cells.valid)
        if window in self._trained_windows:
            taught = self._trained.covered(window)
            pairs[taught.rows - window.row, taught.columns - window.column] = blank + 1
        pairs[~cells.valid] = blank
        return pairs


@dataclass(frozen=True, eq=False)
class MapComparison:
    """Rows are the map's classes and columns the reference's. In a change, that is the earlier."""

    maps: MapPair
    is_change: bool
    pairing: Pairing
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


def finer_map(source: ClassMap, reference: ClassMap) -> ClassMap:
    """Return the map whose grid the comparison uses. Training areas must be in its CRS."""
    return reference if fineness(source.grid, reference.grid) > _CLEARLY_FINER else source


def compare(
    maps: MapPair, change: bool = False, match_codes: bool = False, progress: Progress = SILENT
) -> MapComparison:
    """Count the cells and the area of every pair of classes."""
    source, reference = maps.source, maps.reference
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
    cautions: list[str] = []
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


def _matrix(pairing: Pairing, table: np.ndarray) -> ErrorMatrix:
    rows, columns = np.nonzero(table)
    mapped, reference = pairing.of_map[rows], pairing.of_reference[columns]
    return ErrorMatrix.of(pairing.legend, mapped, reference, table[rows, columns])
