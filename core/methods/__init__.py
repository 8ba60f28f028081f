"""The methods. To add one, write a `Method` and list it here."""

from __future__ import annotations

from ..targets.target import Target
from .base import Method
from .classical.method import Classical
from .classical.regression import ClassicalRegressor
from .committee.method import Committee, CommitteeRegressor
from .forest.method import Forest, ForestRegressor
from .kmeans import KMeans
from .mlp.method import MLP, MLPRegressor
from .prototypes.dataspaces import Dataspaces
from .prototypes.lvq import LVQ
from .prototypes.som import SOM
from .svm.method import SVM, SVMRegressor


def _by_key(*methods: type[Method]) -> dict[str, type[Method]]:
    return {method.key: method for method in methods}


METHODS = _by_key(MLP, SOM, LVQ, Dataspaces, Classical, Forest, SVM)
REGRESSORS = _by_key(MLPRegressor, ForestRegressor, SVMRegressor, ClassicalRegressor)
CLUSTERERS = _by_key(KMeans, SOM)


def methods_for(target: Target) -> dict[str, type[Method]]:
    """Return by key the methods whose models can have this target."""
    every = [*METHODS.values(), *REGRESSORS.values(), *CLUSTERERS.values()]
    every += [Committee, CommitteeRegressor]
    return _by_key(*(method for method in every if target.is_among(method.target_kinds)))
