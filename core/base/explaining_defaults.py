"""The settings of simplifying a model, which QGIS reads as it starts."""

from __future__ import annotations

from .settings import Integer, Number, named

MAX_NODES = named(
    "MAX_NODES",
    Integer(
        "Most hidden nodes",
        12,
        "The copy has fewer if they are enough. Fewer nodes are easier to read, and more agree "
        "better with the model.",
        1,
        64,
    ),
)
MIN_AGREEMENT = named(
    "MIN_AGREEMENT",
    Number(
        "Agreement that is enough",
        0.99,
        "Nodes are removed for as long as this share of the cells keeps its class. For a quantity "
        "or fractions it is R². Lower it to get fewer and plainer nodes.",
        0.5,
        1,
        advanced=True,
    ),
)
