"""What a model predicts at samples, exactly as its map would show it there."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import cast

import numpy as np

from ..base.progress import SILENT, Progress
from ..inputs.stack import Stack
from ..inputs.surroundings import Surroundings, read_surroundings
from ..maps.evaluation import Product, evaluate_at, margin_of
from ..maps.products import Confidence, Labels, Outputs
from ..maps.smoothing import smoothed
from ..methods.predictor import Predictor
from ..models.model import Model
from ..samples.samples import Samples


@dataclass(frozen=True, eq=False)
class HeldOut:
    """A row for each sample. Those that were never held out have fold -1, and NaN or -1."""

    folds: np.ndarray
    predicted: np.ndarray  # as the samples' labels; the number of classes for a rejected one
    confidence: np.ndarray  # for classes: the probability of the one that was given
    probability: np.ndarray  # for two classes: that of the second
    distances: np.ndarray  # metres to the nearest sample that trained its fold's model

    @classmethod
    def blank(cls, samples: Samples) -> HeldOut:
        labels, target = samples.supervised()
        predicted = np.full(labels.shape, target.untested)
        return cls(np.full(len(labels), -1), predicted, *np.full((3, len(labels)), np.nan))

    @property
    def tested(self) -> np.ndarray:
        return self.folds >= 0


def predict_at(model: Model, samples: Samples, progress: Progress = SILENT) -> HeldOut:
    """Return the model's predictions at the samples, under their target and with its smoothing."""
    found, own, target = HeldOut.blank(samples), model.target, samples.supervised()[1]
    predictor = _predictor(model, samples)
    products: dict[str, Product] = {"labels": Labels(predictor, own)}
    if "confidence" in own.products:
        products["confidence"] = Confidence(predictor)
    if own.class_count == target.class_count == 2:
        products["outputs"] = Outputs(predictor, own)
    wanted = list(products.values())
    images = surroundings_of(samples, margin_of(wanted), progress)
    results = dict(zip(products, evaluate_at(wanted, model.encoding, images, progress)))
    found.predicted[:] = own.translated(Labels.as_rows(results["labels"]), target)
    found.confidence[:] = results.get("confidence", np.nan)
    if "outputs" in results:
        is_second = own.translated(np.arange(2), target) == 1
        found.probability[:] = results["outputs"][int(is_second[1])]
    return found


def mapped_at(model: Model, samples: Samples, progress: Progress = SILENT) -> np.ndarray:
    """Return what the model's map shows at samples that need no labels."""
    labels = Labels(_predictor(model, samples), model.target)
    images = surroundings_of(samples, margin_of([labels]), progress)
    return labels.as_rows(*evaluate_at([labels], model.encoding, images, progress))


def _predictor(model: Model, samples: Samples) -> Predictor:
    """Return the model's predictor, smoothed unless the samples have no neighbours to read."""
    return smoothed(model, model.predictor()) if samples.stack else model.predictor()


def surroundings_of(
    samples: Samples, margin: int, progress: Progress = SILENT
) -> Iterable[Surroundings]:
    """Return the cells within `margin` of the samples."""
    if not margin:
        return [Surroundings.of_table(samples.values)]
    return read_surroundings(cast(Stack, samples.stack), *samples.cells(), margin, progress)
