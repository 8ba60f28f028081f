"""What the two methods that scikit-learn trains have in common."""

from __future__ import annotations

import threading
from concurrent.futures import Future, wait
from typing import Callable, TypeVar

import numpy as np

from ..progress import Progress
from ..settings import Flag
from .base import TrainingData
from .calibration import CalibratedClassifier

Result = TypeVar("Result")


class WeightedClassifier(CalibratedClassifier):
    balance_classes = Flag(
        "Balance the classes",
        False,
        "Give every class the same total weight, however many samples it has. Small classes are "
        "then found more often, at some cost in overall accuracy.",
    )

    def class_weighting(self, data: TrainingData) -> tuple[str, np.ndarray]:
        if not self.balance_classes:
            return super().class_weighting(data)
        equal = np.full(data.class_count, 1 / data.class_count)
        return "Samples are weighted so that every class counts the same.", equal

    def sample_weights(self, labels: np.ndarray) -> np.ndarray:
        if not self.balance_classes:
            return np.ones(len(labels))
        counts = np.bincount(labels)
        return len(labels) / len(counts) / counts[labels]


def cancellable(work: Callable[[], Result], progress: Progress) -> Result:
    """Run native code that cannot be interrupted. On cancel it is left to end unheeded."""
    progress.check()
    future: Future[Result] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=run, name="terraglass-fit", daemon=True).start()
    while not wait([future], timeout=0.1).done:
        progress.check()
    return future.result()
