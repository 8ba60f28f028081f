"""Changes to the areas and their classes. Each is on disk at once, and can be undone."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsExpression,
    QgsFeature,
    QgsGeometry,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import QObject, pyqtSignal

from ...algorithms.layers.rasters import plain_value
from ...algorithms.resources import tr
from ...core.base import limits
from ...core.base.errors import InputError
from ...core.samples.fields import CODE_FIELD
from ...core.targets.legend import LARGEST_CODE, label_key
from . import area_file, class_list, strokes
from .area_store import AreaStore
from .layer_order import raise_above_images
from .lifetime import Connections, Soon
from .own_layer import new_own_layer
from .project_layers import moved
from .records import AreaClass
from .workbench import Workbench, reported


@dataclass(frozen=True)
class _Edit:
    added: Sequence[QgsFeature] = ()
    deleted: Sequence[QgsFeature] = ()
    labels: Mapping[int, tuple[object, object]] = field(default_factory=dict)  # id: (old, new)
    classes: tuple[Sequence[AreaClass], Sequence[AreaClass]] | None = None  # (old, new)
    taken_back: Sequence[complex] = ()  # excluded cells that were drawn on, and so count again
    excluded: Sequence[complex] = ()

    def reversed(self) -> _Edit:
        labels = {number: (new, old) for number, (old, new) in self.labels.items()}
        classes = self.classes and self.classes[::-1]
        return _Edit(self.deleted, self.added, labels, classes, self.excluded, self.taken_back)


class AreaEditor(QObject):
    """Writes only to a layer that the dock made. Any other is copied before its first change."""

    edited = pyqtSignal()
    history_changed = pyqtSignal()

    def __init__(self, workbench: Workbench, store: AreaStore) -> None:
        super().__init__(workbench)
        self.workbench, self._store = workbench, store
        self.done: list[_Edit] = []
        self.undone: list[_Edit] = []
        self._layer_signals = Connections(self)
        self._reread = Soon(self, self._read_classes)
        workbench.areas.layer_changed.connect(self._follow_layer)
        self._follow_layer()

    @reported
    def add_area(
        self,
        geometry: QgsGeometry,
        crs: QgsCoordinateReferenceSystem,
        entry: AreaClass | None = None,
    ) -> None:
        """Add an area of the current class, unless another is given."""
        workbench, entry = self.workbench, entry or self._current_class()
        layer = self._writable(crs)
        geometry = moved(geometry, crs, layer.crs(), workbench.project)
        covered = strokes.excluded_under(workbench, geometry, layer.crs())
        self._do(_Edit(area_file.area_features(layer, geometry, entry), taken_back=covered))
        raise_above_images(workbench.project, layer)

    @reported
    def paint(self, stroke: QgsGeometry, crs: QgsCoordinateReferenceSystem) -> None:
        """Give the current class what a stroke covers, as one area with those that it touches."""
        workbench, entry = self.workbench, self._current_class()
        layer = self._writable(crs)
        stroke = moved(stroke, crs, layer.crs(), workbench.project)
        touched = strokes.areas_under(layer, stroke)
        own = [area for area in touched if label_key(self._label(area)) == label_key(entry.label)]
        if group := workbench.inputs.options.group_field:  # an area is in one group only
            own = [area for area in own if area[group] == own[0][group]]
        painted = area_file.area_features(layer, strokes.joined(own, stroke), entry, *own[:1])
        others = strokes.remains((area for area in touched if area not in own), stroke)
        covered = strokes.excluded_under(workbench, stroke, layer.crs())
        self._do(_Edit([*others, *painted], touched, taken_back=covered))
        raise_above_images(workbench.project, layer)

    @reported
    def erase(self, stroke: QgsGeometry, crs: QgsCoordinateReferenceSystem) -> None:
        """Cut a stroke out of the areas."""
        if self.workbench.areas.layer is not None:
            layer = self._writable()
            stroke = moved(stroke, crs, layer.crs(), self.workbench.project)
            if touched := strokes.areas_under(layer, stroke):
                self._do(_Edit(strokes.remains(touched, stroke), touched))

    @reported
    def delete_selected(self) -> None:
        if self._has_selection():
            self._do(_Edit(deleted=self._writable().selectedFeatures()))

    @reported
    def reassign_selected(self) -> None:
        entry = self.workbench.areas.current_class
        if entry and self._has_selection():
            self._do(_Edit(labels=self._relabelled(self._writable().selectedFeatures(), entry)))

    @reported
    def add_class(self) -> None:
        classes = self.workbench.areas.classes
        limits.CLASSES.check(len(classes) + 1, tr("The class list"))
        self._change_classes([*classes, class_list.next_class(classes)])
        self.workbench.areas.pick_class(len(classes))

    @reported
    def remove_class(self, position: int) -> None:
        """Remove a class with its areas."""
        classes = list(self.workbench.areas.classes)
        features = self._features_of(classes.pop(position))
        self._change_classes(classes, deleted=features)

    @reported
    def rename_class(self, position: int, name: str) -> None:
        """Rename a class, or merge it into the one that has the name already."""
        classes, name = list(self.workbench.areas.classes), " ".join(name.split())
        old = classes[position]
        if not name or name == old.name:
            return
        others = [entry for entry in classes if entry is not old]
        if namesake := next((it for it in others if label_key(it.name) == label_key(name)), None):
            self._change_classes(others, labels=self._relabelled(self._features_of(old), namesake))
            self.workbench.areas.pick_class(others.index(namesake))
            told = tr("“{}” is now part of “{}”. Undo parts them again.")
            return self.workbench.tell(told.format(old.name, namesake.name))
        keeps_label = class_list.is_numbered(classes)
        colour = old.colour
        has_areas = self.workbench.sampler.area_counts.get(label_key(old.label))
        if class_list.is_unnamed(old) and not has_areas:
            colour = class_list.unused_colour(others, name)
        classes[position] = new = AreaClass(
            old.label if keeps_label else name, name, colour, old.code
        )
        features = [] if keeps_label else self._features_of(old)
        self._change_classes(classes, labels=self._relabelled(features, new))

    @reported
    def recode_class(self, position: int, text: str) -> None:
        """Set the number that the class's cells hold in a map."""
        classes, code = list(self.workbench.areas.classes), label_key(text)
        old, numbered = classes[position], class_list.is_numbered(classes)
        if code == old.code:
            return
        if not isinstance(code, int) or not (0 if numbered else 1) <= code <= LARGEST_CODE:
            raise InputError(tr("A code is a whole number from 1, not “{}”.").format(text))
        if other := next((entry for entry in classes if entry.code == code), None):
            raise InputError(tr("“{}” already has the code {}.").format(other.name, code))
        new = old._replace(code=code)
        if numbered:
            new = new._replace(
                label=code, name=str(code) if old.name == str(old.code) else old.name
            )
        classes[position] = new
        features = self._features_of(old) if numbered else []
        self._change_classes(classes, labels=self._relabelled(features, new))

    @reported
    def recolour_class(self, position: int, colour: str) -> None:
        classes = list(self.workbench.areas.classes)
        if colour != classes[position].colour:
            classes[position] = classes[position]._replace(colour=colour)
            self._change_classes(classes)

    @reported
    def undo(self) -> None:
        self._take_back(self.done, self.undone)

    @reported
    def redo(self) -> None:
        self._take_back(self.undone, self.done)

    def _follow_layer(self) -> None:
        self._layer_signals.clear()
        self.done, self.undone = [], []
        areas = self.workbench.areas
        if self.workbench.inputs.options.quantity:
            areas.set_classes([])
        elif layer := areas.layer:
            for signal in (
                layer.rendererChanged,
                layer.layerModified,
                layer.subsetStringChanged,
                layer.dataChanged,
            ):
                self._layer_signals.add(signal, self._reread.request)
            self._layer_signals.add(layer.selectionChanged, self.history_changed)
            areas.set_classes(class_list.classes_of(layer, areas.field))
        else:
            first = class_list.next_class([])
            areas.set_classes([first, class_list.next_class([first])])
        self.history_changed.emit()

    def _read_classes(self) -> None:
        workbench, known = self.workbench, self.workbench.areas.classes
        if layer := workbench.areas.layer:
            workbench.areas.set_classes(class_list.classes_of(layer, workbench.areas.field))
            if workbench.areas.classes != known:
                now = {entry.label: entry for entry in workbench.areas.classes}
                workbench.runs.restyle({old: now[old.label] for old in known if old.label in now})
                self.edited.emit()

    def _current_class(self) -> AreaClass:
        if entry := self.workbench.areas.current_class:
            return entry
        raise InputError(tr("Add a class first."))

    def _has_selection(self) -> bool:
        layer = self.workbench.areas.layer
        return layer is not None and layer.selectedFeatureCount() > 0

    def _features_of(self, entry: AreaClass) -> list[QgsFeature]:
        if self.workbench.areas.layer is None:
            return []
        layer, name, key = self._writable(), self.workbench.areas.field, label_key(entry.label)
        held = map(plain_value, layer.uniqueValues(layer.fields().lookupField(name)))
        spellings = [label for label in held if label_key(label) == key]
        filters = (QgsExpression.createFieldEqualityExpression(name, text) for text in spellings)
        return [feature for wanted in filters for feature in layer.getFeatures(wanted)]

    def _label(self, feature: QgsFeature) -> object:
        return plain_value(feature[self.workbench.areas.field])

    def _relabelled(
        self, features: Sequence[QgsFeature], entry: AreaClass
    ) -> dict[int, tuple[object, object]]:
        return {feature.id(): (self._label(feature), str(entry.label)) for feature in features}

    def _change_classes(
        self,
        classes: Sequence[AreaClass],
        deleted: Sequence[QgsFeature] = (),
        labels: Mapping[int, tuple[object, object]] | None = None,
    ) -> None:
        if self.workbench.areas.layer is not None:
            self._writable()
        self._do(_Edit((), deleted, labels or {}, (self.workbench.areas.classes, classes)))

    def _do(self, edit: _Edit) -> None:
        self.done.append(self._apply(edit))
        self.undone = []
        self.history_changed.emit()

    def _take_back(self, edits: list[_Edit], others: list[_Edit]) -> None:
        if edits:
            others.append(self._apply(edits[-1].reversed()))
            edits.pop()
            self.history_changed.emit()

    def _apply(self, edit: _Edit) -> _Edit:
        """Return the edit with its new features' ids, which they keep through undo and redo."""
        if edit.classes and self.workbench.areas.layer is None:
            self._set_classes(*edit.classes)
            return edit
        workbench, layer = self.workbench, self._writable()
        provider, labels = layer.dataProvider(), self._new_attributes(layer, edit)
        deleted = [feature.id() for feature in edit.deleted]
        added = area_file.add_features(layer, edit.added)
        area_file.require_written(layer, not deleted or provider.deleteFeatures(deleted))
        area_file.require_written(layer, not labels or provider.changeAttributeValues(labels))
        if deleted or labels:
            layer.deselect([*deleted, *labels])
        layer.updateExtents()
        layer.triggerRepaint()
        if edit.classes:
            self._set_classes(*edit.classes)
            self._style(layer)
            old_codes = {entry.label: entry.code for entry in edit.classes[0]}
            if any(
                old_codes.get(entry.label, entry.code) != entry.code for entry in edit.classes[1]
            ):
                self._write_codes(layer)
        self._store.mark_unsaved(layer)
        self.edited.emit()
        if edit.taken_back or edit.excluded:
            kept = np.setdiff1d(workbench.areas.excluded_cells, edit.taken_back)
            workbench.areas.set_excluded_cells(np.append(kept, edit.excluded))
        return replace(edit, added=added)

    def _new_attributes(self, layer: QgsVectorLayer, edit: _Edit) -> dict[int, dict[int, object]]:
        """Return the label and the code of each area that an edit relabels, by id and column."""
        classes = edit.classes[1] if edit.classes else self.workbench.areas.classes
        codes = {label_key(entry.label): entry.code for entry in classes}
        label, code = map(layer.fields().lookupField, (area_file.CLASS_FIELD, CODE_FIELD))
        return {
            number: {label: new, code: codes.get(label_key(new))}
            for number, (_, new) in edit.labels.items()
        }

    def _set_classes(self, old: Sequence[AreaClass], new: Sequence[AreaClass]) -> None:
        self.workbench.areas.set_classes(new)
        if len(old) == len(new):
            self.workbench.runs.restyle({a: b for a, b in zip(old, new) if a != b})

    @reported
    def _write_codes(self, layer: QgsVectorLayer) -> None:
        area_file.require_written(layer, area_file.write_codes(layer, self.workbench.areas.classes))

    @reported
    def _style(self, layer: QgsVectorLayer) -> None:
        """Style the areas. An edit stands even if the style's file cannot be written."""
        area_file.style_areas(layer, area_file.CLASS_FIELD, self.workbench.areas.classes)

    def _writable(self, crs: QgsCoordinateReferenceSystem | None = None) -> QgsVectorLayer:
        layer = self.workbench.areas.layer
        if self.workbench.inputs.options.quantity:
            raise InputError(tr("Measurements are not drawn here. Edit their layer in QGIS."))
        usual_field = self.workbench.areas.field == area_file.CLASS_FIELD
        if layer is None or not (area_file.is_own(layer) and usual_field):
            return self._start_own_layer(crs or QgsCoordinateReferenceSystem())
        if layer.isEditable():
            raise InputError(tr("“{}” is in edit mode. Turn that off first.").format(layer.name()))
        self._store.check_out(layer)
        return layer

    def _start_own_layer(self, crs: QgsCoordinateReferenceSystem) -> QgsVectorLayer:
        workbench, source = self.workbench, self.workbench.areas.layer
        layer, group_field = new_own_layer(workbench, crs)
        self._store.add_working_file(layer)
        self._style(layer)
        workbench.areas.replace(layer, area_file.CLASS_FIELD, workbench.areas.layer_id)
        workbench.inputs.set_options(group_field=group_field)
        if source is not None:
            copied = tr("“{}” stays as it is: you are now working on a copy.")
            workbench.tell(copied.format(source.name()))
        return layer
