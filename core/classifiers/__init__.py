"""The methods. To add one, write a `Classifier` and list it here."""

from __future__ import annotations

from .base import Classifier
from .classical.method import Classical
from .forest.method import Forest
from .mlp import MLP_METHODS
from .prototypes import *  # noqa: F403
from .prototypes import PROTOTYPE_METHODS
from .svm.method import SVM

METHODS: dict[str, type[Classifier]] = {
    method.key: method for method in (*MLP_METHODS, *PROTOTYPE_METHODS, Classical, Forest, SVM)
}
