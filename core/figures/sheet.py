"""The network figure as a sheet of small pictures, which the dock paints at any snapshot."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..maps.captions import NodeCaption, ranked
from ..maps.evaluation import EncodedCells
from ..methods.predictor import Predictor
from ..models.model import Model
from ..rasters.overview import resized
from ..rasters.windows import Cells
from ..validation.simple_copy import FEW_NODES, is_wide
from .arrangement import Arrangement, PixelBox, Point, map_size
from .diagram import Diagram, Link, NodeRole, Place, Tier
from .node_labels import Line, caption_lines, similar_note
from .thumbnails import Thumbnails

_POOLED_SNAPSHOTS = 12
WIDE = 640  # pixels; from this width the layers are rows
_MOST_OUTPUTS = 40
_LIST_MAP, _LIST_GAP, _MOST_LISTED = 84, 6, 64


class Tile(NamedTuple):
    name: str
    picture: np.ndarray  # RGBA bytes, (rows, columns, 4), to be stretched over `box`
    box: PixelBox
    label: PixelBox
    place: Place | None = None  # the node that it stands for
    lines: Sequence[Line] = ()  # below the name
    caption: str = ""  # in full; it is written out where the label is beside the picture


class Sheet(NamedTuple):
    height: int
    tiles: Sequence[Tile]
    titles: Sequence[tuple[str, PixelBox]] = ()
    links: Sequence[tuple[Link, list[Point]]] = ()
    captions: Sequence[NodeCaption] = ()  # of every hidden node, also those without a tile

    def tile_at(self, x: float, y: float) -> Tile | None:
        return next((it for it in self.tiles if it.box.holds(x, y) or it.label.holds(x, y)), None)


class Room(NamedTuple):
    """The pixels that a sheet has. Only a `WIDE` one, or a small network, keeps to its height."""

    width: int
    line: int  # the height of a line of text
    height: int = 0


class NodeSheets:
    """The network as a sheet at any snapshot, with the same nodes, layout and colours at each."""

    def __init__(
        self, model: Model, cells: Cells | None, room: Room, most: int, output: int | None = None
    ) -> None:
        """Without `cells` the maps are blank. With `output`, no other output node is shown."""
        if cells is None:
            cells = Cells(np.zeros((len(model.encoding.inputs), 2, 3)), np.zeros((2, 3), bool))
        predictors = model.spread_predictors(_POOLED_SNAPSHOTS)
        scene = EncodedCells(model.encoding, cells)
        outputs = None if output is None else [output]
        self._model, self._room, self._first = model, room, model.predictor(model.epochs[0])
        self.diagram = Diagram.of(model, predictors, most, None, outputs, scene, _MOST_OUTPUTS)
        rows, columns = cells.valid.shape
        small = resized(cells, self._arrange(columns / rows))
        self._thumbnails = Thumbnails(model, self.diagram, small, predictors)

    def at(self, predictor: Predictor) -> Sheet:
        layout, diagram = self._layout, self.diagram.at(predictor)
        pictures = self._thumbnails.at(predictor)
        return Sheet(
            layout.height,
            [
                self._tile(diagram, place, pictures[place], box, layout.labels[place])
                for place, box in layout.maps.items()
            ],
            [(self._title(tier), box) for tier, box in zip(diagram.tiers, layout.titles)],
            [(link, layout.route(link)) for link in diagram.links(predictor)],
            diagram.captions,
        )

    def _arrange(self, aspect: float) -> tuple[int, int]:
        """Settle the layout, and return the shape of a map."""
        (width, line, height), diagram = self._room, self.diagram
        # Random weights give the longest captions, so the first snapshot is measured too.
        ends = diagram, diagram.at(self._first)
        shown = (it.captions[row] for it in ends for row in diagram.rows(NodeRole.HIDDEN))
        self._most_lines = max((len(self._lines(it)) for it in shown), default=0)
        caption = line * self._most_lines
        self._layout = (
            Arrangement.in_rows(diagram, width, aspect, line, caption, height)
            if width >= WIDE
            else Arrangement.in_columns(diagram, width, aspect, line, caption)
        )
        return self._layout.map_shape

    def _title(self, tier: Tier) -> str:
        return tier.caption if self._layout.downward else f"{tier.title}\n{tier.count_note}"

    def _lines(self, caption: NodeCaption) -> list[Line]:
        """Return as much of a caption as there is room for."""
        where, effects = caption_lines(caption)
        if not caption.conditions:
            return []
        if self._room.width >= WIDE:
            return [*where, *effects]
        return [*_terse(where[:1]), *_terse(effects[:1])]

    def _tile(
        self, diagram: Diagram, place: Place, picture: np.ndarray, box: PixelBox, label: PixelBox
    ) -> Tile:
        if place.role is not NodeRole.HIDDEN:
            return Tile(diagram.names[place], picture, box, label, place)
        caption = diagram.captions[place.row]
        similar, name = similar_note(diagram.similar_counts[caption.name]), caption.name
        if similar:
            name += f" {similar}"
        elif self._room.width >= WIDE and caption.conditions and label.width > 8 * self._room.line:
            name += " is high where"
        lines = self._lines(caption)[: self._most_lines]
        return Tile(name, picture, box, label, place, lines, caption.text)


class SmallSheets(NodeSheets):
    """A network of a few hidden nodes, whole in a narrow panel, with room for their captions."""

    def _arrange(self, aspect: float) -> tuple[int, int]:
        width, line, height = self._room
        self._layout = Arrangement.fitted(self.diagram, width, height, aspect, line)
        return self._layout.map_shape

    def _title(self, tier: Tier) -> str:
        return tier.caption

    def _tile(
        self, diagram: Diagram, place: Place, picture: np.ndarray, box: PixelBox, label: PixelBox
    ) -> Tile:
        if place.role is not NodeRole.HIDDEN:
            return Tile(diagram.names[place], picture, box, label, place)
        caption, room = diagram.captions[place.row], label.height // self._room.line - 1
        where, effects = caption_lines(caption)
        # The strongest of each kind come first, and the two kinds share the room.
        effects = effects[: max(room // 2, room - len(where))]
        lines = [*where[: room - len(effects)], *effects]
        is_narrow = label.width < 10 * self._room.line
        name = f"{caption.name} is high where" if where else caption.name
        lines = _terse(lines) if is_narrow else lines
        return Tile(name, picture, box, label, place, lines, caption.text)


class NodeList(NodeSheets):
    """The hidden nodes, one below another by importance, each beside its whole caption."""

    def __init__(self, model: Model, cells: Cells | None, room: Room, output: int | None) -> None:
        super().__init__(model, cells, room, _MOST_LISTED, output)

    def at(self, predictor: Predictor) -> Sheet:
        pictures, captions = self._thumbnails.at(predictor), self.diagram.at(predictor).captions
        shown, (width, line, _) = self.diagram.rows(NodeRole.HIDDEN), self._room
        (across, down), tiles = self._size, []
        step = max(down, 5 * line) + _LIST_GAP
        for number, caption in enumerate(ranked([captions[row] for row in shown])):
            place, top = Place(NodeRole.HIDDEN, caption.position), number * step
            left = 3 * _LIST_GAP * any(captions[row].name == caption.similar_to for row in shown)
            box = PixelBox(left, top, across, down)
            label = PixelBox(
                box.right + _LIST_GAP, top, width - box.right - _LIST_GAP, step - _LIST_GAP
            )
            share = f" · {caption.importance:.0%} of the effect" if caption.effects else ""
            tiles.append(
                Tile(caption.name + share, pictures[place], box, label, place, (), caption.text)
            )
        return Sheet(len(tiles) * step, tiles, captions=captions)

    def _arrange(self, aspect: float) -> tuple[int, int]:
        self._size = map_size(_LIST_MAP, aspect)
        return self._size[::-1]


def network_sheets(
    model: Model, cells: Cells | None, room: Room, most: int, output: int | None
) -> NodeSheets:
    """Return the diagram in the layout that suits the network and the room."""
    predictor = model.predictor()
    if len(predictor.layers) == 2 and not is_wide(predictor) and room.width < WIDE:
        fitting = room.height // (3 * room.line)  # inputs, each above its name
        return SmallSheets(model, cells, room, max(min(most, fitting), FEW_NODES), output)
    return NodeSheets(model, cells, room, most, output)


def _terse(lines: Sequence[Line]) -> list[Line]:
    """Return a caption's lines without their verbs."""
    return [
        it._replace(text=it.text.partition(" ")[2])
        if it.mark
        else it._replace(tail=it.tail.replace(" is high", " high").replace(" is low", " low"))
        for it in lines
    ]
