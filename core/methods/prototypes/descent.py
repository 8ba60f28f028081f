"""Gradient steps for one epoch."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..mlp.optimisers import Adam

STEPS, BATCH = 32, 128  # in an epoch


class Descent:
    """Adam on a copy of some values.

    It starts afresh in each epoch, so the values are all that a snapshot has to hold.
    """

    def __init__(self, values: np.ndarray, step_sizes: np.ndarray | float = 1.0) -> None:
        self.values = values.astype(np.float32, order="C")
        self._step_sizes = np.broadcast_to(step_sizes, values.shape).astype(np.float32).ravel()
        self._adam = Adam(self.values.reshape(-1))

    def step(self, gradient: np.ndarray, rate: float) -> None:
        # Adam's first steps are as long as the rate whatever the gradient, which would jolt.
        eased = rate * (1 - 0.9 ** (self._adam.steps + 1))
        rates: Any = eased * self._step_sizes  # its arithmetic takes a rate for each value too
        self._adam.step(gradient.ravel(), rates, momentum=0)


def remaining(epoch: int, epochs: int, step: int, steps: int) -> float:
    """Return the share of the learning rate that is left. It falls from 1 to 0 over the run."""
    return 1 - (epoch - 1 + step / steps) / epochs
