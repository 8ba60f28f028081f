"""Retake the manual's screenshots of the dock, in the real desktop, on the sample project."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import Any

from PIL import Image

from in_desktop import call_in_desktop
from qgis_profile import ROOT

_WINDOW, _GAP = (1280, 768), 8


def take(user: Any, folder: str) -> None:
    from dock_user import pause

    _arrange(user)
    user.click("brush_tool")
    pause(300)
    _save(_grab(user.iface.mainWindow()), folder, "dock")
    user.widget("smooth")  # unfolds its group
    _save(_tabs(user, "Data", "Draw", "Train"), folder, "dock-tabs")
    _save(_tabs(user, "Network"), folder, "dock-network")
    _save(_tabs(user, "Scatter plot", "Signatures"), folder, "dock-features")


def take_dark(user: Any, folder: str) -> None:
    from dock_user import pause

    _arrange(user)
    user.tick("map_list", "H3")
    user.widget("snapshot_slider").setValue(8)
    user.settle()
    pause(300)
    _save(_grab(user.iface.mainWindow()), folder, "dock-dark")


def _arrange(user: Any) -> None:
    from qgis.PyQt.QtCore import Qt
    from qgis.PyQt.QtWidgets import QDockWidget, QToolBar

    window = user.iface.mainWindow()
    window.findChild(QDockWidget, "Browser").hide()
    kept = ("mFileToolBar", "mMapNavToolBar")
    for toolbar in window.findChildren(QToolBar, options=Qt.FindChildOption.FindDirectChildrenOnly):
        toolbar.setVisible(toolbar.objectName() in kept)
    window.statusBar().hide()
    window.resize(*_WINDOW)
    user.open_dock()
    window.resizeDocks([window.findChild(QDockWidget, "Layers")], [230], Qt.Orientation.Horizontal)
    user.settle()
    user.click("sample_project")
    user.settle()


def _tabs(user: Any, *titles: str) -> Image.Image:
    from dock_user import pause

    dock, pictures = user.plugin.dock, []
    for title in titles:
        user.open_tab(title)
        pause(300)
        user.wait_for_views()
        pictures.append(_grab(dock))
    return _side_by_side(pictures)


def _side_by_side(pictures: list[Image.Image]) -> Image.Image:
    width, height = pictures[0].size
    sheet = Image.new("RGB", ((width + _GAP) * len(pictures) - _GAP, height), "white")
    for position, picture in enumerate(pictures):
        sheet.paste(picture, (position * (width + _GAP), 0))
    return sheet


def _grab(widget: Any) -> Image.Image:
    from dock_user import rgb_of

    return Image.fromarray(rgb_of(widget.grab().toImage()))


def _save(image: Image.Image, folder: str, name: str) -> None:
    few_colours = image.quantize(256, Image.Quantize.FASTOCTREE, dither=Image.Dither.NONE)
    few_colours.save(Path(folder, f"{name}.png"), optimize=True)


if __name__ == "__main__":
    images = sys.argv[1] if sys.argv[1:] else str(ROOT / "docs/images")
    call_in_desktop(__file__, "take", images)
    call_in_desktop(__file__, "take_dark", images, theme="Night Mapping")
