"""Classifying through one map for each dataspace, and a stage that unites them."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from ...base.blas import matmul
from ...base.errors import require
from ..holdout import CalibratedPredictor
from ..predictor import Node, above_ones, chunk_for
from ..snapshot import Snapshot
from .codebook import Codebook
from .geometry import squared_norms
from .grouping import DATASPACES
from .lattice import Lattice, UnitMap
from .predictors import PrototypePredictor


class DataspaceMaps:
    """The dataspaces' maps. Their codebooks lie side by side in one array, (units, features)."""

    def __init__(
        self, arrays: Mapping[str, np.ndarray], layout: Mapping[str, Any], feature_count: int
    ) -> None:
        stored, lattice, names = Snapshot(0, arrays), Lattice.stored(layout), layout.get("names", 0)
        are_names = isinstance(names, list) and all(isinstance(name, str) for name in names)
        require(are_names and len(names) <= DATASPACES.most, "its dataspaces have no proper names")
        homes = stored.indices("homes", feature_count, below=len(names))
        require(len(np.unique(homes)) == len(names), "a dataspace has no inputs")
        units = stored.array("units", len(lattice), feature_count)
        self._widths = stored.array("widths", len(names))
        require((self._widths > 1e-20).all(), "a dataspace has no width")
        self.unit_maps = []
        for position, name in enumerate(names):
            own = np.flatnonzero(homes == position)
            relevances = np.ones(len(own), np.float32)
            self.unit_maps.append(
                UnitMap(name, lattice, units[:, own], own, relevances, 2 * position)
            )
        self.unit_count = len(lattice) * len(names)

    def affinities(self, features: np.ndarray) -> Iterator[np.ndarray]:
        """Yield each map's Gaussians of the distance, (units, cells), with the winner's at 1."""
        for unit_map, matrix in zip(self.unit_maps, self._exponents):
            extended = above_ones(features[unit_map.features])
            exponents = matmul(matrix, extended)
            exponents -= exponents.max(axis=0)
            # Denormal numbers would slow all that follows. A row is faster than a scalar here.
            np.maximum(exponents, -40 * extended[-1], out=exponents)
            yield np.exp(exponents, out=exponents)

    def memberships(self, features: np.ndarray) -> np.ndarray:
        """Return soft memberships, (all units, cells), which sum to one within each map."""
        return np.concatenate([own / own.sum(axis=0) for own in self.affinities(features)])

    def quantised(self, features: np.ndarray) -> np.ndarray:
        """Return the features with each dataspace's values replaced by its winning unit's."""
        replaced = np.empty_like(features)
        for unit_map, codebook in zip(self.unit_maps, self._codebooks):
            winners = codebook.nearest(features[unit_map.features])
            replaced[unit_map.features] = unit_map.codebook.T.take(winners, axis=1)
        return replaced

    def hidden_nodes(self) -> list[Node]:
        return [
            node
            for unit_map in self.unit_maps
            for node in (
                Node(f"{unit_map.name}: winning unit", unit_map.lattice.legend),
                Node(f"{unit_map.name}: distance to the winning unit"),
            )
        ]

    def nodes(self, features: np.ndarray) -> np.ndarray:
        pairs = zip(self.unit_maps, self._codebooks)
        return np.concatenate([book.winner_nodes(features[own.features]) for own, book in pairs])

    @cached_property
    def _exponents(self) -> list[np.ndarray]:
        """Return each map's matrix that gives −d² / (2 × width), up to a constant for each cell."""
        books = [unit_map.codebook.astype(np.float32) for unit_map in self.unit_maps]
        return [
            np.column_stack([book, -squared_norms(book) / 2]) / width
            for book, width in zip(books, self._widths.tolist())
        ]

    @cached_property
    def _codebooks(self) -> list[Codebook]:
        return [Codebook(unit_map.codebook) for unit_map in self.unit_maps]


class MembershipPredictor(CalibratedPredictor):
    """The probabilistic form: soft memberships of the units, into a logistic regression."""

    def __init__(self, snapshot: Snapshot, feature_count: int, class_count: int) -> None:
        super().__init__(snapshot, class_count)
        self._maps = DataspaceMaps(snapshot.arrays, snapshot.info, feature_count)
        self.unit_maps = self._maps.unit_maps
        self.weights = snapshot.array("weights", class_count, self._maps.unit_count)
        self.biases = snapshot.array("biases", class_count)
        self.chunk = chunk_for(len(self.unit_maps[0].lattice) + 2 * class_count)

    def scores(self, features: np.ndarray) -> np.ndarray:
        scores = np.repeat(self.biases[:, None], features.shape[1], axis=1)
        for weights, affinities in zip(self._weights_by_map, self._maps.affinities(features)):
            sums = matmul(weights, affinities)
            scores += sums[:-1] / sums[-1]
        return scores

    @cached_property
    def _weights_by_map(self) -> list[np.ndarray]:
        """Return each map's weights, above a row of ones that sums the affinities."""
        return np.hsplit(
            np.vstack([self.weights, np.ones_like(self.weights[0])]), len(self.unit_maps)
        )

    def hidden_nodes(self) -> Sequence[Node]:
        return self._maps.hidden_nodes()

    def nodes(self, features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self._maps.nodes(features), self.probabilities(self.scores(features))


class WinnerPredictor(PrototypePredictor):
    """The published form: each dataspace's winning unit, into LVQ."""

    def __init__(self, snapshot: Snapshot, feature_count: int, class_count: int) -> None:
        super().__init__(snapshot, feature_count, class_count)
        self._maps = DataspaceMaps(snapshot.arrays, snapshot.info, feature_count)
        self.unit_maps = self._maps.unit_maps

    def classes(self, features: np.ndarray) -> np.ndarray:
        return super().classes(self._maps.quantised(features))

    def scores(self, features: np.ndarray) -> np.ndarray:
        return super().scores(self._maps.quantised(features))

    def hidden_nodes(self) -> Sequence[Node]:
        return [*self._maps.hidden_nodes(), *super().hidden_nodes()]

    def nodes(self, features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        quantised = self._maps.quantised(features)
        hidden = [self._maps.nodes(features), self._units.winner_nodes(quantised)]
        return np.concatenate(hidden), self.probabilities(super().scores(quantised))
