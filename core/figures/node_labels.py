"""The lines of text under each node of a diagram."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from ..maps.captions import NodeCaption
from ..targets.target import Target
from .arrangement import PixelBox
from .diagram import NEGATIVE_COLOUR, POSITIVE_COLOUR, Diagram, NodeRole, Place
from .page import INK, MUTED, TEXT_SIZE, Page, fitted, text_width

_RAISES, _LOWERS = ("raises", "▲", POSITIVE_COLOUR), ("lowers", "▼", NEGATIVE_COLOUR)

_LEADING, _GAP, _MARK_WIDTH = TEXT_SIZE + 4, 4, 16
_HEADING_SIZE = TEXT_SIZE + 3
_BOLD_WIDTH = 1.15 * _HEADING_SIZE / TEXT_SIZE  # of a heading's letters, beside the others


class Line(NamedTuple):
    text: str
    mark: str = ""  # a sign before the text
    colour: str = ""  # of the mark
    tail: str = ""  # follows the text, and is never shortened


def class_colours(target: Target) -> dict[str, str]:
    """Return each class's colour by its name. A quantity has none."""
    classes = target.legend.classes if target.legend else ()
    return {entry.name: entry.colour for entry in classes}


def caption_lines(caption: NodeCaption) -> tuple[list[Line], list[Line]]:
    """Return a caption in short lines: where the node is high, and what it does."""
    effects = [
        Line(f"{verb} {name}", mark, colour)
        for (verb, mark, colour), names in ((_RAISES, caption.raises), (_LOWERS, caption.lowers))
        for name in names
    ]
    return [Line(name, tail=f" {state}") for name, state in caption.conditions], effects


def similar_note(count: int) -> str:
    """Return a note of how many similar nodes are hidden behind a node."""
    return f"+ {count} similar" if count else ""


class CaptionBlocks:
    """The hidden nodes' captions, wrapped to fit their labels, with their effects aligned."""

    def __init__(self, diagram: Diagram, labels: Mapping[Place, PixelBox]) -> None:
        self.captions = diagram.captions
        self._blocks: dict[Place, tuple[list[str], list[str], list[Line]]] = {}
        for place in (place for place in labels if place.role is NodeRole.HIDDEN):
            caption, width = diagram.captions[place.row], labels[place].width
            where, effects = caption_lines(caption)
            lines = [fitted(it.text, width - text_width(it.tail)) + it.tail for it in where]
            similar = similar_note(diagram.similar_counts[caption.name])
            heading = f"{caption.name} finds {caption.finds}" if caption.finds else caption.name
            marked = [it._replace(text=fitted(it.text, width - _MARK_WIDTH)) for it in effects]
            self._blocks[place] = (
                fitted(heading, width / _BOLD_WIDTH, 2).split("\n"),
                ["High where", *lines] if lines else fitted(caption.note, width, 3).split("\n"),
                marked + [Line(similar)] * bool(similar),
            )
        blocks = self._blocks.values()
        self._upper = max((len(name) + len(where) for name, where, _ in blocks), default=0)
        lower = max((len(effects) for _, _, effects in blocks), default=0)
        self.height = (self._upper + lower) * _LEADING + 5 * _GAP

    def draw(self, page: Page, place: Place, label: PixelBox) -> None:
        """Write a node's caption on the next frame."""
        name, where, effects = self._blocks[place]
        middle, top = label.centre[0], label.top + _GAP + _LEADING / 2
        for number, text in enumerate(name):
            level = top + number * _LEADING + _GAP
            page.stamp(middle, level, text, ha="center", weight="bold", size=_HEADING_SIZE)
        top += 2 * _GAP
        for number, text in enumerate(where, start=len(name)):
            page.stamp(middle, top + number * _LEADING, text, ha="center")
        left = middle - (max((text_width(it.text) for it in effects), default=0) + _MARK_WIDTH) / 2
        for number, line in enumerate(effects, start=self._upper):
            level = top + number * _LEADING + _GAP
            page.stamp(left, level, line.mark, color=line.colour or MUTED, size=TEXT_SIZE + 2)
            page.stamp(left + _MARK_WIDTH, level, line.text, color=INK if line.mark else MUTED)
