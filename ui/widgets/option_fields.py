"""Fields that each show and set one of the workbench's options."""

from __future__ import annotations

from typing import Any

from qgis.PyQt.QtWidgets import QFormLayout, QLineEdit, QWidget

from ...algorithms.resources import tr
from ...core.base.errors import InputError
from ...core.base.settings import Setting
from ..state.workbench import Workbench
from .basics import tip
from .form import shown_value, typed_value


class OptionText(QLineEdit):
    """A typed option, checked and explained by the setting that Processing has for it."""

    def __init__(self, workbench: Workbench, option: str, setting: Setting[Any], hint: str) -> None:
        super().__init__()
        self._workbench, self._option, self._setting = workbench, option, setting
        self.setObjectName(option)
        self.setPlaceholderText(hint)
        self.setToolTip(tip(tr(setting.help)))
        self.editingFinished.connect(self.commit)
        workbench.inputs.options_changed.connect(self._refresh)
        self._refresh()

    def commit(self) -> None:
        """Take what is being typed: a click on a tool button does not end the editing."""
        if self.isModified():
            self.setModified(False)
            try:
                value = self._setting.checked(typed_value(self._setting, self.text()))
                self._workbench.inputs.set_options(**{self._option: value})
            except InputError as error:
                self._workbench.warn(str(error))
            self._refresh()

    def _refresh(self) -> None:
        if not self.isModified():
            self.setText(shown_value(getattr(self._workbench.inputs.options, self._option)))


def form(*rows: tuple[str | QWidget, QWidget]) -> QFormLayout:
    layout = QFormLayout()
    layout.setVerticalSpacing(3)
    for label, field in rows:
        layout.addRow(label, field)
    return layout
