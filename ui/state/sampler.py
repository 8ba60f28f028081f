"""The stack and the samples, which are kept in step with the ticked rasters and the areas."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from qgis.PyQt.QtCore import QObject, pyqtSignal

from ...algorithms.layers.rasters import keep_crs
from ...core.base.errors import InputError, TerraglassError
from ...core.base.parallel import PAUSED_COLLECTION, memory_returned
from ...core.base.progress import Progress
from ...core.inputs.stack import Stack
from ...core.samples.exclusions import (
    Fingerprint,
    carried_exclusions,
    cell_centres,
    is_excluded,
    with_excluded,
)
from ...core.samples.samples import Samples
from ...core.targets.legend import label_key
from .answers import question_of
from .lifetime import Connections, Soon
from .project_layers import FrozenAreas, reconnect
from .stacks import OpenedStack, StackRequest, dataspaces_text, open_stack
from .worker import Worker

if TYPE_CHECKING:
    from .workbench import Workbench


class _Reading(NamedTuple):
    samples: Samples | None = None
    labels: Sequence[object] = ()  # of the areas
    ids: Sequence[object] = ()
    trouble: str = ""


class Sampler(QObject):
    changed = pyqtSignal()  # the stack or the samples
    fingerprint_changed = pyqtSignal()
    edited = pyqtSignal()  # the samples changed because the user changed something

    def __init__(self, workbench: Workbench) -> None:
        super().__init__(workbench)
        self._workbench, self._worker = workbench, Worker(self)
        self._inputs, self._areas = workbench.inputs, workbench.areas
        self._checksums = Worker(self)
        self._refresh = Soon(self, self._read)
        self._project, self._layers = Connections(self), Connections(self)
        self._by_user, self._dataspaces = False, ""
        self.empty()
        self._sampled = _Reading()  # the last reading of this layer of areas that gave samples
        self._project.add(workbench.project.layersRemoved, self._forget)
        self._areas.layer_changed.connect(partial(setattr, self, "_sampled", _Reading()))
        self._inputs.changed.connect(self._watch)
        self._areas.layer_changed.connect(self._watch)
        self._inputs.options_changed.connect(self._watch)
        self.changed.connect(self._take_fingerprint)
        self._areas.exclusions_changed.connect(self._take_fingerprint)

    def empty(self) -> list[Any]:
        self.opened = OpenedStack()
        self.stack: Stack | None = None  # of the ticked rasters
        self.samples: Samples | None = None  # under the areas, the excluded ones too
        self.trouble = ""  # why there is no stack, or there are no samples
        self.area_ids: Sequence[object] = ()  # of the features that `Samples.areas` counts
        self.area_counts: Counter[Any] = Counter()  # by `label_key`
        self.fingerprint: Fingerprint | None = None  # of the samples that are not excluded
        return [self.changed]

    def set_samples(self, stack: Stack | None, samples: Samples | None, trouble: str = "") -> None:
        self.stack, self.samples, self.trouble = stack, samples, trouble
        self.changed.emit()

    @property
    def can_train(self) -> bool:
        """Whether there are samples of a quantity, or of at least two classes."""
        samples = self.samples
        return samples is not None and (samples.legend is None or len(samples.legend) > 1)

    @property
    def excluded(self) -> np.ndarray:
        """Whether training leaves out each of `samples`."""
        return is_excluded(self.samples, self._areas.excluded_cells)

    def exclude(self, chosen: np.ndarray, excluded: bool = True) -> None:
        """Leave out, or take back, the samples that a mask or indices pick."""
        areas, cells = self._areas, cell_centres(self.samples)[chosen]
        areas.set_excluded_cells(with_excluded(areas.excluded_cells, cells, excluded))

    @property
    def busy(self) -> bool:
        return self.is_reading or self._checksums.busy

    @property
    def is_reading(self) -> bool:
        """Whether new samples are on their way."""
        return self._refresh.isActive() or self._worker.busy

    def resample(self, *signal_arguments: object) -> None:
        self._by_user = True
        self._worker.cancel()
        self._refresh.request()

    def settle(self) -> None:
        """Note that the changes so far were not the user's, and call for no retraining."""
        self._by_user = False

    def frozen_areas(self, stack: Stack) -> FrozenAreas | None:
        layer, field = self._areas.layer, self._areas.field
        if layer is None or not field:
            return None
        return FrozenAreas(layer, field, self._areas.classes, self._inputs.options, stack.grid.crs)

    def _watch(self) -> None:
        self._layers.clear()
        layer_ids = (*self._inputs.ids, self._inputs.options.mask_id)
        for layer in filter(None, map(self._workbench.project.mapLayer, layer_ids)):
            # A nodata value set in the layer's properties shows only as a request to repaint.
            for signal in (layer.crsChanged, layer.nameChanged, layer.repaintRequested):
                self._layers.add(signal, self._check_rasters)
        if areas := self._areas.layer:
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
        if self._wanted().request != self.opened.request:
            self.resample()

    def _forget(self, layer_ids: list[str]) -> None:
        inputs, areas = self._inputs, self._areas
        if {*inputs.ids, areas.layer_id, inputs.options.mask_id} & {*layer_ids}:
            inputs.tick(entry for entry in inputs.ticked if entry.layer_id not in layer_ids)
            if areas.layer_id in layer_ids:
                areas.use(None)
            if inputs.options.mask_id in layer_ids:
                inputs.set_options(mask_id="")
            self.settle()

    def _wanted(self) -> OpenedStack:
        """Return what should be opened, or why nothing can be."""
        try:
            return OpenedStack(
                StackRequest.of(self._workbench.project, self._inputs.ticked, self._inputs.options)
            )
        except InputError as error:
            return OpenedStack(refusal=error)

    def _read(self) -> None:
        wanted, known = self._wanted(), self.opened
        if not wanted.request.rasters:
            self._sample(wanted)
        elif known.stack is not None and wanted.request == known.request:
            self._sample(known)
        else:
            self._worker.submit(
                lambda progress: open_stack(wanted.request),
                self._sample,
                lambda trouble: self._sample(wanted._replace(refusal=InputError(trouble))),
            )

    def _sample(self, opened: OpenedStack, again: bool = False) -> None:
        if opened.stack is None:
            question = question_of(opened.refusal, self._workbench)
            trouble = question.text if question else str(opened.refusal or "")
            return self._take(opened, _Reading(trouble=trouble))
        keep_crs(opened.stack.grid.crs)  # the first look-up is slow, and would stall the first map
        work = partial(_read_samples, opened.stack, self.frozen_areas(opened.stack))
        self._worker.submit(work, partial(self._take if again else self._take_or_retry, opened))

    def _take_or_retry(self, opened: OpenedStack, reading: _Reading) -> None:
        if reading.trouble and not reading.labels and reconnect(self._areas.layer):
            self._sample(opened, again=True)
        else:
            self._take(opened, reading)

    def _take(self, opened: OpenedStack, reading: _Reading) -> None:
        self.opened, self.area_ids = opened, reading.ids
        self.area_counts = counts = Counter[Any]()
        for label, count in Counter(reading.labels).items():
            counts[label_key(label)] += count
        self._write_dataspaces(opened)
        self._keep_areas_out(reading)
        by_user, self._by_user = self._by_user, False
        self.set_samples(opened.stack, reading.samples, reading.trouble)
        if by_user:
            self.edited.emit()

    def _keep_areas_out(self, reading: _Reading) -> None:
        """Exclude the new samples of areas that were left out."""
        if reading.samples is None:
            return
        earlier, self._sampled, areas = self._sampled, reading, self._areas
        if earlier.samples and len(areas.excluded_cells):
            cells = carried_exclusions(
                areas.excluded_cells, earlier.samples, earlier.ids, reading.samples, reading.ids
            )
            areas.carry_exclusions(areas.layer_id, cells)

    def _take_fingerprint(self) -> None:
        samples, excluded = self.samples, self._areas.excluded_cells
        options = self._inputs.options.of_training

        def take(fingerprint: Fingerprint | None) -> None:
            self.fingerprint = fingerprint
            self.fingerprint_changed.emit()

        self._checksums.submit(
            lambda progress: Fingerprint.of(samples, excluded, options) if samples else None, take
        )

    def _write_dataspaces(self, opened: OpenedStack) -> None:
        """Set the dataspaces, but only when the grouping changes, so that typed text stays."""
        text = dataspaces_text(self._inputs.ticked, opened)
        earlier, self._dataspaces = self._dataspaces, text
        if text != earlier and (earlier or self._by_user):
            self._workbench.choice.set_dataspaces(text)


def _read_samples(stack: Stack, frozen: FrozenAreas | None, progress: Progress) -> _Reading:
    reading = _Reading()
    if frozen is None:
        return reading
    try:
        with memory_returned(), PAUSED_COLLECTION:
            areas = frozen.read(progress)
            if not areas.labels:
                return reading
            reading = _Reading(None, areas.labels, areas.ids or ())
            return reading._replace(samples=frozen.sample(stack, areas, progress))
    except TerraglassError as error:
        return reading._replace(trouble=str(error))
