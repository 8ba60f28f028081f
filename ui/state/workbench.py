"""The dock's state. Panels, map tools and live layers are views of it, and follow its signals."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from functools import partial, wraps
from typing import Any, Callable

import numpy as np
from qgis.core import Qgis, QgsProject, QgsRasterLayer, QgsVectorLayer
from qgis.PyQt.QtCore import QObject, pyqtSignal

from ...algorithms.resources import tr
from ...core.base.errors import InputError, TerraglassError
from ...core.inputs.stack import Stack
from ...core.methods import METHODS, REGRESSORS
from ...core.methods.base import Method
from ...core.methods.committee.automatic import Automatic, AutomaticRegressor
from ...core.methods.predictor import Predictor
from ...core.methods.snapshot import Snapshot
from ...core.models.model import Model
from ...core.rasters.bands import Kind
from ...core.samples.samples import Samples
from ...core.targets.legend import Label
from ...core.targets.target import QUANTITY
from .exclusions import cell_centres
from .layer_order import set_visible
from .records import AreaClass, Fingerprint, Input, LiveMap, MapKind, Options, Question, Run, View
from .restyling import ClassChanges, restyled_model, restyled_validation
from .stacks import OpenedStack

_CLASSIFIERS: dict[str, type[Method]] = {Automatic.key: Automatic, **METHODS}
_REGRESSORS: dict[str, type[Method]] = {AutomaticRegressor.key: AutomaticRegressor, **REGRESSORS}
ALL_METHODS = (*_CLASSIFIERS.values(), *_REGRESSORS.values())
_DEFAULT_METHOD = "mlp"  # the automatic method is too slow to answer each stroke
_NO_CELLS = np.empty(0, dtype=complex)


class Workbench(QObject):
    """Used on the main thread only. What it holds is never changed in place, runs aside."""

    inputs_changed = pyqtSignal()
    options_changed = pyqtSignal()
    areas_layer_changed = pyqtSignal()
    classes_changed = pyqtSignal()  # their list, or the one that is being drawn
    samples_changed = pyqtSignal()  # the stack or the samples
    exclusions_changed = pyqtSignal()
    settings_changed = pyqtSignal()
    runs_changed = pyqtSignal()  # their list, the current one, or its stack or validation
    run_grew = pyqtSignal()  # the current run has new snapshots
    snapshot_changed = pyqtSignal()  # another epoch or another model is on show
    run_added = pyqtSignal(object)
    classes_restyled = pyqtSignal(object)  # the `ClassChanges`
    fingerprint_changed = pyqtSignal()
    view_changed = pyqtSignal()
    shown_changed = pyqtSignal()
    told = pyqtSignal(str, object)  # a message for the user, and its Qgis.MessageLevel
    questions_changed = pyqtSignal()

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.project = QgsProject.instance()
        self._start_empty()

    def _start_empty(self) -> None:
        self.inputs: tuple[Input, ...] = ()
        self.options = Options()
        self.opened = OpenedStack()
        self.areas_layer_id, self.class_field = "", ""
        self.area_ids: Sequence[object] = ()  # of the features that `Samples.areas` counts
        self.classes: tuple[AreaClass, ...] = ()
        self.class_position = 0
        self.area_counts: Mapping[Label | None, int] = {}  # by `label_key`
        self.stack: Stack | None = None  # of the ticked rasters
        self.samples: Samples | None = None  # under the areas, the excluded ones too
        self.trouble = ""  # why there is no stack, or there are no samples
        self.fingerprint: Fingerprint | None = None  # of the samples that are not excluded
        self.exclusions: dict[str, np.ndarray] = {}  # the `excluded_cells` of each layer, by id
        self.method_key = _DEFAULT_METHOD
        self.settings: dict[str, dict[str, Any]] = {}  # the changed ones, by `settings_key`
        self.retrain = True
        self.runs: list[Run] = []
        self.removed_runs: list[tuple[int, Run, tuple[LiveMap, ...]]] = []  # with place and maps
        self.run: Run | None = None
        self.position = 0  # among the current model's snapshots
        self.view: View | None = None
        self.shown: tuple[LiveMap, ...] = ()
        self.questions: dict[object, Question] = {}  # the open ones, by topic
        self._predictor: tuple[Snapshot, tuple[int, ...], Predictor] | None = None

    def clear(self) -> None:
        self._start_empty()
        for signal in (
            self.shown_changed,
            self.inputs_changed,
            self.options_changed,
            self.areas_layer_changed,
            self.classes_changed,
            self.samples_changed,
            self.exclusions_changed,
            self.settings_changed,
            self.runs_changed,
            self.snapshot_changed,
            self.view_changed,
            self.questions_changed,
        ):
            signal.emit()

    def tell(self, message: str, level: Qgis.MessageLevel = Qgis.MessageLevel.Info) -> None:
        self.told.emit(message, level)

    def warn(self, message: str) -> None:
        self.tell(message, Qgis.MessageLevel.Warning)

    def ask(self, topic: object, question: Question) -> None:
        """Ask in place of any earlier question on the topic. Closing the project withdraws it."""

        def answer(action: Callable[[], object]) -> None:
            self.withdraw(topic)
            action()

        actions = {choice: partial(answer, action) for choice, action in question.answers.items()}
        self.questions[topic] = Question(question.text, actions)
        self.questions_changed.emit()

    def withdraw(self, *topics: object) -> None:
        self.questions = {key: it for key, it in self.questions.items() if key not in topics}
        self.questions_changed.emit()

    # Inputs, areas and samples

    def set_inputs(self, inputs: Iterable[Input]) -> None:
        inputs = tuple(inputs)
        if inputs != self.inputs:
            self.inputs = inputs
            if self.options.terrain_id not in self.input_ids:
                self.set_options(terrain_id="")
            self.inputs_changed.emit()

    def set_options(self, **changes: Any) -> None:
        earlier, self.options = self.options, self.options._replace(**changes)
        if self.options != earlier:
            self.options_changed.emit()
        if self.options.quantity != earlier.quantity:
            self.settings_changed.emit()

    def use_rasters(self, rasters: Iterable[tuple[QgsRasterLayer, Kind | None, str]]) -> None:
        """Tick layers of the project, each with its kind and its dataspace, which may be empty."""
        self.set_inputs(Input(layer.id(), kind, dataspace) for layer, kind, dataspace in rasters)

    @property
    def areas_layer(self) -> QgsVectorLayer | None:
        return self.project.mapLayer(self.areas_layer_id)

    def use_areas(
        self, layer: QgsVectorLayer | None, field: str = "", quantity: bool = False
    ) -> None:
        """Learn a field's classes or, with `quantity`, its amounts."""
        chosen = ("", "") if layer is None else (layer.id(), field)
        if (*chosen, quantity) != (self.areas_layer_id, self.class_field, self.options.quantity):
            self.areas_layer_id, self.class_field = chosen
            group = self.options.group_field
            has_group = layer is None or layer.fields().lookupField(group) >= 0
            self.set_options(quantity=quantity, log=False, group_field=group if has_group else "")
            self.areas_layer_changed.emit()

    def replace_areas(self, layer: QgsVectorLayer, field: str, original_id: str) -> None:
        """Add a copy of a layer of areas to the top of the project, and use it.

        It starts with the original's exclusions. The areas that were in use are hidden.
        """
        self.exclusions[layer.id()] = self.exclusions.get(original_id, _NO_CELLS)
        if earlier := self.areas_layer:
            set_visible(self.project, earlier, False)
        self.project.addMapLayer(layer, False)
        self.project.layerTreeRoot().insertLayer(0, layer)
        self.use_areas(layer, field)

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
    def can_train(self) -> bool:
        """Whether there are samples of a quantity, or of at least two classes."""
        samples = self.samples
        return samples is not None and (samples.legend is None or len(samples.legend) > 1)

    @property
    def excluded_cells(self) -> np.ndarray:
        """The centres, as x + yi, of the cells that are left out of the areas in use."""
        return self.exclusions.get(self.areas_layer_id, _NO_CELLS)

    @property
    def excluded(self) -> np.ndarray:
        """Whether training leaves out each of `samples`."""
        return np.isin(cell_centres(self.samples), self.excluded_cells)

    def exclude(self, chosen: np.ndarray, excluded: bool = True) -> None:
        """Leave out, or take back, the samples that a mask or indices pick."""
        # Repeats are left in, since sorting them out of a million would stall the interface.
        change = np.append if excluded else np.setdiff1d
        self.set_excluded_cells(change(self.excluded_cells, cell_centres(self.samples)[chosen]))

    def set_excluded_cells(self, cells: Sequence[complex] | np.ndarray) -> None:
        self.exclusions[self.areas_layer_id] = np.asarray(cells, dtype=complex)
        self.exclusions_changed.emit()

    # The method

    @property
    def methods(self) -> Mapping[str, type[Method]]:
        """The methods that can learn the chosen field, by key."""
        return _REGRESSORS if self.options.quantity else _CLASSIFIERS

    @property
    def method(self) -> Method:
        """The chosen method with its settings, or the default if it cannot learn the field."""
        kind = self.methods.get(self.method_key) or self.methods[_DEFAULT_METHOD]
        return kind(**self.settings.get(settings_key(kind), {}))

    def set_method(self, key: str, settings: dict[str, Any] | None = None) -> None:
        self.method_key = key
        if settings is not None:
            self.settings[settings_key(self.methods[key])] = settings
        self.settings_changed.emit()

    def take_settings(self, method: Method) -> None:
        self.settings[settings_key(method)] = method.get_params()
        self.set_method(method.key)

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
        """The predictor of the snapshot on show: the same object until the snapshot changes."""
        model, snapshot = self.model, self.snapshot
        if model is None or snapshot is None:
            return None
        known = self._predictor
        if known is None or known[0] is not snapshot or known[1] != model.merged:
            self._predictor = known = snapshot, model.merged, model.predictor(snapshot.epoch)
        return known[2]

    @property
    def is_at_end(self) -> bool:
        """Whether the snapshot on show is the run's last, to which its validation belongs."""
        return self.run is not None and self.position == len(self.run.model.snapshots) - 1

    def set_sample_accuracy(self, layer_id: str, accuracy: Sequence[float]) -> None:
        """Give the figure of a saved map to the run that it was saved from."""
        for run in self.runs:
            if (
                run.saved
                and run.saved.layer_id == layer_id
                and [*run.saved.accuracy] != [*accuracy]
            ):
                run.saved = run.saved._replace(accuracy=accuracy)
                self.runs_changed.emit()

    def run_with_stack(self) -> tuple[Run, Stack]:
        """Return the current run and its rasters, for callers that cannot do without."""
        if self.run is None or self.run.stack is None:
            raise InputError(tr("This needs a model, with its rasters in the project."))
        return self.run, self.run.stack

    def add_run(self, run: Run) -> None:
        """Number a run and make it current.

        A run that drawing started gives way only to another such run with the same settings.
        """
        self.runs = [other for other in self.runs if not _gives_way(other, run)]
        for other in self.runs:
            other.kept = True
        known = [*self.runs, *(removed for _, removed, _ in self.removed_runs)]
        numbers = filter(str.isdecimal, (other.name.partition(".")[0] for other in known))
        run.name = f"{max(map(int, numbers), default=0) + 1}. {run.name}"
        self.runs = [*self.runs, run]
        self.select_run(run)
        self.run_added.emit(run)

    def remove_run(self, run: Run, undoable: bool = True) -> None:
        if undoable:
            self.removed_runs.append((self.runs.index(run), run, self.shown))
        self.runs = [other for other in self.runs if other is not run]
        self.select_run(self.run if self.run is not run else next(reversed(self.runs), None))
        if not self.runs:
            self.set_shown(entry for entry in self.shown if not entry.is_of_model)

    def restore_run(self) -> None:
        """Bring back the run that was removed last, with its maps."""
        position, run, shown = self.removed_runs.pop()
        run.kept = True
        self.runs = [*self.runs[:position], run, *self.runs[position:]]
        self.select_run(run)
        self.set_shown([*shown, *self.shown])

    def select_run(self, run: Run | None) -> None:
        if run is not self.run:
            if run is None or self.run is None or run.stack is not self.run.stack:
                self.view = None
            if self.run is not None:
                self.highlight(0, ())  # another model's units mean something else
            self.run, self.position = run, len(run.model.snapshots) - 1 if run else 0
        self.runs_changed.emit()
        self.snapshot_changed.emit()

    def restyle_runs(self, changes: ClassChanges) -> None:
        """Give the classes of every run their new names, colours and codes."""
        shown = self.model
        for run in [*self.runs, *(removed for _, removed, _ in self.removed_runs)]:
            run.model = restyled_model(run.model, changes)
            run.validation = run.validation and restyled_validation(run.validation, changes)
        self.classes_restyled.emit(changes)
        if self.model is not shown:
            self.select_run(self.run)

    def grow(self, run: Run, model: Model) -> None:
        """Take a run's newer model. The timeline follows, unless the user has moved it back."""
        following = run is self.run and self.is_at_end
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


def _gives_way(earlier: Run, new: Run) -> bool:
    old_method, new_method = earlier.method or earlier.model.method, new.method or new.model.method
    alike = (old_method.key, old_method.get_params()) == (new_method.key, new_method.get_params())
    return alike and not earlier.kept and not new.kept


def settings_key(method: Method | type[Method]) -> str:
    """Return a key that tells a regressor from the classifier of the same name."""
    return f"regress_{method.key}" if QUANTITY in method.target_kinds else method.key


def reported(action: Callable[..., None]) -> Callable[..., None]:
    """Show a method's refusal as a message. Its object must have a `workbench`."""

    @wraps(action)
    def attempt(owner: Any, *arguments: Any) -> None:
        try:
            action(owner, *arguments)
        except TerraglassError as error:
            owner.workbench.warn(str(error))

    return attempt
