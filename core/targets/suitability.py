"""The target of presence-only records: how suitable each cell is, and how that is scored."""

from __future__ import annotations

from dataclasses import dataclass

from .legend import Legend
from .target import Classes

BACKGROUND, PRESENCE = 0, 1  # positions in the legend


@dataclass(frozen=True)
class Suitability(Classes):
    """Presences against random background points, which are not absences.

    Methods learn it as two classes, and the probability of the second is the suitability.
    """

    description = "suitability"
    products = (*Classes.products, "suitability")

    @property
    def map_title(self) -> str:
        return "Suitable area"


def class_target(legend: Legend, has_background: bool) -> Classes:
    """Return the target of a legend. Beside several classes, a background is just one more."""
    return (Suitability if has_background and len(legend) == 2 else Classes)(legend)
