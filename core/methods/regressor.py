"""What the methods for a quantity have in common, as scikit-learn's regressors do."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, ClassVar

import numpy as np

from ..base.errors import InputError
from ..base.progress import SILENT, Progress, with_forecast
from ..targets.quantity import Quantity
from ..targets.target import QUANTITY, Target
from .base import Method
from .snapshot import Snapshot
from .training_data import TrainingData


class Regressor(Method):
    """A method for a quantity. A subclass that learns in one step has `learn` in place of `train`.

    Its labels are standardised, and its predictor's scores are (1, cells) in those units.
    """

    target_kinds: ClassVar[tuple[str, ...]] = (QUANTITY,)
    _estimator_type = "regressor"

    def learn(self, data: TrainingData, progress: Progress) -> dict[str, np.ndarray]:
        """Return the arrays of the one snapshot."""
        raise NotImplementedError

    def train(
        self, data: TrainingData, progress: Progress = SILENT, resume: Snapshot | None = None
    ) -> Iterator[Snapshot]:
        yield Snapshot(0, self.learn(data, with_forecast(progress, self.speed_advice)))

    def predict(self, X: Any) -> np.ndarray:
        """Return each row's value, in the units of `y`."""
        return self.target_.decode(self._apply(self.predictor_.scores, X)[0].astype(float))

    def predict_proba(self, X: Any) -> np.ndarray:
        raise InputError(f"“{self.title}” predicts a quantity, which has no class probabilities.")

    def score(self, X: Any, y: Any) -> float:
        """Return R², the share of the variance of `y` that the predictions explain."""
        return self.target_.score(self.predict(X), np.asarray(y, dtype=float)).overall

    def _fit_target(self, y: Any) -> tuple[Target, np.ndarray]:
        values = np.asarray(y)
        if values.dtype.kind not in "biuf" or not np.isfinite(values).all():
            raise InputError("y must hold a finite number for each row of X.")
        values = values.astype(float)
        self.target_ = Quantity().fitted(values)
        return self.target_, self.target_.encode(values)

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import RegressorTags, Tags, TargetTags

        return Tags("regressor", TargetTags(required=True), regressor_tags=RegressorTags())
