"""The keys that work while areas are drawn."""

from __future__ import annotations

from typing import Callable

from qgis.gui import QgsMapCanvas
from qgis.PyQt.QtCore import QEvent, QObject, Qt
from qgis.PyQt.QtGui import QKeyEvent, QKeySequence
from qgis.PyQt.QtWidgets import QWidget

from ..state.editor import AreaEditor
from ..state.lifetime import watch_events
from ..widgets.basics import DIGITS
from .map_tools import AreaTool, SelectTool


class AreaKeys(QObject):
    """They work on the class list, and on the canvas while one of the dock's tools is active.

    F, which hides or shows the live maps, works on the canvas with any tool.
    """

    def __init__(
        self,
        editor: AreaEditor,
        canvas: QgsMapCanvas,
        class_list: QWidget,
        toggle_maps: Callable[[], None],
    ) -> None:
        super().__init__(class_list)
        self._editor, self._canvas, self._toggle_maps = editor, canvas, toggle_maps
        watch_events(self, canvas)
        class_list.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() not in (QEvent.Type.KeyPress, QEvent.Type.ShortcutOverride):
            return False
        tool = self._canvas.mapTool()
        if self._is_toggle(event):
            event.accept()
            if event.type() == QEvent.Type.KeyPress and not event.isAutoRepeat():
                self._toggle_maps()
            return True
        if watched is self._canvas and not isinstance(tool, AreaTool):
            return False
        action = self._action(event, isinstance(tool, SelectTool))
        if event.type() == QEvent.Type.ShortcutOverride:
            # Accepted, it comes again as a key press, instead of going to QGIS's own Undo.
            event.setAccepted(action is not None)
            return action is not None
        if isinstance(tool, AreaTool) and tool.press_key(event.key()):
            return True
        if action:
            action()
        return action is not None

    def _is_toggle(self, event: QKeyEvent) -> bool:
        is_plain = event.modifiers() == Qt.KeyboardModifier.NoModifier
        return bool(
            event.key() == Qt.Key.Key_F and is_plain and self._editor.workbench.runs.current
        )

    def _action(self, event: QKeyEvent, selecting: bool) -> Callable[[], None] | None:
        editor, held = self._editor, event.modifiers()
        control, shift = Qt.KeyboardModifier.ControlModifier, Qt.KeyboardModifier.ShiftModifier
        if event.matches(QKeySequence.StandardKey.Undo):
            return editor.undo
        if (event.key(), held) in ((Qt.Key.Key_Y, control), (Qt.Key.Key_Z, control | shift)):
            return editor.redo
        if event.key() in (Qt.Key.Key_Delete, Qt.Key.Key_Backspace):
            return editor.delete_selected
        if event.text().isdecimal() and event.text() in DIGITS and not held & control:
            return lambda: self._pick(DIGITS.index(event.text()), selecting)
        return None

    def _pick(self, position: int, reassign: bool) -> None:
        workbench = self._editor.workbench
        if position < len(workbench.areas.classes):
            workbench.areas.pick_class(position)
            if reassign:
                self._editor.reassign_selected()
