"""The live layers' values at a click, since QGIS's Identify passes over a plugin's layers."""

from __future__ import annotations

import html
import math
from collections.abc import Sequence
from functools import partial

import numpy as np
from qgis.core import QgsGeometry, QgsPointXY
from qgis.gui import QgsMapCanvas, QgsMapToolEmitPoint, QgsMapToolIdentify
from qgis.PyQt.QtCore import QEvent, QObject, QPoint, Qt, pyqtSignal
from qgis.PyQt.QtWidgets import QToolTip

from ...algorithms.layers.rasters import crs_of
from ...algorithms.resources import tr
from ...core.base.progress import Progress
from ...core.maps.evaluation import evaluate_window
from ...core.rasters.grid import Window
from ...core.views.live_maps import APPLICABILITY_MAP, LiveMap, MapKind, ModelMaps
from ...core.views.scene import Scene
from ..live.manager import LiveLayers
from ..state.lifetime import lend_tool, watch_events
from ..state.project_layers import moved
from ..state.workbench import Workbench, reported
from ..state.worker import Worker

Values = list[tuple[str, str]]  # maps' titles, and what each holds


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
            maps = dict.fromkeys(
                [*filter(_is_always_read, scene.maps.titles), *self.workbench.maps.shown]
            )
            work = partial(
                _values, scene, [m for m in maps if m in scene.maps.titles], point.asPoint()
            )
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


def _is_always_read(live_map: LiveMap) -> bool:
    is_detail = live_map == APPLICABILITY_MAP or live_map.name == "probabilities"
    return live_map.kind is MapKind.PRODUCT and not is_detail


def _values(
    scene: Scene[ModelMaps], maps: Sequence[LiveMap], at: QgsPointXY, progress: Progress
) -> Values:
    stack = scene.views.stack
    column, row = stack.grid.to_cells(np.array(at.x()), np.array(at.y()))
    if not stack.grid.holds(column, row):
        return []
    products, bands = zip(*scene.maps.products(maps, scene.predictor))
    cell = Window(int(column), int(row), 1, 1)
    results, inputs = evaluate_window(products, scene.maps.encoding, stack, cell, progress)
    if not inputs.valid.any():
        return []
    values = []
    for entry, product, band, result in zip(maps, products, bands, results):
        value, legend = result[band].item(), product.layout.legend
        names = dict(zip(legend.codes.tolist(), legend.names)) if legend else {}
        missing = math.isnan(value) or value == product.layout.nodata
        values.append(
            (scene.maps.titles[entry], "–" if missing else names.get(value, f"{value:.4g}"))
        )
    return values
