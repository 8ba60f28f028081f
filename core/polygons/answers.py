"""What a model says of each zone: the sums over its cells, and the fields that follow from them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple, Protocol, cast

import numpy as np

from ..base.map_options import PER_AREAS, ZoneOptions
from ..base.progress import Progress
from ..maps.evaluation import Product
from ..maps.intervals import has_intervals
from ..maps.outputs import as_mapped
from ..maps.products import Labels, Outputs
from ..models.model import Model
from ..rasters.grid import Grid
from ..rasters.ground import HECTARES, AreaUnit, CellAreas
from ..samples.table import Column
from ..targets.quantity import Quantity
from .bounds import NarrowingByKriging, ZoneErrors


class Planes(NamedTuple):
    """What is summed over the cells of each zone."""

    by_area: Sequence[np.ndarray]  # weighted by the area that the zone covers
    by_purity: Sequence[np.ndarray] = ()  # weighted so that cells on the edge count less
    classes: np.ndarray | None = None  # positions, which stand for a plane `by_area` for each class


class Sums(NamedTuple):
    """The sums over the cells that have a value. The last three are (planes, zones)."""

    area: np.ndarray
    cells: np.ndarray
    by_area: np.ndarray
    by_purity: np.ndarray
    sampled: np.ndarray  # by area too, but estimated from some of the cells


class Summary(Protocol):
    products: list[Product]

    def planes(self, results: Sequence[np.ndarray]) -> Planes:
        """Return the planes from the products' results, each as (bands, cells)."""

    def sampled(self, results: Sequence[np.ndarray], distances: np.ndarray) -> list[np.ndarray]:
        """Return the planes that need the cells' dissimilarity, which is slow to find."""

    def columns(self, sums: Sums) -> dict[str, Column]:
        """Return the fields. Those of a zone without cells are NaN or None."""


class ClassSummary:
    """One class for each zone, from its mean probabilities. Fractions give the largest class."""

    def __init__(self, model: Model, unit: AreaUnit) -> None:
        self._model, self._unit, predictor = model, unit, as_mapped(model, model.predictor())
        self.products: list[Product] = [Outputs(predictor, model.target)]
        if model.target.class_count:
            self.products.insert(0, Labels(predictor, model.target))

    def planes(self, results: Sequence[np.ndarray]) -> Planes:
        if not self._model.target.class_count:
            return Planes(list(results[0]), list(results[0]))
        return Planes((), list(results[1]), results[0][0])

    def sampled(self, results: Sequence[np.ndarray], distances: np.ndarray) -> list[np.ndarray]:
        return [distances > 1]

    def classes(self, sums: Sums) -> np.ndarray:
        """Return each zone's position in the legend, and the number of classes for none."""
        totals, threshold = sums.by_purity.sum(axis=0), self._model.threshold
        classes = sums.by_purity.argmax(axis=0)
        if threshold is not None:
            classes = (sums.by_purity[1] >= threshold * totals).astype(np.intp)
        # A zone whose cells are all rejected has no class either.
        is_classed = sums.by_area.any(axis=0) & (totals > 0)
        return np.where(is_classed, classes, len(sums.by_purity))

    def columns(self, sums: Sums) -> dict[str, Column]:
        legend, classes = self._model.legend, self.classes(sums)
        names, count = np.array([*legend.names, None], object), len(legend)
        columns: dict[str, Column] = {"class": names[classes]}
        columns["code"] = np.array([*legend.codes.tolist(), None], object)[classes]
        if self._model.target.class_count:
            is_chosen = np.arange(count)[:, None] == classes
            second = np.where(is_chosen, -1, sums.by_purity).argmax(axis=0)
            confidence = (sums.by_purity * is_chosen).sum(axis=0) / sums.by_purity.sum(axis=0)
            columns["confidence"] = np.where(classes < count, confidence, np.nan)
            columns["runner_up"] = names[np.where(classes < count, second, count)]
        for name, areas in zip(legend.names, sums.by_area):
            columns[f"{self._unit.suffix}_{name}"] = np.where(sums.area > 0, areas, np.nan)
        return columns


class QuantitySummary:
    """The mean and the total of each zone, with their bounds."""

    def __init__(self, model: Model, grid: Grid, options: ZoneOptions, progress: Progress) -> None:
        self._model, self._unit, level = model, CellAreas(grid).unit, options.level
        self._per_area = PER_AREAS[options.per_area]
        if self._per_area and self._unit != HECTARES:
            progress.warn(
                "The rasters have no CRS, so totals are empty. Set it, or PER_AREA to Cell."
            )
            self._per_area = np.nan
        else:
            progress.log(f"For the totals, the values are taken as per {options.per_area.lower()}.")
        self._errors = ZoneErrors(model, grid, level, progress) if has_intervals(model) else None
        predictor = as_mapped(model, model.predictor())
        self.products: list[Product] = [Outputs(predictor, model.target)]
        if self._errors:
            self.products.append(NarrowingByKriging(predictor))
        else:
            progress.warn("This model has no intervals, so the bounds are empty. Train with FOLDS.")

    def planes(self, results: Sequence[np.ndarray]) -> Planes:
        return Planes([self._model.target.decode(results[0][0])])

    def sampled(self, results: Sequence[np.ndarray], distances: np.ndarray) -> list[np.ndarray]:
        if self._errors is None:
            return [distances > 1]
        return [distances > 1, *self._errors.of_cells(results[0][0], distances, results[1][0])]

    def columns(self, sums: Sums) -> dict[str, Column]:
        means, margins = sums.by_area / sums.area, np.full((2, len(sums.area)), np.nan)
        if self._errors:
            metres = sums.area * (10_000 if self._unit == HECTARES else 1)
            margins = self._errors.margins(sums.sampled[1:] / sums.area, metres, sums.cells)
        held = cast(Quantity, self._model.target).held
        columns = {
            "mean": means[0],
            "mean_lower": held(means[0] - margins[0]),
            "mean_upper": held(means[0] + margins[1]),
        }
        size = sums.area / self._per_area if self._per_area else sums.cells
        totals = {name.replace("mean", "total"): it * size for name, it in columns.items()}
        return {**columns, **totals}
