"""What a model predicts, and how that is scored. To add a kind, write a `Target` and list it."""

from __future__ import annotations

from .classes import Classes, Clusters, Fractions
from .quantity import Quantity
from .suitability import Suitability
from .target import Target

TARGETS: dict[str, type[Target]] = {
    target.kind: target for target in (Classes, Clusters, Suitability, Quantity, Fractions)
}
