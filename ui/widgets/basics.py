"""Small pieces that every panel builds with."""

from __future__ import annotations

import html
from pathlib import Path
from typing import Callable, TypeVar

from qgis.core import QgsApplication, QgsFileUtils
from qgis.gui import QgsCollapsibleGroupBoxBasic
from qgis.PyQt.QtCore import QRect, Qt
from qgis.PyQt.QtGui import QColor, QIcon, QPixmap
from qgis.PyQt.QtWidgets import (
    QComboBox,
    QFileDialog,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QScrollArea,
    QSizePolicy,
    QTabWidget,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from ...algorithms.resources import tr
from ...core.base.errors import InputError

Widget = TypeVar("Widget", bound=QWidget)
_LEAST_WIDTH, _FRAME = 250, 4  # pixels
DIGITS = "1234567890"  # the keys of the first ten classes
WARNING_STYLE = (
    "background: rgba(240, 170, 30, 45); border-left: 3px solid #f0aa1e; padding-left: 4px;"
)


def theme_icon(name: str) -> QIcon:
    return QgsApplication.getThemeIcon(f"/{name}.svg")


def swatch(colour: str) -> QIcon:
    pixmap = QPixmap(16, 16)
    pixmap.fill(QColor(colour))
    return QIcon(pixmap)


def button(
    name: str, icon: str, tip: str, action: Callable[[], object] | None = None, text: str = ""
) -> QToolButton:
    """Return a tool button. `name` is its object name, for scripts and tests."""
    made = QToolButton()
    made.setObjectName(name)
    made.setToolTip(tip)
    made.setAccessibleName(text or tip)
    made.setText(text)
    made.setAutoRaise(not text)
    if icon:
        made.setIcon(theme_icon(icon))
    if text and icon:
        made.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
    if action:
        made.clicked.connect(lambda checked=False: action())
    return made


def check_state(checked: bool) -> Qt.CheckState:
    return Qt.CheckState.Checked if checked else Qt.CheckState.Unchecked


def note(text: str = "", name: str = "") -> QLabel:
    """Return a label of wrapped plain text, so that a user's names stay text."""
    label = QLabel(text, objectName=name, textFormat=Qt.TextFormat.PlainText, wordWrap=True)
    label.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
    policy = label.sizePolicy()
    policy.setHeightForWidth(True)
    label.setSizePolicy(policy)
    return label


def small_text(widget: Widget) -> Widget:
    """Shrink a widget's text. By style sheet, since QGIS's own overrules a font that is set."""
    widget.setStyleSheet(f"* {{ font-size: {0.85 * widget.fontInfo().pointSizeF():.1f}pt; }}")
    return widget


class WholeNote(QLabel):
    """Wrapped plain text that always gets the height it needs, which a dock does not grant."""

    def __init__(self, name: str, least_lines: int = 0) -> None:
        super().__init__(objectName=name, textFormat=Qt.TextFormat.PlainText, wordWrap=True)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self._least_lines = least_lines
        self._fit()

    def setText(self, text: str) -> None:
        if text != self.text():
            super().setText(text)
            self._fit()

    def resizeEvent(self, event: object) -> None:
        self._fit()

    def height_of(self, text: str) -> int:
        # Before the first layout the width is Qt's small default.
        room = QRect(0, 0, max(self.contentsRect().width(), _LEAST_WIDTH) - _FRAME, 0)
        return self.fontMetrics().boundingRect(room, Qt.TextFlag.TextWordWrap, text).height()

    def _fit(self) -> None:
        least = self._least_lines * self.fontMetrics().lineSpacing()
        self.setFixedHeight(max(self.height_of(self.text()), least) + _FRAME)


def yielding(view: QWidget, lines: int) -> None:
    """Let a list shrink to this many lines before its tab starts to scroll."""
    view.setMinimumHeight(lines * view.fontMetrics().height())
    view.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Ignored)


def folded(title: str, name: str, *parts: QWidget | QLayout) -> QgsCollapsibleGroupBoxBasic:
    """Return a group that starts folded."""
    group = QgsCollapsibleGroupBoxBasic(title)
    group.setObjectName(name)
    column(group, *parts, margin=4)
    group.setCollapsed(True)
    return group


def tip(text: str) -> str:
    """Return a tooltip that wraps, and shows the text as it is."""
    return f"<p>{html.escape(text).replace(chr(10), '<br>')}</p>" if text else ""


def narrow(combo: QComboBox, characters: int = 8) -> QComboBox:
    """Keep a long entry from widening the dock."""
    combo.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    combo.setMinimumContentsLength(characters)
    return combo


def row(*parts: QWidget | None, wide: QWidget | None = None) -> QHBoxLayout:
    """Return a row, in which None is a gap that stretches; so does `wide`."""
    layout = QHBoxLayout()
    layout.setSpacing(3)
    for part in parts:
        if part is None:
            layout.addStretch()
        else:
            layout.addWidget(part, int(part is wide))
    return layout


def column(owner: QWidget, *parts: QWidget | QLayout, margin: int = 6) -> QVBoxLayout:
    layout = QVBoxLayout(owner)
    layout.setContentsMargins(margin, margin, margin, margin)
    layout.setSpacing(4)
    for part in parts:
        if isinstance(part, QLayout):
            layout.addLayout(part)
        else:
            layout.addWidget(part)
    return layout


def panel(*parts: QWidget | QLayout) -> QWidget:
    """Return a column without margins as one widget, which can be hidden or disabled."""
    holder = QWidget()
    column(holder, *parts, margin=0)
    return holder


def ask_for_file(parent: QWidget, title: str, offered: Path, kinds: str) -> Path | None:
    """Return the file to write, with an extension of the filter `kinds`, or None if cancelled."""
    typed = QFileDialog.getSaveFileName(parent, title, str(offered), kinds)[0]
    if not typed:
        return None
    path = Path(QgsFileUtils.addExtensionFromFilter(typed, kinds))
    if path != Path(typed) and path.exists():  # the dialog did not ask about this one
        raise InputError(tr("{} exists. Choose it to replace it.").format(path))
    return path


class Pages(QTabWidget):
    """A tab widget with compact tabs."""

    def __init__(self, name: str) -> None:
        super().__init__(objectName=name, documentMode=True)
        self.setStyleSheet("QTabBar::tab { padding: 4px 7px; min-width: 0; }")

    def add_on_demand(self, title: str, make: Callable[[], QWidget]) -> None:
        """Add a page that is imported and built when it is first shown."""
        self.addTab(_OnDemand(make), title)


class _OnDemand(QWidget):
    def __init__(self, make: Callable[[], QWidget]) -> None:
        super().__init__()
        self._make = make

    def showEvent(self, event: object) -> None:
        if self.layout() is None:
            column(self, self._make(), margin=0)


def scrolling(widget: QWidget) -> QScrollArea:
    area = QScrollArea()
    area.setWidgetResizable(True)
    area.setFrameShape(QFrame.Shape.NoFrame)
    area.setWidget(widget)
    return area
