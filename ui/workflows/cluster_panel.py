"""Starting an unsupervised classification."""

from __future__ import annotations

from qgis.PyQt.QtCore import pyqtSignal
from qgis.PyQt.QtWidgets import QComboBox, QWidget

from ...algorithms.resources import tr
from ...core.methods import CLUSTERERS
from ...core.methods.kmeans import KMeans
from ..panels.widgets import button, column, narrow, row, tip
from ..services import Services
from .widgets import automatic_number

_MOST_CLUSTERS = 200  # more could not be named by hand; the toolbox allows them


class ClusterPanel(QWidget):
    about_to_train = pyqtSignal()
    started = pyqtSignal()

    def __init__(self, services: Services) -> None:
        super().__init__()
        self._workbench, self._trainer = services.workbench, services.trainer
        self._methods = narrow(QComboBox(objectName="cluster_method"))
        for key, method in CLUSTERERS.items():
            self._methods.addItem(tr(method.title), key)
        self._count = automatic_number("cluster_count", _MOST_CLUSTERS)
        self._count.setToolTip(tip(f"{tr('The number of clusters.')} {tr(KMeans.clusters.help)}"))
        why = tr("Sort the cells into clusters of similar values, which you then name")
        start = button("cluster", "", why, self._start, tr("Cluster"))
        column(self, row(self._methods, self._count, start, wide=self._methods), margin=0)

    def _start(self) -> None:
        self.about_to_train.emit()
        self._count.interpretText()
        count = self._count.value()
        method = CLUSTERERS[self._methods.currentData()](clusters=count if count > 1 else None)
        self._trainer.cluster(method)
        if self._workbench.inputs:
            self.started.emit()
