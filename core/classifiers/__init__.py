"""The methods. To add one, write a `Classifier` and list it here."""

from __future__ import annotations

from .base import Classifier
from .mlp import MLP_METHODS
from .prototypes import *  # noqa: F403
from .prototypes import PROTOTYPE_METHODS

METHODS: dict[str, type[Classifier]] = {
    method.key: method for method in (*MLP_METHODS, *PROTOTYPE_METHODS)
}
