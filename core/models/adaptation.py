"""Comparing rasters with a model's training scene, and matching their values to it.

Distances between cells cannot show another date, because leafless forest may look just like
another class. The scene's statistics show it, and on the same place so does the model's own map.
"""

from __future__ import annotations

import math
from contextlib import closing
from dataclasses import replace
from functools import cached_property
from itertools import compress
from typing import NamedTuple, cast
from weakref import WeakKeyDictionary

import numpy as np

from ..base.progress import Progress
from ..base.rows import rows_by_class, thinned
from ..base.wording import listed, percent
from ..inputs.roles import role_named
from ..inputs.stack import Stack
from ..inputs.surroundings import cells_at, read_surroundings
from ..inputs.survey import probe
from ..rasters.aligned import AlignedRasters
from ..rasters.bands import Kind, sensor_band
from ..rasters.dates import name_words, split_date
from ..rasters.grid import Window
from ..rasters.ground import ground_area
from ..rasters.patches import map_patches
from .corrections import Scaling, rescaled_bands
from .model import Model
from .training_scene import TrainingScene

_PATCHES, _SLOW_PATCHES, _PATCH_SIDE, _CELLS = 25, 8, 48, 4_000
_FEWEST_IN_A_STRATUM, _FEWEST_SHARED = 5, 100  # cells
_OUTLIER = 2.5  # times the median distance from a stratum's middle
_SAME, _FAR = 0.05, 1.0  # shifts, in standard deviations
NOTABLE_ERROR, _GREAT_ERROR, _REAL_CHANGE, _MOST_ERROR = 0.1, 0.2, 0.3, 0.5
_LEAST_FIXED = 1 / 3  # the share of the error that matching must remove
_CHANCE = 0.2  # a kappa
_MOST_DAMPING = 0.1
_PARTS = 4  # of a scene, along each side
_INTACT = 0.15  # the greatest error of a part that is mapped as before
_LEAST_INTACT = 0.2
_SMALL_AREA = 0.1  # of the training scene

# The dock trains on one stack again and again, and maps with it.
_PROBED: WeakKeyDictionary[AlignedRasters, np.ndarray] = WeakKeyDictionary()
_SPREAD_CELLS: WeakKeyDictionary[Stack, tuple[np.ndarray, np.ndarray]] = WeakKeyDictionary()


def with_training_scene(model: Model, stack: Stack, progress: Progress) -> Model:
    """Return the model with the record of the stack that it was trained on."""
    if stack not in _SPREAD_CELLS:
        _SPREAD_CELLS[stack] = _spread_cells(stack, progress)
    cells, values = _SPREAD_CELLS[stack]
    if not len(values):
        return model
    labels = model.unmerged.predict_samples(values, progress=progress.part(1, 1))
    strata = np.unique(model.target.strata(labels), return_inverse=True)[1]
    by_stratum = _by_stratum(values[:, : len(stack.rasters.bands)], strata, strata.max() + 1)
    overall = statistics_of(stack.rasters, progress)
    return replace(
        model, scene=TrainingScene(stack.grid, cells, labels, strata, overall, by_stratum)
    )


def statistics_of(rasters: AlignedRasters, progress: Progress) -> np.ndarray:
    """Return each band's mean and standard deviation, as (2, bands)."""
    if rasters not in _PROBED:
        with closing(rasters):
            _PROBED[rasters] = _moments(probe(rasters, progress))
    return _PROBED[rasters]


def is_training_scene(model: Model, rasters: AlignedRasters, progress: Progress) -> bool:
    """Return whether the rasters have the statistics of the model's scene, if it knows them."""
    return not model.scene or model.scene.has_statistics(statistics_of(rasters, progress))


class Fit(NamedTuple):
    """How a model's map of some rasters compares with its map of the training scene."""

    errors: np.ndarray  # by cell: 1 for another class; for values, a share of their variance
    kappa: float  # 0 by chance, and 1 for the same map. For values it is Lin's concordance
    intact: float  # of the classes with errors, the share in parts that are mapped as before

    @property
    def error(self) -> float:
        return float(self.errors.mean())


class Finding(NamedTuple):
    text: str
    is_refusal: bool = False


class SceneComparison:
    """Rasters with a model's inputs, beside the scene that the model was trained on."""

    def __init__(
        self, model: Model, rasters: AlignedRasters, probed: np.ndarray, progress: Progress
    ) -> None:
        self._model, self._rasters, self._progress = model, rasters, progress.part(0, 0)
        self._scene = cast(TrainingScene, model.scene).merged(model.merged)
        self._overall = _moments(probed)
        self._measured = np.array([it.kind is Kind.CONTINUOUS for it in rasters.bands])

    @property
    def shift(self) -> float:
        """Return how far the bands' means and deviations have moved, in standard deviations."""
        return float(np.sqrt(np.square(self._shifts).sum() / max(self._measured.sum(), 1)))

    @property
    def is_training_scene(self) -> bool:
        return self._scene.has_statistics(self._overall)

    @property
    def is_same_place(self) -> bool:
        return len(self._shared[0]) >= min(_FEWEST_SHARED, len(self._scene.strata))

    @property
    def is_too_small_to_adapt(self) -> bool:
        """Return whether matching would rest on a small area having the whole scene's cover."""
        is_small = ground_area(self._rasters.grid) < _SMALL_AREA * ground_area(self._scene.grid)
        return is_small and not self.is_same_place and bool(self.adaptation.bands.any())

    @cached_property
    def as_given(self) -> Fit:
        """Return the fit of the unchanged rasters. It needs `is_same_place`."""
        return self._fit(*self._shared)

    @cached_property
    def adapted(self) -> Fit:
        return self._fit_with(self.adaptation)

    def corrected(self, rasters: AlignedRasters) -> Fit:
        """Return the fit of the same rasters with some correction."""
        return self._fit(*self._revisit(rasters))

    def finding(self) -> Finding | None:
        """Return what the user must know before these rasters are mapped as they are."""
        if self._shifts.max() < _SAME:
            return None
        if not self.is_same_place:
            return Finding(self._describe_other_place()) if self.shift > _FAR else None
        fit = self.as_given
        if fit.error < NOTABLE_ERROR:
            return None
        # Matching fixes another date, but not a new crop. A flood or a fire spares part of a class.
        gains = fit.error - self.adapted.error, self.adapted.kappa - fit.kappa
        is_fixed = min(gains) >= NOTABLE_ERROR and gains[0] >= _LEAST_FIXED * fit.error
        has_changed = fit.error >= _MOST_ERROR and self.shift > _FAR / 2
        is_whole = 2 * len(fit.errors) > len(self._scene.strata)  # a small part may be all flood
        is_lost = has_changed and is_whole and fit.kappa < _CHANCE
        if (is_fixed or is_lost) and fit.intact < _LEAST_INTACT:
            text = "The model does not fit these rasters, which seem to be of another date."
            return Finding(
                f"{text} On the same place, {self._describe(fit)}.", fit.error >= _GREAT_ERROR
            )
        text = "Much of the place has changed, or the model does not fit this date"
        is_notable = has_changed or (is_fixed and fit.error >= _GREAT_ERROR)
        return Finding(f"{text}: {self._describe(fit)}.") if is_notable else None

    def remaining_finding(self) -> Finding | None:
        """Return what the user must know of a map of the adapted rasters."""
        if not self.is_same_place or self.adapted.error <= _REAL_CHANGE:
            return None
        return Finding(
            f"Even with the rasters matched to the training scene, {self._describe(self.adapted)}. "
            "Much has changed, or the dates differ too much."
        )

    def describe_adaptation(self) -> str:
        bands, moved = self._rasters.bands, self.adaptation.bands
        if not moved.any():
            return "The rasters are like the training scene, so ADAPT leaves them as they are."
        text = (
            f"ADAPT gave {listed(it.name for it in compress(bands, moved))} the mean and the "
            "standard deviation of the training scene, in the cells that are not masked. "
        )
        if not self.is_same_place:
            return text + "Few cells or none are in both, so this assumes a like mix of cover."
        return text + f"Now {self._describe(self.adapted)}."

    @cached_property
    def adaptation(self) -> Scaling:
        """Return what gives each band of an image the mean and deviation that it had in training.

        On the same place, the same cells are compared class by class, without outliers. Clouds
        and change in a part of the scene then do not count.
        """
        if not self.is_same_place:
            return self._matching(self._scene.overall, self._overall)
        plain, damped = self._matchings(np.ones(len(self._shared[0]), bool))
        raw, error = self.as_given.error, self._fit_with(plain).error
        if error > _REAL_CHANGE and error > (1 - _LEAST_FIXED) * raw:
            # As where crops rotate. Matching all cells would make the new crops look like the old.
            return self._matchings(self.as_given.errors <= _INTACT)[0]
        return damped if self._fit_with(damped).error < error - NOTABLE_ERROR / 3 else plain

    def _matchings(self, chosen: np.ndarray) -> tuple[Scaling, Scaling]:
        """Return a matching of some shared cells, and one that damps bands for their new noise."""
        (kept, values), known = self._shared, self._scene.by_stratum
        strata, (_, count, bands) = self._scene.strata[kept][chosen], known.shape
        found = _by_stratum(values[chosen, :bands], strata, count)
        sizes = np.bincount(strata, minlength=count) * found.any(axis=(0, 2))
        shares = sizes / max(sizes.sum(), 1)
        old, new = _pooled(known, shares), _pooled(found, shares)
        # How strongly each band tells the strata apart in the way that it did in training.
        before, now = (
            shares @ ((own[0] - pooled[0]) * (known[0] - old[0])) / (pooled[1] + 1e-30)
            for own, pooled in ((known, old), (found, new))
        )
        damping = np.clip(now / (before + 1e-30), _MOST_DAMPING, 1)
        return self._matching(old, new), self._matching(old, new, damping)

    def _matching(
        self, known: np.ndarray, found: np.ndarray, damping: np.ndarray | float = 1
    ) -> Scaling:
        varies = (known[1] > 0) & (found[1] > 0)
        gain = damping * np.divide(known[1], found[1], out=np.ones(len(varies)), where=varies)
        has_moved = np.hypot(*(found - known)) > _SAME * known[1]
        bands = varies & has_moved & self._measured & _image_bands(self._rasters)
        return Scaling.of(bands, gain, known[0] - gain * found[0])

    def _fit_with(self, scaling: Scaling) -> Fit:
        return self.corrected(rescaled_bands(self._rasters, scaling))

    @property
    def _shifts(self) -> np.ndarray:
        known = self._scene.overall
        moves = np.hypot(*(self._overall - known)) * self._measured
        return np.divide(moves, known[1], out=np.zeros(len(moves)), where=known[1] > 0)

    def _describe(self, fit: Fit) -> str:
        if self._model.target.class_count:
            return f"{percent(1 - fit.error, 0)} of the cells get the same class as in training"
        return f"the map agrees with that of training by {fit.kappa:.2f}, where 1 is the same map"

    def _describe_other_place(self) -> str:
        worst = int(self._shifts.argmax())
        return (
            "The rasters differ much from the training scene: the mean of "
            f"“{self._rasters.bands[worst].name}” is {self._overall[0, worst]:,.4g}, and was "
            f"{self._scene.overall[0, worst]:,.4g}. Other cover can explain that. If the cause is "
            "another date or season, the map may be badly wrong."
        )

    def _fit(self, kept: np.ndarray, values: np.ndarray) -> Fit:
        target, known = self._model.target, self._scene.labels[kept]
        mapped = self._model.predict_samples(values)
        losses, shuffled = target.loss(mapped, known), np.random.default_rng(0).permutation(known)
        chance, spread = (target.loss(it, shuffled).mean() + 1e-30 for it in (mapped, known))
        errors = losses / (1 if target.class_count else spread)
        cells = self._scene.cells[:, kept] - self._scene.cells[:, kept].min(axis=1, keepdims=True)
        columns, rows = cells * _PARTS // (cells.max(axis=1, keepdims=True) + 1)
        parts = np.unique(rows * _PARTS + columns, return_inverse=True)[1]
        is_intact = np.bincount(parts, errors) <= _INTACT * np.bincount(parts)
        strata = np.unique(self._scene.strata[kept], return_inverse=True)[1]
        spared = np.bincount(strata, is_intact[parts]) / np.bincount(strata)
        intact = errors @ spared[strata] / (errors.sum() + 1e-30)
        return Fit(errors, 1 - (losses.mean() + 1e-30) / chance, intact)

    @cached_property
    def _shared(self) -> tuple[np.ndarray, np.ndarray]:
        return self._revisit(self._rasters)

    def _revisit(self, rasters: AlignedRasters) -> tuple[np.ndarray, np.ndarray]:
        """Return which of the scene's cells the rasters have values for, and the inputs there."""
        scene, stack = self._scene, Stack(rasters).with_recipe(self._model.recipe)
        columns, rows = scene.grid.cells_in(stack.grid, *(scene.cells + 0.5))
        # Without a CRS, all pictures start at one corner.
        is_placed = bool(scene.grid.crs and stack.grid.crs) or (
            scene.grid.window == stack.grid.window and scene.grid.transform[0] != 0
        )
        inside = np.flatnonzero(stack.grid.holds(columns, rows) & is_placed)
        if not len(inside):
            return inside, np.empty((0, len(stack.bands)))
        columns, rows = (it[inside].astype(np.intp) for it in (columns, rows))
        cells = cells_at(list(read_surroundings(stack, columns, rows, 0, self._progress)))
        return inside[cells.valid[0]], cells.table()


def _spread_cells(stack: Stack, progress: Progress) -> tuple[np.ndarray, np.ndarray]:
    """Return the columns and rows (2, cells) of some valid cells, and their values."""
    count = _PATCHES if stack.rasters.cheap_thinning == 1 else _SLOW_PATCHES
    share = _CELLS / min(count * _PATCH_SIDE**2, math.prod(stack.grid.window.shape))

    def read(patch: Window) -> tuple[np.ndarray, np.ndarray] | None:
        cells = stack.read(patch)
        order = np.random.default_rng(0).permutation(np.argwhere(cells.valid))
        rows, columns = order[: math.ceil(share * cells.valid.size)].T
        places = np.column_stack([columns + patch.column, rows + patch.row])
        return (places, cells.values[:, rows, columns].T) if len(rows) else None

    with closing(stack):
        found = list(map_patches(read, stack, _PATCH_SIDE, count, progress.part(0, 0)))
    if not found:
        return np.empty((2, 0)), np.empty((0, len(stack.bands)))
    places, values = (thinned(np.concatenate(it), 2 * _CELLS) for it in zip(*found))
    return places.T.astype(np.int32), values.astype(float)


def _moments(values: np.ndarray) -> np.ndarray:
    if not len(values):
        return np.zeros((2, values.shape[1]))
    return np.array([values.mean(axis=0, dtype=float), values.std(axis=0, dtype=float)])


def _by_stratum(values: np.ndarray, strata: np.ndarray, count: int) -> np.ndarray:
    """Return the `_moments` of each stratum's cells without outliers, as (2, strata, bands)."""
    moments = np.zeros((2, count, values.shape[1]))
    for stratum, rows in enumerate(rows_by_class(strata, count)):
        if len(rows) < _FEWEST_IN_A_STRATUM:
            continue
        own, kept = values[rows], np.ones(len(rows), bool)
        for _ in range(2):
            gaps = np.abs(own - np.median(own[kept], axis=0))
            usual = np.median(gaps[kept], axis=0)
            distances = np.linalg.norm(gaps[:, usual > 0] / usual[usual > 0], axis=1)
            kept = distances <= _OUTLIER * np.median(distances[kept])
        moments[:, stratum] = _moments(own[kept])
    return moments


def _pooled(moments: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Return the moments of a mixture of the strata."""
    mean = shares @ moments[0]
    return np.array([mean, np.sqrt(shares @ (moments[1] ** 2 + (moments[0] - mean) ** 2))])


def _image_bands(rasters: AlignedRasters) -> np.ndarray:
    """Mark the bands that depend on the date, unlike an elevation that really differs elsewhere.

    They are in rasters of several bands, or have a band's or a date's name. If none is, all count.
    """
    marks = np.array(
        [
            len(source.bands) > 1
            or bool(sensor_band(band.name) or split_date(band.name)[0])
            or any(map(role_named, name_words(band.name)))
            for source, band in zip(rasters.sources, rasters.bands)
        ]
    )
    return marks | ~marks.any()
