"""The sheets that a model offers: its maps' units, its diagram, and its list of captions."""

from __future__ import annotations

from collections.abc import Collection
from typing import NamedTuple

from ..base.parallel import SINGLE_THREADED_BLAS
from ..inputs.stack import Stack
from ..methods.predictor import Predictor
from ..models.model import Model
from ..rasters.overview import Overview
from .sheet import NodeList, Room, Sheet, network_sheets
from .unit_sheet import UnitSheets

_OVERVIEW = 160  # cells across


def page_titles(predictor: Predictor) -> list[str]:
    if maps := predictor.unit_maps:
        return [*(f"Units of {it.name}" if maps[1:] else "Units" for it in maps), "Nodes"]
    return ["Diagram", "Captions"] if predictor.layers[1:] else ["Diagram"]


class PageChoice(NamedTuple):
    page: int  # a position in `page_titles`
    room: Room
    most: int  # nodes of each layer
    output: int | None  # the only one to show


class PageSheets:
    """One page at any snapshot. Its maps show the `view`, or else the whole stack."""

    def __init__(
        self, model: Model, stack: Stack | None, view: Overview | None, choice: PageChoice
    ) -> None:
        page, room, most, output = choice
        diagram_page = len(model.predictor().unit_maps)
        self.units = UnitSheets(model, page, room.width, room.line) if page < diagram_page else None
        if self.units is None:
            cells = view.cells if view else stack.glance(_OVERVIEW) if stack else None
            with SINGLE_THREADED_BLAS:
                self._nodes = (
                    NodeList(model, cells, room, output)
                    if page > diagram_page
                    else network_sheets(model, cells, room, most, output)
                )

    def at(self, predictor: Predictor, marked: Collection[int] = ()) -> Sheet:
        """Return the sheet, with the `marked` units outlined if it is one of units."""
        with SINGLE_THREADED_BLAS:
            return self.units.at(predictor, marked) if self.units else self._nodes.at(predictor)
