"""The workbench, with everything that works on it and has no widget."""

from __future__ import annotations

from typing import Any
from weakref import WeakSet

from qgis.PyQt.QtCore import QObject

from ..core.base.errors import TerraglassError
from ..core.inputs.stack import Stack
from . import PROJECT_ENTRY
from .draw.places import Places
from .handoff import Handoff
from .inside.readout import Readout
from .live.arranger import Arranger
from .live.layer import park_layers, unpark_layers
from .live.manager import LiveLayers
from .state.area_store import AreaStore
from .state.editor import AreaEditor
from .state.input_guess import InputGuess
from .state.library import Library
from .state.lifetime import Connections, end_work
from .state.playback import Playback
from .state.storage import read_state, write_state
from .state.trainer import Trainer
from .state.workbench import Workbench, reported


class Services(QObject):
    def __init__(self, iface: Any, parent: QObject) -> None:
        super().__init__(parent)
        self.iface, self.canvas = iface, (canvas := iface.mapCanvas())
        self.workbench = workbench = Workbench(parent)
        self.store = AreaStore(workbench)
        self.editor = AreaEditor(workbench, self.store)
        self.input_guess = InputGuess(workbench)
        self.trainer = Trainer(workbench)
        self.library = Library(workbench)
        self.live = LiveLayers(workbench, canvas)
        self.arranger = Arranger(workbench, canvas)
        self.playback = Playback(workbench, self.live.is_ready)
        self.readout = Readout(workbench, self.live, canvas)
        self.places = Places(workbench, self.live, canvas)
        self.handoff = Handoff(workbench, self.library)
        self.editor.edited.connect(workbench.sampler.resample)
        self.live.ready.connect(self.playback.catch_up)

        self._quiet = self._unreadable = False
        self._stacks: WeakSet[Stack] = WeakSet()
        workbench.sampler.changed.connect(self._note_stacks)
        workbench.runs.changed.connect(self._note_stacks)
        self._project = Connections(self)
        self._project.add(workbench.project.layersRemoved, self._close_files)
        self._project.add(workbench.project.cleared, self._clear)
        self._project.add(workbench.project.writeProject, lambda document: self._save())
        for signal in (
            workbench.inputs.changed,
            workbench.inputs.options_changed,
            workbench.areas.layer_changed,
            workbench.runs.restyled,
            workbench.areas.exclusions_changed,
            workbench.choice.changed,
            workbench.runs.changed,
            workbench.results.changed,
        ):
            signal.connect(self._mark_unsaved)

    def restore(self) -> None:
        """Take the state that the project holds."""
        self._quiet, was_dirty = True, self.workbench.project.isDirty()
        try:
            self.store.check_out_all()
            unpark_layers(self.workbench.project)
            read_state(self.workbench)
            self.library.reconnect_runs()
        except TerraglassError as error:
            self._unreadable = True
            self.workbench.warn(str(error))
        finally:
            self._quiet = False
        self.workbench.project.setDirty(was_dirty)
        self.workbench.sampler.settle()
        self.store.offer_recovery()

    def shut_down(self) -> None:
        """Stop the dock's work. The open project keeps the state, for the plugin's next start."""
        workbench, project = self.workbench, self.workbench.project
        self._quiet, was_dirty = True, project.isDirty()

        def park() -> None:
            self._save()
            park_layers(project)
            workbench.withdraw(*workbench.questions)
            self.playback.play(0)
            workbench.maps.set_shown([])

        end_work(self.parent(), then=park)
        self.live.release()
        self._close_files()
        for part in (workbench, *workbench.children()):
            part.blockSignals(True)
        workbench.clear()
        project.setDirty(was_dirty)

    def _note_stacks(self) -> None:
        stacks = [self.workbench.sampler.stack, *(run.stack for run in self.workbench.runs.all)]
        self._stacks.update(filter(None, stacks))

    def _close_files(self, *layer_ids: object) -> None:
        """Close the rasters: Windows locks open files, and GDAL crashes on them as QGIS ends."""
        for stack in [*self._stacks, *self.live.inputs.stacks]:
            stack.close()

    def _clear(self) -> None:
        self._quiet = True
        self.trainer.stop()
        self.workbench.clear()
        self._quiet = self._unreadable = False

    @reported
    def _save(self) -> None:
        """Write the state. An unreadable one, such as a newer one, is kept until there is work."""
        workbench = self.workbench
        stored = workbench.project.readEntry(*PROJECT_ENTRY)[1]
        if self._has_work() or ((workbench.inputs.ticked or stored) and not self._unreadable):
            write_state(workbench)

    def _mark_unsaved(self, *signal_arguments: object) -> None:
        if not self._quiet and self._has_work():
            self.workbench.project.setDirty(True)

    def _has_work(self) -> bool:
        workbench = self.workbench
        return bool(workbench.runs.all or workbench.areas.layer_id or any(workbench.results.ids))
