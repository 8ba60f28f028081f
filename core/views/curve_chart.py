"""Learning curves as positions from 0 to 1, for a chart that is painted at every snapshot.

A curve has rows of (epoch, training error, held-out error or NaN).
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

_MOST_POINTS = 400


class CurveChart(NamedTuple):
    """Axes that several curves share. Epochs are on a log scale, since the first teach the most."""

    last_epoch: float
    top: float  # the largest error

    @classmethod
    def spanning(cls, curves: Iterable[np.ndarray]) -> CurveChart:
        rows = np.concatenate(list(curves))
        return cls(max(rows[:, 0].max(), 1), float(np.nanmax(np.append(rows[:, 1:], 1e-9))))

    def across(self, epochs: np.ndarray | float) -> np.ndarray:
        return np.log1p(epochs) / np.log1p(self.last_epoch)

    def nearest(self, epochs: Sequence[float], position: float) -> int:
        """Return the index of the epoch that lies nearest to a position."""
        return int(np.abs(self.across(np.array(epochs)) - position).argmin())

    def lines(self, curve: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
        """Return the (x, y) of the training error and of the held-out error, where known."""
        x, errors = self.across(curve[:, 0]), curve[:, 1:].T / self.top
        return [(x[np.isfinite(y)], y[np.isfinite(y)]) for y in errors]


def thinned_curve(curve: np.ndarray) -> np.ndarray:
    """Return evenly spaced rows, with the first and the last."""
    return curve[np.linspace(0, len(curve) - 1, min(len(curve), _MOST_POINTS)).astype(int)]
