"""Samples of a quantity, from a field or from a raster."""

from __future__ import annotations

import numpy as np

from ..base.defaults import DEFAULT_QUANTITY_CAP
from ..base.errors import InputError
from ..base.progress import SILENT, Progress
from ..inputs.stack import Stack
from ..rasters.aligned import RasterLike
from ..rasters.bands import Kind
from ..rasters.grid import Window
from ..rasters.undeclared import fills_in
from ..targets.quantity import Quantity
from .areas import Areas
from .drawing import Draw, Labelled, count_lost_cells, draw_cells
from .extraction import Extraction, finish_sampling
from .fields import NAME_FIELD, VALUE_FIELD
from .from_areas import AreaSampler
from .from_rasters import LabelRaster
from .grouping import Origins
from .notes import Losses
from .numbers import is_numeric, read_numbers, without_fill
from .options import SamplingOptions
from .samples import Samples


def sample_quantity(
    stack: Stack,
    values: Areas | RasterLike,
    cap: int = DEFAULT_QUANTITY_CAP,
    seed: int = 0,
    progress: Progress = SILENT,
    *,
    log: bool = False,
    unlabelled: float | None = None,
    block_size: float | None = None,
) -> Samples:
    """Return at most `cap` samples of the numbers that features or a raster hold.

    A cell under several features, or over several cells of a finer raster, takes their mean. With
    `log`, models learn the logarithm. `unlabelled` is a value of the raster that means no value.
    A raster that has the names or colours of classes is refused, unless its `kind` is continuous.
    """
    source = values if isinstance(values, Areas) else LabelRaster(stack, values, unlabelled)
    if isinstance(source, LabelRaster):
        source.refuse_classes()
    options = SamplingOptions(max_samples=cap, seed=seed, log_scale=log, block_size=block_size)
    return extract_quantity(stack, source, options, progress).samples


def extract_quantity(
    stack: Stack, source: Areas | LabelRaster, options: SamplingOptions, progress: Progress
) -> Extraction:
    """Return samples of a quantity from features or a raster, with each sample's origin."""
    if isinstance(source, LabelRaster):
        return _extract_raster(stack, source, options, progress)
    values = values_of(source)
    ranks = np.where(np.isnan(values), -1, np.searchsorted(np.sort(values), values))
    sampler = AreaSampler(stack, source, ranks, values, progress)
    draw = sampler.draw(options.max_samples, options.seed, {})
    labels = draw.drawn.targets[:, 0]
    target = quantity_of(labels, quantity_name(source), source.subject, options.log_scale)
    return sampler.extraction(draw, labels, target, options)


def values_of(areas: Areas) -> np.ndarray:
    """Return the features' labels as numbers, with NaN for blanks and fills."""
    try:
        values = without_fill(read_numbers(areas.labels, areas.subject, notation=areas.notation))
    except InputError as error:
        if is_numeric(areas.labels):
            raise
        raise InputError(f"{error} To map classes, use a tool such as train_mlp.") from None
    if np.isnan(values).all():
        cause = "all are blank" if len(values) else "there are no features"
        raise InputError(f"{areas.subject} has no values: {cause}.")
    return values


def quantity_name(areas: Areas) -> str:
    """Return the name of the labels' field, or the name that extracted samples carry."""
    carried = areas.own.get(NAME_FIELD, ()) if areas.name.casefold() == VALUE_FIELD else ()
    return str(next(filter(None, carried), areas.name))


def quantity_of(labels: np.ndarray, name: str, subject: str, log: bool) -> Quantity:
    """Return the target. Refuse constant values, and on a log scale those of 0 or less."""
    low = labels.min()
    if np.ptp(labels) <= 1e-12 * abs(low):
        raise InputError(f"{subject} is {low:.10g} in every sample, so there is nothing to learn.")
    if log and low <= 0:
        raise InputError(
            f"A log scale needs values above 0. {subject} is 0 or less in "
            f"{np.count_nonzero(labels <= 0):,} of {len(labels):,} samples. Turn LOG_SCALE off."
        )
    return Quantity(name, log)


def _extract_raster(
    stack: Stack, raster: LabelRaster, options: SamplingOptions, progress: Progress
) -> Extraction:
    cap, seed = options.max_samples, options.seed

    def draw_without(fills: set[float]) -> Draw:
        reader = raster.reader(Kind.CONTINUOUS, stack.grid, fills)

        def find(window: Window) -> Labelled:
            values, labelled = raster.read(reader, window)
            return Labelled.where(window, labelled, targets=values[labelled][:, None])

        return raster.checked(draw_cells(stack, stack.windows(64), find, cap, seed, progress))

    draw = draw_without(set())
    # Opening a large raster looks only at patches, which can miss a fill.
    if missed := fills_in(draw.drawn.targets[:, 0]):
        draw = draw_without(missed)
    for fill in sorted({*raster.source.fills.met, *missed}):
        progress.log(f"{raster.subject} holds {fill:.10g}, which is taken as nodata.")
    labels, losses = draw.drawn.targets[:, 0].astype(np.float64), Losses()
    count_lost_cells(losses, stack, draw, {})
    target = quantity_of(labels, raster.source.name, raster.subject, options.log_scale)
    samples, origins = draw.samples(stack, labels, target), Origins.of_cells(draw.drawn.cells)
    return finish_sampling(samples, origins, losses, options, progress)
