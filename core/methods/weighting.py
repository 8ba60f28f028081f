"""Balancing the classes by sample weights."""

from __future__ import annotations

import numpy as np

from ..base.settings import Choice
from .base import Method
from .training_data import TrainingData

# Scripts give a choice by its position, so the middle one comes last.
_AS_SAMPLED, _EQUAL, _FAVOURED = "As sampled", "Equal weights", "Favour rare classes"
_POWERS = {_AS_SAMPLED: 0.0, _EQUAL: 1.0, _FAVOURED: 0.5}


class WeightedMethod(Method):
    """A classifier that can give the samples of rare classes more weight."""

    balance = Choice(
        "Class balance",
        _AS_SAMPLED,
        "Equal weights makes each class count the same however many samples it has. That finds "
        "more of the rare classes, at some cost in overall accuracy. Favour rare classes goes half "
        "of the way.",
        list(_POWERS),
        advanced=True,
    )

    @property
    def balance_power(self) -> float:
        """The power of its class's total weight by which a sample's weight is divided."""
        return _POWERS[self.balance]

    @property
    def is_balanced(self) -> bool:
        return self.balance_power > 0

    @property
    def balance_sentence(self) -> str:
        aim = "the same" if self.balance == _EQUAL else "by the square root of its size"
        return f"Samples are weighted so that every class counts {aim}."

    @property
    def rare_class_advice(self) -> str:
        if self.balance == _EQUAL or "balance" in self.idle_settings():
            return ""
        further = f"“{_EQUAL}”" if self.is_balanced else f"“{_FAVOURED}” or “{_EQUAL}”"
        return f"To map more of the rare classes, set Class balance (BALANCE) to {further}."

    def class_weighting(self, data: TrainingData) -> tuple[str, np.ndarray]:
        if not self.is_balanced:
            return super().class_weighting(data)
        totals = self.balanced(data).class_totals
        return self.balance_sentence, totals / totals.sum()

    def balanced(self, data: TrainingData) -> TrainingData:
        """Return the samples with the weights that the setting `balance` asks for."""
        if not self.is_balanced or data.labels is None:
            return data
        totals = np.bincount(data.strata, data.weights)
        return data.reweighted(data.weights / totals[data.strata] ** self.balance_power)
