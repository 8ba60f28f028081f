"""The classes of a map: their codes, names and colours, and how users' labels become them."""

from __future__ import annotations

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import Union

import numpy as np

from ..base import limits
from ..base.errors import InputError
from ..base.progress import SILENT, Progress
from ..base.spreadsheet import unguarded
from ..base.wording import listed, printable
from .colours import colours_for, default_colour, rgb_bytes

Label = Union[int, float, str]
LARGEST_CODE = 2**31 - 2  # Int32, with room for a nodata value
_DECIMAL = re.compile(r"[+-]?\d+([.,]\d+)?", re.ASCII)


@dataclass(frozen=True)
class MapClass:
    code: int
    name: str
    colour: str  # "#rrggbb"


@dataclass(frozen=True)
class Legend:
    """Classifiers know a class by its position here; rasters hold its code."""

    classes: tuple[MapClass, ...]
    textual: bool = False  # whether labels are matched by name rather than by code

    def __len__(self) -> int:
        return len(self.classes)

    @property
    def codes(self) -> np.ndarray:
        return np.array([entry.code for entry in self.classes], dtype=np.int64)

    @property
    def names(self) -> list[str]:
        return [entry.name for entry in self.classes]

    @property
    def colours(self) -> list[str]:
        return [entry.colour for entry in self.classes]

    @property
    def rgb(self) -> np.ndarray:
        """The colours as bytes, shape (classes, 3)."""
        return rgb_bytes(self.colours)

    def positions(self, labels: Sequence[object]) -> np.ndarray:
        """The position of each label's class; -1 for a blank or unknown label."""
        known = {self._key(entry): index for index, entry in enumerate(self.classes)}
        found = {label: known.get(label_key(label), -1) for label in set(labels)}
        return np.array([found[label] for label in labels], dtype=np.intp)

    def subset(self, positions: Sequence[int] | np.ndarray) -> Legend:
        return replace(self, classes=tuple(self.classes[position] for position in positions))

    def styled(self, styles: Mapping[object, tuple[str, str]]) -> Legend:
        """Take (name, colour) from a layer's style, by label. Text classes keep their names."""
        classes = list(self.classes)
        for position, (name, colour) in zip(self.positions(list(styles)), styles.values()):
            if position >= 0:
                entry = classes[position]
                # QGIS labels a bare colour table with its codes, which name nothing.
                unnamed = self.textual or label_key(name) in (None, entry.code)
                shown = entry.name if unnamed else printable(name).strip()
                classes[position] = MapClass(entry.code, shown, colour or entry.colour)
        return replace(self, classes=tuple(classes))

    def recoded(self, codes: Mapping[object, int]) -> Legend:
        """Text classes under the codes that they had among more classes, if those still fit."""
        known = dict(zip(self.positions(list(codes)).tolist(), codes.values()))
        wanted = [known.get(position, 0) for position in range(len(self))]
        rising = all(low < high for low, high in zip([0, *wanted], [*wanted, LARGEST_CODE]))
        if not (self.textual and rising):
            return self
        classes = (replace(entry, code=code) for entry, code in zip(self.classes, wanted))
        return replace(self, classes=tuple(classes))

    def extended(self, other: Legend) -> Legend:
        """This legend with its codes unchanged, followed by the classes that only `other` has."""
        if self.textual != other.textual:
            raise InputError(
                f"The model's classes ({listed(self.names)}) and the new ones "
                f"({listed(other.names)}) differ in kind: one set is text, the other numbers."
            )
        classes = list(self.classes)
        for entry, position in zip(other.classes, self.positions(other.labels)):
            if position < 0:
                code = max(known.code for known in classes) + 1 if self.textual else entry.code
                taken = any(known.colour == entry.colour for known in classes)
                colour = default_colour(len(classes)) if taken else entry.colour
                classes.append(MapClass(code, entry.name, colour))
        return replace(self, classes=tuple(classes))

    @property
    def labels(self) -> list[Label]:
        """What a training layer would hold for each class."""
        return [entry.name if self.textual else entry.code for entry in self.classes]

    def _key(self, entry: MapClass) -> Label | None:
        return label_key(entry.name) if self.textual else entry.code


def label_key(label: object) -> Label | None:
    """What makes two labels one class: 3, 3.0 and "3"; "Forest" and "forest ". None if blank."""
    if isinstance(label, (Real, np.bool_)):
        number = float(label)
        return None if math.isnan(number) else int(number) if number.is_integer() else number
    text = "" if label is None else _tidy(label)
    if _DECIMAL.fullmatch(text) and re.fullmatch(r"[^.,]+([.,]0{1,2}|\.0+)?", text):
        return int(re.split("[.,]", text)[0])
    return text.casefold() or None


def numbered_legend(codes: Sequence[int] | np.ndarray) -> Legend:
    if max(abs(int(code)) for code in codes) > LARGEST_CODE:
        raise InputError(f"Class numbers must lie between -{LARGEST_CODE:,} and {LARGEST_CODE:,}.")
    return Legend(
        tuple(
            MapClass(int(code), str(int(code)), default_colour(i)) for i, code in enumerate(codes)
        )
    )


def legend_of(labels: Sequence[object], subject: str, progress: Progress = SILENT) -> Legend:
    """The classes in a field that has one label a feature. `subject` names it in messages."""
    spellings: dict[Label, Counter[str]] = {}
    for label, count in Counter(labels).items():
        key = label_key(label)
        if key is not None:
            spelling = _tidy(label) if isinstance(key, str) else str(key)
            spellings.setdefault(key, Counter())[spelling] += count
    if not len(labels):
        raise InputError(
            f"{subject} has no labels: there are no features. Check the selection and the filter, "
            "and in a CSV layer the decimal separator."
        )
    if not spellings:
        raise InputError(f"{subject} has no labels: all are blank.")
    # Lost letters could make one class of two.
    if garbled := [key for key in spellings if "\N{REPLACEMENT CHARACTER}" in str(key)]:
        raise InputError(
            f"{subject} has letters that cannot be read, as in {listed(garbled, 3)}. Set the "
            "layer's encoding in Properties > Source; Excel writes CSV files in windows-1252."
        )
    _refuse_measurements(spellings, subject)
    numbers = [key for key in spellings if isinstance(key, int)]
    if len(numbers) == len(spellings):
        return numbered_legend(sorted(numbers))

    names = []
    for key in sorted(spellings, key=str):
        ranked = sorted(spellings[key], key=lambda text: (-spellings[key][text], text))
        if len(ranked) > 1:
            progress.log(f"{listed(ranked)} are taken as one class, “{ranked[0]}”.")
        names.append(ranked[0])
    codes = range(1, len(names) + 1)
    return Legend(tuple(map(MapClass, codes, names, colours_for(names))), textual=True)


def _tidy(label: object) -> str:
    text = printable(label if isinstance(label, bytes) else str(label))
    return " ".join(unicodedata.normalize("NFC", unguarded(text)).split())


def _refuse_measurements(spellings: Mapping[Label, Counter[str]], subject: str) -> None:
    distinct = len(spellings)
    features = sum(sum(counts.values()) for counts in spellings.values())
    fractional = any(isinstance(key, float) for key in spellings)
    if fractional or (distinct > 20 and distinct > features / 2):
        looks = "measurements" if fractional else "identifiers or measurements"
        raise InputError(
            f"{subject} has {distinct:,} distinct values in {features:,} features, which look "
            f"like {looks}. Choose a field of classes: whole numbers or names that repeat."
        )
    limits.CLASSES.check(distinct, subject)
