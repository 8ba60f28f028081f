"""Refines the drafts on the canvas, in the background, for as long as the view stands still."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Callable

from qgis.PyQt.QtCore import QObject, Qt, pyqtSignal

from ...core.base.progress import Progress
from ...core.views.scene import Scene
from ...core.views.viewport import Viewport
from ..state.worker import Worker


class Refiner(QObject):
    improved = pyqtSignal()  # the pictures are better than those on the canvas
    changed = pyqtSignal()  # `fraction`
    _stepped = pyqtSignal(object, float)

    def __init__(self, parent: QObject, on_error: Callable[[str], object]) -> None:
        super().__init__(parent)
        self._worker, self._on_error = Worker(self), on_error
        self._job: Sequence[tuple[Scene[Any], Viewport]] = ()
        self.fraction: float | None = None  # how far it is; None while there is nothing to refine
        self._stepped.connect(self._show_step, Qt.ConnectionType.QueuedConnection)

    def follow(self, on_canvas: Sequence[tuple[Scene[Any], Viewport]]) -> None:
        """Refine the drafts of these scenes, and give up any others."""
        job = [(scene, viewport) for scene, viewport in on_canvas if scene.has_drafts(viewport)]
        if job and self.fraction is not None and all(entry in self._job for entry in job):
            return
        self._worker.cancel()
        self._job = job
        self._set_fraction(0 if job else None)

        def refine(progress: Progress) -> None:
            reached = [0.0]
            counting = replace(progress, show=reached.append)
            for index, (scene, viewport) in enumerate(job):
                for _ in scene.refine(viewport, counting.step(index, len(job))):
                    self._stepped.emit(job, reached[-1])

        if job:
            self._worker.submit(refine, self._finish, self._fail)

    def _show_step(self, job: object, fraction: float) -> None:
        if job is self._job:
            self._set_fraction(fraction)
            self.improved.emit()

    def _finish(self, result: None) -> None:
        self._job = ()
        self._set_fraction(None)
        self.improved.emit()

    def _fail(self, message: str) -> None:
        self._job = ()
        self._set_fraction(None)
        self._on_error(message)

    def _set_fraction(self, fraction: float | None) -> None:
        if fraction != self.fraction:
            self.fraction = fraction
            self.changed.emit()
