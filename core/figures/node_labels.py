"""The lines of text under each node of a diagram."""

from __future__ import annotations

from typing import NamedTuple

from ..base.wording import counted
from ..maps.captions import NodeCaption
from ..targets.classes import LegendTarget
from ..targets.target import Target

UP, DOWN = "▲", "▼"


class Line(NamedTuple):
    text: str
    mark: str = ""  # a sign before the text
    colour: str = ""  # of the mark
    tail: str = ""  # follows the text, and is never shortened


def class_colours(target: Target) -> dict[str, str]:
    """Return each class's colour by its name. A quantity has none."""
    classes = target.legend.classes if isinstance(target, LegendTarget) else ()
    return {entry.name: entry.colour for entry in classes}


def caption_lines(caption: NodeCaption, target: Target) -> tuple[list[Line], list[Line]]:
    """Return a caption in short lines: where the node is high, and what it does."""
    colours = class_colours(target)
    effects = [
        Line(f"{verb} {name}", mark, colours.get(name, ""))
        for verb, mark, names in (("raises", UP, caption.raises), ("lowers", DOWN, caption.lowers))
        for name in names
    ]
    return [Line(name, tail=f" {state}") for name, state in caption.conditions], effects


def twins_note(count: int) -> str:
    """Return the words for the twins that a node stands for."""
    return f"+ {counted(count, 'twin')}" if count else ""
