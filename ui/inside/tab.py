"""The Inside tab: the network and the live maps, above the timeline."""

from __future__ import annotations

from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtWidgets import QDialog, QWidget

from ...algorithms.resources import tr
from ...core.views.live_maps import LiveMap
from ..services import Services
from ..state.lifetime import AtEnd
from ..widgets.basics import Pages, button, column
from .maps import MapsPanel
from .timeline import Timeline

_SHARE_OF_SCREEN = 0.8


class InsideTab(QWidget):
    def __init__(self, services: Services) -> None:
        super().__init__()
        self._services, self._pages = services, Pages("inside_pages")
        self.maps = MapsPanel(services)
        self.large: QWidget | None = None
        self._pages.add_on_demand(tr("Network"), self._network)
        self._pages.addTab(self.maps, tr("Maps"))
        tip = tr("Open the full network in a large window")
        self._pages.setCornerWidget(
            button("enlarge_network", "mActionZoomFullExtent", tip, self._open_large)
        )
        column(self, self._pages, Timeline(services), margin=2).setStretchFactor(self._pages, 1)

    def show_map(self, live_map: LiveMap | None) -> None:
        self._pages.setCurrentWidget(self.maps)
        self.maps.select(live_map)

    def _network(self, is_large: bool = False) -> QWidget:
        from .network import NetworkView

        services = self._services
        return NetworkView(services.workbench, services.iface, services.trainer, is_large)

    def _open_large(self) -> None:
        """Show a window that stays above QGIS's without blocking it, whichever tab is open."""
        if self.large is None:
            self.large = window = QDialog(self, Qt.WindowType.Window)
            window.setObjectName("network_window")
            window.setWindowTitle(tr("Terraglass: network"))
            AtEnd(window, window.close)
            view = self._network(is_large=True)
            column(window, view, Timeline(self._services, "large_")).setStretchFactor(view, 1)
            window.resize(self.screen().availableSize() * _SHARE_OF_SCREEN)
        self.large.show()
        self.large.raise_()
