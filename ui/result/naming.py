"""Choosing the current run's clusters, naming them, and undoing that."""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial
from typing import Callable
from weakref import WeakKeyDictionary

from qgis.core import QgsPointXY, QgsVectorLayer
from qgis.PyQt.QtCore import QObject, pyqtSignal
from qgis.PyQt.QtWidgets import QUndoCommand, QUndoGroup, QUndoStack

from ...algorithms.resources import tr
from ...core.accuracy.cluster_names import ClusterSurvey, NamedClusters, Names
from ...core.base.progress import Progress
from ...core.targets.legend import MapClass
from ...core.views.live_maps import MAIN_MAP
from ..services import Services
from ..state.class_list import classes_of
from ..state.job import Job
from ..state.lifetime import AtEnd
from ..state.project_layers import FrozenAreas
from ..state.records import Options, Run
from ..state.trainer import Phase
from ..state.workbench import reported
from ..state.worker import Worker


class _Rename(QUndoCommand):
    def __init__(self, apply: Callable[[Names], None], before: Names, after: Names) -> None:
        super().__init__()
        self._apply, self._before, self._after = apply, before, after

    def undo(self) -> None:
        self._apply(self._before)

    def redo(self) -> None:
        self._apply(self._after)


class ClusterNaming(QObject):
    """Clusters are given by their positions. Every run has its own history."""

    changed = pyqtSignal()
    picked = pyqtSignal()  # a click on the map has selected a cluster

    def __init__(self, services: Services) -> None:
        super().__init__(services.workbench)
        self.workbench, self._trainer = services.workbench, services.trainer
        self._canvas = services.canvas
        self.clusters: NamedClusters | None = None  # None unless a finished run has clusters
        self.selected: frozenset[int] = frozenset()
        self.survey, self.is_highlighting = ClusterSurvey(), False
        self.job, self._surveyor, self._picker = Job(self), Worker(self), Worker(self)
        self._run: Run | None = None
        self._surveyed: tuple[Run, bool] | None = None  # and whether it had its rasters
        self.history = QUndoGroup(self)
        self._stacks: WeakKeyDictionary[Run, QUndoStack] = WeakKeyDictionary()
        self.workbench.areas.classes_changed.connect(self._follow)
        self.workbench.runs.changed.connect(self._follow)
        self._trainer.changed.connect(self._follow)
        AtEnd(self, partial(self.highlight, False))

    def select(self, clusters: Iterable[int]) -> None:
        self.selected = frozenset(clusters)
        if self.is_highlighting:
            self._light()
        self.changed.emit()

    def pick(self, point: QgsPointXY, add: bool) -> None:
        """Select the cluster at a place on the canvas. With `add`, toggle it among the others."""
        run, snapshot = self._run, self.workbench.runs.snapshot
        if not (run and run.stack and snapshot and self.clusters):
            return
        place = point.x(), point.y(), self._canvas.mapSettings().destinationCrs().toWkt()

        def take(cluster: int | None) -> None:
            found = set() if cluster is None else {cluster}
            self.select(self.selected ^ found if add else found)
            self.picked.emit()

        work = partial(self.clusters.cluster_at, run.stack, snapshot.epoch, place)
        self._picker.submit(work, take, self.workbench.warn)

    def highlight(self, wanted: bool) -> None:
        """Light up the selected clusters on the map, or stop doing so."""
        self.is_highlighting = wanted
        self._light()

    def name(self, text: str) -> None:
        if self.clusters and self.selected:
            self._change(self.clusters.named(self.selected, text))

    def merge(self) -> None:
        if self.clusters and self.selected:
            self._change(self.clusters.merged(self.selected))

    def recolour(self, colour: str) -> None:
        if self.clusters:
            self._change(self.clusters.recoloured(self.selected, colour))

    @reported
    def name_after(self, layer: QgsVectorLayer, field: str) -> None:
        """Give each cluster the commonest label of the layer's features in it."""
        clusters, stack = self.clusters, self.workbench.runs.with_stack()[1]
        if clusters is None:
            return
        areas = FrozenAreas(layer, field, classes_of(layer, field), Options(), stack.grid.crs)
        self.workbench.results.use(naming_areas=layer.id())

        def work(progress: Progress) -> Names:
            samples = areas.sample(stack, areas.read(progress.part(0, 0.2)), progress.part(0.2, 1))
            return clusters.named_after(samples, progress.part(1, 1))

        self.job.start(tr("Reading the areas"), work, partial(self._change, keep_warnings=True))

    def undo(self) -> None:
        self.job.cancel()
        self.history.undo()

    def redo(self) -> None:
        self.job.cancel()
        self.history.redo()

    def _change(self, names: Names, keep_warnings: bool = False) -> None:
        if not self.clusters or names == self.clusters.names:
            return
        if len(set(names)) < 2:
            return self.workbench.warn(tr("That would leave one class. A map needs at least two."))
        if not keep_warnings:
            self.job.cancel()
        self.history.activeStack().push(_Rename(self._apply, self.clusters.names, names))

    def _apply(self, names: Names) -> None:
        if self._run and self.clusters:
            model = self.clusters.model_with(names)
            # A map that was saved had other classes.
            self.workbench.runs.update(self._run, model=model, kept=True, saved=None)
            if MAIN_MAP not in self.workbench.maps.shown:
                self.workbench.maps.show(MAIN_MAP)

    def _follow(self) -> None:
        run = self.workbench.runs.current
        if not run or run.model.target.supervised or self._trainer.phase is not Phase.IDLE:
            run = None
        if run is None and self._run is None:
            return
        areas = self.workbench.areas
        drawn = [MapClass(it.code, it.name, it.colour) for it in areas.classes if areas.layer_id]
        self.clusters = NamedClusters(run.model, drawn) if run else None
        if run is not self._run:
            self._run, self.selected, self.survey = run, frozenset(), ClusterSurvey()
            for part in (self.job, self._surveyor, self._picker):
                part.cancel()
            if run and self.clusters:
                self.history.addStack(stack := self._stacks.setdefault(run, QUndoStack()))
                stack.setActive()
        # A project's runs come back before their rasters are opened.
        if run and self.clusters and self._surveyed != (run, bool(run.stack)):
            self._surveyor.submit(partial(self.clusters.survey, run.stack), self._take_survey)
        self._surveyed = (run, bool(run.stack)) if run and self.clusters else None
        self.changed.emit()

    def _take_survey(self, survey: ClusterSurvey) -> None:
        self.survey = survey
        self.select(self.selected)

    def _light(self) -> None:
        chosen = sorted(self.selected) if self.is_highlighting and self.survey.units else []
        self.workbench.maps.highlight(0, [unit for it in chosen for unit in self.survey.units[it]])
