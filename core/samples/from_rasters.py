"""Samples from a raster of classes, and unlabelled samples of a whole scene."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from ..base import limits
from ..base.defaults import DEFAULT_CAP
from ..base.errors import AmbiguousInputError, InputError, LimitError
from ..base.progress import SILENT, Progress
from ..inputs.stack import Stack
from ..rasters.aligned import RasterLike
from ..rasters.alignment import coverage
from ..rasters.bands import Kind
from ..rasters.class_map import Styles
from ..rasters.grid import Grid, Window
from ..rasters.mosaic import AnyReader, open_reader
from ..rasters.source import Raster, Source
from ..rasters.stored_legend import stored_styles
from ..rasters.undeclared import with_marks
from ..targets.classes import Classes
from ..targets.legend import USE_REGRESSION, Legend, numbered_legend
from .areas import Areas
from .drawing import Draw, Labelled, count_lost_cells, draw_cells
from .extraction import Extraction, finish_sampling
from .from_areas import extract_areas
from .grouping import Origins
from .notes import Losses, nodata_cause
from .options import SamplingOptions
from .samples import Samples

SCENE_SAMPLES = 20_000


def sample_labels(
    stack: Stack,
    labels: RasterLike,
    unlabelled: float | None = None,
    cap: int = DEFAULT_CAP,
    seed: int = 0,
    progress: Progress = SILENT,
    styles: Styles | None = None,
    *,
    block_size: float | None = None,
) -> Samples:
    """Return samples from a raster of classes. Its nodata and the value `unlabelled` are skipped.

    `styles` overrides the file's own names and colours. The rest is as in `sample_areas`.
    """
    options = SamplingOptions(max_per_class=cap, seed=seed, block_size=block_size)
    raster = LabelRaster(stack, labels, unlabelled, styles)
    return extract_classes(stack, raster, options, progress).samples


def extract_classes(
    stack: Stack, source: Areas | LabelRaster, options: SamplingOptions, progress: Progress
) -> Extraction:
    """Return samples of classes from features or a raster, with each sample's origin."""
    if isinstance(source, Areas):
        return extract_areas(stack, source, options, progress)
    reader = source.reader(Kind.CATEGORICAL, stack.grid)

    def find(window: Window) -> Labelled:
        codes, labelled = source.read_classes(reader, window)
        return Labelled.where(window, labelled, codes[labelled].astype(int))

    cap, seed = options.max_per_class, options.seed
    draw = source.checked(draw_cells(stack, stack.windows(64), find, cap, seed, progress))
    legend, losses = source.legend(), Losses()
    count_lost_cells(losses, stack, draw, dict(zip(legend.codes.tolist(), legend.names)))
    positions = np.searchsorted(legend.codes, draw.drawn.classes)
    samples = draw.samples(stack, positions, Classes(legend))
    return finish_sampling(samples, Origins.of_cells(draw.drawn.cells), losses, options, progress)


def sample_scene(
    stack: Stack, count: int = SCENE_SAMPLES, seed: int = 0, progress: Progress = SILENT
) -> Samples:
    """Return a random draw of valid cells, without labels."""

    def find(window: Window) -> Labelled:
        return Labelled.where(window, np.ones(window.shape, dtype=bool))

    draw = draw_cells(stack, stack.windows(64), find, count, seed, progress)
    if not draw.available:
        raise InputError("No cell has a value in every raster, outside the mask.")
    samples, origins = draw.samples(stack, None, None), Origins.of_cells(draw.drawn.cells)
    return finish_sampling(samples, origins, Losses(), SamplingOptions(), progress).samples


class LabelRaster:
    """A raster of classes or of a quantity. It records the classes that it has read."""

    def __init__(
        self,
        stack: Stack,
        labels: RasterLike,
        unlabelled: float | None = None,
        styles: Styles | None = None,
    ) -> None:
        """Open the raster, and refuse it if it cannot label this stack."""
        self.source = source = with_marks(Source.inspect(Raster.of(labels)))
        self.subject = subject = f"The label raster “{source.name}”"
        self._unlabelled, self._styles, self._codes = unlabelled, styles or {}, set[float]()
        self._stack = stack
        if len(source.bands) > 1:
            raise InputError(f"{subject} has {len(source.bands)} bands, and must have one.")
        inputs = [tile for other in stack.rasters.sources for tile in other.tiles or [other]]
        if any(source.raster.is_same_data(other.raster) for other in inputs):
            raise InputError(
                f"{subject} is also one of the inputs, so the model would only copy it and seem "
                "perfect. Take it out of the rasters."
            )
        if coverage(stack.grid, source.grid) is None:
            raise InputError(
                f"{subject} and “{stack.rasters.base.name}” do not overlap. Check their CRS."
            )

    def refuse_classes(self) -> None:
        """Refuse to read the raster as a quantity if its file or its style lists classes."""
        raster = self.source.raster
        has_classes = self.source.bands[0].categories or self._styles or stored_styles(raster)
        if has_classes and raster.kind is not Kind.CONTINUOUS:
            raise AmbiguousInputError(
                f"{self.subject} has the names or colours of classes, and their codes are no "
                "quantity. To map classes, use a tool such as train_mlp. If its values are "
                "quantities, switch on “The labels are a quantity” (QUANTITY).",
                {"They are a quantity": {"QUANTITY": True}},
            )

    def reader(self, kind: Kind, grid: Grid, fills: Collection[float] = ()) -> AnyReader:
        """Return a reader on this grid, which resamples as suits the kind and skips `fills`."""
        band = self.source.bands[0]
        for value in {self._unlabelled, *fills} if kind is Kind.CONTINUOUS else ():
            if value is None:
                continue
            # As nodata, so that it has no part in the means of coarser cells.
            stored = (value - band.offset) / band.scale
            stored = float(band.dtype.type(stored)) if band.dtype.kind == "f" else round(stored, 6)
            band = replace(band, nodata=(*band.nodata, (stored, stored)))
        return open_reader(self.source, [band], kind, grid)

    def read(self, reader: AnyReader, window: Window) -> tuple[np.ndarray, np.ndarray]:
        """Return a window's values, and which of its cells are labelled."""
        values = np.empty((1, *window.shape), reader.dtype)
        labelled = np.ones(window.shape, dtype=bool)
        reader.read(window, values, labelled)
        if self._unlabelled is not None:
            labelled &= values[0] != self._unlabelled
        return values[0], labelled

    def read_classes(self, reader: AnyReader, window: Window) -> tuple[np.ndarray, np.ndarray]:
        """Return a window's class codes and its labelled cells. Refuse other values."""
        values, labelled = self.read(reader, window)
        codes, band = np.unique(values[labelled]), self.source.bands[0]
        self._codes.update(codes.tolist())
        if np.any(codes != np.round(codes)):
            raise InputError(
                f"{self.subject} has at least {len(self._codes):,} distinct values, some with "
                f"fractions, which look like measurements. Classes are whole numbers. "
                f"{USE_REGRESSION}"
            )
        try:
            limits.CLASSES.check(len(self._codes), self.subject)
        except LimitError as error:
            raise LimitError(f"{error} {USE_REGRESSION}") from None
        if 0 in codes and self._unlabelled is None and not (band.declares_nodata or band.mask):
            raise InputError(
                f"{self.subject} holds 0 and declares no nodata, so 0 may be a class or may mean "
                "unlabelled. Set UNLABELLED to 0, or to an unused value to keep 0 as a class."
            )
        return values, labelled

    def legend(self) -> Legend:
        """Return the classes that were read."""
        legend = numbered_legend(sorted(map(int, self._codes)))
        return legend.styled(stored_styles(self.source.raster)).styled(self._styles)

    def checked(self, draw: Draw) -> Draw:
        """Return the draw, unless it is empty."""
        if draw.available:
            return draw
        cause = "it has no labelled cells here"
        if draw.on_nodata:
            cause = f"all its labelled cells lie {nodata_cause(self._stack, draw.lost)}"
        raise InputError(f"{self.subject} gives no samples: {cause}.")
