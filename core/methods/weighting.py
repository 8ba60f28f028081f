"""Balancing the classes by sample weights."""

from __future__ import annotations

import numpy as np

from ..base.settings import Choice
from .base import Method
from .training_data import TrainingData

_AS_SAMPLED, _EQUAL = "As sampled", "Equal weights"


class WeightedMethod(Method):
    """A classifier that can give every class the same total weight."""

    balance = Choice(
        "Class balance",
        _AS_SAMPLED,
        "Equal weights makes each class count the same however many samples it has. That finds "
        "more of the rare classes, at some cost in overall accuracy.",
        (_AS_SAMPLED, _EQUAL),
        advanced=True,
    )

    @property
    def is_balanced(self) -> bool:
        return self.balance == _EQUAL

    @property
    def rare_class_advice(self) -> str:
        if self.is_balanced or "balance" in self.idle_settings():
            return ""
        return f"To map more of the rare classes, set Class balance (BALANCE) to “{_EQUAL}”."

    def class_weighting(self, data: TrainingData) -> tuple[str, np.ndarray]:
        if not self.is_balanced:
            return super().class_weighting(data)
        totals = self.balanced(data).class_totals
        return "Samples are weighted so that every class counts the same.", totals / totals.sum()

    def balanced(self, data: TrainingData) -> TrainingData:
        """Return the samples with the weights that the setting `balance` asks for."""
        if not self.is_balanced or data.labels is None:
            return data
        totals = np.bincount(data.strata, data.weights)
        return data.reweighted(data.weights / totals[data.strata])
