"""The button that saves the map, and what was saved."""

from __future__ import annotations

import re

from qgis.PyQt.QtWidgets import QSpinBox, QWidget

from ...algorithms.resources import tr
from ...core.base.defaults import LEVEL
from ...core.targets.target import QUANTITY
from ..services import Services
from ..state.trainer import Phase
from ..state.workbench import reported
from ..widgets.basics import button, column, note, row, tip
from .saving import MapSaver
from .widgets import JobView, ask_for_result, usual_folder


class SavingPanel(QWidget):
    def __init__(self, services: Services, saver: MapSaver) -> None:
        super().__init__()
        self.workbench, self._services, self._saver = services.workbench, services, saver
        why = tr("Write the map of the whole scene to a GeoTIFF, with its legend")
        self._save = button("save_map", "mActionFileSaveAs", why, self._ask, tr("Save the map…"))
        self._level = QSpinBox(
            objectName="interval_level", prefix=tr("with "), suffix=tr(" % bounds")
        )
        self._level.setRange(50, 99)
        self._level.setValue(round(100 * LEVEL.default))
        self._level.setToolTip(tip(tr(LEVEL.help)))
        why = tr("Compare the saved map and its bounds with values that it did not learn from")
        self._assess = button(
            "assess_quantity", "", why, self._open_tool, tr("Check it on other samples…")
        )
        self._status = note(name="saved_map")
        column(
            self,
            row(self._save, self._level, None),
            JobView(saver.job, "saving"),
            self._status,
            row(self._assess, None),
            margin=0,
        )
        for signal in (
            self.workbench.runs.changed,
            self.workbench.runs.snapshot_changed,
            services.trainer.changed,
            saver.job.changed,
            saver.saved,
        ):
            signal.connect(self._refresh)
        self._refresh()

    @reported
    def _ask(self) -> None:
        model, last = self.workbench.runs.model, self._saver.last
        title = re.sub(r"\W+", "_", model.target.map_title.lower()) if model else ""
        folder = last.paths["output"].parent if last else usual_folder()
        offered = folder / f"{title}.tif"
        self._level.interpretText()
        if path := ask_for_result(self, tr("Save the map"), offered, "GeoTIFF (*.tif *.tiff)"):
            self._saver.save(path, self._level.value() / 100)

    def _open_tool(self) -> None:
        if last := self._saver.last:
            files = {key.upper(): str(path) for key, path in last.paths.items()}
            files["MAP"] = files.pop("OUTPUT")
            known = {"LEVEL": last.level, "TRAINING": last.training_id or None}
            self._services.handoff.open("assess_quantity", {**files, **known})

    def _refresh(self) -> None:
        saver, run, last = self._saver, self.workbench.runs.current, self._saver.last
        is_idle = self._services.trainer.phase in (Phase.IDLE, Phase.PAUSED)
        self._save.setEnabled(bool(run and run.stack and is_idle and not saver.job.busy))
        self._level.setVisible(saver.has_bounds)
        self._assess.setVisible(bool(last and last.model.target.kind == QUANTITY))
        self._status.setText(self._status_text())
        self._status.setToolTip(tip(str(last.paths["output"])) if last else "")

    def _status_text(self) -> str:
        workbench, saver, last = self.workbench, self._saver, self._saver.last
        if workbench.runs.current is None:
            return tr("Train a model, or cluster the scene. Then save its map here.")
        if last and saver.is_current:
            return tr("Saved as {}, and added to the layers.").format(
                ", ".join(path.name for path in last.paths.values())
            )
        if not workbench.runs.is_at_end:
            return tr("This saves the earlier snapshot that is on show.")
        if last:
            return tr("The map on show differs from {}.").format(last.paths["output"].name)
        if saver.has_bounds:
            return tr(
                "Two more rasters will hold the lower and upper bounds. This share of new "
                "measurements should lie between them."
            )
        return tr("This writes the map of the whole scene to a GeoTIFF.")
