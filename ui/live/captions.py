"""The captions of the current model's hidden nodes, for the list of maps and the layers' names."""

from __future__ import annotations

from qgis.PyQt.QtCore import QObject, pyqtSignal

from ...core.models.model import Model
from ...core.views.live_maps import LiveMap, captions_at
from ..state.lifetime import Soon
from ..state.records import Run
from ..state.workbench import Workbench
from ..state.worker import Worker

_REST_MILLISECONDS = 150  # for which a model must stay the same, so that names hold still


class NodeCaptions(QObject):
    """The captions of the snapshot on show."""

    changed = pyqtSignal()

    def __init__(self, workbench: Workbench) -> None:
        super().__init__(workbench)
        self._workbench, self._worker = workbench, Worker(self)
        self.texts: dict[LiveMap, str] = {}  # the most important node first
        self._run: Run | None = None
        self._model: Model | None = None
        self._rested = Soon(self, self._describe, _REST_MILLISECONDS)
        workbench.runs.snapshot_changed.connect(self._follow)

    @property
    def busy(self) -> bool:
        return self._rested.isActive() or self._worker.busy

    def _follow(self) -> None:
        run, model = self._workbench.runs.current, self._workbench.runs.model
        if run is not self._run:
            self._take({})
        if model is not self._model:
            self._worker.cancel()
            self._rested.start()
        else:
            self._rested.request()
        self._run, self._model = run, model

    def _describe(self) -> None:
        model, snapshot = self._workbench.runs.model, self._workbench.runs.snapshot
        copy = self._workbench.runs.copy
        if model and snapshot:
            self._worker.submit(
                lambda progress: captions_at(model, copy, snapshot.epoch), self._take
            )

    def _take(self, texts: dict[LiveMap, str]) -> None:
        self.texts = texts
        self.changed.emit()
