"""Choosing the current run's clusters, naming them, and undoing that."""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from qgis.core import QgsPointXY, QgsVectorLayer
from qgis.PyQt.QtCore import QObject, pyqtSignal

from ...algorithms.resources import tr
from ...core.base.progress import Progress
from ...core.inputs.stack import Stack
from ...core.maps.evaluation import evaluate_window
from ...core.maps.outputs import make_products
from ...core.maps.preview import Preview
from ...core.models.model import Model
from ...core.rasters.grid import Window, reproject
from ...core.views.live_maps import MAIN_MAP
from ..services import Services
from ..state.class_list import classes_of
from ..state.lifetime import AtEnd
from ..state.project_layers import FrozenAreas
from ..state.records import Options, Run
from ..state.trainer import Phase
from ..state.workbench import reported
from ..state.worker import Worker
from .job import Job
from .names import Clustering, Names
from .roles import Role


class _History(NamedTuple):
    done: list[Names]
    undone: list[Names]


_SURVEYED_SIDE = 128  # cells along the scene, from which the shares are counted


class _Survey(NamedTuple):
    shares: tuple[float, ...] = ()  # of the scene, by cluster
    units: tuple[tuple[int, ...], ...] = ()  # by cluster: the values of the winning-unit node


class ClusterNaming(QObject):
    """Clusters are given by their positions. Every run has its own history."""

    changed = pyqtSignal()
    picked = pyqtSignal()  # a click on the map has selected a cluster

    def __init__(self, services: Services) -> None:
        super().__init__(services.workbench)
        self.workbench, self._trainer = services.workbench, services.trainer
        self._canvas = services.canvas
        self.clustering: Clustering | None = None  # None unless a finished run has clusters
        self.selected: frozenset[int] = frozenset()
        self.survey, self.is_highlighting = _Survey(), False
        self.job, self._surveyor, self._picker = Job(self), Worker(self), Worker(self)
        self._run: Run | None = None
        self._histories: WeakKeyDictionary[Run, _History] = WeakKeyDictionary()
        self.workbench.runs.changed.connect(self._follow)
        self._trainer.changed.connect(self._follow)
        AtEnd(self, partial(self.highlight, False))

    @property
    def history(self) -> _History:
        empty = _History([], [])
        return self._histories.setdefault(self._run, empty) if self._run else empty

    def select(self, clusters: Iterable[int]) -> None:
        self.selected = frozenset(clusters)
        if self.is_highlighting:
            self._light()
        self.changed.emit()

    def pick(self, point: QgsPointXY, add: bool) -> None:
        """Select the cluster at a place on the canvas. With `add`, toggle it among the others."""
        run, snapshot = self._run, self.workbench.runs.snapshot
        if not (run and run.stack and snapshot and self.clustering):
            return
        stack, model = run.stack, self.clustering.unnamed
        place = point.x(), point.y(), self._canvas.mapSettings().destinationCrs().toWkt()

        def take(cluster: int | None) -> None:
            found = set() if cluster is None else {cluster}
            self.select(self.selected ^ found if add else found)
            self.picked.emit()

        work = partial(_cluster_at, model, stack, snapshot.epoch, place)
        self._picker.submit(work, take, self.workbench.warn)

    def highlight(self, wanted: bool) -> None:
        """Light up the selected clusters on the map, or stop doing so."""
        self.is_highlighting = wanted
        self._light()

    def name(self, text: str) -> None:
        if self.clustering and self.selected:
            self._change(self.clustering.named(self.selected, text))

    def merge(self) -> None:
        if self.clustering and self.selected:
            self._change(self.clustering.merged(self.selected))

    def recolour(self, colour: str) -> None:
        if self.clustering:
            self._change(self.clustering.recoloured(self.selected, colour))

    @reported
    def name_after(self, layer: QgsVectorLayer, field: str) -> None:
        """Give each cluster the commonest label of the layer's features in it."""
        clustering, stack = self.clustering, self.workbench.runs.with_stack()[1]
        if clustering is None:
            return
        areas = FrozenAreas(layer, field, classes_of(layer, field), Options(), stack.grid.crs)
        Role.NAMING_AREAS.give_to(self.workbench.project, layer)

        def work(progress: Progress) -> Names:
            samples = areas.sample(stack, areas.read(progress.part(0, 0.2)), progress.part(0.2, 1))
            return clustering.named_after(samples, progress.part(1, 1))

        self.job.start(tr("Reading the areas"), work, partial(self._change, keep_warnings=True))

    def undo(self) -> None:
        self._step(*self.history)

    def redo(self) -> None:
        self._step(*reversed(self.history))

    def _change(self, names: Names, keep_warnings: bool = False) -> None:
        if not self.clustering or names == self.clustering.names:
            return
        if len(set(names)) < 2:
            return self.workbench.warn(tr("That would leave one class. A map needs at least two."))
        if not keep_warnings:
            self.job.cancel()
        self.history.done.append(self.clustering.names)
        self.history.undone.clear()
        self._apply(names)

    def _step(self, source: list[Names], sink: list[Names]) -> None:
        if source and self.clustering:
            self.job.cancel()
            sink.append(self.clustering.names)
            self._apply(source.pop())

    def _apply(self, names: Names) -> None:
        if self._run and self.clustering:
            self._run.model, self._run.kept = self.clustering.model_with(names), True
            self._run.saved = None  # that map had other classes
            self.workbench.runs.select(self._run)
            if MAIN_MAP not in self.workbench.maps.shown:
                self.workbench.maps.show(MAIN_MAP)

    def _follow(self) -> None:
        run = self.workbench.runs.current
        if not run or run.model.target.supervised or self._trainer.phase is not Phase.IDLE:
            run = None
        if run is None and self._run is None:
            return
        self.clustering = Clustering(run.model) if run else None
        if run is not self._run:
            self._run, self.selected, self.survey = run, frozenset(), _Survey()
            for part in (self.job, self._surveyor, self._picker):
                part.cancel()
            if run and self.clustering:
                survey = partial(_survey, self.clustering.unnamed, run.stack)
                self._surveyor.submit(survey, self._take_survey)
        self.changed.emit()

    def _take_survey(self, survey: _Survey) -> None:
        self.survey = survey
        self.select(self.selected)

    def _light(self) -> None:
        chosen = sorted(self.selected) if self.is_highlighting and self.survey.units else []
        self.workbench.maps.highlight(0, [unit for it in chosen for unit in self.survey.units[it]])


def _cluster_at(
    model: Model, stack: Stack, epoch: float, place: tuple[float, float, str], progress: Progress
) -> int | None:
    """Return the cluster that the map shows at a place, after any smoothing."""
    x, y, crs = place
    column, row = stack.grid.to_cells(*reproject(np.array(x), np.array(y), crs, stack.grid.crs))
    if not stack.grid.holds(column, row):
        return None
    products, cell = make_products(model, epoch, ["output"]), Window(int(column), int(row), 1, 1)
    code = evaluate_window(products, model.encoding, stack, cell, progress)[0][0].item()
    codes = model.legend.codes.tolist()
    return codes.index(code) if code in codes else None


def _survey(model: Model, stack: Stack | None, progress: Progress) -> _Survey:
    predictor, count = model.predictor(), len(model.legend)
    winners, owners = predictor.hidden_nodes()[0].legend, predictor.prototype_labels
    units: list[list[int]] = [
        winners.codes[owners == it].tolist() if winners else [] for it in range(count)
    ]
    shares = []
    if stack:
        clusters = Preview.of(stack, _SURVEYED_SIDE, progress, model.smooth).labels(model, progress)
        shares = (np.bincount(clusters, minlength=count) / max(len(clusters), 1)).tolist()
    return _Survey(tuple(shares), tuple(map(tuple, units)))
