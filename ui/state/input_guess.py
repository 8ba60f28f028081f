"""Ticks the likely inputs, so that a newcomer with an image open can start to draw at once."""

from __future__ import annotations

from qgis.PyQt.QtCore import QObject, pyqtSignal

from ...algorithms.layers import raster_of
from ...algorithms.resources import tr
from .project_layers import likely_inputs, shown_images
from .stacks import without_doubtful
from .workbench import Workbench
from .worker import Worker


class InputGuess(QObject):
    """It looks at the rasters first, and leaves out labels and what is mostly nodata."""

    ticked = pyqtSignal()

    def __init__(self, workbench: Workbench) -> None:
        super().__init__(workbench)
        self._workbench, self.worker = workbench, Worker(self)
        workbench.inputs_changed.connect(self.worker.cancel)

    def start(self) -> None:
        workbench = self._workbench
        if not workbench.inputs and not workbench.runs:
            rasters = {layer.id(): raster_of(layer) for layer in shown_images(workbench.project)}
            self.worker.submit(lambda progress: without_doubtful(rasters), self._tick)

    def shut_down(self) -> None:
        self.worker.shut_down()

    def _tick(self, found: tuple[list[str], list[str]]) -> None:
        workbench, (layer_ids, doubts) = self._workbench, found
        if not workbench.inputs and not workbench.runs:
            workbench.set_inputs(likely_inputs(workbench.project, layer_ids))
            self.ticked.emit()
            if doubts:
                workbench.tell(tr("Not ticked as inputs: {}").format(" ".join(doubts)))
