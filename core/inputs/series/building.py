"""Writing a regular series without gaps from dated rasters and their cloud masks."""

from __future__ import annotations

from collections import Counter
from collections.abc import Generator, Iterable, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from datetime import date
from typing import Any, Callable

import numpy as np

from ...base import limits
from ...base.defaults import NOTABLE_LOSS
from ...base.errors import InputError, LimitError
from ...base.parallel import ordered_map
from ...base.progress import SILENT, Progress
from ...base.staging import PathLike, Staging, refuse_overwriting, staged
from ...base.wording import counted, listed, percent
from ...rasters.access import SMALL_BLOCK_CACHE
from ...rasters.aligned import Bounds, RasterLike, inspect_optional, raster_list
from ...rasters.geotiff import GeoTiffWriter, Layout, tile_size
from ...rasters.grid import Grid, Window
from ...rasters.notes import source_notes
from ...rasters.styles import even_stops, gradient_style
from .archive import Archive
from .reading import ImageCube, MaskCube, plan_reading
from .schedule import Schedule
from .settings import PERCENTILES_METHOD, SeriesOptions

_LONG_GAP = 60  # days, in which a whole phase of growth can pass unseen

OBSERVATIONS = limits.Limit("bands on all its dates", 20_000)

_CHUNK_CELLS = 2**14  # a few rows of this length stay in the processor's cache
_CHUNK_VALUES = 2**20
_TILE_VALUES = 2**21

Rasters = Sequence[RasterLike]


class Tally:
    """Counts over the windows of a series."""

    def __init__(self, schedule: Schedule, days: Iterable[date]) -> None:
        self._schedule, self._days = schedule, list(filter(schedule.holds, days))
        self._cells = self._empty_cells = self._clear_days = self._most_clear_days = 0
        self._clear_by_day: Counter[date] = Counter()
        self._shown: list[np.ndarray] = []

    @property
    def clear_share(self) -> float:
        return self._clear_days / self._cells / max(1, len(self._days))

    @property
    def empty_share(self) -> float:
        return self._empty_cells / self._cells

    def add_window(self, clear_days: np.ndarray, empty: np.ndarray) -> None:
        self._cells += clear_days.size
        self._empty_cells += int(np.count_nonzero(empty))
        self._clear_days += int(clear_days.sum(dtype=np.int64))
        self._most_clear_days = max(self._most_clear_days, int(clear_days.max()))

    def add_image(self, day: date, values: np.ndarray) -> None:
        """Count one image of the first variable, which has NaN for its gaps."""
        self._clear_by_day[day] += int(np.count_nonzero(values == values))

    def add_shown(self, values: np.ndarray) -> None:
        """Keep some values of the band that the style shows."""
        self._shown.append(values[::32, ::32].flatten())

    def series_style(self, band: int) -> str:
        values = np.concatenate(self._shown)
        values = values[values == values]
        low, high = np.percentile(values, [2, 98]).tolist() if len(values) else (0, 1)
        return gradient_style(even_stops(low, high if high > low else low + 1), band)

    def count_style(self) -> str:
        return gradient_style(even_stops(0, max(1, self._most_clear_days)))

    def announce(self, has_masks: bool, progress: Progress) -> None:
        """Log the counts, and refuse a series in which no cell is ever clear."""
        filled = self._cells - self._empty_cells
        if not filled:
            raise InputError(
                "No cell is clear on any date. If there are masks, say which of their values mark "
                "clouds with Mask values (MASK_VALUES)."
            )
        if self._empty_cells:
            tell = progress.warn if self.empty_share > NOTABLE_LOSS else progress.log
            never = f"{counted(self._empty_cells, 'cell')} ({percent(self.empty_share)})"
            tell(f"Nodata, because no date is clear there: {never}.")
        if not has_masks and self._clear_days == filled * len(self._days):
            progress.warn("There are no masks and no gaps, so any cloud is taken as data.")
        if self._schedule.method != PERCENTILES_METHOD:  # which fills no gap
            self._warn_of_a_long_gap(filled, progress)
        usual, dates = self._clear_days / filled, counted(len(self._days), "date")
        progress.log(f"On average a cell is clear on {usual:.1f} of the series' {dates}.")

    def _warn_of_a_long_gap(self, cells: int, progress: Progress) -> None:
        useful = [day for day, clear in self._clear_by_day.items() if clear > cells / 4]
        first, last = self._schedule.longest_gap(useful)
        if useful and (last - first).days > max(_LONG_GAP, 2 * self._schedule.step):
            progress.warn(
                f"From {first} to {last} no image is clear in even a quarter of the cells, so the "
                "series is a guess there. A model that is trained on it can map this series, but "
                "may be badly wrong in another year."
            )


@dataclass(frozen=True)
class Series:
    """What `build_series` wrote."""

    band_names: list[str]
    dates: list[date]  # of the images
    clear_share: float  # of all cells, on all dates within the series' time
    empty_share: float  # of the cells, which are never clear


def build_series(
    rasters: Rasters | RasterLike,
    output: PathLike,
    *,
    masks: Rasters | RasterLike = (),
    grid: RasterLike | None = None,
    bounds: Callable[[str], Bounds | None] | Bounds | None = None,
    count: PathLike | None = None,
    progress: Progress = SILENT,
    staging: Staging | None = None,
    **settings: Any,
) -> Series:
    """Write dated rasters as a regular stack without gaps, and to `count` their clear dates.

    `settings` are `SeriesOptions`. `bounds` is in the grid's CRS, or is a function of that CRS.
    """
    options = SeriesOptions(**settings)
    with SMALL_BLOCK_CACHE:
        archive = Archive.open(raster_list(rasters), raster_list(masks), options)
        OBSERVATIONS.check(len(archive.masks), "The series")
        schedule = Schedule.plan(archive.days, options)
        names, base = _band_names(archive, schedule), inspect_optional(grid)
        extent = bounds(archive.grid(base).crs) if callable(bounds) else bounds
        job = _Job(archive, schedule, archive.grid(base, extent), progress)
        read = [
            *archive.sources,
            *(cover.source for cover in archive.covers),
            *filter(None, [base]),
        ]
        refuse_overwriting(filter(None, [output, count]), [f for one in read for f in one.files])
        job.announce()
        with staged(staging) as files:
            job.write(files, output, count, names)
            job.tally.announce(archive.has_masks, progress)
    return Series(names, archive.days, job.tally.clear_share, job.tally.empty_share)


def _band_names(archive: Archive, schedule: Schedule) -> list[str]:
    """Return the names, variable by variable. A lone variable needs no name of its own."""
    variables = list(archive.variables) if len(archive.variables) > 1 else [""]
    names = [f"{variable} {name}".strip() for variable in variables for name in schedule.names]
    if len(names) > limits.INPUTS.most:
        raise LimitError(
            f"The series would have {len(names):,} bands, and a model takes at most "
            f"{limits.INPUTS.most:,}. Choose a longer step (STEP), a shorter time or fewer bands."
        )
    return names


@dataclass
class _Job:
    """Reads, fills and writes a series window by window."""

    archive: Archive
    schedule: Schedule
    grid: Grid
    progress: Progress

    def __post_init__(self) -> None:
        self._plan = plan_reading(self.archive, self.grid)
        self._masks = MaskCube(self.archive.covers, self.grid)
        self._images = [ImageCube(self.archive, group, self.grid) for group in self._plan.groups]
        self.tally = Tally(self.schedule, self.archive.days)
        self._steps = len(self.schedule.names)
        width, height = tile_size(self._plan.size, self.grid)
        while width * height * self._steps > _TILE_VALUES and height % 32 == 0:
            height //= 2
        self._tile = width, height

    def announce(self) -> None:
        archive, log, days = self.archive, self.progress.log, self.archive.days
        for warning in archive.warnings(self.grid):
            self.progress.warn(warning)
        bands = (
            f", with the bands {listed(archive.variables)}" if len(archive.variables) > 1 else ""
        )
        log(f"There are {counted(len(days), 'date')} from {days[0]} to {days[-1]}{bands}.")
        log(f"The grid has {self.grid.describe()}.")
        if archive.left_out:
            log(f"Used only if Bands (BANDS) picks them: {listed(archive.left_out)}.")
        if any(entry.band.is_packed for entry in archive.masks):
            log("The scale and the offset of the bands are applied.")
        for note in source_notes(archive.sources):
            log(note)
        for rule in dict.fromkeys(mask.rule for mask in self._masks.masks):
            names = listed((mask.name for mask in self._masks.masks if mask.rule == rule), 5)
            log(f"The masks {names} leave out the cells where {rule.description}.")
        log(f"Writing {self.schedule.describe()}.")

    def write(
        self, files: Staging, output: PathLike, count: PathLike | None, names: list[str]
    ) -> None:
        dates = self.schedule.dates * len(self.archive.variables)
        layout = replace(Layout.of_values(names), dates=dates, sensor=self.archive.sensor)
        counting = Layout(["Clear dates"], np.dtype(np.uint16), 2**16 - 1)
        windows = list(self.grid.window.tiles(*self._plan.size))
        # One buffer serves all windows, since taking fresh memory costs as much as filling it.
        most = max(len(cube.rows) for cube in self._images) * np.prod(windows[0].shape)
        buffer = np.empty(most, np.float32)
        with ExitStack() as opened:
            series = opened.enter_context(
                GeoTiffWriter(files, output, self.grid, layout, self._tile, is_result=False)
            )
            counts = count and opened.enter_context(
                GeoTiffWriter(files, count, self.grid, counting, self._tile)
            )
            for index, window in enumerate(windows):
                progress = self.progress.step(index, len(windows))
                clear = self._write_window(window, buffer, series, progress)
                if counts:
                    counts.write(window, clear[None])
            series.restyle(self.tally.series_style(self._steps // 2 + 1))
            if counts:
                counts.restyle(self.tally.count_style())

    def _write_window(
        self, window: Window, buffer: np.ndarray, series: GeoTiffWriter, progress: Progress
    ) -> np.ndarray:
        """Write every band of a window, and count clear dates, the fewest of any variable."""
        masked = dict(zip(self._masks.observations, self._masks.read(window, progress)))
        clear = np.full(window.shape, 2**16 - 1, np.uint16)
        empty, variables = np.zeros(window.shape, dtype=bool), list(self.archive.variables)
        for index, (group, cube) in enumerate(zip(self._plan.groups, self._images)):
            planes = buffer[: len(cube.rows) * clear.size].reshape(-1, *window.shape)
            cube.read(window, planes, masked, progress)
            for entry in self.archive.variables[variables[0]] if index == 0 else ():
                self.tally.add_image(entry.day, planes[cube.rows[entry]])
            with closing(self._compute(group, cube, planes)) as results:
                for variable, tile, values, days in results:
                    place = tile.shifted(window.column, window.row)
                    series.write(place, values, variables.index(variable) * self._steps + 1)
                    np.minimum(clear[tile.slices], days, out=clear[tile.slices])
                    empty[tile.slices] |= np.isnan(values[0])
                    if variable == variables[0]:
                        self.tally.add_shown(values[self._steps // 2])
                    progress.check()
            progress.advance((index + 1) / len(self._images))
        self.tally.add_window(clear, empty)
        return clear

    def _compute(
        self, group: list[str], cube: ImageCube, planes: np.ndarray
    ) -> Generator[tuple[str, Window, np.ndarray, np.ndarray], None, None]:
        """Yield each variable's bands and clear days, for each tile of the planes."""

        def compute(task: tuple[str, Window]) -> tuple[str, Window, np.ndarray, np.ndarray]:
            variable, tile = task
            observations = sorted(self.archive.variables[variable], key=lambda entry: entry.day)
            days = self.schedule.offsets([entry.day for entry in observations])
            rows, own = [cube.rows[entry] for entry in observations], planes[(..., *tile.slices)]
            values = np.empty((self._steps, *tile.shape), np.float32)
            clear = np.empty(tile.shape, np.uint16)
            height = max(1, min(_CHUNK_CELLS, _CHUNK_VALUES // len(rows)) // tile.width)
            for top in range(0, tile.height, height):
                chunk = own[rows, top : top + height].reshape(len(rows), -1)
                bands, counts = self.schedule.compute(chunk, days)
                values[:, top : top + height] = bands.reshape(self._steps, -1, tile.width)
                clear[top : top + height] = counts.reshape(-1, tile.width)
            return variable, tile, values, clear

        tiles = list(Window(0, 0, planes.shape[2], planes.shape[1]).tiles(*self._tile))
        threads = self.progress.threads_for(10 * _TILE_VALUES + 12 * _CHUNK_VALUES)
        return ordered_map(compute, [(name, tile) for name in group for tile in tiles], threads)
