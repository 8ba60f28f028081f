"""The buttons of the drawing tools, with the active tool's slider and hint."""

from __future__ import annotations

from functools import partial

from qgis.gui import QgsMapCanvas
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtGui import QHideEvent
from qgis.PyQt.QtWidgets import QLabel, QSizePolicy, QSlider, QToolButton, QWidget

from ...algorithms.resources import tr
from ..state.editor import AreaEditor
from ..widgets.basics import WholeNote, button, column, row, small_text, tip
from .brush import BrushTool, EraserTool
from .map_tools import AreaTool, CircleTool, GrowTool, PointTool, PolygonTool, SelectTool

_IDLE = "Pick a class and a tool, and mark examples on the map."
_TOOLS = {
    "polygon": (
        PolygonTool,
        "mActionCapturePolygon",
        "Click the corners and right-click to finish, or drag around the area.",
    ),
    "circle": (CircleTool, "mActionCircleCenterPoint", "Drag from the centre to the edge."),
    "point": (PointTool, "mActionCapturePoint", "Click a single cell."),
    "grow": (GrowTool, "mActionMapTips", "Click a cell to take the similar cells around it."),
    "brush": (BrushTool, "propertyicons/symbology", "Drag to paint the class over any other."),
    "eraser": (EraserTool, "console/iconClearConsole", "Drag to rub out parts of areas."),
    "select": (
        SelectTool,
        "mActionSelectRectangle",
        "Click or drag over areas. A number key then reassigns them, and Delete removes them.",
    ),
}


class DrawingTools(QWidget):
    def __init__(self, canvas: QgsMapCanvas, editor: AreaEditor) -> None:
        super().__init__()
        self._canvas = canvas
        self.tools = {name: kind(canvas, editor) for name, (kind, _, _) in _TOOLS.items()}
        self._buttons = {name: self._tool_button(name) for name in _TOOLS}
        self._hint = small_text(WholeNote("tool_hint"))
        tolerance = _SliderRow("grow_tolerance", tr("Strict"), tr("Loose"), 2, 100)
        tolerance.slider.setValue(round(100 * self.tools["grow"].tolerance))
        tolerance.slider.valueChanged.connect(self._set_tolerance)
        width = _SliderRow("brush_width", tr("Thin"), tr("Wide"), 2, 80)
        width.slider.setValue(self.tools["brush"].width)
        width.slider.valueChanged.connect(self._set_width)
        self._sliders = {tolerance: ("grow",), width: ("brush", "eraser")}
        buttons = row(*self._buttons.values())
        buttons.setSpacing(1)
        column(self, buttons, tolerance, width, self._hint, margin=0)
        self._show_tool("")

    def forget(self) -> None:
        """Drop whatever is half drawn."""
        for tool in self.tools.values():
            tool.forget()

    def hideEvent(self, event: QHideEvent) -> None:
        """End the drawing when its tab is left, but not when the window is minimised."""
        if not event.spontaneous():
            for tool in self.tools.values():
                self._canvas.unsetMapTool(tool)

    def _tool_button(self, name: str) -> QToolButton:
        _, icon, hint = _TOOLS[name]
        tool, title = self.tools[name], tr(name.title())
        made = small_text(
            button(f"{name}_tool", icon, tip(tr(hint)), partial(self._use, tool), title)
        )
        made.setCheckable(True)
        made.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextUnderIcon)
        made.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        tool.setToolName(title)
        tool.activated.connect(partial(self._show_tool, name))
        tool.deactivated.connect(partial(self._show_tool, ""))
        return made

    def _use(self, tool: AreaTool) -> None:
        if self._canvas.mapTool() is tool:
            self._canvas.unsetMapTool(tool)
        else:
            self._canvas.setMapTool(tool)
            self._canvas.setFocus()

    def _show_tool(self, active: str) -> None:
        for name, made in self._buttons.items():
            made.setChecked(name == active)
        for slider, names in self._sliders.items():
            slider.setVisible(active in names)
        self._hint.setText(tr(_TOOLS[active][2] if active else _IDLE))

    def _set_tolerance(self, hundredths: int) -> None:
        self.tools["grow"].tolerance = hundredths / 100

    def _set_width(self, pixels: int) -> None:
        self.tools["brush"].width = self.tools["eraser"].width = pixels


class _SliderRow(QWidget):
    def __init__(self, name: str, low: str, high: str, least: int, most: int) -> None:
        super().__init__()
        self.slider = QSlider(Qt.Orientation.Horizontal, minimum=least, maximum=most)
        self.slider.setObjectName(name)
        column(self, row(QLabel(low), self.slider, QLabel(high)), margin=0)
