"""Small pieces that every panel builds with."""

from __future__ import annotations

import html
from typing import Callable

from qgis.core import QgsApplication
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtGui import QColor, QIcon, QPixmap
from qgis.PyQt.QtWidgets import (
    QComboBox,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QScrollArea,
    QSizePolicy,
    QToolButton,
    QVBoxLayout,
    QWidget,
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
    """`name` is its object name, for scripts and tests."""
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


def note(text: str = "") -> QLabel:
    """Wrapped plain text, so that a user's names stay text."""
    label = QLabel(text)
    label.setTextFormat(Qt.TextFormat.PlainText)
    label.setWordWrap(True)
    label.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
    policy = label.sizePolicy()
    policy.setHeightForWidth(True)
    label.setSizePolicy(policy)
    return label


def tip(text: str) -> str:
    """A tooltip that wraps, and shows the text as it is."""
    return f"<p>{html.escape(text).replace(chr(10), '<br>')}</p>" if text else ""


def narrow(combo: QComboBox, characters: int = 8) -> QComboBox:
    """A long entry must not widen the dock."""
    combo.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    combo.setMinimumContentsLength(characters)
    return combo


def row(*parts: QWidget | None, wide: QWidget | None = None) -> QHBoxLayout:
    """None is a gap that stretches; so does `wide`."""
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


def scrolling(widget: QWidget) -> QScrollArea:
    area = QScrollArea()
    area.setWidgetResizable(True)
    area.setFrameShape(QFrame.Shape.NoFrame)
    area.setWidget(widget)
    return area
