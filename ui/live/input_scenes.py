"""Keeps a scene for each map of the inputs that is on show."""

from __future__ import annotations

from qgis.PyQt.QtCore import QObject, pyqtSignal

from ...core.base.errors import InputError
from ...core.base.progress import Progress
from ...core.rasters.stack import Stack
from ..state.records import LiveMap, MapKind
from ..state.workbench import Workbench
from ..state.worker import Worker
from .input_maps import BandMaps, input_scene, input_titles
from .scene import Scene


class InputScenes(QObject):
    """A map that the ticked inputs can no longer give is taken off the canvas."""

    changed = pyqtSignal()

    def __init__(self, workbench: Workbench) -> None:
        super().__init__(workbench)
        self._workbench, self.worker = workbench, Worker(self)
        self.scenes: dict[LiveMap, Scene[BandMaps]] = {}
        self._stack: Stack | None = None
        workbench.shown_changed.connect(self._follow)
        workbench.samples_changed.connect(self._follow)

    @property
    def stacks(self) -> list[Stack]:
        return [scene.views.stack for scene in self.scenes.values()]

    def shut_down(self) -> None:
        self.worker.shut_down()
        self._keep({})

    def _follow(self) -> None:
        workbench, stack = self._workbench, self._workbench.stack
        wanted = [entry for entry in workbench.shown if not entry.is_of_model]
        kept = {
            m: scene for m, scene in self.scenes.items() if m in wanted and stack is self._stack
        }
        self._stack, roles = stack, workbench.options.band_roles
        self._keep(kept)
        self.worker.cancel()
        missing = [entry for entry in wanted if entry not in kept]
        if stack is None or not missing:
            return

        def make(progress: Progress) -> dict[LiveMap, Scene[BandMaps] | str]:
            return {entry: _scene_or_trouble(stack, entry, roles) for entry in missing}

        self.worker.submit(make, self._take, workbench.warn)

    def _take(self, made: dict[LiveMap, Scene[BandMaps] | str]) -> None:
        self._keep(self.scenes | {m: it for m, it in made.items() if isinstance(it, Scene)})
        for entry, trouble in made.items():
            if isinstance(trouble, str):
                self._workbench.show(entry, False)
                if trouble:
                    self._workbench.warn(trouble)

    def _keep(self, scenes: dict[LiveMap, Scene[BandMaps]]) -> None:
        earlier, self.scenes = self.scenes, scenes
        for scene in {*earlier.values()} - {*scenes.values()}:
            scene.views.stack.close()
        if scenes != earlier:
            self.changed.emit()


def _scene_or_trouble(stack: Stack, live_map: LiveMap, band_roles: str) -> Scene[BandMaps] | str:
    if live_map.kind is MapKind.INPUT and live_map not in input_titles(stack):
        return ""  # the user has unticked it, and needs no message
    try:
        return input_scene(stack, live_map, band_roles)
    except InputError as error:
        return str(error)
