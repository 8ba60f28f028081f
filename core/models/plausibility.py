"""Catching rasters that cannot be what a model was trained on: other units, or another order."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..classifiers.encoding import Input, is_flat
from ..errors import InputError
from ..progress import Progress
from ..rasters.bands import Kind
from ..rasters.stack import Stack
from ..wording import listed
from .model import Model

_OVERRIDE = "If they are right as they are, turn off “Check the inputs” (CHECK_INPUTS)."
_PATCHES = 8
_CLEARLY_BETTER = 3.0


def check_inputs(model: Model, stack: Stack, guessed: Sequence[int], progress: Progress) -> None:
    """`guessed` are the inputs that were paired by position, so that their order is in doubt."""
    scene = probe(stack, progress)
    if model.samples is None or not len(scene):
        return
    trained = model.samples.values
    if len(guessed) > 1:
        order = better_order(_comparable(trained), _comparable(scene), guessed)
        if order is not None:
            bands = listed(
                f"{stack.bands[i].name} (given as no. {stack.chosen[i] + 1})"
                for i in order[guessed]
            )
            raise InputError(
                "The rasters seem to be in another order than in training. For the inputs "
                f"{listed(model.encoding.bands[i].name for i in guessed)} this order fits "
                f"clearly better: {bands}. {_OVERRIDE}"
            )
    for entry, band, known, found in zip(model.encoding.inputs, stack.bands, trained.T, scene.T):
        if _is_off_scale(entry, known, found):
            raise InputError(
                f"“{band.name}” holds values from {found.min():,.6g} to {found.max():,.6g}, but "
                f"the input “{entry.band.name}” was trained on {entry.minimum:,.6g} to "
                f"{entry.maximum:,.6g}. The units or the scale seem to differ. {_OVERRIDE}"
            )


def probe(stack: Stack, progress: Progress) -> np.ndarray:
    """Some valid cells (cells, bands) from patches spread over the scene, at little cost."""
    side = 128 if stack.grid.width * stack.grid.height > 2**20 else 1024
    patches = list(stack.grid.window.tiles(side, side))
    tables: list[np.ndarray] = []
    # Steps of the golden ratio spread the first few patches evenly, and the rest fill the gaps.
    for index in np.argsort((np.arange(len(patches)) * 0.618034 + 0.3) % 1)[:2_000]:
        progress.check()
        cells = stack.read(patches[index])
        chosen = np.flatnonzero(cells.valid)
        if len(chosen):
            chosen = chosen[:: len(chosen) // (4 * side) + 1]
            tables.append(cells.values.reshape(len(stack.bands), -1)[:, chosen].T)
        if len(tables) == _PATCHES:
            break
    stack.close()
    return np.concatenate([np.empty((0, len(stack.bands))), *tables])


def better_order(trained: np.ndarray, scene: np.ndarray, free: Sequence[int]) -> np.ndarray | None:
    """An order of the scene's columns that fits the training samples clearly better, if any.

    The misfit is the mean squared Mahalanobis distance of the scene's cells from the samples. It
    sees how bands vary together, and so tells apart bands whose ranges are alike.
    """
    mean = trained.mean(axis=0)
    covariance = np.atleast_2d(np.cov(trained, rowvar=False, bias=True))
    # The ridge forgives the small shifts by which another date differs.
    ridge = 0.05 * np.diag(covariance) + 1e-4 * mean**2 + 1e-12
    precision = np.linalg.inv(covariance + np.diag(ridge))
    centre, spread = scene.mean(axis=0), np.cov(scene, rowvar=False, bias=True)

    def misfit(order: np.ndarray) -> float:
        shift = centre[order] - mean
        return float(np.sum(precision * spread[np.ix_(order, order)]) + shift @ precision @ shift)

    given = np.arange(len(mean))
    by_level = given.copy()
    by_level[np.array(free)[np.argsort(mean[free])]] = np.array(free)[np.argsort(centre[free])]
    best = min(
        (_descend(start, free, precision, mean, centre, spread) for start in (given, by_level)),
        key=misfit,
    )
    # A scene may rightly sit closer to the mean than the samples do; that is no sign of anything.
    floor = 0.5 * np.sum(precision * covariance)
    return best if misfit(given) > _CLEARLY_BETTER * max(misfit(best), floor) else None


def _descend(
    order: np.ndarray,
    free: Sequence[int],
    precision: np.ndarray,
    mean: np.ndarray,
    centre: np.ndarray,
    spread: np.ndarray,
) -> np.ndarray:
    """Make the swap that lowers the misfit most, until none does. All swaps are costed at once."""

    def contrast(matrix: np.ndarray) -> np.ndarray:
        return np.diag(matrix)[:, None] + np.diag(matrix) - matrix - matrix.T

    order, allowed = order.copy(), np.ix_(free, free)
    for _ in range(2 * len(free)):
        level, varying = centre[order], spread[np.ix_(order, order)]
        slope = precision @ (varying + np.outer(level - mean, level))
        stiffness = contrast(precision) * (contrast(varying) + (level[:, None] - level) ** 2)
        change = (stiffness - 2 * contrast(slope))[allowed]
        first, second = (free[index] for index in divmod(int(change.argmin()), len(free)))
        if change.min() > -1e-9:
            break
        order[[first, second]] = order[[second, first]]
    return order


def _comparable(values: np.ndarray) -> np.ndarray:
    """Without the -9999 of flat ground, and without outliers that would outweigh all else."""
    values = np.where(values == -9999, 0, values)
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
    too_small = np.abs(scene).max() * 20 < np.median(np.abs(trained))
    too_large = np.quantile(np.abs(scene), 0.05) > 20 * np.abs(trained).max()
    low, high = np.quantile(scene, [0.01, 0.99])
    gap = max(low - entry.maximum, entry.minimum - high)
    return bool(too_small or too_large or gap > 3 * max(high - low, entry.maximum - entry.minimum))
