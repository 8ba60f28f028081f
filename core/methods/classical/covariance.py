"""Class means and covariances that can always be inverted.

A covariance is kept as its whitening: the lower triangular W with W·C·Wᵀ = I, so that the
Mahalanobis distance of x is the length of W·x.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ...base.progress import Progress
from ...base.rows import rows_by_class
from ...base.wording import listed, percent
from ...inputs.encoding import Encoding
from ...rasters.bands import Kind

_SINGULAR = 1e-8  # a variance ratio below which float32 features hold only rounding noise
_AMPLE = 10  # samples an input, from which on a covariance is taken as it is
_CLEAR_GAIN = 0.5  # in log-likelihood a sample
_AMOUNTS = np.array([0.01, 0.03, 0.1, 0.2, 0.3, 0.45, 0.6, 0.75, 0.9, 1.0])
# The least shrinkage of a singular covariance. Where a class never varies in some direction, as
# when it lacks a category, likelihood favours the least amount, but accuracy needs far more.
_LEAST, _LEAST_WHEN_FLAT = 0.03, 0.75
_BLOCK_VALUES = 2_000_000


class Whitening(NamedTuple):
    matrix: np.ndarray
    shrinkage: float  # 0: the samples' own covariance; 1: wholly the one that it is shrunk toward
    singular: bool


class Moments:
    """The spread of samples around their class means, in the features that add information."""

    def __init__(
        self,
        features: np.ndarray,
        labels: np.ndarray,
        class_count: int,
        progress: Progress,
        weights: np.ndarray | None = None,
    ) -> None:
        self._features, self._progress = features, progress
        self._weights = np.ones(len(labels)) if weights is None else weights
        self._rows = rows_by_class(labels, class_count)
        self.counts = np.bincount(labels, minlength=class_count)
        self._means = class_means(features, labels, class_count, self._weights)
        self.used = np.arange(features.shape[1])
        within = self._scatter(range(class_count))
        apart = self._means - self.counts @ self._means / len(labels)
        total = within + apart.T * self.counts @ apart
        self.used = _informative(total, len(labels))
        self._within = within[np.ix_(self.used, self.used)]
        self._variances = np.diag(total)[self.used] / len(labels)

    @property
    def means(self) -> np.ndarray:
        return self._means[:, self.used]

    def pooled(self, amount: float | None = None) -> Whitening:
        """Return the covariance that the classes share, shrunk toward its own diagonal."""
        variances = np.diag(self._within) / max(self.counts.sum() - len(self.counts), 1)
        # An input that varies only between classes still needs some spread within them.
        overall = np.where(self._variances > 0, self._variances, 1.0)
        variances = np.where(variances > _SINGULAR * overall, variances, 0.01 * overall)
        return self._shrunk(self._within, range(len(self.counts)), np.diag(variances**-0.5), amount)

    def of_class(self, position: int, pooled: Whitening, amount: float | None) -> Whitening:
        """Return one class's covariance, shrunk toward the pooled one."""
        classes = range(position, position + 1)
        return self._shrunk(self._scatter(classes), classes, pooled.matrix, amount)

    def _shrunk(
        self, scatter: np.ndarray, classes: range, target: np.ndarray, amount: float | None
    ) -> Whitening:
        from scipy.linalg import solve_triangular

        self._progress.check()
        freedom = int(self.counts[classes].sum()) - len(classes)
        scatter = target @ scatter @ target.T  # here the target is the identity
        spreads, axes = np.linalg.eigh(scatter)
        rank = int(np.count_nonzero(spreads > _SINGULAR * max(spreads[-1], 1)))
        singular = rank < len(spreads)
        if freedom < 2:
            amount = 1.0
        elif amount is None or (singular and amount < _AMOUNTS[0]):
            flat = singular and rank < freedom and len(classes) == 1
            amount = _LEAST_WHEN_FLAT if flat else _LEAST if singular else 0.0
            if freedom < _AMPLE * len(scatter):
                amounts = np.append(amount, _AMOUNTS[amount < _AMOUNTS])
                losses = self._left_out_losses(classes, axes.T @ target, spreads, amounts)
                if losses.min() < losses[0] - _CLEAR_GAIN:
                    amount = float(amounts[losses.argmin()])
        covariance = (1 - amount) * scatter / max(freedom, 1) + amount * np.eye(len(scatter))
        matrix = solve_triangular(np.linalg.cholesky(covariance), target, lower=True)
        return Whitening(matrix, amount, singular)

    def _left_out_losses(
        self, classes: range, rotation: np.ndarray, spreads: np.ndarray, amounts: np.ndarray
    ) -> np.ndarray:
        """Return, for each amount, the mean negative log-likelihood of a sample that is left out.

        Leaving one out changes the scatter by rank one, so one eigendecomposition serves for all.
        """
        counts = self.counts[classes]
        several = np.repeat(counts > 1, counts)
        residuals = np.vstack(list(self._residuals(classes)))
        growth = np.repeat(counts / np.maximum(counts - 1, 1), counts)[several, None]
        own = (1 - amounts) / (counts.sum() - len(counts) - 1)
        variances = np.maximum(spreads, 0)[:, None] * own + amounts
        distances = (residuals[several] @ rotation.T) ** 2 @ (1 / variances)
        left = np.maximum(1 - own * growth * distances, 1e-12)
        fit = (np.log(left) + growth**2 * distances / left).mean(axis=0)
        return (np.log(variances).sum(axis=0) + fit) / 2

    def _scatter(self, classes: range) -> np.ndarray:
        return np.asarray(sum(block.T @ block for block in self._residuals(classes)))

    def _residuals(self, classes: range) -> Iterator[np.ndarray]:
        """Yield blocks of these classes' samples less their means, scaled by their weights."""
        usual = self._weights[np.concatenate([self._rows[one] for one in classes])].mean()
        step = _BLOCK_VALUES // self._features.shape[1]
        for position in classes:
            for start in range(0, self.counts[position], step):
                self._progress.check()
                rows = self._rows[position][start : start + step]
                block = (self._features[rows] - self._means[position]).take(self.used, axis=1)
                yield block * np.sqrt(self._weights[rows, None] / usual)


def class_means(
    features: np.ndarray, labels: np.ndarray, class_count: int, weights: np.ndarray
) -> np.ndarray:
    """Return the weighted means, (classes, features)."""
    members = rows_by_class(labels, class_count)
    # Offsets from a sample leave a feature that is constant in a class exactly so.
    return np.array(
        [
            features[rows[0]] + np.average(features[rows] - features[rows[0]], 0, weights[rows])
            for rows in members
        ]
    )


def _informative(scatter: np.ndarray, sample_count: int) -> np.ndarray:
    """Return the features that vary and do not follow from others, as a duplicate band does."""
    from scipy.linalg.lapack import dpstrf

    spreads = np.sqrt(np.diag(scatter))
    varying = np.flatnonzero(spreads > 0)
    if len(varying) == 0:
        return np.arange(1)
    correlation = scatter[np.ix_(varying, varying)] / np.outer(spreads[varying], spreads[varying])
    np.fill_diagonal(correlation, 1)
    _, pivots, rank, _ = dpstrf(correlation, tol=_SINGULAR)
    # So few samples make any features look dependent, though each may tell something new.
    return varying if rank >= sample_count - 2 else np.sort(varying[pivots[:rank] - 1])


def covariance_notes(
    arrays: Mapping[str, np.ndarray], encoding: Encoding, names: Sequence[str]
) -> list[str]:
    """Return sentences for the log on dropped features and shrunk covariances."""
    if "shrinkage" not in arrays:
        return []
    notes = []
    left_out = np.delete(np.arange(len(encoding.feature_names)), arrays["used"])
    # One category of each categorical input always follows from the others, so is not named.
    idle = [
        encoding.feature_names[feature]
        for feature in left_out
        if encoding.bands[encoding.feature_inputs[feature]].kind is not Kind.CATEGORICAL
    ]
    if idle:
        notes.append(f"Left out as constant, or as following from other inputs: {listed(idle)}.")
    amounts, singular = arrays["shrinkage"], arrays["singular"].astype(bool)
    if amounts[0]:
        state = "is singular and was" if singular[0] else "was"
        notes.append(
            f"The pooled covariance {state} shrunk {percent(amounts[0], 0)} to its diagonal."
        )
    for chosen, cause in ((singular[1:], ", being singular"), (~singular[1:], "")):
        shrunk = [name for name, moved in zip(names, chosen & (amounts[1:] > 0)) if moved]
        if shrunk:
            notes.append(f"Covariances shrunk toward the pooled one{cause}: {listed(shrunk)}.")
    return notes
