"""Comparing the dock's rasters with another date, with Map change."""

from __future__ import annotations

from functools import partial
from pathlib import Path

from qgis.core import QgsMapLayer, QgsMapLayerProxyModel, QgsProcessing
from qgis.PyQt.QtCore import Qt, QUrl, pyqtSignal
from qgis.PyQt.QtGui import QDesktopServices
from qgis.PyQt.QtWidgets import QFormLayout, QTreeWidget, QTreeWidgetItem, QWidget

from ...algorithms.resources import tr
from ...core.base.errors import InputError
from ...core.base.map_options import ChangeOptions
from ...core.base.progress import Progress
from ...core.base.wording import counted
from ...core.rasters.geotiff import holds_a_result
from ..services import Services
from ..state.history import kept_copy
from ..state.job import Job, Values
from ..state.lifetime import Connections, Soon
from ..state.project_layers import holds_values, in_order_of_name, raster_layers
from ..state.records import TILINGS, Run
from ..state.workbench import reported
from ..widgets.basics import (
    WholeNote,
    button,
    check_state,
    column,
    panel,
    row,
    small_text,
    tip,
    yielding,
)
from ..widgets.form import spin_box
from ..widgets.job_view import JobView
from ..widgets.layer_boxes import LayerBox
from ..widgets.result_files import ask_for_result, paths_beside, show_results, usual_folder


class DatesPanel(QWidget):
    """The earlier date is that of the run on show, or else the ticked rasters."""

    compared = pyqtSignal(object)  # the layer of the map of change
    checking = pyqtSignal(object)  # the user wants its areas

    def __init__(self, services: Services) -> None:
        super().__init__()
        self.workbench, self.job = services.workbench, Job(self)
        self._later: set[str] = set()
        self._report = self._mask_id = ""
        self._hint = small_text(WholeNote("dates_hint"))
        self._list = QTreeWidget(
            objectName="later_rasters", headerHidden=True, rootIsDecorated=False
        )
        self._list.itemChanged.connect(self._tick)
        yielding(self._list, lines=4)
        rasters = QgsMapLayerProxyModel.Filter.RasterLayer
        self._mask = LayerBox("later_mask", rasters, tr("None"), lambda: self._mask_id)
        self._mask.activated.connect(lambda _: setattr(self, "_mask_id", self._mask.layer_id))
        self._mask.setToolTip(tip(tr("The later date's clouds. A product brings its own.")))
        self._least = spin_box("least_change", ChangeOptions.min_cells)
        why, text = tr("Map what changed, and save the maps"), tr("Compare with another date…")
        self._compare = button("compare_dates", "mActionFileSaveAs", why, self._ask, text)
        why = tr("Label random points on both dates, for areas with confidence bounds")
        check = button("check_change", "", why, self._check, tr("Estimate the areas"))
        why = tr("Open both images, the change, and each class's gain and loss")
        self._opener = button("change_report", "", why, self._open_report, tr("Report"))
        self._status = small_text(WholeNote("change_status"))
        self._results = panel(self._status, row(check, self._opener, None))
        options = QFormLayout()
        options.addRow(tr("Mask"), self._mask)
        options.addRow(tr("Smallest patch, in cells"), row(self._least, None))
        column(
            self,
            self._hint,
            self._list,
            options,
            row(self._compare, None),
            JobView(self.job, "dates"),
            self._results,
            margin=2,
        ).setStretchFactor(self._list, 1)
        self._results.hide()
        self._refresh_soon, signals = Soon(self, self._refresh), Connections(self)
        project, workbench = self.workbench.project, self.workbench
        for signal in (project.layersAdded, project.layersRemoved):
            signals.add(signal, self._refresh_soon.request)
        signals.add(project.cleared, self._forget_report)
        for owner in (workbench.runs, workbench.inputs, workbench.results, self.job):
            owner.changed.connect(self._refresh_soon.request)

    def showEvent(self, event: object) -> None:
        self._refresh()

    @property
    def _run(self) -> Run | None:
        """The run whose model names the changes."""
        run = self.workbench.runs.current
        is_usable = run and run.stack and run.model.target.class_count and not run.is_adapted
        return run if is_usable else None

    @property
    def _earlier(self) -> list[str]:
        if self._run:
            return list(self._run.layer_ids)
        # The dock may have ticked the later date too, since it lies on the same grid.
        return [it for it in self.workbench.inputs.ids if it not in self._later]

    @property
    def _change_map(self) -> QgsMapLayer | None:
        return self.workbench.project.mapLayer(self.workbench.results.ids.change_map)

    @reported
    def _ask(self) -> None:
        layers = in_order_of_name(filter(None, map(self.workbench.project.mapLayer, self._later)))
        later, earlier, run = [it.id() for it in layers], self._earlier, self._run
        if {*later} <= {*earlier}:
            raise InputError(tr("Tick the rasters of the later date in the list."))
        title, offered = tr("Save the map of change"), usual_folder() / "change.tif"
        path = ask_for_result(self, title, offered, "GeoTIFF (*.tif *.tiff)")
        if path is None:
            return
        beside = ("STRENGTH", "BEFORE_MAP", "AFTER_MAP") if run else ("STRENGTH",)
        paths = {"CHANGES" if run else "CHANGED": path, **paths_beside(path, beside)}
        masking = run.masking if run else self.workbench.inputs.options.masking
        has_mask = self.workbench.project.mapLayer(masking.layer_id) is not None
        parameters = {
            "BEFORE": earlier,
            "AFTER": later,
            "BEFORE_MASK": masking.layer_id if has_mask else None,
            "AFTER_MASK": self._mask.layer_id or None,
            "MASK_VALUES": masking.values,
            "FILL": masking.fill,
            "TILES": TILINGS.index(masking.tiles),
            "MIN_CELLS": self._least.value(),
            "CHECK_INPUTS": False,  # the dock has checked the run's rasters already
            "REPORT": QgsProcessing.TEMPORARY_OUTPUT,
            **{output: str(file) for output, file in paths.items()},
        }
        model = run.model if run else None

        def plan(progress: Progress) -> list[Values]:
            return [{**parameters, "MODEL": kept_copy(model) if model else None}]

        take = partial(self._take, list(paths.values()), [earlier, later])
        self.job.run_tool(tr("Comparing the dates"), "map_change", plan, take)

    def _take(self, paths: list[Path], dates: list[list[str]], results: list[Values]) -> None:
        layer, found = show_results(self.workbench.project, paths), results[0]
        # Training areas tell nothing of the later date, so points in them count too.
        training = {**self.workbench.results.ids.training, layer.id(): ""}
        self.workbench.results.use(
            dates=dates, change_map=layer.id(), training=training, validation_points=""
        )
        hectares, self._report = found["CHANGED_HA"], found["REPORT"]
        size = f"{hectares:,.1f} ha" if hectares else counted(found["CHANGED_CELLS"], "cell")
        self._status.setText(tr("{} shows {} of change.").format(paths[0].name, size))
        self._show_state()
        self.compared.emit(layer)

    def _check(self) -> None:
        self.checking.emit(self._change_map)

    def _forget_report(self) -> None:
        self._report = ""
        self._status.setText("")

    def _open_report(self) -> None:
        QDesktopServices.openUrl(QUrl.fromLocalFile(self._report))

    def _tick(self, item: QTreeWidgetItem) -> None:
        change = self._later.add if item.checkState(0) == check_state(True) else self._later.discard
        change(item.data(0, Qt.ItemDataRole.UserRole))
        self._show_state()

    def _refresh(self) -> None:
        if not self.isVisible():
            return
        self._list.clear()
        for layer in raster_layers(self.workbench.project):
            if holds_values(layer) and not holds_a_result(layer.source()):
                item = QTreeWidgetItem([layer.name()])
                item.setData(0, Qt.ItemDataRole.UserRole, layer.id())
                item.setCheckState(0, check_state(layer.id() in self._later))
                self._list.addTopLevelItem(item)
        self._show_state()

    def _show_state(self) -> None:
        self._compare.setEnabled(bool(self._earlier) and not self.job.busy)
        self._results.setVisible(self._change_map is not None)
        self._opener.setVisible(bool(self._report))  # a project does not keep that temporary file
        if not self._earlier:
            hint = "Tick the rasters of the earlier date under Data."
        elif self._run:
            hint = "Tick the later date: all of the model's inputs. The model names each change."
        else:
            hint = "Tick the later date. With a model of classes, you also learn what changed."
        self._hint.setText(tr(hint))
