"""The dock itself: five tabs, a menu and a footer. It passes messages to QGIS's message bar."""

from __future__ import annotations

import html
from typing import Any

from qgis.core import Qgis
from qgis.gui import QgsDockWidget
from qgis.PyQt.QtGui import QShowEvent
from qgis.PyQt.QtWidgets import QWidget

from ..algorithms.resources import tr
from .data.tab import DataTab
from .draw.tab import DrawTab
from .footer import Footer
from .inside.tab import InsideTab
from .live.layer import LiveLayer
from .menu import Menu
from .result.tab import ResultTab
from .services import Services
from .state.lifetime import Connections, Soon
from .state.records import Run
from .train.tab import TrainTab
from .widgets.basics import Pages, column
from .widgets.form import SettingsForm
from .widgets.option_fields import OptionText
from .widgets.questions import BarQuestions
from .wording import in_dock_words

_MESSAGE_SECONDS = 8


class Dock(QgsDockWidget):
    def __init__(self, iface: Any) -> None:
        super().__init__(tr("Terraglass"), iface.mainWindow())
        self.setObjectName("terraglass_dock")
        self._iface = iface
        self.services = services = Services(iface, self)
        self.workbench = workbench = services.workbench
        workbench.told.connect(self._tell)
        self._questions = BarQuestions(workbench, iface.messageBar())

        # The frame comes first, since Qt restyles all that a widget holds when it gets a parent.
        self.tabs, self.footer, body = Pages("tabs"), Footer(services), QWidget()
        self.setWidget(body)
        column(body, self.tabs, self.footer, margin=0).setStretchFactor(self.tabs, 1)
        self.data, self.draw, self.train = DataTab(services), DrawTab(services), TrainTab(services)
        self.inside, self.result = InsideTab(services), ResultTab(services)
        self.tabs.addTab(self.data, tr("Data"))
        self.tabs.addTab(self.draw, tr("Draw"))
        self.tabs.addTab(self.train, tr("Train"))
        self.tabs.addTab(self.inside, tr("Inside"))
        self.tabs.addTab(self.result, tr("Result"))
        self.tabs.setCornerWidget(Menu(services, self.tabs))

        self.closed.connect(self.result.labelling.stop)
        services.trainer.starting.connect(self._commit_typing)
        workbench.runs.added.connect(self._lead_to_naming)
        self._guess = Soon(self, self._tick_likely)
        Connections(self).add(workbench.project.layersAdded, self._guess.request)
        self._is_new = False  # whether it has just opened, with nothing ticked
        services.input_guess.made.connect(self._turn_to_draw)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self.services.store.offer_recovery()
        self._is_new = not self.workbench.inputs.ticked
        self._tick_likely()

    def show_layer(self, layer: LiveLayer) -> None:
        """Show a live layer under Inside, which stands in for its properties."""
        self.tabs.setCurrentWidget(self.inside)
        self.inside.show_map(layer.live_map)

    def _tick_likely(self) -> None:
        if self.isVisible():
            self.services.input_guess.start()

    def _turn_to_draw(self) -> None:
        if self._is_new and self.workbench.inputs.ticked and self.tabs.currentIndex() == 0:
            self.tabs.setCurrentWidget(self.draw)
        self._is_new = False

    def _lead_to_naming(self, run: Run) -> None:
        if run.method and self.workbench.choice.is_clustering:
            self.tabs.setCurrentWidget(self.result)

    def _commit_typing(self) -> None:
        for field in (*self.findChildren(SettingsForm), *self.findChildren(OptionText)):
            field.commit()

    def _tell(self, message: str, level: Qgis.MessageLevel) -> None:
        seconds = _MESSAGE_SECONDS * (1 if level == Qgis.MessageLevel.Info else 3)
        text = html.escape(in_dock_words(message))
        self._iface.messageBar().pushMessage("Terraglass", text, level, seconds)
