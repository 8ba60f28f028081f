"""The one list of what a model can map, for the tools, the cluster and the dock."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property
from typing import Callable, NamedTuple, Protocol, cast

from ..base.defaults import LEVEL
from ..base.progress import SILENT, Progress
from ..methods.predictor import Predictor
from ..models.model import Model
from ..rasters.styles import Colouring
from ..targets.quantity import Quantity
from .applicability import Applicability
from .evaluation import Product
from .intervals import Bound, Intervals, has_intervals
from .kriged import AddedByKriging, Kriged
from .products import (
    Confidence,
    MappedClasses,
    PresenceProbability,
    Probabilities,
    RunnerUp,
    Values,
)
from .smoothing import Smoothed


class ColouredProduct(Product, Protocol):
    @property
    def colouring(self) -> Colouring: ...


class Output(NamedTuple):
    """A map that a model offers. Its key, in capitals, is the output of `tool` that holds it."""

    title: str
    tool: str


_TITLES = {
    "confidence": "Confidence",
    "probabilities": "Class probabilities",
    "runner_up": "Runner-up class",
    "suitability": "Suitability",
    "lower": "Lower bound",
    "upper": "Upper bound",
    "kriged": "Added by kriging",
    "applicability": "Unlike the training samples",
}
NODE_OUTPUTS = {
    "hidden_nodes": Output("Hidden nodes", "node_layers"),
    "output_nodes": Output("Output nodes", "node_layers"),
}


def outputs_of(model: Model) -> dict[str, Output]:
    """Return the maps that `ProductMaker` can make of this model by key, the main map first."""
    target, lacking = model.target, set[str]()
    if model.samples is None:
        lacking.add("applicability")
    if not has_intervals(model):
        lacking |= {"lower", "upper"}
    if model.surface is None:
        lacking.add("kriged")
    titles = {**_TITLES, "output": target.map_title}
    return {key: Output(titles[key], target.tool) for key in target.products if key not in lacking}


class ProductMaker:
    """Makes a model's products. Those that are the same at every snapshot are prepared once."""

    def __init__(
        self, model: Model, level: float = LEVEL.default, progress: Progress = SILENT
    ) -> None:
        self.model, self._level, self._progress = model, LEVEL.checked(level), progress

    def products(self, keys: Iterable[str], predictor: Predictor) -> list[ColouredProduct]:
        """Return the products of one of the model's predictors, smoothed and kriged as it says."""
        predictor = as_mapped(self.model, predictor)
        return [self._product(key, predictor) for key in keys]

    @cached_property
    def applicability(self) -> Applicability:
        return Applicability(self.model, self._progress)

    @cached_property
    def _intervals(self) -> Intervals:
        return Intervals(self.model, self._progress)

    def _product(self, key: str, predictor: Predictor) -> ColouredProduct:
        model, quantity = self.model, cast(Quantity, self.model.target)
        makers: dict[str, Callable[[], ColouredProduct]] = {
            "classes": lambda: MappedClasses(predictor, model.legend),
            "runner_up": lambda: RunnerUp(predictor, model.legend),
            "probabilities": lambda: Probabilities(predictor, model.target),
            "confidence": lambda: Confidence(predictor),
            "suitability": lambda: PresenceProbability(predictor),
            "values": lambda: Values(predictor, quantity),
            "lower": lambda: Bound(predictor, quantity, self._intervals, self._level, 0),
            "upper": lambda: Bound(predictor, quantity, self._intervals, self._level, 1),
            "kriged": lambda: AddedByKriging(predictor, quantity),
            "applicability": lambda: self.applicability,
        }
        return makers[model.target.main_product if key == "output" else key]()


def as_mapped(model: Model, predictor: Predictor) -> Predictor:
    """Return the predictor with the model's smoothing and then its kriging, if it has them."""
    predictor = Smoothed(model, predictor) if model.smooth else predictor
    return Kriged(model.surface, predictor) if model.surface else predictor


def make_products(
    model: Model,
    epoch: float | None,
    keys: Iterable[str],
    progress: Progress = SILENT,
    level: float = LEVEL.default,
) -> list[ColouredProduct]:
    """Return the products with these keys, at an epoch or at the end of training."""
    return ProductMaker(model, level, progress).products(keys, model.predictor(epoch))
