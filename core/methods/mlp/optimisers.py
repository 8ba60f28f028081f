"""Rules that move the weights down a gradient. All that they remember is the array `state`."""

from __future__ import annotations

import numpy as np

BACKPROPAGATION, QUICKPROP, ADAM = "Backpropagation", "Quickprop", "Adam"
_FEW_FEATURES = 25


class Optimiser:
    state_rows: int
    default_rate: float
    half_life = 2_000  # updates until the rate has halved
    warm_up = 0  # updates until the rate is full
    is_averaged = False  # whether the model gets a running average of the weights
    full_batch = False
    flat_spot = 0.0

    def __init__(self, weights: np.ndarray) -> None:
        self.weights = weights
        self.state = np.zeros((self.state_rows, len(weights)), dtype=weights.dtype)
        self.steps = 0

    @classmethod
    def suited_rate(cls, feature_count: int) -> float:
        """Return the learning rate for a network with this many features."""
        return cls.default_rate

    def step(self, gradient: np.ndarray, rate: float, momentum: float) -> None:
        """Update the weights. `gradient` may be overwritten."""
        raise NotImplementedError


class Momentum(Optimiser):
    """Δw(n+1) = −η·∂E/∂w + α·Δw(n)."""

    state_rows, default_rate = 1, 0.1

    def step(self, gradient: np.ndarray, rate: float, momentum: float) -> None:
        change = self.state[0]
        change *= momentum
        gradient *= rate
        change -= gradient
        self.weights += change


class Quickprop(Optimiser):
    """Fahlman (1988): each weight jumps to the bottom of the parabola through its last two slopes.

    The rate here applies to the mean slope, so it need not shrink with the number of samples.
    """

    state_rows, default_rate, full_batch, flat_spot = 2, 2.0, True, 0.1
    growth = 1.75

    def __init__(self, weights: np.ndarray, fan_in: np.ndarray) -> None:
        super().__init__(weights)
        self._fan_in = fan_in

    def step(self, gradient: np.ndarray, rate: float, momentum: float) -> None:
        last_step, last_slope = self.state
        slope, direction = -gradient, np.sign(last_step)
        descent = np.where(
            (last_step == 0) | (direction * slope > 0), rate / self._fan_in * slope, 0
        )
        bend = last_slope - slope
        parabola = np.divide(last_step * slope, bend, out=np.zeros_like(slope), where=bend != 0)
        steep = direction * slope > self.growth / (1 + self.growth) * direction * last_slope
        last_step[...] = descent + np.where(steep, self.growth * last_step, parabola)
        last_slope[...] = slope
        self.weights += last_step


class Adam(Optimiser):
    """Kingma and Ba (2015), with their decay rates."""

    state_rows, default_rate, half_life = 2, 0.03, 250
    warm_up = 100  # its first steps are as long as the rate, however small the gradient
    is_averaged = True

    @classmethod
    def suited_rate(cls, feature_count: int) -> float:
        # Every weight moves by about the rate, and the moves of correlated bands add up in a node.
        return cls.default_rate * min(1, (_FEW_FEATURES / feature_count) ** 0.5)

    def step(self, gradient: np.ndarray, rate: float, momentum: float) -> None:
        self.steps += 1
        # The sums are kept without their factors (1 − β), which are folded into the step size.
        mean, square = self.state
        mean *= 0.9
        mean += gradient
        square *= 0.999
        gradient *= gradient
        square += gradient
        np.sqrt(square, out=gradient)
        gradient += 1e-7
        np.divide(mean, gradient, out=gradient)
        gradient *= rate * 0.1 / (1 - 0.9**self.steps) * ((1 - 0.999**self.steps) / 0.001) ** 0.5
        self.weights -= gradient


OPTIMISERS: dict[str, type[Optimiser]] = {
    BACKPROPAGATION: Momentum,
    QUICKPROP: Quickprop,
    ADAM: Adam,
}
