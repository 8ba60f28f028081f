"""Keeps a scene for each map of the inputs that is on show."""

from __future__ import annotations

from qgis.PyQt.QtCore import QObject, pyqtSignal

from ...core.base.errors import InputError
from ...core.base.progress import Progress
from ...core.inputs.stack import Stack
from ...core.views.input_maps import BandMaps, input_scene
from ...core.views.live_maps import LiveMap, MapKind
from ...core.views.scene import Scene
from ..state.workbench import Workbench
from ..state.worker import Worker


class InputScenes(QObject):
    """The scenes by map. One that the ticked inputs can no longer give is taken off the canvas."""

    changed = pyqtSignal()

    def __init__(self, workbench: Workbench) -> None:
        super().__init__(workbench)
        self._workbench, self.worker = workbench, Worker(self)
        self.scenes: dict[LiveMap, Scene[BandMaps]] = {}
        self._sources: dict[LiveMap, Stack | None] = {}
        workbench.maps.changed.connect(self._follow)
        workbench.sampler.changed.connect(self._follow)
        workbench.runs.changed.connect(self._follow)

    @property
    def stacks(self) -> list[Stack]:
        return [scene.views.stack for scene in self.scenes.values()]

    def release(self) -> None:
        self._keep({})

    def _follow(self) -> None:
        workbench, earlier = self._workbench, self._sources
        wanted = [entry for entry in workbench.maps.shown if not entry.is_of_model]
        derived = derived_maps(workbench) if wanted else {}
        roles = workbench.inputs.options.band_roles
        self._sources = sources = {
            entry: workbench.sampler.stack if entry.kind is MapKind.IMAGE else derived.get(entry)
            for entry in wanted
        }
        if sources == earlier:
            return
        self._keep({m: it for m, it in self.scenes.items() if sources.get(m) is earlier.get(m)})
        self.worker.cancel()
        missing = {entry: stack for entry, stack in sources.items() if entry not in self.scenes}

        def make(progress: Progress) -> dict[LiveMap, Scene[BandMaps] | str]:
            return {entry: _scene_or_trouble(it, entry, roles) for entry, it in missing.items()}

        # Without a stack the inputs are still being opened, or are refused for now.
        if workbench.sampler.stack is None:
            missing = {entry: stack for entry, stack in missing.items() if stack}
        if missing:
            self.worker.submit(make, self._take, workbench.warn)

    def _take(self, made: dict[LiveMap, Scene[BandMaps] | str]) -> None:
        self._keep(self.scenes | {m: it for m, it in made.items() if isinstance(it, Scene)})
        for entry, trouble in made.items():
            if isinstance(trouble, str):
                self._workbench.maps.show(entry, False)
                if trouble:
                    self._workbench.warn(trouble)

    def _keep(self, scenes: dict[LiveMap, Scene[BandMaps]]) -> None:
        earlier, self.scenes = self.scenes, scenes
        for scene in {*earlier.values()} - {*scenes.values()}:
            scene.views.stack.close()
        if scenes != earlier:
            self.changed.emit()


def derived_maps(workbench: Workbench) -> dict[LiveMap, Stack]:
    """Return a map for each derived band of the model or the ticked inputs, with its stack."""
    run = workbench.runs.current
    return {
        LiveMap(MapKind.INPUT, name=band.name): stack
        for stack in filter(None, [run.stack if run else None, workbench.sampler.stack])
        for band in stack.recipe.bands
    }


def _scene_or_trouble(
    stack: Stack | None, live_map: LiveMap, band_roles: str
) -> Scene[BandMaps] | str:
    if stack is None:
        return ""  # the user has unticked it, and needs no message
    try:
        return input_scene(stack, live_map, band_roles)
    except InputError as error:
        return str(error)
