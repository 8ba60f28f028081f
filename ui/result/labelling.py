"""Labelling a validation sample point by point, with every map of classes hidden."""

from __future__ import annotations

import math

import numpy as np
from qgis.core import (
    QgsCategorizedSymbolRenderer,
    QgsGeometry,
    QgsMapLayer,
    QgsPointXY,
    QgsRasterLayer,
    QgsRectangle,
    QgsVectorLayer,
    QgsWkbTypes,
)
from qgis.gui import QgsMapToolPan, QgsRubberBand
from qgis.PyQt.QtCore import QObject, pyqtSignal
from qgis.PyQt.QtGui import QColor

from ...algorithms.layers.rasters import crs_of
from ...algorithms.resources import tr
from ...core.accuracy.transitions import classes_behind
from ...core.base.errors import InputError
from ...core.rasters.geotiff import holds_a_result
from ...core.rasters.grid import Grid
from ...core.targets.legend import label_key
from ..live.layer import LiveLayer
from ..services import Services
from ..state.layer_order import set_visible
from ..state.lifetime import AtEnd, lend_tool
from ..state.project_layers import holds_values, is_paletted, moved
from ..state.workbench import reported
from .checking import MapCheck
from .points import require_lasting

_VIEW_CELLS = 50  # across the first view; after that the user's own zoom is kept
_RING_CELLS = 3


class Labelling(QObject):
    """Steps through the points. The map is hidden, or the labels would tend to agree with it."""

    changed = pyqtSignal()

    def __init__(self, services: Services, check: MapCheck) -> None:
        super().__init__(services.workbench)
        self.workbench, self._canvas, self._check = services.workbench, services.canvas, check
        self.position: int | None = None  # among the labels; None when not labelling
        self.labels: list[str] = []  # as `Points.labels`
        self.dates = 1
        self.date_on_show = 0
        self.choices: list[str] = []  # the classes, and then any others that were given
        self._were_visible: dict[str, bool] = {}  # by the layers that labelling has switched
        self._earlier_view = QgsRectangle()
        self._mark: QgsRubberBand | None = None
        self._pan = QgsMapToolPan(self._canvas)
        AtEnd(self, self.stop)
        lend_tool(self, self._pan)
        check.outdated.connect(self.stop)
        self.workbench.runs.added.connect(self._hide_maps)
        self.workbench.maps.changed.connect(self._hide_maps)

    @property
    def is_active(self) -> bool:
        return self.position is not None

    @reported
    def start(self) -> None:
        """Go on after the last labelled point, or else with the first that was skipped."""
        check = self._check
        if self.is_active or not (check.source and check.points and check.points_layer):
            return
        require_lasting(check.points_layer)
        self.labels, self.dates, self.choices = check.points.labels, check.points.dates, []
        if not self.labels:
            raise InputError(tr("“{}” has no points.").format(check.points_layer.name()))
        check.job.cancel()
        # A class that was drawn may be missing from the map, and still be on the ground.
        is_own = check.training_layer is self.workbench.areas.layer is not None
        drawn = [entry.name for entry in self.workbench.areas.classes if is_own or self.dates > 1]
        names = check.source.legend.names
        if self.dates > 1:
            names = [entry.name for entry in classes_behind(check.source.legend)]
        offered = drawn if {*map(label_key, names)} <= {*map(label_key, drawn)} else names
        for name in (*offered, *filter(None, self.labels)):
            self._choice(name)
        reached = max((i + 1 for i, label in enumerate(self.labels) if label), default=0)
        self._earlier_view = self._canvas.extent()
        self._canvas.setMapTool(self._pan)
        self.position = self._next_blank(reached) or 0
        self._hide_maps()
        self._show_image()
        self._show(self.position)
        self._zoom()

    def stop(self) -> None:
        """End labelling, and bring back the view and the layers."""
        if not self.is_active:
            return
        self.position, project = None, self.workbench.project
        self._unmark()
        self._canvas.setExtent(self._earlier_view)
        for layer in filter(None, map(project.mapLayer, self._were_visible)):
            set_visible(project, layer, self._were_visible[layer.id()])
        self._were_visible = {}
        if layer := self._check.points_layer:
            layer.reload()  # for an open attribute table
        self._canvas.refresh()
        self.changed.emit()

    @reported
    def give(self, name: str) -> None:
        """Label the point and go to the next without a label. The last one ends the labelling."""
        if self.position is not None and label_key(name) is not None:
            self._write(self.position, self._choice(name))
            self._go_on(self._next_blank(self.position + 1, wrap=False))

    @reported
    def clear(self) -> None:
        if self.position is not None:
            self._write(self.position, "")
            self.changed.emit()

    def forward(self) -> None:
        """Go to the next point, and leave this one as it is."""
        if self.position is not None:
            self._go_on(self.position + 1 if self.position + 1 < len(self.labels) else None)

    def back(self) -> None:
        if self.position is not None:
            self._show(max(self.position - 1, 0))

    def recentre(self) -> None:
        if self.position is not None:
            self._show(self.position)

    def flip(self) -> None:
        """Show the image of the other date."""
        self._show_date(1 - self.date_on_show)
        self.changed.emit()

    @property
    def can_flip(self) -> bool:
        return self.dates > 1 and bool(self.workbench.results.ids.dates)

    def _show_date(self, date: int) -> None:
        if self.can_flip:
            dates, self.date_on_show = self.workbench.results.ids.dates, date
            # A raster of both dates, such as an elevation, would cover the images.
            for layer in filter(None, map(self.workbench.project.mapLayer, {*dates[0], *dates[1]})):
                self._switch(layer, layer.id() not in dates[1 - date])

    def _switch(self, layer: QgsMapLayer, is_visible: bool) -> None:
        project = self.workbench.project
        self._were_visible.setdefault(layer.id(), layer in project.layerTreeRoot().checkedLayers())
        set_visible(project, layer, is_visible)

    def _choice(self, name: str) -> str:
        """Return the known spelling of a class, which is added to the choices if it is new."""
        known = next((it for it in self.choices if label_key(it) == label_key(name)), None)
        if known is None:
            self.choices.append(known := " ".join(name.split()))
        return known

    def _write(self, position: int, label: str) -> None:
        self._check.label(position, label)
        self.labels[position] = label

    def _next_blank(self, start: int, wrap: bool = True) -> int | None:
        order = [*range(start, len(self.labels)), *range(start * wrap)]
        return next((position for position in order if not self.labels[position]), None)

    def _go_on(self, position: int | None) -> None:
        if position is None:
            self.stop()
        else:
            self._show(position)

    @reported
    def _show(self, position: int) -> None:
        source, points, canvas = self._check.source, self._check.points, self._canvas
        if not (source and points):
            return
        self.position = position
        self._unmark()
        self._show_date(position % self.dates)
        self.changed.emit()
        point, grid = points.geometry(position), source.grid
        if point.isEmpty():
            number = position // self.dates + 1
            raise InputError(tr("Point {} has no place. Skip it.").format(number))
        crs, project = crs_of(grid.crs), self.workbench.project
        mark = moved(_mark(point, grid), crs, canvas.mapSettings().destinationCrs(), project)
        canvas.setCenter(mark.boundingBox().center())
        self._mark = QgsRubberBand(canvas, QgsWkbTypes.GeometryType.LineGeometry)
        self._mark.setColor(QColor("yellow"))
        self._mark.setSecondaryStrokeColor(QColor(0, 0, 0, 150))
        self._mark.setWidth(1)
        self._mark.setToGeometry(mark, None)
        canvas.refresh()

    def _zoom(self) -> None:
        if self._mark is not None:
            view = self._mark.asGeometry().boundingBox()
            view.scale(_VIEW_CELLS / (2 * _RING_CELLS))
            self._canvas.setExtent(view)

    def _unmark(self) -> None:
        if self._mark is not None:
            self._canvas.scene().removeItem(self._mark)
            self._mark = None

    def _hide_maps(self, *signal_arguments: object) -> None:
        project = self.workbench.project
        for layer in project.layerTreeRoot().checkedLayers() if self.is_active else ():
            if self._gives_away(layer):
                self._switch(layer, False)

    def _show_image(self) -> None:
        """Tick the first input if nothing is left to look at."""
        project = self.workbench.project
        if not project.layerTreeRoot().checkedLayers():
            for layer in map(project.mapLayer, self.workbench.inputs.ids[:1]):
                set_visible(project, layer, True)

    def _gives_away(self, layer: QgsMapLayer) -> bool:
        if isinstance(layer, LiveLayer):
            return layer.live_map.is_of_model or self.dates > 1  # it shows the earlier date
        if isinstance(layer, QgsRasterLayer) and holds_values(layer):
            is_result = layer.id() not in self.workbench.inputs.ids and holds_a_result(
                layer.source()
            )
            if is_result or is_paletted(layer):
                return True
        if isinstance(layer, QgsVectorLayer) and isinstance(
            layer.renderer(), QgsCategorizedSymbolRenderer
        ):
            return True
        ids = self.workbench.results.ids
        own = ids.map, ids.validation_points, ids.naming_areas
        return layer.id() in (*own, self.workbench.areas.layer_id)


def _mark(point: QgsGeometry, grid: Grid) -> QgsGeometry:
    """Return the outline of the cell under a point, and a ring by which to find it."""
    centre = point.centroid().asPoint()
    column, row = np.floor(grid.to_cells(np.array(centre.x()), np.array(centre.y())))
    angles = np.linspace(0, 2 * math.pi, 49)
    square = np.array([[0, 1, 1, 0, 0], [0, 0, 1, 1, 0]])
    ring = 0.5 + _RING_CELLS * np.array([np.cos(angles), np.sin(angles)])
    lines = (grid.to_map(column + across, row + down) for across, down in (square, ring))
    return QgsGeometry.fromMultiPolylineXY([list(map(QgsPointXY, x, y)) for x, y in lines])
