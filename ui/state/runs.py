"""The runs, the snapshot on show, and the maps of it that are on the canvas."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

from qgis.PyQt.QtCore import QObject, pyqtSignal

from ...algorithms.resources import tr
from ...core.base.errors import InputError
from ...core.inputs.stack import Stack
from ...core.methods.predictor import Predictor
from ...core.methods.snapshot import Snapshot
from ...core.models.model import Model
from ...core.rasters.overview import Overview
from ...core.validation.simple_copy import SimpleCopy
from ...core.views.live_maps import LiveMap, MapKind
from .records import Run
from .restyling import ClassChanges, restyled_model, restyled_validation


class ShownMaps(QObject):
    changed = pyqtSignal()
    view_changed = pyqtSignal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.empty()

    def empty(self) -> list[Any]:
        self.shown: tuple[LiveMap, ...] = ()
        self.view: Overview | None = None  # the model's inputs under the canvas
        return [self.changed, self.view_changed]

    def set_view(self, view: Overview | None) -> None:
        self.view = view
        self.view_changed.emit()

    def set_shown(self, shown: Iterable[LiveMap]) -> None:
        shown = tuple(dict.fromkeys(shown))
        if shown != self.shown:
            self.shown = shown
            self.changed.emit()

    def show(self, live_map: LiveMap, shown: bool = True) -> None:
        """Put a map on the canvas, above the others, or take it off."""
        others = [other for other in self.shown if other != live_map]
        self.set_shown([*others, live_map] if shown else others)

    def highlight(self, node: int, values: Iterable[float]) -> None:
        """Light up the cells where a hidden node has one of these values. No values end that."""
        others = [other for other in self.shown if other.kind is not MapKind.HIGHLIGHT]
        lit = LiveMap(MapKind.HIGHLIGHT, node, tuple(map(float, values)))
        self.set_shown([*others, lit] if lit.values else others)


class Runs(QObject):
    changed = pyqtSignal()  # their list, the current one, or its stack or validation
    grew = pyqtSignal()  # the current run has new snapshots
    snapshot_changed = pyqtSignal()  # another epoch or another model is on show
    added = pyqtSignal(object)
    restyled = pyqtSignal(object)  # the `ClassChanges`

    def __init__(self, maps: ShownMaps, parent: QObject) -> None:
        super().__init__(parent)
        self._maps = maps
        self.empty()

    def empty(self) -> list[Any]:
        self.all: list[Run] = []
        self.removed: list[tuple[int, Run, tuple[LiveMap, ...]]] = []  # with place and maps
        self.current: Run | None = None
        self.position = 0  # among the current model's snapshots
        self._predictor: tuple[Snapshot, tuple[int, ...], Predictor] | None = None
        return [self.changed, self.snapshot_changed]

    @property
    def model(self) -> Model | None:
        return self.current.model if self.current else None

    @property
    def snapshot(self) -> Snapshot | None:
        return self.current.model.snapshots[self.position] if self.current else None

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
    def copy(self) -> SimpleCopy | None:
        """The simple copy of the current model, once that has been made."""
        copy = self.current and self.current.copy
        return copy if copy and copy.original is self.model else None

    @property
    def is_at_end(self) -> bool:
        """Whether the snapshot on show is the run's last, to which its validation belongs."""
        return self.current is not None and self.position == len(self.current.model.snapshots) - 1

    def with_stack(self) -> tuple[Run, Stack]:
        """Return the current run and its rasters, for callers that cannot do without."""
        if self.current is None or self.current.stack is None:
            raise InputError(tr("This needs a model, with its rasters in the project."))
        return self.current, self.current.stack

    def add(self, run: Run) -> None:
        """Number a run and make it current.

        A run that drawing started gives way only to another such run with the same settings.
        """
        self.all = [other for other in self.all if not _gives_way(other, run)]
        for other in self.all:
            other.kept = True
        numbers = filter(str.isdecimal, (it.name.partition(".")[0] for it in self.with_removed))
        run.name = f"{max(map(int, numbers), default=0) + 1}. {run.name}"
        self.all = [*self.all, run]
        self.select(run)
        self.added.emit(run)

    def restore(self, runs: Sequence[Run], current: Run, position: int) -> None:
        self.all = list(runs)
        self.select(current)
        self.go_to(position)

    def remove(self, run: Run, undoable: bool = True) -> None:
        if undoable:
            self.removed.append((self.all.index(run), run, self._maps.shown))
        self.all = [other for other in self.all if other is not run]
        self.select(self.current if self.current is not run else next(reversed(self.all), None))
        if not self.all:
            self._maps.set_shown(entry for entry in self._maps.shown if not entry.is_of_model)

    def bring_back(self) -> None:
        """Bring back the run that was removed last, with its maps."""
        position, run, shown = self.removed.pop()
        run.kept = True
        self.all = [*self.all[:position], run, *self.all[position:]]
        self.select(run)
        self._maps.set_shown([*shown, *self._maps.shown])

    def select(self, run: Run | None) -> None:
        if run is not self.current:
            if run is None or self.current is None or run.stack is not self.current.stack:
                self._maps.view = None  # it is read anew, and announced then
            if self.current is not None:
                self._maps.highlight(0, ())  # another model's units mean something else
            self.current, self.position = run, len(run.model.snapshots) - 1 if run else 0
        self.changed.emit()
        self.snapshot_changed.emit()

    def update(self, run: Run, **changes: Any) -> None:
        """Change some fields of a run, and say so."""
        for name, value in changes.items():
            setattr(run, name, value)
        self.changed.emit()
        if "model" in changes or "stack" in changes:
            self.snapshot_changed.emit()

    def set_copy(self, run: Run, copy: SimpleCopy) -> None:
        run.copy = copy
        self.snapshot_changed.emit()

    def set_sample_accuracy(self, layer_id: str, accuracy: Sequence[float]) -> None:
        """Give the figure of a saved map to the run that it was saved from."""
        for run in self.all:
            saved = run.saved
            if saved and saved.layer_id == layer_id and [*saved.accuracy] != [*accuracy]:
                self.update(run, saved=saved._replace(accuracy=accuracy))

    def restyle(self, changes: ClassChanges) -> None:
        """Give the classes of every run their new names, colours and codes."""
        shown = self.model
        for run in self.with_removed:
            run.model = restyled_model(run.model, changes)
            run.validation = run.validation and restyled_validation(run.validation, changes)
        self.restyled.emit(changes)
        if self.model is not shown:
            self.select(self.current)

    def grow(self, run: Run, model: Model, stack: Stack | None) -> None:
        """Take a run's newer model. The timeline follows, unless the user has moved it back."""
        following = run is self.current and self.is_at_end
        run.model, run.stack = model, stack
        if following:
            self.position = len(model.snapshots) - 1
        if run is self.current:
            self.grew.emit()
        if following:
            self.snapshot_changed.emit()

    def go_to(self, position: int) -> None:
        if self.current is not None:
            position = min(max(position, 0), len(self.current.model.snapshots) - 1)
            if position != self.position:
                self.position = position
                self.snapshot_changed.emit()

    @property
    def with_removed(self) -> list[Run]:
        """The listed runs, and the removed ones that can be brought back."""
        return [*self.all, *(removed for _, removed, _ in self.removed)]


def _gives_way(earlier: Run, new: Run) -> bool:
    old_method, new_method = earlier.method or earlier.model.method, new.method or new.model.method
    alike = (old_method.key, old_method.get_params()) == (new_method.key, new_method.get_params())
    return alike and not earlier.kept and not new.kept
