"""Methods that classify by the nearest of some learned prototypes."""

from __future__ import annotations

from ..base import Classifier
from .dataspaces import Dataspaces
from .lvq import LVQ
from .som import SOM

PROTOTYPE_METHODS: tuple[type[Classifier], ...] = (SOM, LVQ, Dataspaces)

__all__ = ["LVQ", "PROTOTYPE_METHODS", "SOM", "Dataspaces"]
