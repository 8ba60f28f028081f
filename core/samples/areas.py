"""Training or reference features in memory, and reading them from a layer."""

from __future__ import annotations

import os
import re
import struct
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ..base.progress import SILENT, Progress
from ..base.wording import unguarded
from ..targets.classes import Classes
from ..targets.legend import Legend, label_key, legend_of
from ..targets.suitability import class_target
from .fields import (
    BACKGROUND_FIELD,
    CODE_FIELD,
    COLOUR_FIELD,
    NAME_FIELD,
    WEIGHT_FIELD,
    own_fields,
)
from .layers import FeatureSource, LayerFile, find_field
from .numbers import UNKNOWN_NOTATION, Notation, read_numbers

_COLLECTIONS = (4, 5, 6, 7, 11, 12)  # the types of WKB that count their parts
_WIDEST_RATIO = 1e6  # of two weights: beyond it, the lighter has no effect anyway


@dataclass(frozen=True, repr=False)
class Areas:
    """Points, lines or polygons as WKB in the grid's CRS, each with its class or its value."""

    geometries: Sequence[bytes]  # empty for a feature without one
    labels: Sequence[object]
    subject: str = "The class field"  # what messages call the labels
    styles: Mapping[object, tuple[str, str]] = field(default_factory=dict)  # label: (name, colour)
    own: Mapping[str, Sequence[object]] = field(default_factory=dict)  # see `fields.OWN_FIELDS`
    codes: Mapping[object, int] = field(default_factory=dict)  # by label, from `CODE_FIELD`
    ids: Sequence[object] | None = None  # the features' own, by which a user can find them
    name: str = "Value"  # of the labels' field
    groups: Sequence[object] | None = None  # the values of a field that says what belongs together
    unread: int = 0  # rows of the file that are no feature, since their coordinates are unreadable
    columns: Mapping[str, Sequence[object]] = field(default_factory=dict)  # other fields, by name
    notation: Notation = UNKNOWN_NOTATION  # of numbers that are stored as text
    parts: Sequence[str] = ()  # those of the `columns` that are measured parts of a whole

    def __repr__(self) -> str:
        return f"<Areas: {len(self.labels):,} features>"

    @classmethod
    def from_columns(
        cls,
        geometries: Sequence[bytes],
        ids: Sequence[object],
        labels: Sequence[object],
        own: Mapping[str, Sequence[object]],
        subject: str,
        styles: Mapping[object, tuple[str, str]] | None = None,
    ) -> Areas:
        """Return areas with the legend that the fields `own` carry, or that `styles` gives."""
        own = {name.lower(): column for name, column in own.items()}
        names, colours, codes = (
            _commonest(labels, own.get(name, ())) for name in (NAME_FIELD, COLOUR_FIELD, CODE_FIELD)
        )
        carried = {
            key: (unguarded(names.get(key, "")), colour.lower())
            for key, colour in colours.items()
            if re.fullmatch("#[0-9a-fA-F]{6}", colour)
        }
        whole = {
            key: code for key, text in codes.items() if isinstance(code := label_key(text), int)
        }
        styles = {**carried, **(styles or {})}
        return cls(geometries, labels, subject, styles, own, whole, ids)

    def legend(self, progress: Progress = SILENT) -> Legend:
        """Return the classes of the labels, with their codes, names and colours."""
        parts = map(_part_count, self.geometries)
        return (
            legend_of(self.labels, self.subject, progress, parts)
            .styled(self.styles)
            .recoded(self.codes)
        )

    def target(self, legend: Legend) -> Classes:
        """Return the classes of `legend`, or suitability if the areas declare a background."""
        return class_target(legend, BACKGROUND_FIELD in self.own)

    def weights(self) -> np.ndarray:
        """Return how many cells each feature stands for: 1, unless a cap thinned its class.

        Only their ratios count. Error matrices hold whole cells, so weights below 1 are scaled up.
        """
        column = self.own.get(WEIGHT_FIELD, [1] * len(self.labels))
        weights = read_numbers(column, f"The field “{WEIGHT_FIELD}”", notation=self.notation)
        given = weights[weights > 0]
        unit = min(1, max(given.min(initial=1), given.max(initial=0) / _WIDEST_RATIO))
        return np.where(weights > 0, weights / unit, 1.0)


def read_areas(
    path: str | os.PathLike[str],
    class_field: str | None,
    crs: str,
    layer: str | int = 0,
    *,
    group_field: str | None = None,
    fraction_fields: Sequence[str] = (),
) -> Areas:
    """Read any vector file that GDAL opens, reprojected to `crs`.

    `class_field` holds each feature's class or value. Without it, every feature has the class 1.
    Features that share a value of `group_field` are held out together. `fraction_fields` hold
    measured parts of a whole, for `sample_fractions`.
    """
    return areas_in(LayerFile(path, layer, crs), class_field, group_field, parts=fraction_fields)


def areas_in(
    layer: FeatureSource,
    label_field: str | None,
    group_field: str | None = None,
    styles: Mapping[object, tuple[str, str]] | None = None,
    others: Sequence[str] = (),
    parts: Sequence[str] = (),
) -> Areas:
    """Return a layer's features, with the fields `others` and `parts` as their columns."""
    parts = [find_field(layer, name) for name in parts]
    others = [*others, *parts]
    label, group = (name and find_field(layer, name) for name in (label_field, group_field))
    own = own_fields(layer.fields)
    names = list(dict.fromkeys(filter(None, [label, group, *own, *others])))
    geometries, ids, values = layer.read(names)
    columns = dict(zip(names, values))
    labels = columns[label] if label else [1] * len(ids)
    subject = f"The field “{label}” of “{layer.name}”"
    carried = {name: columns[name] for name in own}
    return replace(
        Areas.from_columns(geometries, ids, labels, carried, subject, styles),
        name=label or "",
        groups=columns[group] if group else None,
        unread=layer.unread,
        columns={name: columns[name] for name in others},
        parts=parts,
    )


def _part_count(wkb: bytes) -> int:
    """Return the number of separate points, lines or polygons in a feature, and at least 1."""
    if len(wkb) < 9:
        return 1
    kind, count = struct.unpack_from("<II" if wkb[0] else ">II", wkb, 1)
    # Z and M add thousands to the type, or set its highest bits.
    return max(count, 1) if (kind & 0xFFFF) % 1000 in _COLLECTIONS else 1


def _commonest(labels: Sequence[object], column: Sequence[object]) -> dict[object, str]:
    """Return each class's commonest value: a relabelled point still holds its old class's."""
    found: dict[object, str] = {}
    for (label, value), _ in Counter(zip(labels, column)).most_common():
        if value not in (None, ""):
            found.setdefault(label_key(label), str(value))
    return found
