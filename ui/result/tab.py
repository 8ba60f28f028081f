"""The Result tab: name any clusters, save the map, and check it."""

from __future__ import annotations

from qgis.core import QgsRasterLayer
from qgis.PyQt.QtWidgets import QStackedWidget, QWidget

from ...algorithms.resources import tr
from ..services import Services
from ..state.lifetime import is_busy
from ..widgets.basics import column, folded, scrolling
from .checking import MapCheck
from .checking_panel import CheckingPanel
from .labelling import Labelling
from .labelling_panel import LabellingPanel
from .naming import ClusterNaming
from .naming_panel import NamingPanel
from .saving import MapSaver
from .saving_panel import SavingPanel


class ResultTab(QStackedWidget):
    """While points are labelled it shows nothing else, since the rest tells of the map."""

    def __init__(self, services: Services) -> None:
        super().__init__()
        self._workbench = workbench = services.workbench
        self.naming, self.saver = ClusterNaming(services), MapSaver(services)
        self.check = MapCheck(workbench)
        self.labelling = Labelling(services, self.check)

        self._naming_panel = NamingPanel(services, self.naming)
        self._checking_panel = CheckingPanel(services, self.check, self.labelling)
        self._names = folded(tr("Name the clusters"), "naming", self._naming_panel)
        self._checks = folded(tr("Accuracy and areas"), "checking", self._checking_panel)
        steps = QWidget()
        self._layout = column(steps, self._names, SavingPanel(services, self.saver), self._checks)
        self._layout.addStretch()
        self.addWidget(scrolling(steps))
        self.addWidget(LabellingPanel(self.labelling, services.canvas))

        self._names.collapsedStateChanged.connect(self._share_height)
        self._checks.collapsedStateChanged.connect(self._make_room)
        self.naming.changed.connect(self._show_steps)
        workbench.runs.changed.connect(self._show_steps)
        self.labelling.changed.connect(lambda: self.setCurrentIndex(self.labelling.is_active))
        self.saver.saved.connect(self._lead_on)
        self._show_steps()

    @property
    def busy(self) -> bool:
        """Whether work is under way or due."""
        parts = (self, self.naming, self.saver, self.check)
        return any(map(is_busy, parts))

    def _show_steps(self) -> None:
        model, has_clusters = self._workbench.runs.model, self.naming.clustering is not None
        if has_clusters and self._names.isHidden():
            self._names.setCollapsed(False)
            self._checks.setCollapsed(True)
        self._names.setVisible(has_clusters)
        self._checks.setVisible(model is None or model.target.class_count > 0)
        self._share_height()

    def _share_height(self) -> None:
        is_open = not (self._names.isHidden() or self._names.isCollapsed())
        self._layout.setStretchFactor(self._names, int(is_open))

    def _make_room(self, collapsed: bool) -> None:
        if not collapsed:
            self._names.setCollapsed(True)

    def _lead_on(self, layer: QgsRasterLayer) -> None:
        last = self.saver.last
        if last and last.model.target.class_count:
            self.check.use_map(layer)
            self._checks.setCollapsed(False)
