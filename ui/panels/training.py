"""The method and its settings, and how well it is learning."""

from __future__ import annotations

from qgis.PyQt.QtWidgets import QComboBox, QLabel, QWidget

from ...algorithms.resources import tr
from ...core.methods import METHODS
from ..state.workbench import Workbench
from .curves import Curves
from .form import SettingsForm
from .matrix import MatrixPanel
from .widgets import column, narrow, row, tip


class MethodPanel(QWidget):
    def __init__(self, workbench: Workbench) -> None:
        super().__init__()
        self._workbench = workbench
        self._methods = narrow(QComboBox())
        self._methods.setObjectName("method")
        for key, method in METHODS.items():
            self._methods.addItem(tr(method.title), key)
        self._methods.activated.connect(self._choose)
        self._forms: dict[str, SettingsForm] = {}
        chooser = row(QLabel(tr("Method")), self._methods, wide=self._methods)
        self._layout = column(self, chooser, margin=0)
        workbench.settings_changed.connect(self._refresh)
        self._refresh()

    def commit(self) -> None:
        self._forms[self._workbench.method_key].commit()

    def _choose(self) -> None:
        self.commit()
        self._workbench.set_method(self._methods.currentData())

    def _refresh(self) -> None:
        classifier = self._workbench.classifier
        self._methods.setCurrentIndex(self._methods.findData(classifier.key))
        self._methods.setToolTip(tip(tr(classifier.summary)))
        if classifier.key not in self._forms:
            self._forms[classifier.key] = form = SettingsForm(classifier.settings())
            form.edited.connect(self._set)
            self._layout.addWidget(form)
        for key, form in self._forms.items():
            form.setVisible(key == classifier.key)
        self._forms[classifier.key].show_values(classifier.get_params())

    def _set(self, name: str, value: object) -> None:
        workbench = self._workbench
        workbench.take_settings(workbench.classifier.changed({name: value}))


class TrainingPanel(QWidget):
    def __init__(self, workbench: Workbench) -> None:
        super().__init__()
        self.method, self.matrix = MethodPanel(workbench), MatrixPanel(workbench)
        column(self, self.method, Curves(workbench), self.matrix).addStretch()

    def shut_down(self) -> None:
        self.matrix.shut_down()
