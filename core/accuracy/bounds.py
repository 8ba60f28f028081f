"""95 % confidence bounds for a share that is estimated from weighted points.

± 1.96 standard errors fails for rare classes: a large stratum in which no point happened to hit
the class seems to have no variance. Here the totals of the hits and of the misses are taken as
gamma variables, and each bound allows for one more point against it, of the largest weight that
such a point could have. Fay and Feuer (1997) do so for weighted rates. For a simple random sample
the result is Clopper and Pearson's exact interval.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

_TAIL = 0.025


class Total(NamedTuple):
    """The summed weight of the hits, or of the misses, for each of several shares."""

    weight: np.ndarray
    variance: np.ndarray
    heaviest: np.ndarray  # the largest weight that one more point could add

    def with_one_more(self) -> Total:
        return self._replace(
            weight=self.weight + self.heaviest, variance=self.variance + self.heaviest**2
        )


def share_bounds(hits: Total, misses: Total) -> tuple[np.ndarray, np.ndarray]:
    """Return the lower and upper bounds of hits / (hits + misses)."""
    return (
        _quantile(hits, misses.with_one_more(), _TAIL),
        _quantile(hits.with_one_more(), misses, 1 - _TAIL),
    )


def _quantile(hits: Total, misses: Total, level: float) -> np.ndarray:
    """Return a quantile of the share. The ratio of two gamma variables has an F distribution."""
    from scipy.special import fdtri

    with np.errstate(divide="ignore", invalid="ignore"):
        # A total without variance is as good as known, but fdtri needs finite degrees of freedom.
        freedom = (np.fmin(2 * side.weight**2 / side.variance, 1e7) for side in (hits, misses))
        scaled = hits.weight * fdtri(*np.maximum(list(freedom), 1e-3), level)
        return scaled / (scaled + misses.weight)
