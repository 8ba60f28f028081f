"""The classes that a layer's field and style stand for, with their codes."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import count

from qgis.core import QgsFeatureRequest, QgsField, QgsVectorLayer

from ...algorithms.layers.features import vector_styles
from ...algorithms.layers.rasters import plain_value
from ...algorithms.resources import tr
from ...core.base import limits
from ...core.samples.fields import CODE_FIELD
from ...core.samples.numbers import is_numeric
from ...core.targets.colours import colour_for
from ...core.targets.legend import Label, label_key
from .records import AreaClass

CODES_PROPERTY = "terraglass/codes"  # of a layer: it also holds the classes that have no area yet
_MOST_NUMBERED_CLASSES = 50  # a field with more numbers is first taken for a quantity


def likely_class_field(layer: QgsVectorLayer) -> str:
    """Return the field that the style is categorised on, or one named like a class, or of text."""

    def rank(field: QgsField) -> tuple[bool, ...]:
        name = field.name().casefold()
        named = any(word in name for word in ("class", "label", "cover", "type"))
        return bool(vector_styles(layer, name)), named, not field.isNumeric(), name != "fid"

    return max(layer.fields(), key=rank).name() if layer.fields().count() else ""


def holds_quantity(layer: QgsVectorLayer, field: str) -> bool:
    """Return whether a field holds numbers that cannot be classes, such as measurements."""
    index = layer.fields().lookupField(field)
    held = [plain_value(value) for value in layer.uniqueValues(index, _MOST_NUMBERED_CLASSES + 2)]
    keys = {label_key(value) for value in held} - {None}
    if not keys or not is_numeric(held) or vector_styles(layer, field):
        return False
    return len(keys) > _MOST_NUMBERED_CLASSES or not all(isinstance(key, int) for key in keys)


def classes_of(layer: QgsVectorLayer, field: str) -> list[AreaClass]:
    """Return the classes of the layer's style, in its order, and then any others in the field."""
    index = layer.fields().lookupField(field)
    if index < 0:
        return []
    held = [plain_value(value) for value in layer.uniqueValues(index, limits.CLASSES.most + 1)]
    styles = vector_styles(layer, field)
    found: dict[Label, AreaClass] = {}
    for label in [*styles, *sorted(held, key=_reading_order)][: limits.CLASSES.most]:
        key = label_key(label)
        if key is not None and key not in found:
            name, colour = styles.get(label) or ("", unused_colour(found.values(), str(label)))
            own = " ".join(str(label).split()) if isinstance(key, str) else key
            found[key] = AreaClass(own, name.strip() or str(own), colour, 0)
    classes = list(found.values())
    if is_numbered(classes):
        return [entry._replace(code=int(entry.label)) for entry in classes]
    # Text labels are their own names, whatever the style calls them.
    named = [entry._replace(name=str(entry.label)) for entry in classes]
    return with_codes(named, _stored_codes(layer, field), set(map(label_key, held)))


def with_codes(
    classes: Sequence[AreaClass], known: Mapping[Label | None, object], drawn: set[Label | None]
) -> list[AreaClass]:
    """Return text classes with their `known` codes. The rest are numbered as Processing does."""
    keys = [label_key(entry.label) for entry in classes]
    codes: dict[Label | None, int] = {}
    for key in keys:
        code = known.get(key)
        if isinstance(code, int) and code > 0 and code not in codes.values():
            codes[key] = code
    free = (code for code in count(1) if code not in codes.values())
    for key in sorted(set(keys) - set(codes), key=lambda key: (key not in drawn, str(key))):
        codes[key] = next(free)
    return [entry._replace(code=codes[key]) for entry, key in zip(classes, keys)]


def _stored_codes(layer: QgsVectorLayer, field: str) -> dict[Label | None, object]:
    """Return codes by class: from the dock's own style, or else from the layer's code field."""
    if layer.fields().lookupField(CODE_FIELD) < 0:
        return {}
    if stored := layer.customProperty(CODES_PROPERTY):
        return {label_key(label): code for label, code in json.loads(stored)}
    areas = layer.getFeatures(QgsFeatureRequest().setFlags(QgsFeatureRequest.Flag.NoGeometry))
    pairs = Counter((plain_value(area[field]), plain_value(area[CODE_FIELD])) for area in areas)
    return {label_key(label): label_key(code) for (label, code), _ in pairs.most_common()[::-1]}


def is_numbered(classes: Sequence[AreaClass]) -> bool:
    return bool(classes) and all(isinstance(label_key(entry.label), int) for entry in classes)


def unused_colour(classes: Iterable[AreaClass], name: str = "") -> str:
    return colour_for(name, {entry.colour for entry in classes})


def is_unnamed(entry: AreaClass) -> bool:
    return entry.name == tr("Class {}").format(entry.name.rpartition(" ")[2])


def next_class(classes: Sequence[AreaClass]) -> AreaClass:
    """Return a class to add, with the next code."""
    code = max((entry.code for entry in classes), default=0) + 1
    if is_numbered(classes):
        return AreaClass(code, str(code), unused_colour(classes), code)
    taken = {label_key(entry.label) for entry in classes}
    names = (tr("Class {}").format(number) for number in count(len(classes) + 1))
    name = next(name for name in names if label_key(name) not in taken)
    return AreaClass(name, name, unused_colour(classes), code)


def _reading_order(label: object) -> tuple[float, str]:
    key = label_key(label)
    return (key, "") if isinstance(key, (int, float)) else (float("inf"), f"{key} {label}")
