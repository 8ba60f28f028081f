"""A form made from a method's declared settings."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from qgis.gui import QgsCollapsibleGroupBoxBasic
from qgis.PyQt.QtCore import QLocale, pyqtSignal
from qgis.PyQt.QtWidgets import (
    QCheckBox,
    QComboBox,
    QFormLayout,
    QLabel,
    QLineEdit,
    QSpinBox,
    QWidget,
)

from ...algorithms.resources import tr
from ...core.base.errors import InputError
from ...core.base.settings import Choice, Flag, Integer, Ranged, Setting
from ..wording import in_dock_words
from .basics import column, narrow, note, tip


class SettingsForm(QWidget):
    """Numbers are typed, not spun: they span many magnitudes, and some may be left out."""

    edited = pyqtSignal(str, object)  # a setting's name, and its checked value

    def __init__(self, settings: Sequence[Setting[Any]]) -> None:
        super().__init__()
        self._fields = {setting: self._field(setting) for setting in settings}
        self._values: Mapping[str, Any] = {}
        self._refusal = note(name="refusal")
        self._refusal.hide()
        advanced = QgsCollapsibleGroupBoxBasic(tr("Advanced"))
        plain, folded = QFormLayout(), QFormLayout(advanced)
        for setting, field in self._fields.items():
            label = QLabel(tr(setting.label))
            label.setWordWrap(setting.advanced or len(setting.label) > 28)
            for widget in (label, field):
                widget.setToolTip(tip(tr(setting.help)))
            field.setObjectName(f"setting_{setting.name}")
            (folded if setting.advanced else plain).addRow(label, field)
        plain.setVerticalSpacing(3)
        folded.setVerticalSpacing(3)
        advanced.setCollapsed(True)
        column(self, plain, self._refusal, advanced, margin=0)
        advanced.setVisible(bool(folded.rowCount()))

    def show_values(self, values: Mapping[str, Any]) -> None:
        self._values = values
        for setting, field in self._fields.items():
            value = values[setting.name]
            if isinstance(field, QComboBox):
                field.setCurrentIndex(field.findData(value))
            elif isinstance(field, QCheckBox):
                field.setChecked(bool(value))
            elif not field.isModified():
                field.setText(shown_value(value))

    def grey_out(self, names: Collection[str]) -> None:
        """Disable these settings, but none that was changed: training asks to change it back."""
        for setting, field in self._fields.items():
            is_changed = self._values[setting.name] != setting.default
            field.setEnabled(setting.name not in names or is_changed)

    def commit(self) -> None:
        """Take what is being typed: a click on a tool button does not end the editing."""
        for setting, field in self._fields.items():
            if isinstance(field, QLineEdit) and field.isModified():
                field.setModified(False)
                self._take(setting, typed_value(setting, field.text()))

    def _field(self, setting: Setting[Any]) -> QWidget:
        if isinstance(setting, Choice):
            choice = narrow(QComboBox(), 10)
            for option in setting.options:
                choice.addItem(tr(option), option)
            choice.activated.connect(lambda _: self._take(setting, choice.currentData()))
            return choice
        if isinstance(setting, Flag):
            flag = QCheckBox()
            flag.clicked.connect(lambda checked: self._take(setting, checked))
            return flag
        line = QLineEdit()
        line.setMinimumWidth(90)
        if setting.default in (None, ""):
            line.setPlaceholderText(tr("Automatic"))
        line.editingFinished.connect(self.commit)
        return line

    def _take(self, setting: Setting[Any], value: object) -> None:
        try:
            checked = setting.checked(value)
        except InputError as error:
            self._refusal.setText(in_dock_words(str(error)))
            self._refusal.show()
            self.show_values(self._values)
        else:
            self._refusal.hide()
            self.edited.emit(setting.name, checked)


def shown_value(value: object) -> str:
    return "" if value is None else f"{value:.10g}" if isinstance(value, float) else str(value)


def typed_value(setting: Setting[Any], text: str) -> object:
    """Return the default for an empty text. A number may be written in the user's locale."""
    if not text.strip():
        return setting.default
    if isinstance(setting, Ranged):
        plain = QLocale.c()
        plain.setNumberOptions(QLocale.NumberOption.RejectGroupSeparator)
        for locale in (QLocale(), plain) if setting.whole else (plain, QLocale()):
            number, understood = locale.toDouble(text)
            if understood:
                return int(number) if setting.whole and number.is_integer() else number
    return text


def spin_box(name: str, setting: Integer) -> QSpinBox:
    """Return a box for a small whole number, with the setting's range, default and help."""
    box = QSpinBox(objectName=name, minimum=int(setting.low), maximum=int(setting.high))
    box.setValue(setting.default)
    box.setToolTip(tip(tr(setting.help)))
    return box
