"""Samples with their origins, and their export as a table of points or a raster of labels."""

from __future__ import annotations

import zlib
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..base.progress import SILENT, Progress
from ..base.staging import PathLike, Staging
from ..base.wording import counted
from ..rasters.bands import Kind
from ..rasters.geotiff import Layout
from ..rasters.grid import Grid
from ..rasters.styles import even_stops, gradient_style
from ..rasters.writing import WindowStream, write_windows
from . import fields
from .grouping import Origins, group_samples
from .notes import Losses, sample_warnings
from .options import SamplingOptions
from .samples import PER_SAMPLE, Samples
from .table import Column, Table
from .table_inputs import legend_entries

_WINDOW = (1024, 1024)


@dataclass(frozen=True, eq=False)
class Extraction:
    """Samples, and where each came from."""

    samples: Samples
    origins: Origins
    contested: Extraction | None = None  # cells in areas of different classes; values are NaN

    def subset(self, chosen: np.ndarray) -> Extraction:
        """Return the samples that a mask or indices pick."""
        return Extraction(self.samples.subset(chosen), self.origins.take(chosen))

    def followed_by(self, other: Extraction) -> Extraction:
        """Concatenate two extractions under the legend of `other`, which must hold all classes."""
        parts = self.samples.with_legend(other.samples.labelled()[1]), other.samples
        arrays: dict[str, Any] = {
            name: np.concatenate([getattr(part, name) for part in parts]) for name in PER_SAMPLE
        }
        pairs: Any = zip(self.origins, other.origins)
        return Extraction(replace(other.samples, **arrays), Origins(*map(np.concatenate, pairs)))

    def scene_name(self) -> str:
        """Return the first input's layer and a checksum, which tells scenes of one name apart."""
        checksum = zlib.crc32(np.ascontiguousarray(self.samples.values).data)
        if self.samples.positions is not None:
            checksum = zlib.crc32(np.ascontiguousarray(self.samples.positions).data, checksum)
        return f"{self.samples.bands[0].layer[:60]} {checksum:08x}"

    def table(self, scene: str = "", extra: Mapping[str, Column] | None = None) -> Table:
        """Return a row for each sample. A trainer takes the table as it would take the areas."""
        samples = self.samples
        labels, target = samples.supervised()
        columns: dict[str, Column] = {
            target.label_field: target.written(labels),
            fields.SOURCE_AREA_FIELD: self.origins.areas,
            **(extra or {}),
        }
        kinds: dict[str, type] = {target.label_field: target.label_type}
        names = fields.free_names(fields.field_names(samples.bands), [*columns, *fields.OWN_FIELDS])
        stored_whole = samples.stack is not None and samples.stack.dtype.kind in "iu"
        for name, band, values in zip(names, samples.bands, samples.values.T):
            whole = stored_whole or band.kind is Kind.CATEGORICAL
            columns[name] = values
            kinds[name] = int if whole and not (values % 1 > 0).any() else float
        columns |= self._legend_columns() | self._origin_columns(scene)
        marked = [(name, band.kind) for name, band in zip(names, samples.bands)]
        if text := ", ".join(f"{n}:{kind.value}" for n, kind in marked if kind != Kind.CONTINUOUS):
            columns[fields.KINDS_FIELD] = [text] * len(samples)
        if entries := legend_entries(dict(zip(names, samples.bands)), samples.values):
            columns[fields.LEGEND_FIELD] = entries
        for name in (fields.SOURCE_AREA_FIELD, fields.GROUP_FIELD):
            kinds[name] = str if {str, float} & set(map(type, columns[name])) else int
        return Table(columns, samples.positions, samples.crs, samples.legend, kinds=kinds)

    def _legend_columns(self) -> dict[str, Column]:
        if self.samples.legend is None:
            names = self.samples.supervised()[1].output_names
            return {fields.NAME_FIELD: names * len(self.samples)}
        labels, legend = self.samples.labelled()
        columns = {fields.COLOUR_FIELD: np.array(legend.colours, dtype=object)}
        if legend.textual:
            columns[fields.CODE_FIELD] = legend.codes
        elif legend.names != list(map(str, legend.labels)):
            columns[fields.NAME_FIELD] = np.array(legend.names, dtype=object)
        if "suitability" in self.samples.supervised()[1].products:
            columns[fields.BACKGROUND_FIELD] = np.ones(len(legend), int)
        return {name: column[labels] for name, column in columns.items()}

    def _origin_columns(self, scene: str) -> dict[str, Column]:
        origins, scene = self.origins, scene or self.scene_name()
        columns: dict[str, Column] = {
            fields.GROUP_FIELD: origins.groups,
            fields.SCENE_FIELD: [scene if own is None else own for own in origins.scenes],
            fields.WEIGHT_FIELD: self.samples.weights,
        }
        if origins.cells is not None:
            columns[fields.COLUMN_FIELD], columns[fields.ROW_FIELD] = origins.cells.T
        if self.samples.margin and not self.samples.are_spaced_as_map:
            columns[fields.MARGIN_FIELD] = np.full(len(self.samples), self.samples.margin)
        return columns


def finish_sampling(
    samples: Samples,
    origins: Origins,
    losses: Losses,
    options: SamplingOptions,
    progress: Progress,
    groups: np.ndarray | None = None,
) -> Extraction:
    """Group the samples for validation, and log and attach the notes on what was left out."""
    samples = samples.without_empty_classes()
    warnings = [*(f"Left out: {note}" for note in losses.serious), *sample_warnings(samples)]
    for warning in warnings:
        progress.warn(warning)
    for note in losses.minor:
        progress.log(f"Left out: {note}")
    samples = group_samples(samples, origins, groups, options.block_size, progress)
    if options.block_size or groups is not None or samples.are_spaced_as_map:
        origins = origins._replace(groups=(samples.groups + 1).astype(object))
    count = counted(int(samples.groups.max()) + 1, samples.group_noun)
    classes = f" of {counted(len(samples.legend), 'class', 'classes')}" if samples.legend else ""
    progress.log(f"Took {counted(len(samples), 'sample')}{classes} from {count}.")
    if samples.target and (advice := samples.target.advice(samples.supervised()[0])):
        progress.log(advice)
    return Extraction(replace(samples, notes=losses.notes, warnings=tuple(warnings)), origins)


def write_label_raster(
    samples: Samples, grid: Grid, path: PathLike, staging: Staging, progress: Progress = SILENT
) -> None:
    """Write each sample's class or value in its cell, and nodata elsewhere."""
    (labels, target), legend = samples.supervised(), samples.legend
    if legend:
        layout, labels = Layout.of_classes(legend), legend.codes[labels]
    else:
        style = gradient_style(even_stops(labels.min(), labels.max()))
        layout = Layout.of_values(target.output_names, style)
    columns, rows = np.floor(grid.to_cells(*samples.places.T)).astype(np.intp)
    windows = list(grid.window.tiles(*_WINDOW))

    def burn() -> WindowStream:
        for index, window in enumerate(windows):
            progress.advance(index / len(windows))
            strip = np.arange(*np.searchsorted(rows, [window.row, window.row + window.height]))
            across = columns[strip] - window.column
            inside = strip[(across >= 0) & (across < window.width)]
            plane = np.full((1, *window.shape), layout.nodata, layout.dtype)
            plane[0, rows[inside] - window.row, columns[inside] - window.column] = labels[inside]
            yield window, ([plane], Counter())

    write_windows(burn(), [(path, layout)], grid, _WINDOW, staging)
