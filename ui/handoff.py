"""Work on the whole scene goes to the Processing algorithms, and so into their history."""

from __future__ import annotations

from typing import Any

from qgis.core import QgsProcessing
from qgis.PyQt import sip
from qgis.PyQt.QtWidgets import QDialog

from ..algorithms.resources import tr
from ..core.base.errors import InputError
from ..core.base.settings import Choice
from ..core.rasters.bands import Kind
from .state.library import Library
from .state.records import LiveMap, MapKind
from .state.workbench import Workbench, reported

_OUTPUTS = {
    MapKind.CLASSES: ("classify", "OUTPUT"),
    MapKind.CONFIDENCE: ("classify", "CONFIDENCE"),
    MapKind.RUNNER_UP: ("classify", "RUNNER_UP"),
    MapKind.APPLICABILITY: ("classify", "APPLICABILITY"),
    MapKind.HIDDEN: ("node_layers", "HIDDEN_NODES"),
    MapKind.HIGHLIGHT: ("node_layers", "HIDDEN_NODES"),
    MapKind.OUTPUT: ("node_layers", "OUTPUT_NODES"),
}


class Handoff:
    """Each method opens an algorithm's dialog, filled in and ready to run."""

    def __init__(self, workbench: Workbench, library: Library) -> None:
        self.workbench, self._library = workbench, library
        self.dialogs: list[QDialog] = []

    def save_as_raster(self, live_map: LiveMap) -> None:
        algorithm, output = _OUTPUTS[live_map.kind]
        self._with_model(algorithm, {output: QgsProcessing.TEMPORARY_OUTPUT, **self._snapshot()})

    def classify(self) -> None:
        self.save_as_raster(LiveMap(MapKind.CLASSES))

    def export_nodes(self) -> None:
        self._with_model("node_layers", self._snapshot())

    def animate(self) -> None:
        self._with_model("animate_training", {})

    def train(self) -> None:
        """For the report, the search for settings, and the rest of what only Processing offers."""
        workbench = self.workbench
        parameters: dict[str, Any] = {
            "RASTERS": list(workbench.input_ids),
            "TRAINING": workbench.areas_layer_id or None,
            "CLASS_FIELD": workbench.class_field or None,
            "REPORT": QgsProcessing.TEMPORARY_OUTPUT,
        }
        for name, kind in (("CATEGORICAL", Kind.CATEGORICAL), ("ANGLES", Kind.ANGLE)):
            parameters[name] = [i.layer_id for i in workbench.inputs if i.kind is kind] or None
        classifier = workbench.classifier
        for setting in classifier.settings():
            value = classifier.get_params()[setting.name]
            parameters[setting.name.upper()] = (
                setting.options.index(setting.checked(value))
                if isinstance(setting, Choice)
                else value
            )
        if workbench.excluded.any():
            workbench.warn(tr("Processing trains on every sample, also on those excluded here."))
        self._open(f"train_{classifier.key}", parameters)

    def shut_down(self) -> None:
        for dialog in self.dialogs:
            if not sip.isdeleted(dialog):
                dialog.close()
        self.dialogs = []

    def _snapshot(self) -> dict[str, int]:
        snapshot = self.workbench.snapshot
        return {"SNAPSHOT": snapshot.epoch} if snapshot else {}

    @reported
    def _with_model(self, algorithm: str, parameters: dict[str, Any]) -> None:
        run = self.workbench.run
        if run is None or run.stack is None:
            raise InputError(tr("This needs a model, with its rasters in the project."))
        given = {"RASTERS": list(run.layer_ids), **parameters}
        self._library.with_file(lambda path: self._open(algorithm, {"MODEL": path, **given}))

    def _open(self, algorithm: str, parameters: dict[str, Any]) -> None:
        import processing

        dialog = processing.createAlgorithmDialog(f"terraglass:{algorithm}", parameters)
        self.dialogs = [*(known for known in self.dialogs if not sip.isdeleted(known)), dialog]
        dialog.show()
