"""Icons and translations."""

from __future__ import annotations

from pathlib import Path

from qgis.PyQt.QtCore import QCoreApplication
from qgis.PyQt.QtGui import QIcon

RESOURCES = Path(__file__).parents[1] / "resources"


def icon_path(name: str = "terraglass") -> str:
    return str(RESOURCES / "icons" / f"{name}.svg")


def icon(name: str = "terraglass") -> QIcon:
    return QIcon(icon_path(name))


def tr(text: str) -> str:
    return QCoreApplication.translate("Terraglass", text)
