"""Where each part of a diagram goes, in pixels from the top left."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from .diagram import Diagram, Link, Place

Point = tuple[float, float]

_GUTTER = 10  # between neighbours in a tier
_LARGEST_MAP, _SMALLEST_MAP = 150, 24
# The left and right of the inputs, the hidden nodes and the outputs, as shares of the width.
_FITTED_COLUMNS = ((0, 0.19), (0.26, 0.7), (0.77, 1))
_CAPTION_LINES = 6


class PixelBox(NamedTuple):
    left: int
    top: int
    width: int
    height: int

    @property
    def right(self) -> int:
        return self.left + self.width

    @property
    def bottom(self) -> int:
        return self.top + self.height

    @property
    def centre(self) -> Point:
        return self.left + self.width / 2, self.top + self.height / 2

    def holds(self, x: float, y: float) -> bool:
        return self.left <= x < self.right and self.top <= y < self.bottom


@dataclass(frozen=True)
class Arrangement:
    """The layout of a diagram: a map and a label for each node, and a title for each tier."""

    diagram: Diagram
    width: int
    height: int
    maps: Mapping[Place, PixelBox]
    labels: Mapping[Place, PixelBox]
    titles: Sequence[PixelBox]  # one for each tier
    downward: bool  # whether links run down between rows, or across between columns

    @classmethod
    def in_rows(
        cls,
        diagram: Diagram,
        width: int,
        aspect: float,
        line: int = 16,
        caption: int = 0,
        most_height: int = 0,
    ) -> Arrangement:
        """Lay out a row a layer, for a wide figure. `aspect` is the scene's width over its height.

        A label is `line` high, and a hidden node's `caption` more. Maps and gaps shrink to fit
        `most_height`, as far as they can.
        """
        tiers = diagram.tiers
        heights = [line + caption * tier.is_hidden for tier in tiers]
        side = min(width // max(len(tier.places) for tier in tiers) - _GUTTER, _LARGEST_MAP)
        gap = min(80, 270 // len(tiers)) if diagram.largest_weights else _GUTTER
        if most_height:
            room = (most_height - sum(heights)) // len(tiers) - line - 2
            gap = min(gap, max(room // 2, _GUTTER))
            side = min(side, int((room - gap * (len(tiers) - 1) / len(tiers)) * max(aspect, 1)))
        across, down = map_size(side, aspect)
        maps, labels, titles, top = {}, {}, [], line + 2
        for tier, height in zip(tiers, heights):
            pitch = min(width / len(tier.places), 2 * (_LARGEST_MAP + _GUTTER))
            start = (width - pitch * len(tier.places)) / 2
            titles.append(PixelBox(0, top - line - 2, width, line))
            for number, place in enumerate(tier.places):
                left = start + number * pitch
                maps[place] = PixelBox(round(left + (pitch - across) / 2), top, across, down)
                labels[place] = PixelBox(round(left + 2), top + down, int(pitch - 4), height)
            top += down + height + line + gap
        return cls(diagram, width, top - line - gap, maps, labels, titles, True)

    @classmethod
    def in_columns(
        cls, diagram: Diagram, width: int, aspect: float, line: int = 16, caption: int = 0
    ) -> Arrangement:
        """Lay out a column a layer, from the top, for a narrow panel. A title has two lines."""
        count = len(diagram.tiers)
        gap = 0.5 if diagram.largest_weights else 0.15  # in map widths
        room = min(int(width / (count + gap * (count - 1))), _LARGEST_MAP)
        across, down = map_size(room, aspect)
        heights = [line + caption * tier.is_hidden for tier in diagram.tiers]
        steps = [down + own + _GUTTER // 2 for own in heights]
        height = max(step * len(tier.places) for step, tier in zip(steps, diagram.tiers))
        maps, labels, titles, head = {}, {}, [], 2 * line + 2
        for depth, (tier, step) in enumerate(zip(diagram.tiers, steps)):
            left = round(depth * (width - room) / (count - 1))
            titles.append(PixelBox(depth * width // count, 0, width // count, 2 * line))
            for number, place in enumerate(tier.places):
                top = head + number * step
                maps[place] = PixelBox(left + (room - across) // 2, top, across, down)
                labels[place] = PixelBox(left, top + down, room, heights[depth])
        return cls(diagram, width, head + height, maps, labels, titles, False)

    @classmethod
    def fitted(
        cls, diagram: Diagram, width: int, height: int, aspect: float, line: int
    ) -> Arrangement:
        """Lay out a network of one small hidden layer in columns that fill a panel.

        The hidden nodes get most of the room. A label is below its map or beside it, whichever
        leaves the map larger. The height is exceeded only where the labels would overlap.
        """
        head, maps, labels, titles = line + 2, {}, {}, []
        least = max(len(it.places) * (3 if it.is_hidden else 1) * line for it in diagram.tiers)
        room = max(height - head, least)
        for tier, (start, stop) in zip(diagram.tiers, _FITTED_COLUMNS):
            left, span = round(start * width), round((stop - start) * width)
            pitch = room / len(tier.places)
            tall, text = int(pitch) - 2, line * (_CAPTION_LINES if tier.is_hidden else 1)
            below = _within(span, tall - text - 2, aspect)
            beside = _within(round(span * (0.42 if tier.is_hidden else 0.3)), tall, aspect)
            titles.append(PixelBox(left, 0, span if left else width // 4, line))
            for number, place in enumerate(tier.places):
                middle = head + round((number + 0.5) * pitch)
                if below[1] > beside[1]:
                    top = middle - (below[1] + text) // 2
                    maps[place] = PixelBox(left + (span - below[0]) // 2, top, *below)
                    labels[place] = PixelBox(left, top + below[1], span, text)
                else:
                    own, indent = min(text, max(tall, line)), beside[0] + 3
                    maps[place] = PixelBox(left, middle - beside[1] // 2, *beside)
                    labels[place] = PixelBox(left + indent, middle - own // 2, span - indent, own)
        return cls(diagram, width, head + room, maps, labels, titles, False)

    @property
    def map_shape(self) -> tuple[int, int]:
        """Return the (rows, columns) of the largest map."""
        box = max(self.maps.values(), key=lambda it: it.width)
        return box.height, box.width

    def route(self, link: Link) -> list[Point]:
        """Return the corners of a link's line. One that skips layers passes between their maps."""
        start, end = self._extent(link.source), self._extent(link.target)
        first, last = (start.centre[0], start.bottom), (end.centre[0], end.top)
        corners: list[Point] = [first]
        for tier in self.diagram.tiers:
            level = self._extent(tier.places[0])
            if start.top < level.top < end.top:
                share = (level.centre[1] - first[1]) / (last[1] - first[1])
                straight = first[0] + share * (last[0] - first[0])
                boxes = [self._extent(place) for place in tier.places]
                lanes = [x for box in boxes for x in (box.left - 3, box.right + 3)]
                lane = straight
                if any(box.left - 3 < straight < box.right + 3 for box in boxes):
                    lane = min((abs(x - straight), x) for x in lanes)[1]
                corners += [(lane, level.top), (lane, level.bottom)]
        corners.append(last)
        return corners if self.downward else [(y, x) for x, y in corners]

    def _extent(self, place: Place) -> PixelBox:
        """Return a map with its label, turned so that links always run downward."""
        box, label = self.maps[place], self.labels[place]
        if self.downward:
            return box._replace(height=box.height + label.height)
        left, top = min(box.left, label.left), min(box.top, label.top)
        return PixelBox(top, left, max(box.bottom, label.bottom) - top, label.right - left)


def map_size(side: int, aspect: float) -> tuple[int, int]:
    """Return the (width, height) of a scene in a square. A thin strip is widened to be seen."""
    side = max(side, _SMALLEST_MAP)
    shorter = max(round(side * min(aspect, 1 / aspect)), side // 8)
    return (side, shorter) if aspect >= 1 else (shorter, side)


def _within(width: int, height: int, aspect: float) -> tuple[int, int]:
    """Return the (width, height) of the largest map of a scene that fits a box."""
    across, down = map_size(_LARGEST_MAP, aspect)
    scale = min(width / across, height / down, 1)
    return max(int(across * scale), 1), max(int(down * scale), 1)
