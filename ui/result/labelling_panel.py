"""The controls and the keys for labelling validation points."""

from __future__ import annotations

from functools import partial
from typing import Callable

from qgis.gui import QgsMapCanvas
from qgis.PyQt.QtCore import QEvent, QObject, Qt
from qgis.PyQt.QtGui import QKeyEvent, QKeySequence
from qgis.PyQt.QtWidgets import (
    QLineEdit,
    QListWidget,
    QListWidgetItem,
    QProgressBar,
    QToolButton,
    QWidget,
)

from ...algorithms.resources import tr
from ...core.targets.legend import label_key
from ..widgets.basics import DIGITS, button, column, note, panel, row, tip
from .labelling import Labelling

_DATES = ("earlier date", "later date")
_COMMANDS = Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.AltModifier


class LabellingPanel(QWidget):
    """The keys work on its list and on the canvas."""

    def __init__(self, labelling: Labelling, canvas: QgsMapCanvas) -> None:
        super().__init__()
        self._labelling, self._canvas = labelling, canvas
        self._question, self._previous = note(name="point_question"), note(name="previous_point")
        self._question.setStyleSheet("font-weight: bold;")
        self._bar = QProgressBar(objectName="points_labelled", format=tr("%v of %m labelled"))
        self.list = QListWidget(objectName="label_list", uniformItemSizes=True)
        self.list.setMinimumHeight(90)
        self.list.itemClicked.connect(self._give_item)
        self._other = QLineEdit(objectName="other_label")
        self._other.setPlaceholderText(tr("Another class: type it, and press Enter"))
        self._other.setToolTip(tip(tr("For a class that the map does not have.")))
        self._other.returnPressed.connect(self._give_other)
        self._back = self._button(
            "go_back", "mActionArrowLeft", "Back", "Left arrow", labelling.back
        )
        self._next = self._button(
            "skip_point", "mActionArrowRight", "Skip", "Right arrow", labelling.forward
        )
        self._clear = self._button("clear_label", "", "Clear", "Delete", labelling.clear)
        done = self._button("stop_labelling", "", "Done", "Esc", labelling.stop)
        centre = button(
            "centre_point", "mActionPanToSelected", tr("Centre the point (C)"), labelling.recentre
        )
        self._flip = self._button("flip_dates", "mActionRefresh", "Flip", "F", labelling.flip)
        self._image = note(name="date_on_show")
        self._dates = panel(row(self._flip, self._image, wide=self._image))
        column(
            self,
            self._question,
            note(tr("The map is hidden. Labels are saved at once. Skip only if you cannot tell.")),
            self._dates,
            self.list,
            self._other,
            row(self._back, self._next, self._clear, centre, None, done),
            self._previous,
            self._bar,
        ).setStretchFactor(self.list, 1)
        self.list.installEventFilter(self)
        labelling.changed.connect(self._refresh)

    def showEvent(self, event: QEvent) -> None:
        self._canvas.installEventFilter(self)  # last, so that it comes before the drawing keys
        self.list.setFocus()

    def hideEvent(self, event: QEvent) -> None:
        self._canvas.removeEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() not in (QEvent.Type.KeyPress, QEvent.Type.ShortcutOverride):
            return False
        action = self._action(event, watched is self.list)
        if action:
            event.accept()
        # A key that is held down must not label points that nobody has looked at.
        if action and event.type() == QEvent.Type.KeyPress and not event.isAutoRepeat():
            action()
        return action is not None

    def _action(self, event: QKeyEvent, on_list: bool) -> Callable[[], None] | None:
        labelling, text, keys = self._labelling, event.text(), Qt.Key
        if event.matches(QKeySequence.StandardKey.Undo):
            return labelling.back
        if event.modifiers() & _COMMANDS:
            return None
        if text.isdecimal() and text in DIGITS:
            return partial(self._give_item, self.list.item(DIGITS.index(text)))
        if on_list and event.key() in (keys.Key_Return, keys.Key_Enter):
            return partial(self._give_item, self.list.currentItem())
        return {
            keys.Key_Left: labelling.back,
            keys.Key_Backspace: labelling.back,
            keys.Key_Right: labelling.forward,
            keys.Key_Delete: labelling.clear,
            keys.Key_C: labelling.recentre,
            keys.Key_Escape: labelling.stop,
            keys.Key_F: labelling.flip,
        }.get(event.key())

    def _button(
        self, name: str, icon: str, text: str, key: str, action: Callable[[], None]
    ) -> QToolButton:
        made = button(name, icon, f"{tr(text)} ({tr(key)})", action, tr(text))
        made.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        return made

    def _give_item(self, item: QListWidgetItem | None) -> None:
        if item is not None:
            self._labelling.give(self._labelling.choices[self.list.row(item)])

    def _give_other(self) -> None:
        text = self._other.text()
        self._other.clear()
        self.list.setFocus()
        self._labelling.give(text)

    def _refresh(self) -> None:
        position, labels = self._labelling.position, self._labelling.labels
        if position is None:
            return self.list.clear()
        choices, label = self._labelling.choices, labels[position]
        for place in range(self.list.count(), len(choices)):
            key = DIGITS[place] if place < len(DIGITS) else "\N{FIGURE SPACE}"
            self.list.addItem(f"{key}    {choices[place]}")
        keys = list(map(label_key, choices))
        self.list.setCurrentRow(keys.index(label_key(label)) if label else -1)
        question = "{}: you gave it “{}”." if label else "{}: what is in the square?"
        self._question.setText(tr(question).format(self._name_of(position), label))
        before = labels[position - 1] or tr("skipped")
        self._previous.setText(f"{self._name_of(position - 1)}: {before}" if position else "")
        self._dates.setVisible(self._labelling.can_flip)
        date = tr(_DATES[self._labelling.date_on_show])
        self._image.setText(tr("The image on show is the {}.").format(date))
        self._bar.setRange(0, len(labels))
        self._bar.setValue(len(labels) - labels.count(""))
        self._back.setEnabled(position > 0)
        self._next.setText(tr("Next") if label else tr("Skip"))
        self._clear.setEnabled(bool(label))

    def _name_of(self, position: int) -> str:
        point, date = divmod(position, self._labelling.dates)
        name = tr("Point {:,}").format(point + 1)
        return f"{name}, {tr(_DATES[date])}" if self._labelling.dates > 1 else name
