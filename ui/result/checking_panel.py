"""The steps from a saved map to its accuracy: draw points, label them, and read the estimates."""

from __future__ import annotations

from pathlib import Path

from qgis.core import QgsMapLayerProxyModel, QgsProcessing
from qgis.gui import QgsSpinBox
from qgis.PyQt.QtCore import QUrl
from qgis.PyQt.QtGui import QDesktopServices, QShowEvent
from qgis.PyQt.QtWidgets import QHBoxLayout, QLabel, QWidget

from ...algorithms.layers.rasters import file_of
from ...algorithms.resources import tr
from ...core.base.wording import counted
from ..services import Services
from ..state.lifetime import Soon
from ..state.workbench import reported
from ..widgets.basics import WholeNote, button, column, panel, row, small_text, tip
from ..widgets.job_view import JobView
from ..widgets.layer_boxes import LayerBox
from ..widgets.result_files import ask_for_result, usual_folder
from .checking import MapCheck
from .estimates import EstimatesView
from .labelling import Labelling
from .points import is_temporary

_MOST_POINTS = 10_000  # more could not be labelled by hand; the toolbox allows them


class CheckingPanel(QWidget):
    def __init__(self, services: Services, check: MapCheck, labelling: Labelling) -> None:
        super().__init__()
        self.workbench, self._handoff = services.workbench, services.handoff
        self._check, self._labelling = check, labelling
        self._hint = small_text(WholeNote("check_hint"))
        self._estimates, self._job = EstimatesView(), JobView(check.job, "check")
        why = tr("Add the map and the points that were open when this project was last closed")
        self._recover = button("recover_sample", "", why, check.recover, tr("Recover the sample"))
        why = tr("Visit each point with the map hidden, and say what is there")
        self._label = button(
            "label_points", "mActionStart", why, labelling.start, tr("Label the points")
        )
        self._drawing, self._reports = self._drawing_row(), self._report_row()
        layout = column(
            self,
            self._layer_row(),
            self._hint,
            self._drawing,
            row(self._recover, self._label, None, self._reports),
            self._job,
            self._estimates,
            margin=2,
        )
        layout.setStretchFactor(self._estimates, 1)
        layout.addStretch()
        self.update_soon = Soon(self, self._update)
        for signal in (check.outdated, labelling.changed):
            signal.connect(self.update_soon.request)
        for signal in (check.changed, check.job.changed, labelling.changed):
            signal.connect(self._refresh)
        self._refresh()

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()
        self.update_soon.request()

    def _update(self) -> None:
        if self.isVisible() and not self._labelling.is_active:
            self._check.update()

    def _layer_row(self) -> QHBoxLayout:
        results, kinds, check = self.workbench.results, QgsMapLayerProxyModel.Filter, self._check
        self._maps = LayerBox(
            "checked_map", kinds.RasterLayer, tr("None yet"), lambda: results.ids.map
        )
        self._points = LayerBox(
            "validation_points",
            kinds.PointLayer,
            tr("A new sample"),
            lambda: results.ids.validation_points,
        )
        self._maps.setToolTip(tip(tr("A saved map of classes, from any classifier.")))
        self._points.setToolTip(tip(tr("A sample stays valid when the map is improved.")))
        self._maps.activated.connect(lambda _: check.use_map(self._maps.currentLayer()))
        self._points.activated.connect(lambda _: check.use_points(self._points.currentLayer()))
        layout = row(QLabel(tr("Map")), self._maps, QLabel(tr("Points")), self._points)
        for box in (self._maps, self._points):
            layout.setStretchFactor(box, 1)
        return layout

    def _drawing_row(self) -> QWidget:
        self._count = QgsSpinBox()
        self._count.setObjectName("point_count")
        self._count.setRange(1, _MOST_POINTS)
        self._count.setClearValueMode(QgsSpinBox.ClearValueMode.MinimumValue, tr("Automatic"))
        why = "Automatic is enough for an overall accuracy within about 4 percentage points."
        self._count.setToolTip(tip(tr(why)))
        why = tr("Draw random points in each class of the map")
        icon = "mAlgorithmRandomPointsWithinExtent"
        draw = button("draw_sample", icon, why, self._draw, tr("Draw a sample…"))
        return panel(row(draw, None, QLabel(tr("Number")), self._count))

    def _report_row(self) -> QWidget:
        why = tr("Open every figure, with the confusion matrix, in the web browser")
        report = button("full_report", "", why, self._open_report, tr("Full report"))
        why = tr("Save the report and the tables as files, in Processing")
        export = button("export_accuracy", "", why, self._export, tr("Export…"))
        return panel(row(report, export))

    @reported
    def _draw(self) -> None:
        beside = Path(file_of(self._check.map_layer))
        folder = usual_folder() if is_temporary(beside) else beside.parent
        offered = folder / f"{beside.stem}_points.gpkg"
        self._count.interpretText()
        count = self._count.value()
        if path := ask_for_result(self, tr("Save the sample"), offered, "GeoPackage (*.gpkg)"):
            self._check.draw(path, count if count > 1 else None)

    def _open_report(self) -> None:
        self._check.write_report(lambda path: QDesktopServices.openUrl(QUrl.fromLocalFile(path)))

    def _export(self) -> None:
        table = {"TABLE": QgsProcessing.TEMPORARY_OUTPUT}
        self._handoff.open(self._check.tool, {**self._check.report_parameters(), **table})

    def _refresh(self) -> None:
        check = self._check
        if self._labelling.is_active:
            return
        self._maps.refresh()
        self._points.refresh()
        labels = check.points.labels if check.points else []
        blank = labels.count("")
        self._hint.setText(self._hint_text())
        self._recover.setVisible(check.unsaved_sample() is not None)
        self._drawing.setVisible(check.map_layer is not None and check.points_layer is None)
        self._drawing.setEnabled(check.source is not None and not check.job.busy)
        self._label.setVisible(check.points is not None)
        going_on = tr("Go on labelling") if blank else tr("Review labels")
        self._label.setText(tr("Label the points") if blank == len(labels) else going_on)
        self._estimates.show_assessment(check.assessment)
        self._reports.setVisible(check.assessment is not None)

    def _hint_text(self) -> str:
        check = self._check
        if unsaved := check.unsaved_sample():
            return tr("The project was closed without its sample, {}.").format(unsaved[1].name)
        if check.map_layer is None:
            return tr("Save the map first, or choose a map of classes.")
        if check.points_layer is None:
            return tr("Random points that you label give the accuracy and the areas to publish.")
        if check.points is None:
            return ""
        points = counted(len(check.points.labels) // check.points.dates, "point")
        return tr("{:,} of {} have a label.").format(check.points.finished, points)
