"""How strongly each cell differs between two dates, by iMAD (Nielsen 2007).

Canonical correlation finds the combinations of each date's bands that agree best. Their
differences do not depend on the light, the season or the units, as far as those act on all cells.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..base.blas import matmul
from ..base.errors import InputError
from ..base.progress import Progress
from ..base.rows import thinned
from ..inputs.components import MOST_COMPONENTS, standardised_components
from ..inputs.filters import box_mean, box_sums, trim
from ..rasters.grid import Window

MARGIN = 2
_FITTED_CELLS, _ROUNDS, _MOST_VARIATES = 20_000, 12, 6
_RIDGE = 1e-4  # of a band's variance: differences under 1 % of its spread are rounding
# With the usual weights the fit shrinks to the calmest cover, and all other cover seems changed.
_LENIENCY = 3
_SEASONAL_GAIN = 2  # between the spreads of the dates; a larger one may come from their units
_LEAST_WEIGHT = 0.2  # of a variate; those that the dates hardly share are mostly noise
_UNEXPLAINED_WEIGHT = 2  # of the part of a difference that no shift explains
_NOISE_CHANCE, _SMOOTHED_NOISE = 1e-3, 0.75
_STRONGEST = 10  # times the usual difference: a cloud must not raise the threshold without limit
_WILD = 100  # times the usual range of a band
_LEAST_AGREEMENT = 0.2  # real pairs of dates have 0.55 or more, and a full cloud about 0.1
_TILE = 512, 64  # columns and rows whose planes stay in the processor's cache


class PairedCells(NamedTuple):
    """Both dates' bands (bands, rows, columns), and the cells that are valid in both."""

    before: np.ndarray
    after: np.ndarray
    valid: np.ndarray


@dataclass(frozen=True, eq=False)
class Alteration:
    centres: np.ndarray  # (dates, bands)
    weights: np.ndarray  # (dates, variates, bands), scaled so that a strength of 1 is the threshold
    agreement: float  # the correlation of the first variates, over all cells

    @classmethod
    def fit(cls, patches: Sequence[PairedCells], progress: Progress) -> Alteration:
        """Fit the variates and the threshold to patches that have a `MARGIN`."""
        from scipy.special import chdtri

        most = _FITTED_CELLS // len(patches) + 1
        tables = [
            np.concatenate([thinned(it[date][:, it.valid].T, most) for it in patches]).astype(float)
            for date in (0, 1)
        ]
        _refuse_blank_date(tables)
        tables = _without_wild_cells(tables)
        centres, weights, correlations = _canonical_variates(tables, progress)
        importance = np.maximum(correlations, _LEAST_WEIGHT)
        weights *= importance[:, None]
        before, after = ((it - centre) @ own.T for it, centre, own in zip(tables, centres, weights))
        # Where most cells are the same on both dates, the ridge gives the scale.
        usual = max(np.median(np.linalg.norm(before - after, axis=1)), importance.max() / 2)
        alteration = cls(centres, weights / usual, _common_pattern(before[:, :1], after[:, :1]))
        found = [alteration.strength(it)[trim(it.valid, MARGIN)] for it in patches]
        split = _two_means(np.minimum(np.concatenate(found), _STRONGEST))
        # Two means split even pure noise, so the threshold stays above what noise would reach.
        freedom = np.sum(importance**2) ** 2 / np.sum(importance**4)
        noise = _SMOOTHED_NOISE * np.sqrt(chdtri(freedom, _NOISE_CHANCE) / chdtri(freedom, 0.5))
        return replace(alteration, weights=alteration.weights / max(split, noise))

    @property
    def cautions(self) -> list[str]:
        """Return a warning if the dates share no pattern. That is right for a uniform place."""
        if self.agreement >= _LEAST_AGREEMENT:
            return []
        return [
            "The dates have almost no pattern in common. Unless the place is uniform, as open "
            "water is, this change is false. Check both dates for cloud and for a wrong position."
        ]

    def strength(self, cells: PairedCells) -> np.ndarray:
        """Return the strength of change, without the `MARGIN`. Above 1, a cell has changed."""
        strength = np.empty_like(trim(cells.valid, MARGIN), np.float32)
        for tile in Window(0, 0, *strength.shape[::-1]).tiles(*_TILE):
            rows, columns = tile.padded(MARGIN).shifted(MARGIN, MARGIN).slices
            own = PairedCells(*(planes[..., rows, columns] for planes in cells))
            strength[tile.slices] = self._tile_strength(own)
        return strength

    def _tile_strength(self, cells: PairedCells) -> np.ndarray:
        is_whole, valid = cells.valid.all(), trim(cells.valid, 1)
        before, after = (self._variates(cells, date) for date in (0, 1))
        extremes = (np.minimum, np.maximum) if is_whole else (np.fmin, np.fmax)

        def beyond(own: np.ndarray, other: np.ndarray) -> np.ndarray:
            """Return how far each cell lies outside its neighbours' range on the other date."""
            low, high = (next(box_sums(other, [1], extreme)) for extreme in extremes)
            nearest = np.maximum(trim(own, 1), low)
            np.minimum(nearest, high, out=nearest)
            return _squared_length(np.subtract(nearest, trim(own, 1), out=nearest))

        # At a shifted edge, each date's value occurs next door on the other. New cover does not.
        unexplained = _UNEXPLAINED_WEIGHT**2 * np.maximum(
            beyond(before, after), beyond(after, before)
        )
        own = np.sqrt(np.minimum(_squared_length(trim(before - after, 1)), unexplained))
        around, own = box_mean(own, 1, valid), trim(own, 1)
        # The neighbours calm the noise, but a strong change must not spread to them.
        return np.minimum((own + 2 * around) / 3, 2 * own)

    def _variates(self, cells: PairedCells, date: int) -> np.ndarray:
        """Return one date's variates (variates, rows, columns), with NaN where not valid."""
        centre, weights = (it[date].astype(np.float32) for it in (self.centres, self.weights))
        variates = np.empty((len(weights), *cells.valid.shape), np.float32)
        with np.errstate(all="ignore"):  # cells that are not valid may hold anything
            centred = np.subtract(cells[date], centre[:, None, None], dtype=np.float32)
            matmul(weights, centred.reshape(len(centre), -1), variates.reshape(len(weights), -1))
        if not cells.valid.all():
            variates[:, ~cells.valid] = np.nan
        return variates


def _squared_length(planes: np.ndarray) -> np.ndarray:
    return np.einsum("ijk,ijk->jk", planes, planes)


def _refuse_blank_date(tables: Sequence[np.ndarray]) -> None:
    """Refuse a date that has one value in most cells, where the other date has many.

    Those cells would be taken for the unchanged part.
    """
    for date, own, other in zip(("earlier", "later"), tables, reversed(tables)):
        is_blank = (own == np.median(own, axis=0)).all(axis=1)
        if is_blank.mean() > 0.5:
            counts = np.unique(other[is_blank], axis=0, return_counts=True)[1]
            if counts.max() < 0.1 * counts.sum():
                raise InputError(
                    f"Most cells of the {date} date have the same value, and they vary on the "
                    "other date. If they are cloud or fill, mask them or declare them as nodata. "
                    "Most of the compared cells must be unchanged."
                )


def _without_wild_cells(tables: Sequence[np.ndarray]) -> list[np.ndarray]:
    """Return the tables without the few cells that would set the scale of a band by themselves."""
    both = np.hstack(tables)
    low, high = np.percentile(both, [1, 99], axis=0)
    is_wild = (np.abs(both - low) > _WILD * (high - low)) & (high > low)
    return [table[~is_wild.any(axis=1)] for table in tables]


def _canonical_variates(
    tables: Sequence[np.ndarray], progress: Progress
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the centres, weights and correlations, fitted to the cells that seem unchanged.

    Each pair of variates differs with a variance of 1 in those cells.
    """
    from scipy.special import chdtrc, chdtri

    axes = [standardised_components(table)[1][:MOST_COMPONENTS] for table in tables]
    components = [table @ own.T for table, own in zip(tables, axes)]
    count, shares = len(axes[0]), _first_shares(*tables)
    for _ in range(_ROUNDS):
        progress.check()
        centres = np.array([shares @ table for table in tables])
        before, after = (it - shares @ it for it in components)
        whitenings = [
            np.linalg.inv(np.linalg.cholesky(it.T * shares @ it + _RIDGE * np.eye(count)))
            for it in (before, after)
        ]
        shared = whitenings[0] @ (before.T * shares @ after) @ whitenings[1].T
        left, correlations, right = np.linalg.svd(shared)
        spreads = np.sqrt(2 * (1 - correlations))[:, None]
        first, second = left.T @ whitenings[0] / spreads, right @ whitenings[1] / spreads
        squares = np.square(before @ first.T - after @ second.T).sum(axis=1)
        squares *= chdtri(count, 0.5) / max(np.median(squares), 0.1)
        shares = chdtrc(count, squares / _LENIENCY)
        shares /= shares.sum()
    weights = np.array([first @ axes[0], second @ axes[1]])
    return centres, weights[:, :_MOST_VARIATES], correlations[:_MOST_VARIATES]


def _first_shares(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """Return weights for the half of the cells whose bands moved most alike.

    From equal weights, the fit would take a large flood for a part of the season.
    """
    halves = [_calm_half(after / gain - before) for gain in (1, *_unit_gains(before, after))]
    # In the wrong units, the calm half is merely one kind of cover, where the dates agree little.
    is_calm = max(halves, key=lambda half: _agreement(before[half], after[half]))
    return is_calm / is_calm.sum()


def _calm_half(moves: np.ndarray) -> np.ndarray:
    """Return a mask of the cells whose moves (cells, bands) are nearest to the median move."""
    moves = np.abs(moves - np.median(moves, axis=0))
    distances = (moves / (np.median(moves, axis=0) + 1e-30)).sum(axis=1)
    return distances <= np.median(distances)


def _unit_gains(before: np.ndarray, after: np.ndarray) -> list[float]:
    """Return guesses at the factor between the dates' units, where their spreads differ much.

    A flood distorts the spread of the dark values, and a cloud that of the bright, so each gives
    a guess.
    """
    earlier, later = (
        np.diff(np.percentile(it, [5, 50, 95], axis=0), axis=0) for it in (before, after)
    )
    varies = (earlier > 0) & (later > 0)
    gains = [
        np.median(new[it] / old[it]) for old, new, it in zip(earlier, later, varies) if any(it)
    ]
    return [float(gain) for gain in gains if max(gain, 1 / gain) > _SEASONAL_GAIN]


def _agreement(before: np.ndarray, after: np.ndarray) -> float:
    """Return the sum of the bands' correlations between the dates."""
    before, after = (it - it.mean(axis=0) for it in (before, after))
    lengths = np.linalg.norm(before, axis=0) * np.linalg.norm(after, axis=0)
    return float(np.sum((before * after).sum(axis=0) / np.where(lengths > 0, lengths, 1)))


def _common_pattern(before: np.ndarray, after: np.ndarray) -> float:
    """Return the larger correlation of a variate (cells, 1): of its values, or of their signs.

    A bright cloud spoils the first, and a cover that fills most of the place spoils the second.
    The fit's own correlations are no guide, because it chooses the cells that agree.
    """
    signs = (np.sign(it - np.median(it)) for it in (before, after))
    return max(_agreement(before, after), _agreement(*signs))


def _two_means(values: np.ndarray) -> float:
    """Return the value that splits them into two groups with the least variance (Otsu 1979)."""
    ordered = np.sort(values).astype(float)
    if len(ordered) < 2:
        return 0.0
    lower = np.arange(1, len(ordered))
    sums = np.cumsum(ordered - ordered.mean())[:-1]
    best = np.argmax(sums**2 / (lower * (len(ordered) - lower)))
    return float(ordered[best : best + 2].mean())
