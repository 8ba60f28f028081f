"""The dock itself: it lays out the panels, and passes messages to QGIS's message bar."""

from __future__ import annotations

import html
import importlib
from typing import Any

from qgis.core import Qgis
from qgis.gui import QgsDockWidget
from qgis.PyQt.QtGui import QShowEvent
from qgis.PyQt.QtWidgets import QTabWidget, QWidget

from ..algorithms.resources import tr
from .live.layer import LiveLayer
from .panels.areas import AreasPanel
from .panels.controls import TrainingControls
from .panels.inputs import InputsPanel
from .panels.maps import MapsPanel
from .panels.option_fields import OptionText
from .panels.questions import BarQuestions
from .panels.timeline import Timeline
from .panels.toolbar import Toolbar
from .panels.training import TrainingPanel
from .panels.warnings import WarningList
from .panels.widgets import column, folded, scrolling
from .services import Services
from .state.connections import Connections, Soon
from .wording import in_dock_words
from .workflows.cluster_panel import ClusterPanel
from .workflows.finish import FinishTab

_MESSAGE_SECONDS = 8


class Dock(QgsDockWidget):
    def __init__(self, iface: Any) -> None:
        super().__init__(tr("Terraglass"), iface.mainWindow())
        self.setObjectName("terraglass_dock")
        self._iface = iface
        self.services = services = Services(iface.mapCanvas(), self)
        self.workbench = workbench = services.workbench
        workbench.told.connect(self._tell)
        self._questions = BarQuestions(workbench, iface.messageBar())

        self.toolbar = Toolbar(services, iface)
        self.inputs, self.areas = InputsPanel(services), AreasPanel(services)
        self.training, self.maps = TrainingPanel(workbench), MapsPanel(services)
        self.finish, clusters = FinishTab(services), ClusterPanel(services)
        clusters.started.connect(self._turn_to_finish)
        self.areas.layout().addWidget(
            folded(tr("Cluster without areas (unsupervised)"), "clustering", clusters)
        )
        self.closed.connect(self.finish.labelling.stop)
        self.views: list[Any] = []
        self.tabs = QTabWidget()
        self.tabs.setObjectName("tabs")
        self.tabs.setDocumentMode(True)
        self.tabs.setStyleSheet("QTabBar::tab { padding: 4px 6px; min-width: 0; }")
        # The frame comes first, since Qt restyles all that a widget holds when it gets a parent.
        foot, body = QWidget(), QWidget()
        self.setWidget(body)
        column(body, self.toolbar, self.tabs, foot, margin=0).setStretchFactor(self.tabs, 1)
        self.tabs.addTab(scrolling(self.inputs), tr("Inputs"))
        self.tabs.addTab(scrolling(self.areas), tr("Areas"))
        self.tabs.addTab(scrolling(self.training), tr("Train"))
        self.tabs.addTab(self.maps, tr("Maps"))
        self.tabs.addTab(_TabOnDemand(self, "network", "NetworkView"), tr("Network"))
        self.tabs.addTab(_TabOnDemand(self, "features", "FeaturesView"), tr("Features"))
        self.tabs.addTab(self.finish, tr("Finish"))

        controls = TrainingControls(services)
        for starter in (controls, clusters, self.toolbar):
            starter.about_to_train.connect(self._commit_typing)
        timeline = Timeline(services, lambda: controls.train(services.trainer.branch))
        column(foot, WarningList(workbench), controls, timeline)

        self._guess, self._project = Soon(self, self._tick_likely), Connections()
        self._project.add(workbench.project.layersAdded, self._guess.request)
        self._is_new = False  # whether it has just opened, with nothing ticked
        services.input_guess.made.connect(self._turn_to_areas)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self.services.store.offer_recovery()
        self._is_new = not self.workbench.inputs
        self._tick_likely()

    def show_layer(self, layer: LiveLayer) -> None:
        """Show a live layer under Maps, which stands in for its properties."""
        self.tabs.setCurrentWidget(self.maps)
        self.maps.select(layer.live_map)

    def add_view(self, module: str, name: str) -> QWidget:
        kind = getattr(importlib.import_module(f".views.{module}", __package__), name)
        self.views.append(kind(self.workbench, self._iface))
        return self.views[-1]

    def shut_down(self) -> None:
        self._project.clear()
        self._guess.stop()
        for part in (
            *self.views,
            self.finish,
            self.toolbar,
            self.inputs,
            self.areas,
            self.services,
            self.training,
        ):
            part.shut_down()

    def _tick_likely(self) -> None:
        if self.isVisible():
            self.services.input_guess.start()

    def _turn_to_areas(self) -> None:
        if self._is_new and self.workbench.inputs and self.tabs.currentIndex() == 0:
            self.tabs.setCurrentIndex(1)
        self._is_new = False

    def _turn_to_finish(self) -> None:
        self.tabs.setCurrentWidget(self.finish)

    def _commit_typing(self) -> None:
        self.training.method.commit()
        for field in self.findChildren(OptionText):
            field.commit()

    def _tell(self, message: str, level: Qgis.MessageLevel) -> None:
        seconds = _MESSAGE_SECONDS * (1 if level == Qgis.MessageLevel.Info else 3)
        text = html.escape(in_dock_words(message))
        self._iface.messageBar().pushMessage("Terraglass", text, level, seconds)


class _TabOnDemand(QWidget):
    """Imports and builds its view when its tab is first opened."""

    def __init__(self, dock: Dock, module: str, name: str) -> None:
        super().__init__()
        self._dock, self._names = dock, (module, name)

    def showEvent(self, event: QShowEvent) -> None:
        if self.layout() is None:
            column(self, self._dock.add_view(*self._names), margin=0)
