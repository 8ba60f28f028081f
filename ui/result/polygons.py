"""Results as polygons: an answer for each field or zone, and the outlines of a saved map."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import Callable

from qgis.core import QgsMapLayerProxyModel, QgsVectorLayer
from qgis.PyQt.QtCore import pyqtSignal
from qgis.PyQt.QtWidgets import QCheckBox, QComboBox, QFormLayout, QWidget

from ...algorithms.resources import tr
from ...core.base.map_options import PER_AREAS, OutlineOptions, ZoneOptions
from ..services import Services
from ..state.history import kept_copy
from ..state.job import Job, Values
from ..state.layer_order import insert_on_top
from ..state.workbench import reported
from ..widgets.basics import WholeNote, button, column, narrow, panel, row, small_text, tip
from ..widgets.form import spin_box
from ..widgets.job_view import JobView
from ..widgets.layer_boxes import LayerBox, field_box
from ..widgets.result_files import ask_for_result, usual_folder


class PolygonsPanel(QWidget):
    map_chosen = pyqtSignal(object)  # its layer, or None

    def __init__(self, services: Services) -> None:
        super().__init__()
        self.workbench, self._handoff, self.job = services.workbench, services.handoff, Job(self)
        self._zones_id, self._status = "", small_text(WholeNote("polygons_status"))
        self._outlines = self._outline_controls()
        view = JobView(self.job, "polygons")
        column(
            self, self._zone_controls(), self._outlines, view, self._status, margin=2
        ).addStretch()
        for owner in (self.workbench.runs, self.workbench.results, self.job):
            owner.changed.connect(self._refresh)
        self._refresh()

    def _zone_controls(self) -> QWidget:
        polygons = QgsMapLayerProxyModel.Filter.PolygonLayer
        self._zones = LayerBox("zones", polygons, tr("Choose polygons"), lambda: self._zones_id)
        self._zones.activated.connect(self._choose_zones)
        self._declared, self._per_area = field_box("declared_field"), narrow(QComboBox())
        self._declared.setAllowEmptyFieldName(True)
        self._declared.setToolTip(tip(tr("Zones whose class here differs are flagged.")))
        self._per_area.addItems(list(map(tr, PER_AREAS)))
        self._per_area.setToolTip(tip(tr(ZoneOptions.per_area.help)))
        why, text = tr("Zonal statistics of the model on show"), tr("Answer for each zone…")
        self._answer = button("summarise_zones", "mActionFileSaveAs", why, self._summarise, text)
        self._form = QFormLayout()
        self._form.addRow(tr("Fields or zones"), self._zones)
        self._form.addRow(tr("Declared class"), self._declared)
        self._form.addRow(tr("Values are per"), self._per_area)
        return panel(self._form, row(self._answer, None))

    def _outline_controls(self) -> QWidget:
        rasters, results = QgsMapLayerProxyModel.Filter.RasterLayer, self.workbench.results
        self._map = LayerBox("outlined_map", rasters, tr("None yet"), lambda: results.ids.map)
        self._map.activated.connect(lambda _: self.map_chosen.emit(self._map.currentLayer()))
        self._least = spin_box("least_patch", OutlineOptions.min_cells)
        self._rounding = QCheckBox(tr("Round the outlines"), objectName="round_outlines")
        self._rounding.setToolTip(tip(tr(OutlineOptions.round_outlines.help)))
        why, text = tr("One polygon for each patch of this map"), tr("Map as polygons…")
        self._trace = button("map_to_polygons", "mActionFileSaveAs", why, self._outline, text)
        form = QFormLayout()
        form.addRow(tr("Map"), self._map)
        form.addRow(tr("Smallest patch, in cells"), row(self._least, None))
        form.addRow(self._rounding)
        column(holder := QWidget(), form, row(self._trace, None), margin=0).insertSpacing(0, 12)
        return holder

    def _choose_zones(self) -> None:
        self._zones_id = self._zones.layer_id
        self._declared.setLayer(self._zones.currentLayer())
        self._refresh()

    @reported
    def _summarise(self) -> None:
        run, _ = self.workbench.runs.with_stack()
        model, has_classes = run.model, run.model.target.legend is not None
        parameters = {
            **self._handoff.raster_parameters(run),
            "ZONES": self._zones.layer_id,
            "DECLARED_FIELD": (has_classes and self._declared.currentField()) or None,
            "PER_AREA": self._per_area.currentIndex(),
            "CHECK_INPUTS": False,  # the dock has checked the run's rasters already
        }
        self._run_tool(
            "summarise_zones", "zones", lambda: {"MODEL": kept_copy(model), **parameters}
        )

    @reported
    def _outline(self) -> None:
        parameters = {
            "MAP": self.workbench.results.ids.map,
            "MIN_CELLS": self._least.value(),
            "ROUND_OUTLINES": self._rounding.isChecked(),
        }
        self._run_tool("map_to_polygons", "polygons", lambda: parameters)

    def _run_tool(self, key: str, name: str, parameters: Callable[[], Values]) -> None:
        """Ask for a file and fill it. `parameters` is called on a thread."""
        offered = usual_folder() / f"{name}.gpkg"
        if path := ask_for_result(self, tr("Save the polygons"), offered, "GeoPackage (*.gpkg)"):
            given = {"OUTPUT": str(path)}
            title, add = tr("Writing the polygons"), partial(self._add_layer, path)
            self.job.run_tool(title, key, lambda _: [{**parameters(), **given}], add)

    def _add_layer(self, path: Path, results: list[Values]) -> None:
        insert_on_top(self.workbench.project, QgsVectorLayer(results[0]["OUTPUT"], path.stem))
        self._status.setText(tr("Saved as {}, and added to the layers.").format(path.name))

    def _refresh(self) -> None:
        run, project = self.workbench.runs.current, self.workbench.project
        has_classes, is_idle = run is None or run.model.target.legend is not None, not self.job.busy
        for widget, is_shown in ((self._declared, has_classes), (self._per_area, not has_classes)):
            widget.setVisible(is_shown)
            self._form.labelForField(widget).setVisible(is_shown)
        self._answer.setEnabled(bool(run and run.stack and self._zones_id) and is_idle)
        has_map = project.mapLayer(self.workbench.results.ids.map) is not None
        self._map.refresh()
        self._outlines.setVisible(has_classes or has_map)
        self._trace.setEnabled(has_map and is_idle)
        hint = (
            "Train or open a model first." if run is None else "To outline the map, save it first."
        )
        self._status.setText(tr(hint) if has_classes and not has_map else "")
