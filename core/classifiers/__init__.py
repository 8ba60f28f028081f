"""The methods. To add one, write a `Classifier` and list it here."""

from __future__ import annotations

from .base import Classifier

METHODS: dict[str, type[Classifier]] = {method.key: method for method in ()}
