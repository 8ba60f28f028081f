"""What a model says of each zone: the sums over its cells, and the fields that follow from them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple, Protocol, cast

import numpy as np

from ..base.map_options import PER_AREAS, ZoneOptions
from ..base.progress import Progress
from ..maps.evaluation import Product
from ..maps.intervals import has_intervals
from ..maps.outputs import ProductMaker, as_mapped, outputs_of
from ..maps.products import Labels, Outputs
from ..models.model import Model
from ..rasters.grid import Grid
from ..rasters.ground import HECTARES, AreaUnit, CellAreas
from ..samples.table import Column
from ..targets.quantity import Quantity
from .bounds import NarrowingByKriging, ZoneErrors

# A cell on a zone's edge mixes it with its neighbours, so half a cell counts for an eighth.
EDGE_POWER = 3


class Planes(NamedTuple):
    """What is summed over the cells of each zone."""

    by_area: Sequence[np.ndarray]  # weighted by the area that the zone covers
    by_purity: Sequence[np.ndarray] = ()  # weighted by the covered share, to the `EDGE_POWER`


class Sums(NamedTuple):
    """The sums of `Planes`, each as (planes, zones), over the cells that have a value."""

    area: np.ndarray
    cells: np.ndarray
    by_area: np.ndarray
    by_purity: np.ndarray


class Summary(Protocol):
    products: list[Product]

    def planes(self, results: Sequence[np.ndarray]) -> Planes:
        """Return the planes from the products' results, each as (bands, cells)."""

    def columns(self, sums: Sums) -> dict[str, Column]:
        """Return the fields. Those of a zone without cells are NaN or None."""


class ClassSummary:
    """One class for each zone, from its mean probabilities. Fractions give the largest class."""

    def __init__(self, model: Model, unit: AreaUnit, progress: Progress) -> None:
        self._model, self._unit, predictor = model, unit, as_mapped(model, model.predictor())
        self.products: list[Product] = [Outputs(predictor, model.target)]
        if model.target.class_count:
            self.products.insert(0, Labels(predictor, model.target))
        self._outside = _applicability(ProductMaker(model, progress=progress))
        self.products += self._outside

    def planes(self, results: Sequence[np.ndarray]) -> Planes:
        outside = [results[-1][0] > 1] if self._outside else []
        if not self._model.target.class_count:
            return Planes([*results[0], *outside], list(results[0]))
        members = (results[0][0] == position for position in range(len(results[1])))
        return Planes([*members, *outside], list(results[1]))

    def classes(self, sums: Sums) -> np.ndarray:
        """Return each zone's position in the legend, and the number of classes for none."""
        totals, threshold = sums.by_purity.sum(axis=0), self._model.threshold
        classes = sums.by_purity.argmax(axis=0)
        if threshold is not None:
            classes = (sums.by_purity[1] >= threshold * totals).astype(np.intp)
        # A zone whose cells are all rejected has no class either.
        is_classed = sums.by_area[: len(sums.by_purity)].any(axis=0) & (totals > 0)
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
        if self._outside:
            columns["outside"] = sums.by_area[-1] / sums.area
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
        keys = ["output", *(("lower", "upper") if self._errors else ())]
        maker = ProductMaker(model, level, progress)
        self.products: list[Product] = [*maker.products(keys, model.predictor())]
        if self._errors:
            self.products.append(NarrowingByKriging(self.products[0].predictor))
        else:
            progress.warn(
                "This model has no intervals, so the bounds are left empty. Train with FOLDS."
            )
        self._outside = _applicability(maker)
        self.products += self._outside

    def planes(self, results: Sequence[np.ndarray]) -> Planes:
        values, *others = (it[0] for it in results)
        planes = [values]
        if self._errors:
            below, above = values - others[0], others[1] - values
            planes += [below, above, np.square((below + above) / 2), np.square(others[2])]
        return Planes([*planes, *([others[-1] > 1] if self._outside else [])])

    def columns(self, sums: Sums) -> dict[str, Column]:
        means = sums.by_area / sums.area
        margins = np.full((2, len(sums.area)), np.nan)
        if self._errors:
            metres = sums.area * (10_000 if self._unit == HECTARES else 1)
            margins = self._errors.margins(means[1:3], means[3], means[4], metres, sums.cells)
        held = cast(Quantity, self._model.target).held
        columns = {
            "mean": means[0],
            "mean_lower": held(means[0] - margins[0]),
            "mean_upper": held(means[0] + margins[1]),
        }
        size = sums.area / self._per_area if self._per_area else sums.cells
        totals = {name.replace("mean", "total"): it * size for name, it in columns.items()}
        return {**columns, **totals, **({"outside": means[-1]} if self._outside else {})}


def _applicability(maker: ProductMaker) -> list[Product]:
    return [maker.applicability] if "applicability" in outputs_of(maker.model) else []
