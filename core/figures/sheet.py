"""A page of small pictures, ready for an interface to paint."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..maps.captions import NodeCaption
from .arrangement import Box, Point
from .diagram import Link, Place
from .node_labels import Line


class Tile(NamedTuple):
    name: str
    picture: np.ndarray  # RGBA bytes, (rows, columns, 4), to be stretched over `box`
    box: Box
    label: Box
    place: Place | None = None  # the node that it stands for
    lines: Sequence[Line] = ()  # below the name
    caption: str = ""  # in full; it is written out where the label is beside the picture


class Sheet(NamedTuple):
    height: int
    tiles: Sequence[Tile]
    titles: Sequence[tuple[str, Box]] = ()
    links: Sequence[tuple[Link, list[Point]]] = ()
    captions: Sequence[NodeCaption] = ()  # of every hidden node, also those without a tile

    def tile_at(self, x: float, y: float) -> Tile | None:
        return next((it for it in self.tiles if it.box.holds(x, y) or it.label.holds(x, y)), None)
