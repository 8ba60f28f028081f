"""Samples as things to keep: a table of points, or a raster of labels."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..base.progress import SILENT, Progress
from ..base.staging import PathLike, Staging
from ..rasters.bands import Kind
from ..rasters.geotiff import GeoTiffWriter, Layout
from ..rasters.grid import Grid
from ..rasters.stack import Stack
from .areas import CODE_FIELD, COLOUR_FIELD, NAME_FIELD, OWN_FIELDS, SOURCE_AREA_FIELD
from .fields import CLASS_FIELD, field_names
from .samples import Samples
from .table import Column, Table, free_names

_WINDOW = (1024, 1024)


@dataclass(frozen=True, eq=False)
class Extraction:
    """Samples, and what else is known of the features that they came from."""

    samples: Samples
    area_names: Sequence[object] = ()  # by feature; None for a point that stands alone
    contested: Samples | None = None  # cells in areas of different classes; their values are NaN

    def names_of(self, samples: Samples) -> np.ndarray:
        """The name of each sample's area, or None."""
        return np.array([*self.area_names, None], dtype=object)[samples.areas]

    def in_areas(self) -> np.ndarray:
        """Which samples belong to an area, rather than being points or cells of a label raster."""
        return np.not_equal(self.names_of(self.samples), np.array(None))

    def table(
        self,
        stack: Stack,
        samples: Samples | None = None,
        extra: Mapping[str, Column] | None = None,
    ) -> Table:
        """A point for each of `samples`, or for all. A trainer takes them as it would the areas."""
        samples, extra = self.samples if samples is None else samples, extra or {}
        labels, legend = samples.labelled()
        columns: dict[str, Column] = {
            CLASS_FIELD: np.array(legend.labels, dtype=object)[labels],
            SOURCE_AREA_FIELD: self.names_of(samples),
            **extra,
        }
        kinds: dict[str, type] = {CLASS_FIELD: str if legend.textual else int}
        if not any(isinstance(name, (str, float)) for name in self.area_names):
            kinds[SOURCE_AREA_FIELD] = int
        names = free_names(field_names(samples.bands), [*columns, *OWN_FIELDS])
        for name, band, values in zip(names, samples.bands, samples.values.T):
            whole = stack.dtype.kind in "iu" or band.kind is Kind.CATEGORICAL
            columns[name] = values
            kinds[name] = int if whole and not (values % 1 > 0).any() else float
        columns[COLOUR_FIELD] = np.array(legend.colours, dtype=object)[labels]
        if legend.textual:
            columns[CODE_FIELD] = legend.codes[labels]
        elif legend.names != list(map(str, legend.labels)):
            columns[NAME_FIELD] = np.array(legend.names, dtype=object)[labels]
        return Table(columns, samples.positions, stack.grid.crs, legend, CLASS_FIELD, kinds)


def joined(first: Samples, second: Samples) -> Samples:
    """Under the legend of `second`, which must hold the classes of both."""
    first = first.with_legend(second.labelled()[1])
    names = ("values", "labels", "groups", "positions", "areas", "weights")
    arrays: dict[str, Any] = {
        name: np.concatenate([getattr(first, name), getattr(second, name)]) for name in names
    }
    return replace(second, **arrays)


def write_label_raster(
    samples: Samples, grid: Grid, path: PathLike, staging: Staging, progress: Progress = SILENT
) -> None:
    """Each sample's class in its cell, and nodata elsewhere."""
    labels, legend = samples.labelled()
    layout = Layout.of_classes(legend)
    columns, rows = np.floor(grid.to_cells(*samples.places.T)).astype(np.intp)
    windows = list(grid.window.tiles(*_WINDOW))
    with GeoTiffWriter(staging, path, grid, layout, _WINDOW) as writer:
        for index, window in enumerate(windows):
            progress.advance(index / len(windows))
            strip = np.arange(*np.searchsorted(rows, [window.row, window.row + window.height]))
            across = columns[strip] - window.column
            inside = strip[(across >= 0) & (across < window.width)]
            plane = np.full((1, *window.shape), layout.nodata, layout.dtype)
            cells = (0, rows[inside] - window.row, columns[inside] - window.column)
            plane[cells] = legend.codes[labels[inside]]
            writer.write(window, plane)
