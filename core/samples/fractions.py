"""Samples of each class's share of a cell: from a finer class raster, or by mixing pure cells."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from ..base.defaults import DEFAULT_FOLDS, DEFAULT_QUANTITY_CAP
from ..base.errors import InputError
from ..base.progress import SILENT, Progress
from ..base.wording import counted
from ..inputs.derivation import Block
from ..inputs.indices import Index
from ..inputs.ratios import Ratios
from ..inputs.stack import Stack
from ..rasters.aligned import RasterLike
from ..rasters.alignment import fineness
from ..rasters.bands import Kind
from ..rasters.grid import Window
from ..targets.classes import Fractions
from .areas import Areas
from .drawing import Labelled, count_lost_cells, draw_cells
from .extraction import Extraction, finish_sampling
from .folds import grouped_folds
from .from_areas import AreaSampler
from .from_rasters import LabelRaster, extract_classes
from .grouping import Origins
from .notes import Losses
from .options import SamplingOptions
from .parts import measured_parts
from .samples import Samples

_FINER = 1.5  # label cells along one cell, from which on they show its mixture
_MOST_STEPS = 20  # along one cell: 400 points give a share to within about 2 %
_LEAST_LABELLED = 0.9  # of a cell
_MIXED_CELLS = 3
_MIXTURES_A_CELL, _FEWEST_MIXTURES = 4, 5_000
_OPTIMISTIC = (
    "The samples are random mixtures of pure cells. Real cells are harder, so the held-out error "
    "is too low. To measure the real error, use a finer label raster."
)


def sample_fractions(
    stack: Stack,
    labels: Areas | RasterLike,
    cap: int = DEFAULT_QUANTITY_CAP,
    seed: int = 0,
    progress: Progress = SILENT,
    *,
    unlabelled: float | None = None,
    block_size: float | None = None,
) -> Samples:
    """Return at most `cap` samples of each class's share of a cell.

    A class raster with finer cells than the stack's gives the shares themselves. The cells of
    training areas, or of any other class raster, are taken as pure and are mixed at random.
    Areas that were read with `fraction_fields` give their measured parts.
    """
    source = labels if isinstance(labels, Areas) else LabelRaster(stack, labels, unlabelled)
    options = SamplingOptions(max_samples=cap, seed=seed, block_size=block_size)
    return extract_fractions(stack, source, options, progress).samples


def extract_fractions(
    stack: Stack, source: Areas | LabelRaster, options: SamplingOptions, progress: Progress
) -> Extraction:
    """Return fractions that are measured, counted in a finer raster, or mixed from pure cells."""
    if isinstance(source, Areas) and source.parts:
        return _extract_parts(stack, source, options, progress)
    if isinstance(source, LabelRaster):
        if fineness(stack.grid, source.source.grid) >= _FINER:
            return _count_shares(stack, source, options, progress)
        progress.log(f"{source.subject} is no finer than the inputs, so its cells count as pure.")
    return mix_extraction(extract_classes(stack, source, options, progress), options, progress)


def mix_extraction(pure: Extraction, options: SamplingOptions, progress: Progress) -> Extraction:
    """Return mixtures of extracted cells. Their origins are blank, since each has several."""
    mixtures = mix_samples(pure.samples, options.max_samples, options.seed, progress)
    return Extraction(mixtures, Origins.of_fields({}, len(mixtures)))


def mix_samples(
    pure: Samples,
    cap: int = DEFAULT_QUANTITY_CAP,
    seed: int = 0,
    progress: Progress = SILENT,
    *,
    noise: float = 0.3,
) -> Samples:
    """Return at most `cap` random linear mixtures of samples of classes, labelled by their shares.

    The groups are first dealt into a few sets, and a mixture takes all its cells from one set.
    These sets are the new groups, so no cell stands on both sides of a validation. `noise`, in
    standard deviations within the classes, keeps a model from learning the few cells by heart.
    """
    pure = pure.without_empty_classes()
    labels, legend = pure.labelled()
    _refuse_one_class(legend.names)
    generator = np.random.default_rng(seed)
    count = max(_MIXTURES_A_CELL * len(pure), _FEWEST_MIXTURES)
    count = min(count, cap or count)
    sets = _sets_of_groups(labels, pure.groups, seed)
    picks = _pick_cells(sets, pure.weights, count, generator)
    # The largest part comes first. It gives the place, and the inputs that cannot be mixed.
    parts = -np.sort(-generator.dirichlet(np.ones(_MIXED_CELLS), count), axis=1)
    means = np.array([pure.values[labels == label].mean(axis=0) for label in np.unique(labels)])
    spreads = (pure.values - means[labels]).std(axis=0)
    values = generator.normal(0, noise * spreads, (count, len(spreads)))
    shares = np.zeros((count, len(legend)))
    for cells, part in zip(picks.T, parts.T):
        values += part[:, None] * pure.values[cells]
        shares[np.arange(count), labels[cells]] += part
    progress.log(f"Mixed them into {counted(count, 'sample')} of fractions.")
    progress.warn(_OPTIMISTIC)
    largest = pure.subset(picks[:, 0])
    measured = np.array([band.kind is Kind.CONTINUOUS for band in pure.bands])
    return replace(
        largest,
        values=_with_own_indices(np.where(measured, values, largest.values), pure.stack),
        labels=shares,
        target=Fractions(legend),
        groups=sets[picks[:, 0]],
        group_noun="group",
        weights=np.ones(count),
        are_mixtures=True,
        warnings=(*pure.warnings, _OPTIMISTIC),
    )


def _with_own_indices(values: np.ndarray, stack: Stack | None) -> np.ndarray:
    """Return mixtures (samples, bands) with the indices and ratios of their mixed bands.

    An index is not linear: the NDVI of a mixed cell is not the mean of its parts' NDVI.
    """
    if stack is None:
        return values
    planes, recipe = values.T[:, None].copy(), stack.recipe
    block = Block.unplaced(planes, np.ones((1, len(values)), bool))
    start = len(stack.bands) - len(recipe.bands)
    for derivation in recipe.derivations:
        if isinstance(derivation, (Index, Ratios)):
            derivation.compute(block, planes[start : start + len(derivation.bands)])
        start += len(derivation.bands)
    return planes[:, 0].T.copy()


def _pick_cells(
    sets: np.ndarray, weights: np.ndarray, count: int, generator: np.random.Generator
) -> np.ndarray:
    """Return a row of samples for each mixture, all from one set."""
    picks = np.empty((count, _MIXED_CELLS), dtype=np.intp)
    picks[:, 0] = np.sort(generator.choice(len(sets), count, p=weights / weights.sum()))
    for own in np.unique(sets):
        members, rows = np.flatnonzero(sets == own), np.flatnonzero(sets[picks[:, 0]] == own)
        chances = weights[members] / weights[members].sum()
        picks[rows, 1:] = generator.choice(members, (len(rows), _MIXED_CELLS - 1), p=chances)
    return picks


def _sets_of_groups(labels: np.ndarray, groups: np.ndarray, seed: int) -> np.ndarray:
    """Return each sample's set. Every set holds whole groups, and as many classes as it can."""
    folds = grouped_folds(labels, groups, DEFAULT_FOLDS, seed)
    # A class with a single group has no fold. It goes with the rest of its group, or to the first.
    of_group = np.zeros(groups.max() + 1, dtype=np.intp)
    np.maximum.at(of_group, groups, folds)
    return of_group[groups]


def _extract_parts(
    stack: Stack, areas: Areas, options: SamplingOptions, progress: Progress
) -> Extraction:
    """Return samples of measured parts. A cell under several features takes their mean."""
    parts, target = measured_parts(areas, progress)
    ranks = np.where(np.isnan(parts[:, 0]), -1, np.arange(len(parts)))
    columns = []
    # Each part is drawn at the same cells, and only the last draw is logged.
    for index, part in enumerate(parts.T):
        step = progress.step(index, parts.shape[1])
        step = step if index == parts.shape[1] - 1 else step.quiet()
        sampler = AreaSampler(stack, areas, ranks, part, step)
        draw = sampler.draw(options.max_samples, options.seed, {})
        columns.append(draw.drawn.targets[:, 0])
    return sampler.extraction(draw, np.column_stack(columns), target, options)


def _count_shares(
    stack: Stack, raster: LabelRaster, options: SamplingOptions, progress: Progress
) -> Extraction:
    """Return samples whose shares are counted on a lattice of points within each cell."""
    grid, ratio = stack.grid, fineness(stack.grid, raster.source.grid)
    is_whole = abs(ratio - round(ratio)) < 0.01
    steps = min(round(ratio) if is_whole else math.ceil(2 * ratio), _MOST_STEPS)
    fine = grid.cropped(grid.window, (grid.height * steps, grid.width * steps))
    reader, partial = raster.reader(Kind.CATEGORICAL, fine), []

    def find(window: Window) -> Labelled:
        codes, labelled = raster.read_classes(reader, Window(*(side * steps for side in window)))
        points = np.where(labelled, codes, np.nan).reshape(
            window.height, steps, window.width, steps
        )
        covered = labelled.reshape(points.shape).mean(axis=(1, 3))
        full = covered >= _LEAST_LABELLED
        partial.append(int(np.count_nonzero(covered[~full])))
        return Labelled.where(
            window, full, targets=points.swapaxes(1, 2)[full].reshape(-1, steps**2)
        )

    windows, cap, seed = stack.windows(64 + 32 * steps**2), options.max_samples, options.seed
    draw = raster.checked(draw_cells(stack, windows, find, cap, seed, progress))
    legend, losses = raster.legend(), Losses()
    cells = sum(partial) + draw.labelled_count
    losses.count(sum(partial), cells, "cell", "that the labels cover only in part")
    count_lost_cells(losses, stack, draw, {})
    counts = np.column_stack([(draw.drawn.targets == code).sum(axis=1) for code in legend.codes])
    present = counts.any(axis=0)
    losses.lose_classes(legend.subset(np.flatnonzero(~present)).names)
    legend = legend.subset(np.flatnonzero(present))
    _refuse_one_class(legend.names)
    shares = counts[:, present] / counts.sum(axis=1, keepdims=True)
    samples = draw.samples(stack, shares, Fractions(legend))
    return finish_sampling(samples, Origins.of_cells(draw.drawn.cells), losses, options, progress)


def _refuse_one_class(names: list[str]) -> None:
    if len(names) < 2:
        raise InputError(f"Fractions need two classes or more, and there is only “{names[0]}”.")
