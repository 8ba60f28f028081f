"""The Inside tab: the network and the live maps, above the timeline."""

from __future__ import annotations

from qgis.PyQt.QtWidgets import QWidget

from ...algorithms.resources import tr
from ...core.views.live_maps import LiveMap
from ..services import Services
from ..widgets.basics import Pages, column
from .maps import MapsPanel
from .timeline import Timeline


class InsideTab(QWidget):
    def __init__(self, services: Services) -> None:
        super().__init__()
        self._services, self._pages, self.maps = (
            services,
            Pages("inside_pages"),
            MapsPanel(services),
        )
        self._pages.add_on_demand(tr("Network"), self._network)
        self._pages.addTab(self.maps, tr("Maps"))
        column(self, self._pages, Timeline(services), margin=4).setStretchFactor(self._pages, 1)

    def show_map(self, live_map: LiveMap | None) -> None:
        self._pages.setCurrentWidget(self.maps)
        self.maps.select(live_map)

    def _network(self) -> QWidget:
        from .network import NetworkView

        return NetworkView(self._services.workbench, self._services.iface)
