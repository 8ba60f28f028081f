"""Both dates' classes from a model of the earlier, which differ only where the images do."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..base.errors import InputError
from ..base.progress import Progress
from ..base.rows import rows_by_class, thinned
from ..base.wording import listed
from ..inputs.filters import box_sum, trim
from ..maps.evaluation import EncodedCells, Product, evaluate, margin_of
from ..maps.outputs import as_mapped
from ..maps.products import Labels, Outputs
from ..methods import MLP
from ..models.fitting import fit
from ..models.model import Model
from ..rasters.windows import Cells
from ..samples.samples import Samples
from ..targets.classes import Classes

_MOST_VALUES, _MOST_CELLS = 4_000_000, 20_000
_FEWEST_IN_A_CLASS, _ENOUGH_IN_A_CLASS = 5, 300
_UPDATES, _BATCH = 4_000, 128
_LEAST_STRENGTH = 0.6  # the classes add their own evidence, so the images need to show less
_ODDS = 0.45  # of a new class, at a strength of 1 or more
_FEWEST_TOGETHER = 3  # changed cells among nine


class StableCells(NamedTuple):
    """Cells that did not change: their bands on the later date, and their class on the earlier."""

    values: np.ndarray  # (cells, bands)
    labels: np.ndarray


class EarlierClasses:
    """The model's map of the earlier date."""

    def __init__(self, model: Model) -> None:
        self.model, predictor = model, as_mapped(model, model.predictor())
        self._products: list[Product] = [
            Labels(predictor, model.target),
            Outputs(predictor, model.target),
        ]
        self.margin = margin_of(self._products)

    def of(self, cells: Cells, progress: Progress) -> tuple[np.ndarray, np.ndarray]:
        """Return the class positions and the probabilities. The number of classes means none."""
        encoded = EncodedCells(self.model.encoding, cells)
        labels, outputs = evaluate(self._products, encoded, progress)
        return labels[0], outputs


class LaterClasses:
    """A network that has learned the later date from the cells that did not change.

    It sees each cell alone. With its neighbours as inputs, it would overlook small changes.
    """

    def __init__(self, model: Model, stable: Sequence[StableCells], progress: Progress) -> None:
        values, labels = map(np.concatenate, zip(*stable))
        legend, most = model.legend, min(_MOST_VALUES // values.shape[1], _MOST_CELLS)
        by_class = rows_by_class(labels, len(legend))[: len(legend)]
        self._known = np.flatnonzero([len(it) >= _FEWEST_IN_A_CLASS for it in by_class])
        if len(self._known) < 2:
            raise InputError(
                "Fewer than two classes have cells that did not change, so the later date cannot "
                "be learned. Leave out the model (MODEL), to find the change from the images alone."
            )
        self.cautions = []
        if lacking := np.delete(legend.names, self._known).tolist():
            self.cautions.append(
                f"Hardly any unchanged cell is {listed(lacking)}. So that cannot be learned on the "
                "later date, and no cell can change to it."
            )
        caps = (
            max(len(by_class[it]) * most // len(labels), _ENOUGH_IN_A_CLASS) for it in self._known
        )
        rows = np.concatenate([thinned(by_class[it], cap) for it, cap in zip(self._known, caps)])
        samples = Samples(
            model.layer_bands,
            values[rows].astype(float),
            np.searchsorted(self._known, labels[rows]),
            Classes(legend.subset(self._known)),
            rows,
            None,
            np.full(len(rows), -1),
        )
        self._model = fit(MLP().lasting(_UPDATES, _BATCH, len(rows)), samples, progress.quiet())
        self._product: Product = Outputs(self._model.predictor(), self._model.target)

    def of(
        self, cells: Cells, strength: np.ndarray, earlier: np.ndarray, probabilities: np.ndarray
    ) -> np.ndarray:
        """Return the class positions, without a margin of one cell.

        They are the `earlier` ones, unless a new class is likelier than any that stays.
        """
        chosen = (strength > _LEAST_STRENGTH) & (earlier < len(probabilities))
        if not chosen.any():
            return trim(earlier, 1)
        encoded = EncodedCells(self._model.encoding, replace(cells, valid=chosen))
        before, after = probabilities[:, chosen], np.zeros((len(probabilities), chosen.sum()))
        after[self._known] = evaluate([self._product], encoded)[0][:, chosen]
        own = np.take_along_axis(before, earlier[chosen][None], axis=0)[0]
        changing = _ODDS * np.minimum(strength[chosen], 1) ** 2 * own * after.max(axis=0)
        stays, later = changing <= (before * after).max(axis=0), earlier.copy()
        later[chosen] = np.where(stays, earlier[chosen], after.argmax(axis=0))
        is_alone = box_sum((later != earlier).view(np.uint8), 1) < _FEWEST_TOGETHER
        return np.where(is_alone, trim(earlier, 1), trim(later, 1))
