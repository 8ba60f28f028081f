"""Nearest-prototype classifiers. Their nodes are the winning prototype and its distance."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from ...base import limits
from ...base.errors import require
from ..holdout import CalibratedPredictor
from ..predictor import Node
from ..snapshot import Snapshot
from .codebook import Codebook
from .geometry import TINY, principal_plane
from .lattice import Lattice, UnitMap, plane_legend

CLUSTER_SHARPNESS = 4.0  # of the probabilities, where there are no labels to calibrate them on


class PrototypePredictor(CalibratedPredictor):
    """The nearest-prototype classifier.

    A class's score is 1 − (its distance / the winner's)², so the winner's is exactly zero.
    """

    def __init__(self, snapshot: Snapshot, feature_count: int, class_count: int) -> None:
        super().__init__(snapshot, class_count)
        self.prototypes = snapshot.array("prototypes", None, feature_count)
        count = len(self.prototypes)
        require(0 < count <= limits.CLUSTERS.most, "it has no prototypes, or too many")
        self.prototype_labels = snapshot.indices("labels", count, below=class_count)
        self.relevances = snapshot.array("relevances", feature_count)
        require((self.relevances >= 0).all(), "an input has a negative weight")
        require((snapshot.array("rates", count) > 0).all(), "a learning rate is not positive")
        self._classes = Codebook(
            self.prototypes, self.relevances, self.prototype_labels, class_count
        )
        self.chunk = self._classes.chunk

    def classes(self, features: np.ndarray) -> np.ndarray:
        return self._classes.winners(features)

    def scores(self, features: np.ndarray) -> np.ndarray:
        squared, excess = self._classes.match(features)
        excess /= -TINY - squared
        return excess

    def evidence(self, scores: np.ndarray) -> np.ndarray:
        # A probability is then a power of the distance: far from every prototype, all are alike.
        return -np.log(1 - scores)

    def hidden_nodes(self) -> Sequence[Node]:
        names = [f"Prototype {number + 1}" for number in range(len(self.prototypes))]
        weighted = self.prototypes * np.sqrt(self.relevances)
        legend = plane_legend(names, weighted @ principal_plane(weighted).T)
        return Node("Winning prototype", legend), Node("Distance to the winning prototype")

    def nodes(self, features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self._units.winner_nodes(features), self.probabilities(self.scores(features))

    @cached_property
    def _units(self) -> Codebook:
        return Codebook(self.prototypes, self.relevances)


class MapPredictor(PrototypePredictor):
    """The prototypes are the units of a self-organising map."""

    def __init__(self, snapshot: Snapshot, feature_count: int, class_count: int) -> None:
        super().__init__(snapshot, feature_count, class_count)
        lattice = Lattice.stored(snapshot.info)
        require(len(lattice) == len(self.prototypes), "its units do not fill its grid")
        clusters = snapshot.info.get("clusters", class_count)
        require(type(clusters) is int and clusters == class_count, "its clusters are miscounted")
        features = np.arange(feature_count)
        labels = self.prototype_labels
        self.unit_maps = [
            UnitMap("Map", lattice, self.prototypes, features, self.relevances, 0, labels)
        ]

    def hidden_nodes(self) -> Sequence[Node]:
        legend = self.unit_maps[0].lattice.legend
        return Node("Winning unit", legend), Node("Distance to the winning unit")
