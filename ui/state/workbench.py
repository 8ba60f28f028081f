"""The dock's state. Panels, map tools and live layers are views of it, and follow its signals."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from functools import wraps
from typing import Any, Callable

import numpy as np
from qgis.core import Qgis, QgsProject, QgsRasterLayer, QgsVectorLayer
from qgis.PyQt.QtCore import QObject, pyqtSignal

from ...core.base.errors import TerraglassError
from ...core.methods import METHODS
from ...core.methods.base import Method
from ...core.methods.predictor import Predictor
from ...core.methods.snapshot import Snapshot
from ...core.models.model import Model
from ...core.rasters.bands import Kind
from ...core.rasters.stack import Stack
from ...core.samples.samples import Samples
from ...core.targets.legend import Label
from .records import AreaClass, Input, LiveMap, MapKind, Run, View


class Workbench(QObject):
    """Used on the main thread only. What it holds is never changed in place, runs aside."""

    inputs_changed = pyqtSignal()
    areas_layer_changed = pyqtSignal()
    classes_changed = pyqtSignal()  # their list, or the one that is being drawn
    samples_changed = pyqtSignal()  # the stack or the samples
    exclusions_changed = pyqtSignal()
    settings_changed = pyqtSignal()
    runs_changed = pyqtSignal()  # their list, the current one, or its stack or validation
    run_grew = pyqtSignal()  # the current run has new snapshots
    snapshot_changed = pyqtSignal()  # another epoch or another model is on show
    view_changed = pyqtSignal()
    shown_changed = pyqtSignal()
    told = pyqtSignal(str, object)  # a message for the user, and its Qgis.MessageLevel

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.project = QgsProject.instance()
        self._start_empty()

    def _start_empty(self) -> None:
        self.inputs: tuple[Input, ...] = ()
        self.areas_layer_id, self.class_field = "", ""
        self.classes: tuple[AreaClass, ...] = ()
        self.class_position = 0
        self.area_counts: Mapping[Label | None, int] = {}  # by `label_key`
        self.stack: Stack | None = None  # of the ticked rasters
        self.samples: Samples | None = None  # under the areas, the excluded ones too
        self.trouble = ""  # why there is no stack, or there are no samples
        self.excluded_cells = np.empty(0, dtype=complex)  # their centres, as x + yi
        self.method_key = next(iter(METHODS))
        self.settings: dict[str, dict[str, Any]] = {}  # by method, those that the user changed
        self.retrain = True
        self.runs: list[Run] = []
        self.run: Run | None = None
        self.position = 0  # among the current model's snapshots
        self.view: View | None = None
        self.shown: tuple[LiveMap, ...] = ()
        self._predictor: tuple[Snapshot, Predictor] | None = None

    def clear(self) -> None:
        self._start_empty()
        for signal in (
            self.shown_changed,
            self.inputs_changed,
            self.areas_layer_changed,
            self.classes_changed,
            self.samples_changed,
            self.exclusions_changed,
            self.settings_changed,
            self.runs_changed,
            self.snapshot_changed,
            self.view_changed,
        ):
            signal.emit()

    def tell(self, message: str, level: Qgis.MessageLevel = Qgis.MessageLevel.Info) -> None:
        self.told.emit(message, level)

    def warn(self, message: str) -> None:
        self.tell(message, Qgis.MessageLevel.Warning)

    # Inputs, areas and samples

    def set_inputs(self, inputs: Iterable[Input]) -> None:
        inputs = tuple(inputs)
        if inputs != self.inputs:
            self.inputs = inputs
            self.inputs_changed.emit()

    def use_rasters(self, rasters: Iterable[tuple[QgsRasterLayer, Kind, str]]) -> None:
        """Layers of the project, each with its kind and its dataspace, which may be empty."""
        self.set_inputs(Input(layer.id(), kind, dataspace) for layer, kind, dataspace in rasters)

    @property
    def areas_layer(self) -> QgsVectorLayer | None:
        return self.project.mapLayer(self.areas_layer_id)

    def use_areas(self, layer: QgsVectorLayer | None, field: str = "") -> None:
        chosen = ("", "") if layer is None else (layer.id(), field)
        if chosen != (self.areas_layer_id, self.class_field):
            self.areas_layer_id, self.class_field = chosen
            self.areas_layer_changed.emit()

    @property
    def input_ids(self) -> tuple[str, ...]:
        return tuple(entry.layer_id for entry in self.inputs)

    @property
    def current_class(self) -> AreaClass | None:
        return self.classes[self.class_position] if self.classes else None

    def set_classes(self, classes: Iterable[AreaClass]) -> None:
        classes = tuple(classes)
        if classes != self.classes:
            self.classes = classes
            self.class_position = max(min(self.class_position, len(classes) - 1), 0)
            self.classes_changed.emit()

    def pick_class(self, position: int) -> None:
        if 0 <= position < len(self.classes) and position != self.class_position:
            self.class_position = position
            self.classes_changed.emit()

    def set_samples(self, stack: Stack | None, samples: Samples | None, trouble: str = "") -> None:
        self.stack, self.samples, self.trouble = stack, samples, trouble
        self.samples_changed.emit()

    @property
    def excluded(self) -> np.ndarray:
        """For each of `samples`, whether training leaves it out."""
        return np.isin(cell_centres(self.samples), self.excluded_cells)

    def exclude(self, chosen: np.ndarray, excluded: bool = True) -> None:
        """Leave out, or take back, the samples that a mask or indices pick."""
        # Repeats are left in, since sorting them out of a million would stall the interface.
        change = np.append if excluded else np.setdiff1d
        self.set_excluded_cells(change(self.excluded_cells, cell_centres(self.samples)[chosen]))

    def set_excluded_cells(self, cells: Sequence[complex] | np.ndarray) -> None:
        self.excluded_cells = np.asarray(cells, dtype=complex)
        self.exclusions_changed.emit()

    # The method

    @property
    def classifier(self) -> Method:
        return METHODS[self.method_key](**self.settings.get(self.method_key, {}))

    def set_method(self, key: str, settings: dict[str, Any] | None = None) -> None:
        self.method_key = key
        if settings is not None:
            self.settings[key] = settings
        self.settings_changed.emit()

    def take_settings(self, classifier: Method) -> None:
        self.set_method(classifier.key, classifier.get_params())

    def set_retrain(self, retrain: bool) -> None:
        self.retrain = retrain
        self.settings_changed.emit()

    # Runs and snapshots

    @property
    def model(self) -> Model | None:
        return self.run.model if self.run else None

    @property
    def snapshot(self) -> Snapshot | None:
        return self.run.model.snapshots[self.position] if self.run else None

    @property
    def predictor(self) -> Predictor | None:
        """That of the snapshot on show: the same object until the snapshot changes."""
        model, snapshot = self.model, self.snapshot
        if model is None or snapshot is None:
            return None
        if self._predictor is None or self._predictor[0] is not snapshot:
            self._predictor = snapshot, model.predictor(snapshot.epoch)
        return self._predictor[1]

    def numbered_name(self, name: str) -> str:
        """Such as "3. Random forest", for the next run."""
        taken = [run.name.partition(".")[0] for run in self.runs if run.kept]
        return f"{max(map(int, filter(str.isdecimal, taken)), default=0) + 1}. {name}"

    def add_run(self, run: Run) -> None:
        """Make it current, in place of any run that is not kept."""
        self.runs = [*(other for other in self.runs if other.kept), run]
        self.select_run(run)

    def remove_run(self, run: Run) -> None:
        self.runs = [other for other in self.runs if other is not run]
        self.select_run(self.run if self.run is not run else next(reversed(self.runs), None))
        if not self.runs:
            self.set_shown([])

    def select_run(self, run: Run | None) -> None:
        if run is not self.run:
            if run is None or self.run is None or run.stack is not self.run.stack:
                self.view = None
            self.run, self.position = run, len(run.model.snapshots) - 1 if run else 0
        self.runs_changed.emit()
        self.snapshot_changed.emit()

    def grow(self, run: Run, model: Model) -> None:
        """Take a run's newer model. The timeline follows, unless the user has moved it back."""
        following = run is self.run and self.position == len(run.model.snapshots) - 1
        run.model = model
        if following:
            self.position = len(model.snapshots) - 1
        if run is self.run:
            self.run_grew.emit()
        if following:
            self.snapshot_changed.emit()

    def go_to(self, position: int) -> None:
        if self.run is not None:
            position = min(max(position, 0), len(self.run.model.snapshots) - 1)
            if position != self.position:
                self.position = position
                self.snapshot_changed.emit()

    # The canvas

    def set_view(self, view: View | None) -> None:
        self.view = view
        self.view_changed.emit()

    def set_shown(self, shown: Iterable[LiveMap]) -> None:
        shown = tuple(dict.fromkeys(shown))
        if shown != self.shown:
            self.shown = shown
            self.shown_changed.emit()

    def show(self, live_map: LiveMap, shown: bool = True) -> None:
        """Put a map on the canvas, above the others, or take it off."""
        others = [other for other in self.shown if other != live_map]
        self.set_shown([*others, live_map] if shown else others)

    def highlight(self, node: int, values: Iterable[float]) -> None:
        """Light up the cells where a hidden node has one of these values. No values end that."""
        others = [other for other in self.shown if other.kind is not MapKind.HIGHLIGHT]
        lit = LiveMap(MapKind.HIGHLIGHT, node, tuple(map(float, values)))
        self.set_shown([*others, lit] if lit.values else others)


def cell_centres(samples: Samples | None) -> np.ndarray:
    """As x + yi. Rounded, since another common extent moves the same centre by a last digit."""
    if samples is None:
        return np.empty(0, dtype=complex)
    x, y = np.round(samples.places, 7).T
    return x + 1j * y


def reported(action: Callable[..., None]) -> Callable[..., None]:
    """For methods of an object with a `workbench`: a refusal becomes a message to the user."""

    @wraps(action)
    def attempt(owner: Any, *arguments: Any) -> None:
        try:
            action(owner, *arguments)
        except TerraglassError as error:
            owner.workbench.warn(str(error))

    return attempt
