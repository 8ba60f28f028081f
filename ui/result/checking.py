"""A saved map, its validation sample, and what the labelled points say about the map."""

from __future__ import annotations

import json
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Callable

from qgis.core import QgsMapLayer, QgsProcessing, QgsRasterLayer, QgsSettings, QgsVectorLayer
from qgis.PyQt.QtCore import QObject, pyqtSignal

from ...algorithms.layers.features import SourceLayer
from ...algorithms.layers.rasters import file_of, raster_of, raster_styles
from ...algorithms.resources import tr
from ...core.accuracy.assessment import Assessment, assess
from ...core.accuracy.change import ChangeAssessment, assess_dates
from ...core.accuracy.reference import Reference
from ...core.base.defaults import LABEL_FIELD
from ...core.base.errors import InputError
from ...core.base.progress import Progress
from ...core.rasters.class_map import ClassMap
from ..state.job import Job, Values
from ..state.layer_order import insert_above_images, insert_on_top, set_visible
from ..state.lifetime import Connections
from ..state.project_layers import FrozenAreas
from ..state.records import Options
from ..state.workbench import Workbench, reported
from .points import Points, is_sample, open_points

_UNSAVED = "terraglass/unsaved_sample"  # a project, with a map and points that its file lacks


class MapCheck(QObject):
    """Nothing is read until `update` is called, so a project opens without surveying its map."""

    changed = pyqtSignal()
    outdated = pyqtSignal()  # `update` has work to do

    def __init__(self, workbench: Workbench) -> None:
        super().__init__(workbench)
        self.workbench, self._project = workbench, workbench.project
        self._results, self.job = workbench.results, Job(self)
        self.source: ClassMap | None = None
        self.points: Points | None = None
        self.assessment: Assessment | ChangeAssessment | None = None
        self._signals, self._layers = Connections(self), Connections(self)
        self._watched: tuple[str | None, ...] = ()
        self._had_points = False  # since the project was opened
        project = self._project
        self._signals.add(project.cleared, partial(setattr, self, "_had_points", False))
        self._signals.add(project.layersRemoved, self._watch)
        self._results.changed.connect(self._watch)
        self._signals.add(project.layersAdded, self._adopt)
        self._signals.add(project.projectSaved, self._mark_saved)
        self._watch()

    @property
    def map_layer(self) -> QgsRasterLayer | None:
        return self._project.mapLayer(self._results.ids.map)

    @property
    def points_layer(self) -> QgsVectorLayer | None:
        return self._project.mapLayer(self._results.ids.validation_points)

    @property
    def training_layer(self) -> QgsVectorLayer | None:
        """The areas that the map learned from, or else the dock's. No point in them counts."""
        ids = self._results.ids
        return self._project.mapLayer(ids.training.get(ids.map, self.workbench.areas.layer_id))

    @property
    def is_of_change(self) -> bool:
        """Whether the map is one that the dock has made of two dates."""
        ids = self._results.ids
        return bool(ids.map) and ids.map == ids.change_map

    @property
    def tool(self) -> str:
        return "assess_change" if self.points and self.points.dates > 1 else "assess_accuracy"

    def use_map(self, layer: QgsRasterLayer | None) -> None:
        self._results.use(map=layer.id() if layer else "")
        self._forget_map()

    @reported
    def use_points(self, layer: QgsVectorLayer | None) -> None:
        if layer is not None and not is_sample(layer):
            self.changed.emit()
            raise InputError(
                tr(
                    "“{}” is not a validation sample. For other reference data, use Assess "
                    "accuracy in the Processing toolbox."
                ).format(layer.name())
            )
        self._results.use(validation_points=layer.id() if layer else "")

    def update(self) -> None:
        """Take the next step that is due: survey the map, read the points, or assess the map."""
        layer = self.map_layer
        if self.job.busy or layer is None:
            return
        if self.source is None:
            self._survey(layer)
        elif self.points is None and self.points_layer:
            self._read_points(self.points_layer, self.source)
        elif self.assessment is None and self.points and self.points.finished:
            self._assess(self.source, self.points)

    @reported
    def draw(self, path: Path, count: int | None) -> None:
        """Draw a sample into a new GeoPackage. Without `count`, it is sized as in the toolbox."""
        if path.exists():
            refusal = "“{}” exists, and may hold labels. Choose a new name."
            raise InputError(tr(refusal).format(path))
        given = {**self._map_parameters(), "COUNT": count, "OUTPUT": str(path)}
        title, tool = tr("Drawing the sample"), "validation_sample"
        self.job.run_tool(title, tool, lambda _: [given], partial(self._take_drawn, path))

    def label(self, position: int, label: str) -> None:
        """Write a point's label to its file, or raise."""
        layer, points = self.points_layer, self.points
        if layer and points:
            self.points = points.with_label(position, label, layer)
            self.assessment = None
            self.workbench.runs.set_sample_accuracy(self._results.ids.map, ())

    def report_parameters(self) -> Values:
        """Return what the `tool` needs for the same figures as the dock's."""
        points, report = self._results.ids.validation_points, QgsProcessing.TEMPORARY_OUTPUT
        given = {"MAP": self._results.ids.map, "REFERENCE": points, "REPORT": report}
        if self.tool == "assess_change":
            return given
        return {**self._map_parameters(), **given, "CLASS_FIELD": LABEL_FIELD}

    def write_report(self, then: Callable[[str], object]) -> None:
        """Call `then` with the path of a temporary copy of the full report."""
        title, tool, given = tr("Writing the report"), self.tool, self.report_parameters()
        shown = self.assessment.cautions if self.assessment else ()
        self.job.run_tool(title, tool, lambda _: [given], lambda it: then(it[0]["REPORT"]), shown)

    def unsaved_sample(self) -> tuple[Path, Path] | None:
        """Return the map and the points that this project had when it was closed unsaved."""
        stored = json.loads(QgsSettings().value(_UNSAVED, "") or "[null]")
        paths = tuple(map(Path, stored[1:]))
        if self._had_points or stored[0] != self._project.absoluteFilePath():
            return None
        is_wanted = self.map_layer is None or Path(file_of(self.map_layer)) == paths[0]
        return (paths[0], paths[1]) if is_wanted and all(map(Path.is_file, paths)) else None

    def recover(self) -> None:
        if paths := self.unsaved_sample():
            if self.map_layer is None:
                layer = QgsRasterLayer(str(paths[0]), paths[0].stem)
                insert_above_images(self._project, layer, above_live=False)
                self.use_map(layer)
            self._add_points(paths[1])

    def _map_parameters(self) -> Values:
        training = self.training_layer
        return {"MAP": self._results.ids.map, "TRAINING": training.id() if training else None}

    def _take_drawn(self, path: Path, outputs: list[Values]) -> None:
        warnings = self.job.warnings  # reading the points would clear them at once
        self._add_points(path)
        for warning in warnings:
            self.workbench.warn(warning)

    def _add_points(self, path: Path) -> None:
        layer = open_points(path)
        insert_on_top(self._project, layer)
        set_visible(self._project, layer, False)  # over the map, they would give its classes away
        self.use_points(layer)
        files = [self._project.absoluteFilePath(), file_of(self.map_layer), str(path)]
        QgsSettings().setValue(_UNSAVED, json.dumps(files))

    def _mark_saved(self) -> None:
        if self.points_layer:
            QgsSettings().remove(_UNSAVED)

    def _adopt(self, layers: list[QgsMapLayer]) -> None:
        """Take a sample that the user adds, unless the project names one."""
        sample = next(filter(is_sample, layers), None)
        if sample and self.map_layer and not self._results.ids.validation_points:
            self.use_points(sample)

    def _watch(self, *signal_arguments: object) -> None:
        raster, points = self.map_layer, self.points_layer
        self._had_points |= points is not None
        earlier, self._watched = self._watched, tuple(it and it.id() for it in (raster, points))
        if earlier == self._watched:
            return self.changed.emit()
        self._layers.clear()
        if raster:
            for signal in (raster.rendererChanged, raster.crsChanged, raster.dataSourceChanged):
                self._layers.add(signal, self._forget_map)
        if points:
            for signal in (points.editingStopped, points.subsetStringChanged, points.crsChanged):
                self._layers.add(signal, self._forget_points)
        if earlier[:1] == self._watched[:1]:
            self._forget_points()
        else:
            self._forget_map()

    def _forget_map(self) -> None:
        self.source = None
        self._forget_points()

    def _forget_points(self) -> None:
        self.points = self.assessment = None
        self.job.cancel()
        self.changed.emit()
        self.outdated.emit()

    def _take(self, name: str, value: object) -> None:
        setattr(self, name, value)
        self.changed.emit()
        self.outdated.emit()

    def _take_assessment(self, assessment: Assessment | ChangeAssessment) -> None:
        if isinstance(assessment, Assessment) and assessment.inference:
            value, _, lower, upper = (float(part[0]) for part in assessment.inference.overall)
            self.workbench.runs.set_sample_accuracy(self._results.ids.map, (value, lower, upper))
        self._take("assessment", assessment)

    @reported
    def _survey(self, layer: QgsRasterLayer) -> None:
        work = partial(ClassMap.open, raster_of(layer), raster_styles(layer), measured=True)
        self.job.start(tr("Measuring the map"), work, partial(self._take, "source"))

    def _read_points(self, layer: QgsVectorLayer, source: ClassMap) -> None:
        frozen = _frozen(layer, source)
        self.job.start(
            tr("Reading the points"),
            lambda progress: Points.read(frozen),
            partial(self._take, "points"),
        )

    def _assess(self, source: ClassMap, points: Points) -> None:
        layer = self.training_layer
        training = _frozen(layer, source) if layer else None

        def work(progress: Progress) -> Assessment | ChangeAssessment:
            reference, quiet = Reference(points.labelled[-1], points.design), progress.quiet()
            if points.dates > 1:
                return assess_dates(source, reference, points.labelled[0], quiet)
            areas = training.read([])[0] if training else []
            return assess(source, replace(reference, training=areas), progress=quiet)

        self.job.start(tr("Estimating"), work, self._take_assessment)


def _frozen(layer: QgsVectorLayer, source: ClassMap) -> SourceLayer:
    """Return the layer's features in the map's CRS, for any thread to read."""
    return FrozenAreas(layer, "", (), Options(), source.grid.crs).layer()
