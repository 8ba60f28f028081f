"""Mapping the change between two dates, with or without a model of the earlier."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, cast

import numpy as np

from ..accuracy.transitions import CHANGE_LEGEND, TRANSITIONS, Transitions
from ..base.errors import InputError
from ..base.map_options import ChangeOptions
from ..base.parallel import memory_returned
from ..base.progress import SILENT, Progress
from ..base.staging import PathLike, Staging, refuse_overwriting, staged
from ..base.wording import percent
from ..inputs.roles import picture_bands
from ..models.model import Model
from ..models.model_file import as_model
from ..rasters.aligned import RasterLike
from ..rasters.geotiff import Layout
from ..rasters.grid import Grid, Window
from ..rasters.ground import HECTARES, CellAreas
from ..rasters.styles import OUTPUT_RAMP, Stretch, paletted_style
from ..rasters.thinning import nearest_cells
from ..rasters.windows import map_windows
from ..rasters.writing import WindowResult, write_windows
from ..targets.legend import Legend
from ..targets.matrix import ErrorMatrix
from .dates import Dates, Rasters
from .detector import Detector, WindowChange

STRENGTH_COLOURS = Stretch.linear(0, 2, OUTPUT_RAMP)
_NEED_MODEL = ("before_map", "after_map", "changes")
_PICTURE_SIDE = 1_000
_RESULT_BYTES = 48  # of a cell, besides the dates' bands and the probabilities


class Picture(NamedTuple):
    """A thinned copy of the scene, for the report."""

    grid: Grid
    images: np.ndarray  # (dates, red green blue, rows, columns); NaN at nodata
    strength: np.ndarray
    pairs: np.ndarray  # as in `WindowChange`


@dataclass(frozen=True, eq=False)
class Change:
    """What `map_change` found. Without a model, the classes are unchanged and changed."""

    names: Sequence[str]  # of the dates
    grid: Grid
    legend: Legend
    has_classes: bool
    cells: np.ndarray  # (later classes, earlier classes)
    areas: np.ndarray  # likewise, in the unit of `cell_areas`
    unclassed_area: float  # where the images differ, but the class does not
    cell_areas: CellAreas
    picture: Picture
    cautions: tuple[str, ...]

    @cached_property
    def transitions(self) -> Transitions:
        return _transitions(self.legend, self.cells, self.areas)

    @property
    def matrix(self) -> ErrorMatrix:
        """Return the areas, with a row for each later class and a column for each earlier."""
        rows, columns = np.nonzero(self.areas)
        return ErrorMatrix.of(self.legend, rows, columns, self.areas[rows, columns])

    @property
    def changed_cells(self) -> int:
        return int(self.cells.sum() - self.cells.trace())

    @property
    def changed_area(self) -> float:
        return float(self.transitions.areas[self.transitions.changed].sum())

    @property
    def changed_hectares(self) -> float | None:
        """Return None for rasters without a CRS."""
        return self.changed_area if self.cell_areas.unit == HECTARES else None


def map_change(
    before: Rasters,
    after: Rasters,
    changed: PathLike | None = None,
    *,
    model: Model | PathLike | None = None,
    before_mask: RasterLike | None = None,
    after_mask: RasterLike | None = None,
    min_cells: int = ChangeOptions.min_cells.default,
    matching: Mapping[str, Any] | None = None,
    progress: Progress = SILENT,
    staging: Staging | None = None,
    **outputs: PathLike | None,
) -> Change:
    """Find the change between two dates of one place, and write the maps that have a path.

    The other `outputs` are `strength` and, with a `model` of the earlier date, `before_map`,
    `after_map` and `changes`. Patches of change of fewer than `min_cells` cells are dropped.
    `matching` holds keywords of `open_inputs` for the earlier date, such as `gain`.
    """
    paths = {key: os.fspath(it) for key, it in {"changed": changed, **outputs}.items() if it}
    options, masks = ChangeOptions(min_cells=min_cells), (before_mask, after_mask)
    if unknown := paths.keys() - {"changed", "strength", *(_NEED_MODEL if model else ())}:
        key = min(unknown)
        trouble = "needs a model (MODEL)" if key in _NEED_MODEL else "is no output"
        raise InputError(f"{key.upper()} {trouble}.")
    model = None if model is None else as_model(model)
    cautions: Sequence[str] = ()
    if model is None and (matching or {}).keys() - {"check"}:
        raise InputError(
            "PAIRING, GAIN and OFFSET need a model (MODEL). Without one, leave them out."
        )
    if model is None:
        dates = Dates.open(before, after, masks, progress)
    elif not model.target.class_count:
        raise InputError(
            f"This model predicts {model.target.description}, and a from-to map needs classes. "
            "Leave out the model (MODEL), or map each date with Predict and subtract."
        )
    else:
        TRANSITIONS.check(len(model.legend) ** 2, "The from-to map")
        dates, cautions = Dates.for_model(model, before, after, masks, matching or {}, progress)
    refuse_overwriting(paths.values(), [file for it in dates.stacks for file in it.files])
    with memory_returned(), closing(dates), staged(staging) as files:
        detector = Detector(dates, model, options.min_cells, progress.part(0, 0.2))
        cautions = (*cautions, *detector.cautions)
        change = _ChangeWriter(detector, paths, cautions).write(progress.part(0.2, 1), files)
    share = change.changed_area / change.areas.sum()
    unit = change.cell_areas.unit.symbol
    progress.log(f"Changed: {change.changed_area:,.6g} {unit}, or {percent(share)} of the area.")
    return change


class _ChangeWriter:
    """Streams the maps, and gathers the areas and a picture on the way."""

    def __init__(
        self, detector: Detector, paths: Mapping[str, str], cautions: tuple[str, ...]
    ) -> None:
        self._detector, self._paths, self._cautions = detector, paths, cautions
        self._dates, grid = detector.dates, detector.dates.grid
        self._areas, self._count = CellAreas(grid), len(detector.legend)
        self._maps = {key: it for key, it in _class_maps(detector.legend).items() if key in paths}
        shape = grid.window.shape_within(_PICTURE_SIDE)
        self._picks = list(map(nearest_cells, grid.window.shape, shape))
        self._shown = picture_bands(self._dates.stacks[0].rasters.subset(self._dates.measured))
        self._picture = Picture(
            grid.cropped(grid.window, shape),
            np.empty((2, 3, *shape), np.float32),
            np.empty(shape, np.float32),
            np.empty(shape, np.intp),
        )

    def write(self, progress: Progress, staging: Staging) -> Change:
        dates, count, has_classes = self._dates, self._count, self._detector.earlier is not None
        first, second = dates.stacks
        extra = len(second.bands) * second.dtype.itemsize + _RESULT_BYTES + 8 * count * has_classes
        size = first.window_size(extra, progress.threads)
        windows = first.in_reading_order(dates.grid.window.tiles(*size))
        memory = first.thread_bytes(windows[0], extra)
        strength = Layout.of_values(["Strength of change"], STRENGTH_COLOURS.style())
        layouts = {
            key: self._maps[key][0] if key in self._maps else strength for key in self._paths
        }
        outputs = [
            (self._paths[key], replace(it, cautions=self._cautions)) for key, it in layouts.items()
        ]
        stream = map_windows(self._compute, windows, progress, memory)
        totals = write_windows(stream, outputs, dates.grid, size, staging)
        cells, areas = (
            np.array([totals[key, pair] for pair in range(count**2)]).reshape(count, count)
            for key in ("cells", "area")
        )
        change = Change(
            dates.names,
            dates.grid,
            self._detector.legend,
            has_classes,
            cells,
            areas,
            totals["unclassed"],
            self._areas,
            self._picture,
            self._cautions,
        )
        if "changes" in self._paths:  # its legend need not list the pairs that do not occur
            occurring = cast(Legend, layouts["changes"].legend).subset(np.flatnonzero(cells.T))
            style = Path(self._paths["changes"]).with_suffix(".qml")
            staging.write_text(style, paletted_style(occurring))
        return change

    def _compute(self, window: Window) -> WindowResult:
        found = self._detector.changes(window)
        self._add_to_picture(window, found)
        results = [
            (self._maps[key][1].take(found.pairs) if key in self._maps else found.strength)[None]
            for key in self._paths
        ]
        count, pairs = self._count, found.pairs.ravel()
        cells, areas = np.bincount(pairs, minlength=count**2), self._areas.of(window)
        uniform = self._areas.uniform
        sizes = cells * uniform if uniform else np.bincount(pairs, areas.ravel(), count**2)
        counts: Any = Counter()  # of areas too
        for pair in np.flatnonzero(cells[: count**2]).tolist():
            counts["cells", pair], counts["area", pair] = int(cells[pair]), float(sizes[pair])
        if self._detector.earlier:
            differs = found.strength > 1
            counts["unclassed"] = float(areas[differs] @ (found.pairs[differs] % (count + 1) == 0))
        return results, counts

    def _add_to_picture(self, window: Window, found: WindowChange) -> None:
        starts = window.row, window.column
        rows, columns = (
            slice(*np.searchsorted(picks, [start, start + length]))
            for picks, start, length in zip(self._picks, starts, window.shape)
        )
        own = np.ix_(self._picks[0][rows] - starts[0], self._picks[1][columns] - starts[1])
        images = [[date[band][own] for band in self._shown] for date in found.dates[:2]]
        self._picture.images[..., rows, columns] = np.where(found.dates.valid[own], images, np.nan)
        self._picture.strength[rows, columns] = found.strength[own]
        self._picture.pairs[rows, columns] = found.pairs[own]


def _transitions(legend: Legend, cells: np.ndarray, areas: np.ndarray) -> Transitions:
    side = np.arange(len(legend)), legend.codes
    return Transitions.of(legend, side, side, cells, areas)


def _class_maps(legend: Legend) -> dict[str, tuple[Layout, np.ndarray]]:
    """Return each map's layout, and its code for each value of `WindowChange.pairs`."""
    count = len(legend)
    later, earlier = np.divmod(np.arange(count**2), count)
    every = _transitions(legend, *np.ones((2, count, count))).legend
    maps = {
        "changed": (CHANGE_LEGEND, "Changed", (later != earlier).astype(int)),
        "before_map": (legend, "Class", earlier),
        "after_map": (legend, "Class", later),
        "changes": (every, "From and to", earlier * count + later),
    }
    found = {}
    for key, (classes, title, positions) in maps.items():
        layout = replace(Layout.of_classes(classes, [title]), is_change=title != "Class")
        codes = np.append(classes.codes[positions], layout.nodata).astype(layout.dtype)
        found[key] = layout, codes
    return found
