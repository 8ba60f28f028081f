"""What a model predicts at samples, exactly as its map would show it there."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import cast

import numpy as np

from ..base.progress import SILENT, Progress
from ..inputs.stack import Stack
from ..inputs.surroundings import Surroundings, read_surroundings
from ..maps.evaluation import Product, evaluate_at, margin_of
from ..maps.kriged import Kriged
from ..maps.outputs import as_mapped
from ..maps.products import Confidence, Labels, Outputs
from ..methods.predictor import Predictor
from ..models.model import Model
from ..rasters.windows import Places
from ..samples.samples import Samples
from ..targets.scores import Scores


@dataclass(frozen=True, eq=False)
class HeldOut:
    """A row for each sample. Those that were never held out have fold -1, and NaN or -1."""

    folds: np.ndarray
    predicted: np.ndarray  # as the samples' labels; the number of classes for a rejected one
    confidence: np.ndarray  # for classes: the probability of the one that was given
    probability: np.ndarray  # for two classes: that of the second
    distances: np.ndarray  # metres to the nearest sample that trained its fold's model
    unkriged: np.ndarray  # for a quantity: the prediction without any kriging
    spreads: np.ndarray  # and the factor by which kriging narrows the interval

    @classmethod
    def blank(cls, samples: Samples) -> HeldOut:
        labels, target = samples.supervised()
        predicted = np.full(labels.shape, target.untested)
        return cls(np.full(len(labels), -1), predicted, *np.full((5, len(labels)), np.nan))

    @property
    def tested(self) -> np.ndarray:
        return self.folds >= 0

    def fold_masks(self) -> list[np.ndarray]:
        return [self.folds == fold for fold in np.unique(self.folds[self.tested])]


def predict_at(model: Model, samples: Samples, progress: Progress = SILENT) -> HeldOut:
    """Return the model's predictions at the samples, under their target and with its smoothing."""
    found, own, target = HeldOut.blank(samples), model.target, samples.supervised()[1]
    predictor = _predictor(model, samples)
    products: dict[str, Product] = {"labels": Labels(predictor, own)}
    if "confidence" in own.products:
        products["confidence"] = Confidence(predictor)
    if own.class_count == target.class_count == 2:
        products["outputs"] = Outputs(predictor, own)
    if isinstance(predictor, Kriged):
        products["unkriged"] = Labels(predictor.plain, own)
        products["spreads"] = Outputs(predictor.spread, own)
    wanted = list(products.values())
    results = dict(zip(products, _evaluate(wanted, model, samples, progress)))
    found.predicted[:] = own.translated(Labels.as_rows(results["labels"]), target)
    found.confidence[:] = results.get("confidence", np.nan)
    if "kriged" in own.products:
        found.unkriged[:] = results.get("unkriged", found.predicted)
        found.spreads[:] = results.get("spreads", 1)
    if "outputs" in results:
        is_second = own.translated(np.arange(2), target) == 1
        found.probability[:] = results["outputs"][int(is_second[1])]
    return found


def scores_at(samples: Samples, predicted: np.ndarray) -> Scores:
    """Return the scores of a prediction for each sample, with the samples' weights."""
    labels, target = samples.supervised()
    return target.score(predicted, labels, samples.weights)


def mapped_at(model: Model, samples: Samples, progress: Progress = SILENT) -> np.ndarray:
    """Return what the model's map shows at samples that need no labels."""
    labels = Labels(_predictor(model, samples), model.target)
    return labels.as_rows(*_evaluate([labels], model, samples, progress))


def _predictor(model: Model, samples: Samples) -> Predictor:
    """Return the model's predictor, smoothed unless the samples have no neighbours to read."""
    return as_mapped(model if samples.stack else replace(model, smooth=0), model.predictor())


def _evaluate(
    products: Sequence[Product], model: Model, samples: Samples, progress: Progress
) -> list[np.ndarray]:
    is_placed = model.surface and samples.positions is not None
    places = Places.of_points(samples.places, samples.crs) if is_placed else None
    images: Iterable[Surroundings]
    if margin := margin_of(products):
        images = read_surroundings(cast(Stack, samples.stack), *samples.cells(), margin, progress)
    else:
        images = [Surroundings.of_table(samples.values)]
    return evaluate_at(products, model.encoding, images, places, progress)
