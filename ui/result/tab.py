"""The Result tab: naming clusters, saving and checking the map, polygons, and another date."""

from __future__ import annotations

from qgis.core import QgsRasterLayer
from qgis.PyQt.QtWidgets import QStackedWidget, QWidget

from ...algorithms.resources import tr
from ..services import Services
from ..state.lifetime import is_busy
from ..widgets.basics import Pages, column
from .checking import MapCheck
from .checking_panel import CheckingPanel
from .dates import DatesPanel
from .labelling import Labelling
from .labelling_panel import LabellingPanel
from .naming import ClusterNaming
from .naming_panel import NamingPanel
from .polygons import PolygonsPanel
from .saving import MapSaver, SavingPanel


class ResultTab(QStackedWidget):
    """While points are labelled the other panels are hidden, as they would bias the labels."""

    def __init__(self, services: Services) -> None:
        super().__init__()
        self._workbench = workbench = services.workbench
        self.naming, self.saver = ClusterNaming(services), MapSaver(services)
        self.check = MapCheck(workbench)
        self.labelling = Labelling(services, self.check)

        # Pages instead of one long column: each list then scrolls by itself, and the tab never.
        self._pages, steps = Pages("result_steps"), QWidget()
        self._names = NamingPanel(services, self.naming)
        self._checks = CheckingPanel(services, self.check, self.labelling)
        self._pages.addTab(self._checks, tr("Accuracy"))
        self.polygons, self.dates = PolygonsPanel(services), DatesPanel(services)
        self._pages.addTab(self.polygons, tr("Polygons"))
        self._pages.addTab(self.dates, tr("Another date"))
        self._names.setParent(self)
        self._names.hide()
        layout = column(steps, SavingPanel(services, self.saver), self._pages)
        layout.setStretchFactor(self._pages, 1)
        layout.addStretch()
        self.addWidget(steps)
        self.addWidget(LabellingPanel(self.labelling, services.canvas))

        self.naming.changed.connect(self._show_steps)
        workbench.runs.changed.connect(self._show_steps)
        self.check.changed.connect(self._show_steps)
        self.labelling.changed.connect(lambda: self.setCurrentIndex(self.labelling.is_active))
        self.saver.saved.connect(self._lead_on)
        self.polygons.map_chosen.connect(self.check.use_map)
        self.dates.compared.connect(self.check.use_map)
        self.dates.checking.connect(self._check_change)

    @property
    def busy(self) -> bool:
        """Whether work is under way or due."""
        parts = (self.naming, self.saver, self.check, self.polygons, self.dates)
        return any(map(is_busy, (self, *parts))) or any(part.job.busy for part in parts)

    def _show_steps(self) -> None:
        model, is_listed = self._workbench.runs.model, self._pages.indexOf(self._names) == 0
        if self.naming.clusters and not is_listed:
            self._pages.insertTab(0, self._names, tr("Name clusters"))
            self._pages.setCurrentIndex(0)
        elif is_listed and not self.naming.clusters:
            self._pages.removeTab(0)
        is_wanted = model is None or model.target.class_count > 0 or self.check.is_of_change
        self._pages.setTabVisible(self._pages.indexOf(self._checks), is_wanted)

    def _check_change(self, layer: QgsRasterLayer) -> None:
        if not self.check.is_of_change:
            self.check.use_map(layer)
        self._pages.setCurrentWidget(self._checks)

    def _lead_on(self, layer: QgsRasterLayer) -> None:
        if self.saver.last and self.saver.last.model.target.class_count:
            self.check.use_map(layer)
            self._pages.setCurrentWidget(self._checks)
