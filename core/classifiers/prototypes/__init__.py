"""Methods that classify by the nearest of some learned prototypes."""

from __future__ import annotations

from ..base import Classifier

PROTOTYPE_METHODS: tuple[type[Classifier], ...] = ()
