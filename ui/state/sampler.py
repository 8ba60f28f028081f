"""Keeps the workbench's stack and samples in step with the ticked rasters and the areas."""

from __future__ import annotations

from collections import Counter
from functools import partial
from typing import NamedTuple

from qgis.PyQt.QtCore import QObject, pyqtSignal

from ...core.base.errors import InputError, TerraglassError
from ...core.base.progress import Progress
from ...core.methods import METHODS
from ...core.rasters.source import Raster
from ...core.rasters.stack import Stack
from ...core.samples.from_areas import sample_areas
from ...core.samples.samples import Samples
from ...core.targets.legend import label_key
from .connections import Connections, Soon
from .memory import memory_returned
from .project_layers import FrozenAreas, dataspaces_text, rasters_of
from .records import Fingerprint
from .workbench import Workbench, fingerprint_of
from .worker import Worker


class _Reading(NamedTuple):
    stack: Stack | None
    samples: Samples | None
    area_counts: Counter
    trouble: str = ""


class Sampler(QObject):
    edited = pyqtSignal()  # the samples changed because the user changed something

    def __init__(self, workbench: Workbench) -> None:
        super().__init__(workbench)
        self._workbench, self._worker = workbench, Worker(self)
        self._checksums = Worker(self)
        self._refresh = Soon(self, self._read)
        self._project, self._layers = Connections(), Connections()
        self.rasters: tuple[Raster, ...] = ()  # those behind the workbench's stack
        self._by_user, self._dataspaces = False, ""
        self._project.add(workbench.project.layersRemoved, self._forget)
        workbench.inputs_changed.connect(self._watch)
        workbench.areas_layer_changed.connect(self._watch)
        workbench.samples_changed.connect(self._take_fingerprint)
        workbench.exclusions_changed.connect(self._take_fingerprint)

    @property
    def busy(self) -> bool:
        return self._refresh.isActive() or self._worker.busy

    def resample(self, *signal_arguments: object) -> None:
        self._by_user = True
        self._worker.cancel()
        self._refresh.request()

    def settle(self) -> None:
        """Note that the changes so far were not the user's, and call for no retraining."""
        self._by_user = False

    def frozen_areas(self, stack: Stack) -> FrozenAreas | None:
        workbench = self._workbench
        layer = workbench.areas_layer
        if layer is None or not workbench.class_field:
            return None
        return FrozenAreas(layer, workbench.class_field, workbench.classes, stack.grid.crs)

    def shut_down(self) -> None:
        self._project.clear()
        self._layers.clear()
        self._refresh.stop()
        self._worker.shut_down()
        self._checksums.shut_down()

    def _watch(self) -> None:
        workbench = self._workbench
        self._layers.clear()
        for layer in filter(None, map(workbench.project.mapLayer, workbench.input_ids)):
            # A nodata value set in the layer's properties shows only as a request to repaint.
            for signal in (layer.crsChanged, layer.nameChanged, layer.repaintRequested):
                self._layers.add(signal, self._check_rasters)
        if areas := workbench.areas_layer:
            for signal in (
                areas.layerModified,
                areas.afterRollBack,
                areas.afterCommitChanges,
                areas.subsetStringChanged,
                areas.dataSourceChanged,
                areas.crsChanged,
            ):
                self._layers.add(signal, self.resample)
        self.resample()

    def _check_rasters(self) -> None:
        if self._current_rasters()[0] != self.rasters:
            self.resample()

    def _forget(self, layer_ids: list[str]) -> None:
        workbench = self._workbench
        if {*workbench.input_ids, workbench.areas_layer_id} & set(layer_ids):
            workbench.set_inputs(i for i in workbench.inputs if i.layer_id not in layer_ids)
            if workbench.areas_layer_id in layer_ids:
                workbench.use_areas(None)
            self.settle()

    def _current_rasters(self) -> tuple[tuple[Raster, ...], str]:
        try:
            return rasters_of(self._workbench.project, self._workbench.inputs), ""
        except InputError as error:
            return (), str(error)

    def _read(self) -> None:
        rasters, trouble = self._current_rasters()
        fail, stack = partial(self._fail, rasters), self._workbench.stack
        if not rasters:
            fail(trouble)
        elif stack is not None and rasters == self.rasters:
            self._sample(rasters, stack)
        else:
            opened = partial(self._sample, rasters)
            self._worker.submit(lambda progress: Stack.open(rasters), opened, fail)

    def _sample(self, rasters: tuple[Raster, ...], stack: Stack) -> None:
        work = partial(_read_samples, stack, self.frozen_areas(stack))
        self._worker.submit(work, partial(self._take, rasters))

    def _fail(self, rasters: tuple[Raster, ...], trouble: str) -> None:
        self._take(rasters, _Reading(None, None, Counter(), trouble))

    def _take(self, rasters: tuple[Raster, ...], reading: _Reading) -> None:
        workbench = self._workbench
        self.rasters, workbench.area_counts = rasters, reading.area_counts
        self._write_dataspaces(reading.stack)
        by_user, self._by_user = self._by_user, False
        workbench.set_samples(reading.stack, reading.samples, reading.trouble)
        if by_user:
            self.edited.emit()

    def _take_fingerprint(self) -> None:
        workbench = self._workbench
        samples, excluded = workbench.samples, workbench.excluded_cells

        def take(fingerprint: Fingerprint | None) -> None:
            workbench.fingerprint = fingerprint
            workbench.fingerprint_changed.emit()

        self._checksums.submit(lambda progress: samples and fingerprint_of(samples, excluded), take)

    def _write_dataspaces(self, stack: Stack | None) -> None:
        """Set the dataspaces, but only when the grouping changes, so that typed text stays."""
        workbench = self._workbench
        text = dataspaces_text(workbench.inputs, stack) if stack else ""
        earlier, self._dataspaces = self._dataspaces, text
        if text != earlier and (earlier or self._by_user):
            for key, method in METHODS.items():
                if hasattr(method, "dataspaces"):
                    workbench.settings.setdefault(key, {})["dataspaces"] = text
            workbench.settings_changed.emit()


def _read_samples(stack: Stack, frozen: FrozenAreas | None, progress: Progress) -> _Reading:
    counts: Counter = Counter()
    try:
        areas = frozen.read(progress) if frozen else None
        if areas is None or not areas.labels:
            return _Reading(stack, None, counts)
        for label, count in Counter(areas.labels).items():
            counts[label_key(label)] += count
        with memory_returned():
            return _Reading(stack, sample_areas(stack, areas, progress=progress), counts)
    except TerraglassError as error:
        return _Reading(stack, None, counts, str(error))
