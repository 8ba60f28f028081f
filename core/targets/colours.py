"""Colours for classes that no style has coloured."""

from __future__ import annotations

import colorsys
import re
from collections.abc import Collection, Iterable, Sequence
from itertools import chain, count

import numpy as np

MARK_COLOUR = "#ff2bd6"  # of whatever is pointed at or selected; no class or ramp has it

_PALETTE = (
    "#3b7dd8", "#f2a93b", "#3d9a57", "#d6453d", "#8e63c2", "#8c5a3c", "#ec8fc7", "#8a8f98",
    "#b9cc3e", "#36c2cf", "#1f3f8f", "#f5e06e", "#1c5c37", "#8f1d40", "#c3b1ec", "#d9b48f",
)  # fmt: skip
# ColorBrewer's Set3, with other colours for the three that vanish on white. It is paler than the
# classes' palette, so that no cluster has to give up its colour to a named class.
_CLUSTER_PALETTE = (
    "#8dd3c7", "#e3cb52", "#bebada", "#fb8072", "#80b1d3", "#fdb462", "#b3de69", "#fccde5",
    "#aeb4bb", "#bc80bd", "#ccebc5", "#c7a387",
)  # fmt: skip
# A land-cover map with pink water is misread at a glance. Each entry is the beginnings of English
# words, and the places in the palette that suit them.
_CONVENTIONS = (
    (r"water|lake|river|ocean|sea\b", (0, 10, 9)),
    (r"wetland|marsh|swamp|bog\b|mangrove", (9, 14)),
    (r"(rain)?forest|wood|tree|conifer|deciduous|evergreen", (2, 12, 8)),
    (r"grass|herb|pasture|meadow", (8, 11)),
    (r"crop|agri|arable|farm", (1, 11)),
    (r"urban|built|developed|village|town|city|settlement", (3, 13, 6)),
    (r"shrub|scrub|heath", (5, 4)),
    (r"bare|sand|beach|sediment|cleared|rock", (15, 11, 7)),
)


def hex_colour(rgb: Iterable[int]) -> str:
    return "#{:02x}{:02x}{:02x}".format(*rgb)


def rgb_bytes(colours: Sequence[str]) -> np.ndarray:
    """Return colours such as "#rrggbb" as bytes (colours, 3)."""
    return np.array([list(bytes.fromhex(colour[1:])) for colour in colours], np.uint8)


def default_colour(position: int) -> str:
    if position < len(_PALETTE):
        return _PALETTE[position]
    return _spread_colour(position, 0.38 + 0.14 * (position % 3))


def cluster_colour(position: int) -> str:
    if position < len(_CLUSTER_PALETTE):
        return _CLUSTER_PALETTE[position]
    return _spread_colour(position, 0.6 + 0.1 * (position % 3))


def colour_for(name: str, taken: Collection[str]) -> str:
    """Return the colour that the name suggests if that is free, or else the first free one."""
    candidates = map(default_colour, chain(_conventional(name), count()))
    return next(colour for colour in candidates if colour not in taken)


def colours_for(names: Sequence[str]) -> list[str]:
    """Return a different colour for each name. Names that suggest a colour choose first."""
    chosen: dict[str, int] = {}
    for position in sorted(range(len(names)), key=lambda i: not _conventional(names[i])):
        chosen[colour_for(names[position], chosen)] = position
    return sorted(chosen, key=chosen.__getitem__)


def _conventional(name: str) -> Sequence[int]:
    words = name.casefold().replace("_", " ")
    return next((places for stems, places in _CONVENTIONS if re.search(rf"\b({stems})", words)), ())


def _spread_colour(position: int, lightness: float) -> str:
    # Steps of the golden ratio keep any number of hues apart.
    rgb = colorsys.hls_to_rgb(position * 0.618034 % 1, lightness, 0.62)
    return hex_colour(round(255 * channel) for channel in rgb)
