"""The methods. To add one, write a `Method` and list it here."""

from __future__ import annotations

from .base import Method
from .classical.method import Classical
from .forest.method import Forest
from .mlp.method import MLP
from .prototypes.dataspaces import Dataspaces
from .prototypes.lvq import LVQ
from .prototypes.som import SOM
from .svm.method import SVM

_IN_ORDER: tuple[type[Method], ...] = (MLP, SOM, LVQ, Dataspaces, Classical, Forest, SVM)
METHODS = {method.key: method for method in _IN_ORDER}
REGRESSORS: dict[str, type[Method]] = {}
