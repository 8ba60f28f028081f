"""The network figure, live: every node as a small map of what the canvas shows."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Callable

import numpy as np
from qgis.gui import QgisInterface
from qgis.PyQt.QtCore import QPoint, Qt
from qgis.PyQt.QtWidgets import QScrollArea, QSpinBox

from ...algorithms.resources import tr
from ...core.base.parallel import SINGLE_THREADED_BLAS
from ...core.base.progress import Progress
from ...core.figures.diagram import NodeRole, Place
from ...core.figures.sheet import WIDE, NodeList, NodeSheets, Room, Sheet, Tile
from ...core.figures.unit_sheet import UnitSheets, maps_of
from ...core.inputs.stack import Stack
from ...core.maps.captions import NodeCaption
from ...core.maps.probing import Reading
from ...core.models.model import Model
from ...core.rasters.bands import Kind
from ...core.rasters.windows import Cells
from ...core.views.live_maps import LiveMap, MapKind
from ..state.lifetime import Soon
from ..state.records import Run
from ..state.workbench import Workbench
from ..widgets.basics import button, column, row
from ..widgets.lazy_view import Choices, LazyView, Memo
from .cell_pane import CellPane
from .cell_probe import CellProbe
from .large_window import LargeWindow
from .network_actions import Simplifier
from .sheet_widget import MARGIN, SheetWidget

_KINDS = {NodeRole.HIDDEN: MapKind.HIDDEN, NodeRole.OUTPUT: MapKind.OUTPUT}
_RESETTLE = 800  # milliseconds between new choices of nodes and colours, while a run grows
_OVERVIEW = 160  # cells across


class NetworkView(LazyView):
    def __init__(self, workbench: Workbench, iface: QgisInterface, is_large: bool = False) -> None:
        super().__init__(workbench)
        self._iface, self._is_large = iface, is_large
        self.large: LargeWindow | None = None
        self.page = Choices(tr("What to show"))
        self.output = Choices(tr("Show only this output, and the nodes that matter most to it"))
        self.most = QSpinBox(minimum=2, maximum=40, suffix=tr(" nodes"))
        self.most.setValue(12 if is_large else 8)
        self.most.setToolTip(tr("The most nodes to show of each layer"))
        self.figure, self.pane = SheetWidget(self._hint), CellPane()
        self._probe = CellProbe(self, iface.mapCanvas())
        tip = tr("Click a cell on the map to ask why it got its result. Press again to unpin it.")
        self.why = button("ask_why", "mActionIdentify", tip, text=tr("Why?"))
        self.why.setCheckable(True)
        tip = tr("Open the network in a large window")
        self.enlarge = button("enlarge_network", "mActionZoomFullExtent", tip, self._open_large)
        self.simplifier = Simplifier(workbench)
        self._captions: Sequence[NodeCaption] = ()
        self._memo, self._version = Memo(), 0
        self._run: Run | None = None
        self._settled_on = 0  # this many snapshots
        self._units: UnitSheets | None = None
        self._resettle = Soon(self, self._start_over, _RESETTLE)
        self._lay_out()

        for signal in (self.page.activated, self.output.activated, self.most.valueChanged):
            signal.connect(self.request)
        self.figure.resized.connect(self.request)
        self.figure.chosen.connect(self._choose)
        self.figure.picked.connect(self._pick)
        self.why.clicked.connect(self._probe.ask)
        self._probe.asking_changed.connect(self._show_asking)
        self._probe.changed.connect(self._show_reading)
        self.connections.add(workbench.maps.view_changed, self._start_over)
        self.connections.add(workbench.runs.changed, self._check_run)
        for signal in (
            workbench.runs.snapshot_changed,
            workbench.runs.grew,
            workbench.maps.changed,
        ):
            self.connections.add(signal, self.request)
        self._check_run()

    def refresh(self) -> None:
        run, predictor = self.workbench.runs.current, self.workbench.runs.predictor
        maps = maps_of(predictor)
        pages = [tr("Units of {}").format(it.name) if maps[1:] else tr("Units") for it in maps]
        has_nodes = predictor is not None and bool(predictor.layers[1:])
        self.page.offer(
            [*pages, tr("Nodes")] if maps else [tr("Diagram"), tr("Captions")][: 1 + has_nodes]
        )
        names = run.model.target.output_names if run else []
        self.output.offer([tr("All outputs"), *names])
        shows_units = 0 <= self.page.currentIndex() < len(maps)
        self.page.setVisible(self.page.count() > 1)
        self.output.setVisible(len(names) > 1)
        self.most.setVisible(bool(run) and self.page.currentIndex() == len(maps))
        self.enlarge.setVisible(bool(run) and not self._is_large)
        for widget in (self.simplifier, self.why, self.pane):
            widget.setVisible(bool(run))
        if run is None or predictor is None:
            return self.figure.set_sheet(
                None, tr("Train or open a model to see its nodes as maps.")
            )

        shown = self.workbench.maps.shown
        self.figure.on_canvas = {
            Place(role, it.index) for it in shown for role in _KINDS if _KINDS[role] is it.kind
        }
        self._probe.explain(self._picked)
        if len(run.model.snapshots) != self._settled_on:
            self._resettle.request()
        marked = self._marked(maps[self.page.currentIndex()].node) if shows_units else ()
        memo, (key, make) = self._memo, self._recipe(run, self.page.currentIndex() - len(maps))

        def work(progress: Progress) -> tuple[NodeSheets | UnitSheets, Sheet]:
            with SINGLE_THREADED_BLAS:
                sheets = memo.get(key, make)
                if isinstance(sheets, UnitSheets):
                    return sheets, sheets.at(predictor, marked)
                return sheets, sheets.at(predictor)

        self.worker.submit(work, self._show, partial(self.figure.set_sheet, None))

    def resizeEvent(self, event: object) -> None:
        self.request()

    def _recipe(self, run: Run, step: int) -> tuple[tuple, Callable[[], NodeSheets | UnitSheets]]:
        """Return what settles the sheet's layout and colours, and the work of settling them.

        `step` is the page's distance from the diagram: units come before it, and captions after.
        """
        model, stack, view = run.model, run.stack, self.workbench.maps.view
        width = max(self.figure.width() - 2 * MARGIN, 120)
        height = self._scroll.viewport().height() - 2 * MARGIN if width >= WIDE else 0
        room = Room(width, self.figure.fontMetrics().height(), height)
        page, most, picked = self.page.currentIndex(), self.most.value(), self._picked

        def make() -> NodeSheets | UnitSheets:
            if step < 0:
                return UnitSheets(model, page, room.width, room.line)
            cells = view.cells if view else _overview(stack) if stack else None
            if step > 0:
                return NodeList(model, cells, room, picked)
            return NodeSheets(model, cells, room, most, picked)

        return (self._version, model.target, model.merged, stack, room, page, most, picked), make

    def _lay_out(self) -> None:
        self._scroll = scroll = QScrollArea(widgetResizable=True)
        # A bar that came and went would change the width, and with it the height, without end.
        scroll.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        scroll.setWidget(self.figure)
        self.figure.reached.connect(scroll.ensureVisible)
        self._actions = row(self.simplifier, self.why, None, self.enlarge)
        choices = row(self.page, self.output, self.most)
        choices.setStretchFactor(self.page, 1)
        choices.setStretchFactor(self.output, 1)
        column(self, self._actions, choices, scroll, self.pane, margin=4).setStretchFactor(
            scroll, 1
        )

    def _open_large(self) -> None:
        if self.large is None:
            self.large = LargeWindow(self, NetworkView(self.workbench, self._iface, is_large=True))
        self.large.show()
        self.large.raise_()

    def _show_asking(self, asking: bool) -> None:
        """Keep the button down while a cell is pinned, so that the map can be moved meanwhile."""
        self.why.setChecked(asking or self._probe.is_pinned)

    @property
    def _picked(self) -> int | None:
        return self.output.currentIndex() - 1 if self.output.currentIndex() > 0 else None

    def _check_run(self) -> None:
        """Drop all that belongs to another model, so that none of it arrives late."""
        self.simplifier.check_source()
        if self.workbench.runs.current is not self._run:
            self._run, self._memo, self._units = self.workbench.runs.current, Memo(), None
            self._captions = ()
            self.worker.cancel()
            self._probe.reset()
            self._start_over()
        self.request()

    def _start_over(self) -> None:
        self._version += 1
        self._settled_on = len(self._run.model.snapshots) if self._run else 0
        self.request()

    def _show(self, result: tuple[NodeSheets | UnitSheets, Sheet]) -> None:
        sheets, sheet = result
        self._units = sheets if isinstance(sheets, UnitSheets) else None
        self._captions = sheet.captions
        self.figure.set_sheet(sheet)

    def _marked(self, node: int) -> set[int]:
        """Return the units that are lit up on the canvas. Their codes there start from 1."""
        lit = [
            it
            for it in self.workbench.maps.shown
            if (it.kind, it.index) == (MapKind.HIGHLIGHT, node)
        ]
        return {int(code) - 1 for it in lit for code in it.values}

    def _hint(self, tile: Tile) -> str:
        if tile.place is None:
            return tr("Click a unit to light up its cells on the map. Hold Shift to add more.")
        if tile.place.role is NodeRole.OUTPUT:
            return tr("Click to put it on the canvas. Right-click to see only its links.")
        return tr("Click to put it on the canvas.") if tile.place.role in _KINDS else ""

    def _choose(self, tile: Tile, at: QPoint, adding: bool) -> None:
        if tile.place and tile.place.role in _KINDS:
            live_map = LiveMap(_KINDS[tile.place.role], tile.place.row)
            self.workbench.maps.show(live_map, live_map not in self.workbench.maps.shown)
        elif self._units:
            unit, marked = self._units.unit_at(tile, at.x(), at.y()), self._marked(self._units.node)
            clicked = set() if unit is None else {unit}
            marked = marked ^ clicked if adding or marked == clicked else clicked
            self.workbench.maps.highlight(self._units.node, sorted(unit + 1 for unit in marked))

    def _pick(self, tile: Tile) -> None:
        if tile.place and tile.place.role is NodeRole.OUTPUT:
            self.output.setCurrentIndex(0 if self._picked is not None else tile.place.row + 1)
            self.request()

    def _show_reading(self, model: Model | None, reading: Reading | None) -> None:
        self.pane.set_reading(model, reading, self._captions, self._probe.is_pinned)
        self.figure.badges = _badges(model, reading) if model and reading else {}
        self.figure.spot, view, run = None, self.workbench.maps.view, self.workbench.runs.current
        grid = view.grid if view else run.stack.grid if run and run.stack else None
        if reading and grid:
            across, down = grid.to_cells(*np.array(reading.cell.centre))
            if grid.holds(across, down):
                self.figure.spot = float(across / grid.width), float(down / grid.height)
        self.figure.update()


def _overview(stack: Stack) -> Cells:
    window = stack.grid.window
    return stack.estimate(window, window.shape_within(_OVERVIEW))


def _badges(model: Model, reading: Reading) -> dict[Place, str]:
    """Return each node's value at the cell. Continuous inputs are in their own units."""
    inputs = [
        f"{reading.cell.values[source]:.6g}"
        if model.encoding.bands[source].kind is Kind.CONTINUOUS
        else f"{feature:.2g}"
        for feature, source in zip(reading.features, model.encoding.feature_inputs)
    ]
    hidden, outputs = (
        [f"{value:.2f}".removesuffix(".00") for value in values]
        for values in (reading.hidden, reading.outputs)
    )
    groups = zip(NodeRole, (inputs, hidden, outputs))
    return {Place(role, row): text for role, texts in groups for row, text in enumerate(texts)}
