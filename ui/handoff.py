"""The dock's choices as the parameters of Processing tools, and those tools' dialogs."""

from __future__ import annotations

import uuid
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from qgis.core import QgsProcessing
from qgis.PyQt import sip
from qgis.PyQt.QtCore import QObject
from qgis.PyQt.QtWidgets import QDialog

from ..algorithms.jobs.stack import KIND_PARAMETERS
from ..algorithms.resources import tr
from ..core.base.errors import InputError
from ..core.base.progress import Progress
from ..core.base.settings import Choice
from ..core.base.staging import Staging
from ..core.inputs.stack import Stack
from ..core.maps.outputs import NODE_OUTPUTS, outputs_of
from ..core.methods import CLUSTERERS
from ..core.methods.base import Method
from ..core.samples import fields
from ..core.samples.exclusions import used_points
from ..core.samples.samples import Samples
from ..core.samples.vector_file import VectorFile
from ..core.views.live_maps import MAIN_MAP, LiveMap, MapKind
from .live.input_scenes import derived_maps
from .state.history import history_folder
from .state.library import Library
from .state.lifetime import AtEnd
from .state.records import TILINGS, Masking, Run
from .state.workbench import Workbench, reported
from .state.worker import Worker

_NODE_KEYS = {
    MapKind.HIDDEN: "hidden_nodes",
    MapKind.HIGHLIGHT: "hidden_nodes",
    MapKind.OUTPUT: "output_nodes",
}
_TEMPORARY = QgsProcessing.TEMPORARY_OUTPUT


class Handoff(QObject):
    """Each method opens an algorithm's dialog, filled in and ready to run."""

    def __init__(self, workbench: Workbench, library: Library) -> None:
        super().__init__(workbench)
        self.workbench, self._library = workbench, library
        self.dialogs: list[QDialog] = []
        self._worker = Worker(self)
        AtEnd(self, self._close_dialogs)

    @reported
    def save_as_raster(self, live_map: LiveMap) -> None:
        if live_map.kind is MapKind.IMAGE:
            raise InputError(tr("This is only a picture of the inputs, which are files already."))
        if live_map.kind is MapKind.COPIED:
            raise InputError(tr("Press Simplify under Inside, for a copy that can be saved."))
        if live_map.kind is MapKind.INPUT:
            if derived_maps(self.workbench).get(live_map) is not self.workbench.sampler.stack:
                return self._with_model("derive_inputs", {"OUTPUT": _TEMPORARY})
            return self.open("derive_inputs", {**self.stack_parameters(), "OUTPUT": _TEMPORARY})
        key = _NODE_KEYS.get(live_map.kind, live_map.name)
        output = {**outputs_of(self._run().model), **NODE_OUTPUTS}[key]
        self._with_model(output.tool, {key.upper(): _TEMPORARY, **self._snapshot()})

    def classify(self) -> None:
        self.save_as_raster(MAIN_MAP)

    def export_nodes(self) -> None:
        self._with_model("node_layers", self._snapshot())

    def animate(self) -> None:
        self._with_model("animate_training", {})

    def explain(self) -> None:
        self._with_model("explain_model", {"REPORT": _TEMPORARY})

    def train(self) -> None:
        """Open the trainer, for the report, the search, and the rest of what only it offers."""
        workbench, options = self.workbench, self.workbench.inputs.options
        if workbench.choice.is_clustering:
            return self._cluster(workbench.choice.method)
        algorithm = f"{'regress' if options.quantity else 'train'}_{workbench.choice.method.key}"
        field = "VALUE_FIELD" if options.quantity else "CLASS_FIELD"
        parameters = {
            **self.stack_parameters(),
            **_setting_parameters(workbench.choice.method),
            "TRAINING": workbench.areas.layer_id or None,
            field: workbench.areas.field or None,
            **({"LOG_SCALE": options.log} if options.quantity else {}),
            **{name.upper(): value for name, value in options.of_amounts.items()},
            "SMOOTH": options.smooth,
            "GROUP_FIELD": options.group_field,
            "BLOCK_SIZE": options.block_size,
            "REPORT": _TEMPORARY,
        }
        samples = workbench.sampler.samples
        if samples is None or not workbench.sampler.excluded.any():
            return self.open(algorithm, parameters)
        # No layer of the project holds just the samples in use, so they go as points.
        path = history_folder() / uuid.uuid4().hex[:16] / "samples_in_use.gpkg"
        parameters |= {
            "TRAINING": str(path),
            field: fields.VALUE_FIELD if options.quantity else fields.CLASS_FIELD,
            "GROUP_FIELD": "" if samples.group_noun == "area" else fields.GROUP_FIELD,
            "BLOCK_SIZE": None,
        }
        write = partial(_write_points, samples, workbench.areas.excluded_cells, path)
        self._worker.submit(write, lambda _: self.open(algorithm, parameters), workbench.warn)

    def _cluster(self, method: Method) -> None:
        chosen = {"METHOD": list(CLUSTERERS).index(method.key), "REPORT": _TEMPORARY}
        self.open("cluster", {**self.stack_parameters(), **_setting_parameters(method), **chosen})

    def stack_parameters(self) -> dict[str, Any]:
        """Return the ticked rasters and bands, the mask and the derived bands."""
        workbench, options = self.workbench, self.workbench.inputs.options
        kinds = {
            name: [entry.layer_id for entry in workbench.inputs.ticked if entry.kind is kind]
            or None
            for name, kind in KIND_PARAMETERS.items()
        }
        return {
            "RASTERS": list(workbench.inputs.ids),
            **kinds,
            "BANDS": workbench.sampler.opened.bands,
            "MASK": options.mask_id or None,
            "MASK_VALUES": _mask_values(options.masking, workbench.sampler.stack),
            "FILL": options.fill,
            "TILES": TILINGS.index(options.tiles),
            **{name.upper(): value for name, value in options.derived.items()},
            "TERRAIN": options.terrain_id or None,
        }

    def raster_parameters(self, run: Run) -> dict[str, Any]:
        """Return the rasters and the mask that a run's maps are made from."""
        layer_id, _, fill, tiles = run.masking
        is_masked = self.workbench.project.mapLayer(layer_id) is not None
        values = _mask_values(run.masking, run.stack) if is_masked or not layer_id else ""
        return {
            "RASTERS": list(run.layer_ids),
            "FILL": fill,
            "TILES": TILINGS.index(tiles),
            **({"ADAPT": True} if run.is_adapted else {}),
            **({"MASK": layer_id} if is_masked else {}),
            **({"MASK_VALUES": values} if values else {}),
        }

    def open(self, algorithm: str, parameters: dict[str, Any]) -> None:
        import processing

        dialog = processing.createAlgorithmDialog(f"terraglass:{algorithm}", parameters)
        self.dialogs = [*(known for known in self.dialogs if not sip.isdeleted(known)), dialog]
        dialog.show()

    def _close_dialogs(self) -> None:
        for dialog in self.dialogs:
            if not sip.isdeleted(dialog):
                dialog.close()

    def _run(self) -> Run:
        return self.workbench.runs.with_stack()[0]

    def _snapshot(self) -> dict[str, float]:
        snapshot = self.workbench.runs.snapshot
        return {"SNAPSHOT": snapshot.epoch} if snapshot else {}

    @reported
    def _with_model(self, algorithm: str, parameters: dict[str, Any]) -> None:
        given = {**self.raster_parameters(self._run()), **parameters}
        self._library.with_file(lambda path: self.open(algorithm, {"MODEL": path, **given}))


def _write_points(samples: Samples, excluded: np.ndarray, path: Path, progress: Progress) -> None:
    with Staging() as staging:
        VectorFile(path, "GPKG", path.stem).write(used_points(samples, excluded), staging, progress)


def _setting_parameters(method: Method) -> dict[str, Any]:
    values = method.get_params()
    return {
        setting.name.upper(): setting.options.index(setting.checked(values[setting.name]))
        if isinstance(setting, Choice)
        else values[setting.name]
        for setting in method.settings()
    }


def _mask_values(masking: Masking, stack: Stack | None) -> str:
    """Return the mask values if they apply to anything, since a tool would refuse them if not."""
    return masking.values if masking.layer_id or (stack and stack.rasters.has_quality_band) else ""
