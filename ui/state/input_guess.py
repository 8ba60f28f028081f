"""Ticks the likely inputs, so that a newcomer with an image open can start to draw at once."""

from __future__ import annotations

from qgis.PyQt.QtCore import QObject, pyqtSignal

from ...algorithms.layers.rasters import raster_of
from .project_layers import likely_inputs, shown_images
from .records import Input
from .stacks import doubts_about
from .workbench import Workbench
from .worker import Worker


class InputGuess(QObject):
    """Guesses from the rasters' values, and leaves out labels and what is mostly nodata.

    Bands that are added one by one join the guess, until the user changes it or starts to work.
    """

    made = pyqtSignal()

    def __init__(self, workbench: Workbench) -> None:
        super().__init__(workbench)
        self._workbench, self.worker = workbench, Worker(self)
        self._guess: tuple[Input, ...] = ()
        self._doubts: dict[str, str] = {}  # by layer id; empty for a layer that looks like an input

    @property
    def doubts(self) -> list[str]:
        """Why some of the project's rasters were not ticked."""
        workbench = self._workbench
        return [
            doubt
            for layer_id, doubt in self._doubts.items()
            if doubt and workbench.project.mapLayer(layer_id)
            if layer_id not in (*workbench.inputs.ids, workbench.inputs.options.mask_id)
        ]

    def start(self) -> None:
        if self._is_wanted():
            images = shown_images(self._workbench.project)
            self._doubts |= {it.id(): "" for it in images if it.bandCount() > 1}  # never labels
            new = {it.id(): raster_of(it) for it in images if it.id() not in self._doubts}
            self.worker.submit(lambda progress: doubts_about(new, progress), self._tick)

    def _is_wanted(self) -> bool:
        workbench = self._workbench
        is_untouched = workbench.inputs.ticked == self._guess and not workbench.areas.layer_id
        return not workbench.runs.all and (is_untouched or not workbench.inputs.ticked)

    def _tick(self, doubts: dict[str, str]) -> None:
        workbench = self._workbench
        self._doubts |= doubts
        if self._is_wanted():
            likely = [layer_id for layer_id, doubt in self._doubts.items() if not doubt]
            self._guess = tuple(likely_inputs(workbench.project, likely, workbench.inputs.ids))
            workbench.inputs.tick(self._guess)
            self.made.emit()
