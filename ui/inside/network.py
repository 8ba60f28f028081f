"""The network figure, live: every node as a small map of what the canvas shows."""

from __future__ import annotations

from functools import partial

from qgis.gui import QgisInterface
from qgis.PyQt.QtCore import QEvent, QObject, QPoint, Qt
from qgis.PyQt.QtGui import QHideEvent
from qgis.PyQt.QtWidgets import QSpinBox

from ...algorithms.resources import tr
from ...core.base.progress import Progress
from ...core.figures.cell_reasons import badges_of, spot_of
from ...core.figures.diagram import NodeRole, Place
from ...core.figures.sheet import Room, Sheet, Tile
from ...core.figures.sheet_pages import PageChoice, PageSheets, page_titles
from ...core.figures.unit_sheet import UnitSheets
from ...core.maps.probing import Reading
from ...core.methods.predictor import Predictor
from ...core.models.model import Model
from ...core.validation.simple_copy import SimpleCopy, is_wide, simple_copy
from ...core.views.live_maps import LiveMap, MapKind
from ..state.lifetime import Soon
from ..state.records import Run
from ..state.trainer import Phase, Trainer
from ..state.workbench import Workbench
from ..state.worker import Worker
from ..widgets.basics import WholeNote, button, column, row, scrolling, small_text
from ..widgets.lazy_view import Choices, LazyView, Memo
from .cell_pane import CellPane
from .cell_probe import CellProbe
from .sheet_widget import MARGIN, ColourKey, SheetWidget
from .simplifier import Simplifier

_RESETTLE = 800  # milliseconds between new choices of nodes and colours, while a run grows


class NetworkView(LazyView):
    """A wide network opens on its simple copy, which is made while the view is on show."""

    def __init__(
        self,
        workbench: Workbench,
        iface: QgisInterface,
        trainer: Trainer | None = None,
        is_large: bool = False,
    ) -> None:
        super().__init__(workbench)
        self._trainer, self._copier = trainer, Worker(self)
        self.page = Choices(tr("What to show"))
        self.output = Choices(tr("Show only this output, and the nodes that matter most to it"))
        self.most = QSpinBox(minimum=2, maximum=40, suffix=tr(" nodes"))
        self.most.setValue(12 if is_large else 8)
        self.most.setToolTip(tr("The most nodes to show of each layer"))
        self.note = small_text(WholeNote("network_note", least_lines=2))
        tip = tr("Show your own network in place of its simple copy")
        self.full = button("full_network", "", tip, self.request, tr("Full network"))
        self.full.setCheckable(True)
        self.full.setChecked(is_large)
        self.figure, self.key, self.pane = SheetWidget(self._hint), ColourKey(), CellPane()
        self._probe = CellProbe(self, iface.mapCanvas())
        tip = tr("Click a cell on the map to ask why it got its result. Press again to unpin it.")
        self.why = button("ask_why", "mActionIdentify", tip, text=tr("Why?"))
        self.why.setCheckable(True)
        self.simplifier = Simplifier(workbench)
        self._memo, self._version = Memo(), 0
        self._subject: tuple[Run | None, SimpleCopy | None] = None, None
        self._copying: Model | None = None
        self._settled_on = 0  # this many snapshots
        self._units: UnitSheets | None = None
        self._resettle = Soon(self, self._start_over, _RESETTLE)
        self._lay_out()

        for signal in (self.page.activated, self.output.activated, self.most.valueChanged):
            signal.connect(self.request)
        self.figure.chosen.connect(self._choose)
        self.figure.picked.connect(self._pick)
        self.why.clicked.connect(self._probe.ask)
        self.why.toggled.connect(self.request)
        self._probe.asking_changed.connect(self._show_asking)
        self._probe.changed.connect(self._show_reading)
        runs, maps = workbench.runs, workbench.maps
        self.connections.add(maps.view_changed, self._start_over)
        self.connections.add(runs.changed, self._check_subject)
        for signal in (runs.changed, runs.snapshot_changed, runs.grew, maps.changed):
            self.connections.add(signal, self.request)
        if trainer:
            self.connections.add(trainer.changed, self.request)

    def refresh(self) -> None:
        run, predictor = self.workbench.runs.current, self.workbench.runs.predictor
        self._check_subject()
        self._offer(run, predictor)
        if run is None or predictor is None:
            return self._advise(tr("Train or open a model to see its nodes as maps."))
        maps, copy = predictor.unit_maps, self._subject[1]
        if self._wants_copy and copy is None:
            return self._make_copy(run)
        self._stop_copying()
        model, predictor = (
            (copy.model, copy.predictor(predictor.epoch)) if copy else (run.model, predictor)
        )
        self.figure.on_canvas = {
            Place(role, it.index)
            for it in self.workbench.maps.shown
            for role, kind in self._kinds.items()
            if kind is it.kind
        }
        if run.stack:
            self._probe.explain(model, predictor, run.stack, self._picked)
        else:
            self._probe.reset()
        if len(run.model.snapshots) != self._settled_on:
            self._resettle.request()
        page, stack, view = self.page.currentIndex(), run.stack, self.workbench.maps.view
        marked = self._marked(maps[page].node) if page < len(maps) else ()
        memo, choice = self._memo, PageChoice(page, self._room(), self.most.value(), self._picked)
        key = self._version, model.target, model.merged, stack, choice

        def work(progress: Progress) -> tuple[UnitSheets | None, Sheet]:
            sheets = memo.get(key, lambda: PageSheets(model, stack, view, choice))
            return sheets.units, sheets.at(predictor, marked)

        self.worker.submit(work, self._show, self._advise)

    def hideEvent(self, event: QHideEvent) -> None:
        super().hideEvent(event)
        self._stop_copying()

    def eventFilter(self, viewport: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize:
            self.request()
        return False

    def _lay_out(self) -> None:
        self._scroll = scroll = scrolling(self.figure)
        scroll.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        scroll.installEventFilter(self)
        self.figure.reached.connect(scroll.ensureVisible)
        choices = row(self.page, self.output, self.most, self.simplifier, wide=self.output)
        choices.setStretchFactor(self.page, 1)
        head = row(self.note, self.full, wide=self.note)
        foot = row(self.key, self.why, wide=self.key)
        column(self, head, choices, scroll, foot, self.pane, margin=2).setStretchFactor(scroll, 1)

    def _offer(self, run: Run | None, predictor: Predictor | None) -> None:
        """Show the controls that suit the model, and say what is on show."""
        has_nodes, copy = bool(predictor and predictor.hidden_nodes()), self._subject[1]
        self.page.offer(page_titles(predictor) if predictor else [])
        names = run.model.target.output_names if run else []
        self.output.offer([tr("All outputs"), *names])
        if predictor and copy:
            self.note.setText(copy.summary(predictor.epoch))
        elif has_nodes:
            self.note.setText("" if self._wants_copy else tr("This is your own model."))
        else:
            self.note.setText(tr("This model has no hidden nodes. Simplify copies it into a few."))
        is_diagram = bool(predictor and self.page.currentIndex() == len(predictor.unit_maps))
        for widget, is_shown in (
            (self.note, bool(run) and (self._is_copyable or not has_nodes)),
            (self.full, self._is_copyable),
            (self.page, self.page.count() > 1),
            (self.output, len(names) > 1),
            (self.most, is_diagram and not self._wants_copy),
            (self.simplifier, bool(run)),
            (self.key, bool(run)),
            (self.why, bool(run)),
            (self.pane, bool(run) and self.why.isChecked()),
        ):
            widget.setVisible(is_shown)

    @property
    def _is_copyable(self) -> bool:
        run, predictor = self.workbench.runs.current, self.workbench.runs.predictor
        return bool(run and run.stack and not run.is_copy and predictor and is_wide(predictor))

    @property
    def _wants_copy(self) -> bool:
        return self._is_copyable and not self.full.isChecked()

    @property
    def _kinds(self) -> dict[NodeRole, MapKind]:
        """The live maps that the nodes stand for. The outputs are always the user's model's."""
        hidden = MapKind.COPIED if self._subject[1] else MapKind.HIDDEN
        return {NodeRole.HIDDEN: hidden, NodeRole.OUTPUT: MapKind.OUTPUT}

    @property
    def _picked(self) -> int | None:
        return self.output.currentIndex() - 1 if self.output.currentIndex() > 0 else None

    def _make_copy(self, run: Run) -> None:
        if self._trainer and self._trainer.phase in (Phase.TRAINING, Phase.VALIDATING):
            self._stop_copying()
            self._advise(
                tr("A simple copy is made after training. Press Full network to watch now.")
            )
        elif self._copying is not run.model:
            self._copier.cancel()
            self._copying = run.model
            self._advise(tr("Copying your network into a few nodes that are easy to read…"))
            work = partial(simple_copy, run.model, run.stack)
            self._copier.submit(work, partial(self.workbench.runs.set_copy, run), self._advise)

    def _stop_copying(self) -> None:
        self._copier.cancel()
        self._copying = None

    def _advise(self, text: str) -> None:
        self.worker.cancel()
        self._probe.reset()
        self.figure.set_sheet(None, text)

    def _room(self) -> Room:
        size, bar = self._scroll.size(), self._scroll.verticalScrollBar().sizeHint().width()
        # The bar's room is always left, since a width that came and went would change the height.
        width = max(size.width() - bar - 2 * MARGIN, 120)
        return Room(width, self.figure.fontMetrics().height(), size.height() - 3 * MARGIN)

    def _show_asking(self, asking: bool) -> None:
        """Keep the button down while a cell is pinned, so that the map can be moved meanwhile."""
        self.why.setChecked(asking or self._probe.is_pinned)

    def _check_subject(self) -> None:
        """Drop all that belongs to another model, so that none of it arrives late."""
        runs = self.workbench.runs
        subject = runs.current, runs.copy if self._wants_copy else None
        if subject != self._subject:
            self._subject, self._memo, self._units = subject, Memo(), None
            self._stop_copying()
            self.worker.cancel()
            self._probe.reset()
            self._start_over()

    def _start_over(self) -> None:
        model = self.workbench.runs.model
        self._version += 1
        self._settled_on = len(model.snapshots) if model else 0
        self.request()

    def _show(self, result: tuple[UnitSheets | None, Sheet]) -> None:
        self._units, sheet = result
        self.figure.set_sheet(sheet)

    def _marked(self, node: int) -> set[int]:
        """Return the units that are lit up on the canvas. Their codes there start from 1."""
        shown = self.workbench.maps.shown
        lit = [it for it in shown if (it.kind, it.index) == (MapKind.HIGHLIGHT, node)]
        return {int(code) - 1 for it in lit for code in it.values}

    def _hint(self, tile: Tile) -> str:
        if tile.place is None:
            return tr("Click a unit to light up its cells on the map. Hold Shift to add more.")
        if tile.place.role is NodeRole.OUTPUT:
            return tr("Click to put it on the canvas. Right-click to see only its links.")
        return tr("Click to put it on the canvas.") if tile.place.role in self._kinds else ""

    def _choose(self, tile: Tile, at: QPoint, adding: bool) -> None:
        if tile.place and tile.place.role in self._kinds:
            live_map = LiveMap(self._kinds[tile.place.role], tile.place.row)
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
        captions = self.figure.sheet.captions if self.figure.sheet else ()
        self.pane.set_reading(model, reading, captions, self._probe.is_pinned)
        if reading and self._subject[1]:
            self.pane.note = f"{self.pane.note} {tr('These are the reasons of the copy.')}".strip()
        self.figure.badges = badges_of(model, reading) if model and reading else {}
        view, run = self.workbench.maps.view, self.workbench.runs.current
        grid = view.grid if view else run.stack.grid if run and run.stack else None
        self.figure.spot = spot_of(reading, grid) if reading and grid else None
        self.figure.update()
