"""The method and its settings, and how well it is learning."""

from __future__ import annotations

from qgis.PyQt.QtWidgets import QComboBox, QLabel, QWidget

from ...algorithms.resources import tr
from ...core.methods.base import Method
from ..state.workbench import Workbench
from .accuracy import AccuracyPanel
from .curves import Curves
from .form import SettingsForm
from .validation import ValidationPanel
from .widgets import column, folded, narrow, row, tip


class MethodPanel(QWidget):
    def __init__(self, workbench: Workbench) -> None:
        super().__init__()
        self._workbench = workbench
        self._methods = narrow(QComboBox())
        self._methods.setObjectName("method")
        self._methods.activated.connect(self._choose)
        self._forms: dict[type[Method], SettingsForm] = {}
        chooser = row(QLabel(tr("Method")), self._methods, wide=self._methods)
        holder = QWidget()
        self._layout = column(holder, margin=0)
        column(self, chooser, folded(tr("Settings"), "settings", holder), margin=0)
        workbench.settings_changed.connect(self._refresh)
        self._refresh()

    def commit(self) -> None:
        self._forms[type(self._workbench.method)].commit()

    def _choose(self) -> None:
        key = self._methods.currentData()
        self.commit()
        self._workbench.set_method(key)

    def _refresh(self) -> None:
        method, offered = self._workbench.method, self._workbench.methods
        self._methods.clear()
        for key, kind in offered.items():
            self._methods.addItem(tr(kind.title), key)
        self._methods.setCurrentIndex(self._methods.findData(method.key))
        self._methods.setToolTip(tip(tr(method.summary)))
        if type(method) not in self._forms:
            self._forms[type(method)] = form = SettingsForm(method.settings())
            form.edited.connect(self._set)
            self._layout.addWidget(form)
        for kind, form in self._forms.items():
            form.setVisible(kind is type(method))
        self._forms[type(method)].show_values(method.get_params())

    def _set(self, name: str, value: object) -> None:
        workbench = self._workbench
        workbench.take_settings(workbench.method.changed({name: value}))


class TrainingPanel(QWidget):
    def __init__(self, workbench: Workbench) -> None:
        super().__init__()
        self.method, self.accuracy = MethodPanel(workbench), AccuracyPanel(workbench)
        validation = folded(tr("Validation"), "validation", ValidationPanel(workbench))
        column(self, self.method, Curves(workbench), self.accuracy, validation).addStretch()

    def shut_down(self) -> None:
        self.accuracy.shut_down()
