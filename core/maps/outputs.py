"""The rasters that a classification can give, by name."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Callable

from ..base.progress import SILENT, Progress
from ..models.model import Model
from .applicability import Applicability
from .evaluation import Product
from .products import Confidence, MappedClasses, Probabilities, RunnerUp


def classification_products(
    model: Model, epoch: int | None, names: Iterable[str], progress: Progress = SILENT
) -> list[Product]:
    predictor, legend = model.predictor(epoch), model.legend
    makers: dict[str, Callable[[], Product]] = {
        "output": lambda: MappedClasses(predictor, legend),
        "confidence": lambda: Confidence(predictor),
        "probabilities": lambda: Probabilities(predictor, legend),
        "runner_up": lambda: RunnerUp(predictor, legend),
        "applicability": lambda: Applicability(model, progress),
    }
    return [makers[name]() for name in names]
