"""The live layers' values at a click, since QGIS's Identify passes over a plugin's layers."""

from __future__ import annotations

import html
from functools import partial

from qgis.core import QgsGeometry
from qgis.gui import QgsMapCanvas, QgsMapToolEmitPoint, QgsMapToolIdentify
from qgis.PyQt.QtCore import QEvent, QObject, QPoint, Qt, pyqtSignal
from qgis.PyQt.QtWidgets import QToolTip

from ...algorithms.layers.rasters import crs_of
from ...algorithms.resources import tr
from ...core.views.cell_values import Values, values_at
from ..live.manager import LiveLayers
from ..state.lifetime import lend_tool, watch_events
from ..state.project_layers import moved
from ..state.workbench import Workbench, reported
from ..state.worker import Worker


class Readout(QObject):
    """Answers clicks with its own tool and with Identify, and then follows the timeline."""

    changed = pyqtSignal(str)  # HTML

    def __init__(self, workbench: Workbench, live: LiveLayers, canvas: QgsMapCanvas) -> None:
        super().__init__(workbench)
        self.workbench, self._live, self._canvas = workbench, live, canvas
        self.tool = QgsMapToolEmitPoint(canvas)
        self._worker = Worker(self)
        self._place = QgsGeometry(), canvas.mapSettings().destinationCrs()
        lend_tool(self, self.tool)
        watch_events(self, canvas.viewport())
        workbench.runs.snapshot_changed.connect(self._read)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.MouseButtonRelease:
            canvas, tool = self._canvas, self._canvas.mapTool()
            identifying = isinstance(tool, QgsMapToolIdentify) and self._live.visible_maps()
            if event.button() == Qt.MouseButton.LeftButton and (tool is self.tool or identifying):
                point = canvas.getCoordinateTransform().toMapCoordinates(event.pos())
                self._place = QgsGeometry.fromPointXY(point), canvas.mapSettings().destinationCrs()
                self._read(canvas.viewport().mapToGlobal(event.pos()))
        return False

    @reported
    def _read(self, tip_at: QPoint | None = None) -> None:
        scene, (point, crs) = self._live.scene, self._place
        if scene is None:
            self._worker.cancel()
            self._place = QgsGeometry(), crs
            self.changed.emit("")
        elif not point.isNull():
            point = moved(point, crs, crs_of(scene.views.stack.grid.crs), self.workbench.project)
            work = partial(values_at, scene, self.workbench.maps.shown, *point.asPoint())
            self._worker.submit(work, partial(self._show, tip_at), self.workbench.warn)

    def _show(self, tip_at: QPoint | None, values: Values) -> None:
        rows = "".join(
            f"<tr><td>{html.escape(title)}&nbsp;&nbsp;</td><td><b>{html.escape(text)}</b></td></tr>"
            for title, text in values
        )
        table = f"<table>{rows}</table>" if rows else tr("No value here.")
        self.changed.emit(table)
        if tip_at is not None:
            QToolTip.showText(tip_at, table, self._canvas)
