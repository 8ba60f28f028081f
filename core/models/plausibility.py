"""Catching rasters that cannot be what a model was trained on: other units, or another order."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..base.errors import InputError
from ..base.parallel import SINGLE_THREADED_BLAS
from ..base.progress import Progress
from ..base.wording import listed
from ..inputs.encoding import Input, is_flat
from ..inputs.recipe import Coordinates
from ..rasters.bands import Kind
from ..rasters.grid import Window
from ..rasters.stack import Stack, map_windows
from .model import Model

OVERRIDE = "If they are right as they are, turn off “Check the inputs” (CHECK_INPUTS)."
_PATCHES = 8
_SMALL_SCENE_VALUES = 2**23
_SEARCH_WORK = 10**9  # multiplications, so that hundreds of bands are checked promptly too


class _Trial(NamedTuple):
    """One way to compare orders. The first three are variances that are forgiven."""

    spread: float  # in each band, as a share of its variance
    level: float  # in each band, as a share of its squared mean
    gain: float  # the same, in all bands together
    lead: float  # how many times better another order must fit
    worst: float  # its misfit at most, in units of the samples' own; clouds fit no order
    variety: float  # the scene's variance at least, in the same units


# The first allows for another date. The second tells apart bands that are much alike, but only in
# a varied scene that some order fits as well as the samples themselves.
_TRIALS = (_Trial(0.05, 1e-4, 0.04, 3, 30, 0), _Trial(0.001, 1e-6, 0, 2, 2.5, 0.4))


def check_inputs(model: Model, stack: Stack, guessed: Sequence[int], progress: Progress) -> None:
    """`guessed` are the inputs that were paired by position, so that their order is in doubt."""
    scene = probe(stack, progress)
    if model.samples is None or not len(scene):
        return
    trained = model.samples.values
    order = better_order(trained[:, guessed], scene[:, guessed]) if len(guessed) > 1 else None
    if order is not None:
        bands = listed(
            f"{stack.bands[i].name} (given as no. {stack.chosen[i] + 1})"
            for i in np.take(guessed, order)
        )
        raise InputError(
            "The rasters seem to be in another order than in training. For the inputs "
            f"{listed(model.encoding.bands[i].name for i in guessed)} this order fits "
            f"clearly better: {bands}. {OVERRIDE}"
        )
    for entry, band, known, found in zip(model.encoding.inputs, stack.bands, trained.T, scene.T):
        if _is_off_scale(entry, known, found):
            placed = band in Coordinates.bands
            cause = "The place or the CRS seems" if placed else "The units or the scale seem"
            raise InputError(
                f"“{band.name}” holds values from {found.min():,.6g} to {found.max():,.6g}, but "
                f"the input “{entry.band.name}” was trained on {entry.minimum:,.6g} to "
                f"{entry.maximum:,.6g}. {cause} to differ. {OVERRIDE}"
            )


def probe(stack: Stack, progress: Progress) -> np.ndarray:
    """Some valid cells (cells, bands) from patches spread over the scene, at little cost."""
    whole = stack.grid.window
    # A small scene is read in strips that together cover it.
    is_small = whole.width * whole.height * len(stack.bands) <= _SMALL_SCENE_VALUES
    size = (whole.width, math.ceil(whole.height / _PATCHES)) if is_small else (128, 128)
    patches = list(whole.tiles(*size))
    # Steps of the golden ratio spread the first few patches evenly, and the rest fill the gaps.
    order = np.argsort((np.arange(len(patches)) * 0.618034 + 0.3) % 1)[:2_000]

    def read(patch: Window) -> np.ndarray:
        cells = stack.read(patch)
        chosen = np.flatnonzero(cells.valid)
        if len(chosen) and not is_small:
            stack.close()  # or GDAL keeps the blocks around every patch
        return cells.values.reshape(len(stack.bands), -1)[:, chosen[:: len(chosen) // 512 + 1]].T

    tables: list[np.ndarray] = []
    waiting, thread_bytes = [patches[index] for index in order], stack.thread_bytes(patches[0])
    while waiting and len(tables) < _PATCHES:
        # A small scene's strips share blocks, which each thread would decode again.
        wanted = 1 if is_small else _PATCHES - len(tables)
        stream = map_windows(read, waiting[:wanted], progress.part(0, 0), thread_bytes)
        tables += [table for _, table in stream if len(table)]
        del waiting[:wanted]
    return np.concatenate([np.empty((0, len(stack.bands))), *tables])


def better_order(trained: np.ndarray, scene: np.ndarray) -> np.ndarray | None:
    """An order of the scene's columns that fits the training samples clearly better, if any."""
    # Cells that are zero in every band are an undeclared fill, and the same in every order.
    trained, scene = (table[table.any(axis=1)] for table in (trained, scene))
    if len(trained) < 2 or not len(scene):
        return None
    trained, scene = _comparable(trained), _comparable(scene)
    orders = (_try_orders(trained, scene, trial) for trial in _TRIALS)
    with SINGLE_THREADED_BLAS:
        return next((order for order in orders if order is not None), None)


def _try_orders(trained: np.ndarray, scene: np.ndarray, trial: _Trial) -> np.ndarray | None:
    """A cell's misfit is its squared Mahalanobis distance from the samples.

    That sees how bands vary together, and so tells apart bands whose ranges are alike.
    """
    mean, covariance = trained.mean(axis=0), np.cov(trained, rowvar=False, bias=True)
    ridge = trial.spread * np.diag(covariance) + trial.level * mean**2 + 1e-12
    precision = np.linalg.inv(covariance + np.diag(ridge) + trial.gain * np.outer(mean, mean))
    centre, spread = scene.mean(axis=0), np.cov(scene.T, bias=True)

    def misfits(order: np.ndarray) -> np.ndarray:
        shifts = scene[:, order] - mean
        return np.sum(shifts @ precision * shifts, axis=1)

    given = np.arange(len(mean))
    by_level = np.argsort(centre)[np.argsort(np.argsort(mean))]
    best = min(
        (_descend(start, precision, mean, centre, spread) for start in (given, by_level)),
        key=lambda order: misfits(order).mean(),
    )
    before, after, own = misfits(given), misfits(best), np.sum(precision * covariance)
    # A scene may rightly sit closer to the mean than the samples do; that is no sign of anything.
    leads = before.mean() > trial.lead * max(after.mean(), own / 2)
    varied = np.sum(precision * spread[np.ix_(best, best)]) >= trial.variety * own
    fits = after.mean() < trial.worst * own and np.mean(after < before) > 0.6
    return best if leads and varied and fits else None


def _descend(
    order: np.ndarray,
    precision: np.ndarray,
    mean: np.ndarray,
    centre: np.ndarray,
    spread: np.ndarray,
) -> np.ndarray:
    """Make the swap that lowers the misfit most, until none does. All swaps are costed at once."""

    def contrast(matrix: np.ndarray) -> np.ndarray:
        return np.diag(matrix)[:, None] + np.diag(matrix) - matrix - matrix.T

    order = order.copy()
    # Columns of `slope` stay in the scene's order, so that a swap changes it by one outer product.
    rigidity, apart = contrast(precision), contrast(spread) + (centre[:, None] - centre) ** 2
    slope = precision @ (spread[order] + np.outer(centre[order] - mean, centre))
    for _ in range(min(2 * len(order), _SEARCH_WORK // len(order) ** 3 + 1)):
        change = rigidity * apart[order][:, order] - 2 * contrast(slope[:, order])
        if change.min() > -1e-9:
            break
        first, second = divmod(int(change.argmin()), len(order))
        leaving, entering = order[[first, second]]
        moved = spread[entering] - spread[leaving] + (centre[entering] - centre[leaving]) * centre
        slope += np.outer(precision[:, first] - precision[:, second], moved)
        order[[first, second]] = entering, leaving
    return order


def _comparable(values: np.ndarray) -> np.ndarray:
    """Without the -9999 of flat ground, and without outliers that would outweigh all else."""
    values = np.where(values == -9999, 0, values).astype(np.float64)
    return np.clip(values, *np.quantile(values, [0.01, 0.99], axis=0))


def _is_off_scale(entry: Input, trained: np.ndarray, scene: np.ndarray) -> bool:
    if entry.band.kind is Kind.CATEGORICAL or entry.minimum == entry.maximum:
        return False
    if entry.band.kind is Kind.ANGLE:
        trained, scene = trained[~is_flat(trained)], scene[~is_flat(scene)]
    # Zero is on every scale, and is often an undeclared fill.
    trained, scene = trained[trained != 0], scene[scene != 0]
    if not len(trained) or not len(scene):
        return False
    known, found = np.abs(trained), np.abs(scene)
    # A crop of nothing but water is far below most samples, yet like the darkest of them.
    too_small = found.max() * 20 < np.median(known) and found.max() * 2 < np.quantile(known, 0.01)
    too_large = np.quantile(found, 0.05) > 20 * known.max()
    low, high = np.quantile(scene, [0.01, 0.99])
    gap = max(low - entry.maximum, entry.minimum - high)
    apart = gap > 3 * max(high - low, entry.maximum - entry.minimum)
    # A thermal band spans little on one day, and shifts by much more with the season.
    doubled = gap > min(known.max(), max(-low, high)) or entry.band in Coordinates.bands
    return bool(too_small or too_large or (apart and doubled))
