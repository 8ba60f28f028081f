"""Samples from a raster of classes, and unlabelled samples of a whole scene."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from ..base import limits
from ..base.defaults import DEFAULT_CAP
from ..base.errors import InputError
from ..base.progress import SILENT, Progress
from ..rasters.alignment import coverage
from ..rasters.bands import Kind
from ..rasters.grid import Window
from ..rasters.reader import Reader
from ..rasters.source import Raster, Source
from ..rasters.stack import RasterLike, Stack
from ..rasters.stored_legend import stored_styles
from ..targets.legend import numbered_legend
from .drawing import Labelled, announce, cell_notes, draw_cells, samples_in_blocks
from .samples import Samples

SCENE_SAMPLES = 20_000


def sample_labels(
    stack: Stack,
    labels: RasterLike,
    unlabelled: float | None = None,
    cap: int = DEFAULT_CAP,
    seed: int = 0,
    progress: Progress = SILENT,
    styles: Mapping[object, tuple[str, str]] | None = None,
) -> Samples:
    """Nodata is unlabelled, and so is the value `unlabelled`. `styles` overrides the file's own."""
    raster = Raster.of(labels)
    source = Source.inspect(raster)
    subject = f"The label raster “{source.name}”"
    _check_source(source, stack, subject)
    band = source.bands[0]
    zero_is_ambiguous = unlabelled is None and not (band.declares_nodata or band.mask)
    reader = Reader(source, [band], Kind.CATEGORICAL, stack.grid)
    met: set[float] = set()

    def find(window: Window) -> Labelled:
        values = np.empty((1, *window.shape), reader.dtype)
        valid = np.ones(window.shape, dtype=bool)
        reader.read(window, values, valid)
        if unlabelled is not None:
            valid &= values[0] != unlabelled
        rows, columns = np.nonzero(valid)
        codes = values[0][valid]
        distinct = np.unique(codes)
        met.update(distinct.tolist())
        _check_codes(distinct, len(met), zero_is_ambiguous, subject)
        no_feature = np.full(len(codes), -1)
        return Labelled(columns + window.column, rows + window.row, codes.astype(int), no_feature)

    draw = draw_cells(stack, stack.windows(64), find, cap, seed, progress)
    if not len(draw.drawn.cells):
        cause = "all its labelled cells lie on nodata" if met else "it has no labelled cells here"
        raise InputError(f"{subject} gives no samples: {cause}.")
    legend = numbered_legend(sorted(map(int, met)))
    legend = legend.styled(stored_styles(raster)).styled(styles or {})
    notes = cell_notes(draw, dict(zip(legend.codes.tolist(), legend.names)), cap)
    positions = np.searchsorted(legend.codes, draw.drawn.classes)
    samples = samples_in_blocks(stack, draw.drawn, positions, legend)
    return announce(replace(samples, notes=tuple(notes)).without_empty_classes(), progress)


def sample_scene(
    stack: Stack, count: int = SCENE_SAMPLES, seed: int = 0, progress: Progress = SILENT
) -> Samples:
    """A random draw of valid cells, without labels."""

    def find(window: Window) -> Labelled:
        rows, columns = np.indices(window.shape).reshape(2, -1)
        zeros = np.zeros(len(rows), dtype=np.int8)
        return Labelled(columns + window.column, rows + window.row, zeros, zeros - 1)

    drawn = draw_cells(stack, stack.windows(64), find, count, seed, progress).drawn
    if not len(drawn.cells):
        raise InputError("No cell has a value in every raster, outside the mask.")
    return announce(samples_in_blocks(stack, drawn, None, None), progress)


def _check_source(source: Source, stack: Stack, subject: str) -> None:
    if len(source.bands) > 1:
        raise InputError(f"{subject} has {len(source.bands)} bands, and must have one.")
    if any(source.raster.is_same_data(other.raster) for other in stack.sources):
        raise InputError(
            f"{subject} is also one of the inputs, so the model would only copy it and seem "
            "perfect. Take it out of the rasters."
        )
    if coverage(stack.grid, source.grid) is None:
        raise InputError(f"{subject} and “{stack.base.name}” do not overlap. Check their CRS.")


def _check_codes(codes: np.ndarray, distinct: int, zero_is_ambiguous: bool, subject: str) -> None:
    if np.any(codes != np.round(codes)):
        raise InputError(
            f"{subject} has at least {distinct:,} distinct values, some with fractions, which look "
            "like measurements. Classes are whole numbers."
        )
    limits.CLASSES.check(distinct, subject)
    if zero_is_ambiguous and 0 in codes:
        raise InputError(
            f"{subject} holds 0 and declares no nodata, so 0 may be a class or may mean "
            "unlabelled. Set UNLABELLED to 0, or to an unused value to keep 0 as a class."
        )
