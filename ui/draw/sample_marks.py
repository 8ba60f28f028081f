"""Marks on the map for the samples that are selected in the feature space."""

from __future__ import annotations

import numpy as np
from qgis.core import QgsGeometry, QgsPointXY, QgsWkbTypes
from qgis.gui import QgsMapCanvas, QgsRubberBand

from ...algorithms.layers.rasters import crs_of
from ...core.base.rows import thinned
from ...core.rasters.grid import Grid, reproject
from ..widgets.painting import MARK

_MOST_MARKS = 2_000
_LEAST_VIEW = 30  # cells on each side of the samples


class SampleMarks:
    def __init__(self, canvas: QgsMapCanvas) -> None:
        self._canvas = canvas
        self._band: QgsRubberBand | None = None

    def show(self, positions: np.ndarray, grid: Grid) -> None:
        """Mark the samples, or an even share of very many."""
        self.clear()
        points = self._on_canvas(thinned(positions, _MOST_MARKS), grid)
        if points:
            self._band = QgsRubberBand(self._canvas, QgsWkbTypes.GeometryType.PointGeometry)
            self._band.setIcon(QgsRubberBand.IconType.ICON_FULL_BOX)
            self._band.setIconSize(4)
            self._band.setColor(MARK)
            self._band.setToGeometry(QgsGeometry.fromMultiPointXY(points), None)

    def zoom_to(self, positions: np.ndarray, grid: Grid) -> None:
        margin = _LEAST_VIEW * max(grid.cell_size)
        sides = zip(positions.min(axis=0) - margin, positions.max(axis=0) + margin)
        corners = self._on_canvas(np.stack(np.meshgrid(*sides), axis=-1).reshape(-1, 2), grid)
        if corners:
            self._canvas.setExtent(QgsGeometry.fromMultiPointXY(corners).boundingBox())
            self._canvas.refresh()

    def clear(self) -> None:
        if self._band is not None:
            self._canvas.scene().removeItem(self._band)
            self._band = None

    def _on_canvas(self, positions: np.ndarray, grid: Grid) -> list[QgsPointXY]:
        x, y = positions.T
        target = self._canvas.mapSettings().destinationCrs()
        if len(positions) and target != crs_of(grid.crs):
            x, y = reproject(x, y, grid.crs, target.toWkt())
        return [QgsPointXY(*point) for point in zip(x[np.isfinite(x)], y[np.isfinite(x)])]
