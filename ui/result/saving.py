"""Saving the map on show with Classify or Predict, and adding it to the project."""

from __future__ import annotations

import re
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import NamedTuple

from qgis.PyQt.QtCore import QObject, pyqtSignal
from qgis.PyQt.QtWidgets import QSpinBox, QWidget

from ...algorithms.resources import tr
from ...core.base.defaults import LEVEL
from ...core.base.progress import Progress
from ...core.maps.outputs import outputs_of
from ...core.methods.snapshot import Snapshot
from ...core.models.input_check import refuse_odd_tiles
from ...core.models.model import Model
from ...core.targets.target import QUANTITY
from ..services import Services
from ..state.history import kept_copy
from ..state.job import Job, Values
from ..state.lifetime import Connections
from ..state.records import Run, SavedFrom
from ..state.trainer import Phase
from ..state.workbench import reported
from ..widgets.basics import WholeNote, button, column, row, small_text, tip
from ..widgets.job_view import JobView
from ..widgets.result_files import ask_for_result, paths_beside, show_results, usual_folder


class SavedMap(NamedTuple):
    model: Model
    snapshot: Snapshot
    paths: Mapping[str, Path]  # by the tool's output, the main map first
    level: float  # of the bounds
    training_id: str  # the layer that the model learned from, or that its clusters are named after


class MapSaver(QObject):
    saved = pyqtSignal(object)  # the main map's layer

    def __init__(self, services: Services) -> None:
        super().__init__(services.workbench)
        self.workbench, self._handoff = services.workbench, services.handoff
        self.job = Job(self)
        self.last: SavedMap | None = None
        Connections(self).add(self.workbench.project.cleared, partial(setattr, self, "last", None))

    @property
    def has_bounds(self) -> bool:
        """Whether the snapshot on show has prediction intervals."""
        model = self.workbench.runs.model
        return bool(model and self.workbench.runs.is_at_end and "lower" in outputs_of(model))

    @reported
    def save(self, path: Path, level: float) -> None:
        """Write the map on show for the whole scene. A quantity's bounds go beside it."""
        run, stack = self.workbench.runs.with_stack()
        model, snapshot = run.model, run.model.snapshots[self.workbench.runs.position]
        paths = {
            "OUTPUT": path,
            **(paths_beside(path, ("LOWER", "UPPER")) if self.has_bounds else {}),
        }
        wanted = SavedMap(model, snapshot, paths, level, self._training_id(run))
        parameters = {
            **self._handoff.raster_parameters(run),
            **{output: str(file) for output, file in paths.items()},
            **({"LEVEL": level} if self.has_bounds else {}),
            "SNAPSHOT": snapshot.epoch,
            # The dock has checked any other scene already, or the user has told it not to.
            "CHECK_INPUTS": False,
        }

        def plan(progress: Progress) -> list[Values]:
            if stack.matched_to is None:  # the training rasters, where a tile may have no sample
                refuse_odd_tiles(model, stack.rasters, progress)
            return [{"MODEL": kept_copy(model), **parameters}]

        add, known = partial(self._add_layers, run, wanted), self.workbench.sampler.opened.warnings
        self.job.run_tool(tr("Saving the map"), model.target.tool, plan, add, known)

    def assess_quantity(self) -> None:
        """Open the tool that checks the quantity that was saved last."""
        if last := self.last:
            files = {output: str(path) for output, path in last.paths.items()}
            files["MAP"] = files.pop("OUTPUT")
            known = {"LEVEL": last.level, "TRAINING": last.training_id or None}
            self._handoff.open("assess_quantity", {**files, **known})

    def _training_id(self, run: Run) -> str:
        workbench = self.workbench
        if not run.model.target.supervised:
            return workbench.results.ids.naming_areas
        is_there = workbench.project.mapLayer(run.areas_id) is not None
        return run.areas_id if is_there else workbench.areas.layer_id

    def _add_layers(self, run: Run, saved: SavedMap, outputs: list[Values]) -> None:
        project, runs, results = self.workbench.project, self.workbench.runs, self.workbench.results
        main = show_results(project, saved.paths.values())
        results.use(training={**results.ids.training, main.id(): saved.training_id})
        for other in runs.all:
            if other.saved and other.saved.layer_id == main.id():
                other.saved = other.saved._replace(layer_id="")  # its file was replaced
        runs.update(run, saved=SavedFrom(main.id(), saved.snapshot.epoch))
        self.last = saved
        self.saved.emit(main)


class SavingPanel(QWidget):
    def __init__(self, services: Services, saver: MapSaver) -> None:
        super().__init__()
        self.workbench, self._trainer, self._saver = services.workbench, services.trainer, saver
        why = tr("Write the map of the whole scene to a GeoTIFF, with its legend")
        self._save = button("save_map", "mActionFileSaveAs", why, self._ask, tr("Save the map…"))
        self._level = QSpinBox(objectName="interval_level", minimum=50, maximum=99)
        self._level.setPrefix(tr("with "))
        self._level.setSuffix(tr(" % bounds"))
        self._level.setValue(round(100 * LEVEL.default))
        self._level.setToolTip(tip(tr(LEVEL.help)))
        why = tr("Compare the saved map and its bounds with values that it did not learn from")
        text = tr("Check it on other samples…")
        self._assess = button("assess_quantity", "", why, saver.assess_quantity, text)
        self._status = small_text(WholeNote("saved_map"))
        top, job = row(self._save, self._level, None), JobView(saver.job, "saving")
        column(self, top, job, self._status, row(self._assess, None), margin=0)
        runs = self.workbench.runs
        for signal in (runs.changed, runs.snapshot_changed, self._trainer.changed):
            signal.connect(self._refresh)
        saver.job.changed.connect(self._refresh)
        saver.saved.connect(self._refresh)
        self._refresh()

    @reported
    def _ask(self) -> None:
        model, last = self.workbench.runs.model, self._saver.last
        title = re.sub(r"\W+", "_", model.target.map_title.lower()) if model else ""
        offered = (last.paths["OUTPUT"].parent if last else usual_folder()) / f"{title}.tif"
        self._level.interpretText()
        if path := ask_for_result(self, tr("Save the map"), offered, "GeoTIFF (*.tif *.tiff)"):
            self._saver.save(path, self._level.value() / 100)

    def _refresh(self) -> None:
        saver, run, last = self._saver, self.workbench.runs.current, self._saver.last
        is_idle = self._trainer.phase in (Phase.IDLE, Phase.PAUSED)
        self._save.setEnabled(bool(run and run.stack and is_idle and not saver.job.busy))
        self._level.setVisible(saver.has_bounds)
        self._assess.setVisible(bool(last and last.model.target.kind == QUANTITY))
        self._status.setText(self._status_text())
        self._status.setToolTip(tip(str(last.paths["OUTPUT"])) if last else "")

    def _status_text(self) -> str:
        runs, last = self.workbench.runs, self._saver.last
        if runs.current is None:
            return tr("Train a model, or cluster the scene. Then save its map here.")
        if last and last.model is runs.model and last.snapshot is runs.snapshot:
            names = ", ".join(path.name for path in last.paths.values())
            return tr("Saved as {}, and added to the layers.").format(names)
        if not runs.is_at_end:
            return tr("This saves the earlier snapshot that is on show.")
        if last:
            return tr("The map on show differs from {}.").format(last.paths["OUTPUT"].name)
        if self._saver.has_bounds:
            return tr(
                "Two more rasters will hold the lower and upper bounds. This share of new "
                "measurements should lie between them."
            )
        return tr("This writes the map of the whole scene to a GeoTIFF.")
