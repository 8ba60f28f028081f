"""Gradient steps for one epoch."""

from __future__ import annotations

import math

import numpy as np

STEPS, BATCH = 32, 128  # in an epoch


class Descent:
    """Adam (Kingma and Ba 2015) on a copy of some values.

    It starts afresh in each epoch, so the values are all that a snapshot has to hold.
    """

    def __init__(self, values: np.ndarray) -> None:
        self.values = values.astype(np.float32)
        self._mean, self._square = np.zeros_like(self.values), np.zeros_like(self.values)
        self._steps = 0

    def step(self, gradient: np.ndarray, rate: float | np.ndarray) -> None:
        self._steps += 1
        self._mean += 0.1 * (gradient - self._mean)
        self._square += 0.01 * (np.square(gradient) - self._square)
        # The mean keeps its bias towards zero, which softens the fresh start.
        unbiased = math.sqrt(1 - 0.99**self._steps)
        self.values -= self._mean * (rate * unbiased) / (np.sqrt(self._square) + 1e-12)


def remaining(epoch: int, epochs: int, step: int, steps: int) -> float:
    """The share of the learning rate that is left: it falls from one to nothing over the run."""
    return 1 - (epoch - 1 + step / steps) / epochs
