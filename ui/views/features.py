"""The Features tab: the samples as a scatter plot, or as their classes' signatures."""

from __future__ import annotations

from qgis.gui import QgisInterface
from qgis.PyQt.QtWidgets import QRadioButton, QStackedWidget, QWidget

from ...algorithms.resources import tr
from ..panels.widgets import column, row
from ..state.workbench import Workbench
from .feature_space import FeatureSpaceView
from .signatures import SignatureView


class FeaturesView(QWidget):
    def __init__(self, workbench: Workbench, iface: QgisInterface) -> None:
        super().__init__()
        self.scatter, self.signatures = FeatureSpaceView(workbench, iface), SignatureView(workbench)
        pages = QStackedWidget()
        pages.addWidget(self.scatter)
        pages.addWidget(self.signatures)
        scatter = QRadioButton(tr("Scatter plot"), objectName="show_scatter", checked=True)
        signatures = QRadioButton(tr("Signatures"), objectName="show_signatures")
        signatures.toggled.connect(pages.setCurrentIndex)
        choices = row(scatter, signatures, None)
        choices.setContentsMargins(6, 4, 6, 0)
        choices.setSpacing(12)
        column(self, choices, pages, margin=0).setSpacing(0)

    @property
    def busy(self) -> bool:
        return self.scatter.busy or self.signatures.busy

    def shut_down(self) -> None:
        self.scatter.shut_down()
        self.signatures.shut_down()
