"""The classes of a map: their codes, names and colours, and how users' labels become them."""

from __future__ import annotations

import itertools
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import Union

import numpy as np

from ..base import limits
from ..base.errors import InputError, LimitError
from ..base.progress import SILENT, Progress
from ..base.wording import listed, printable, unguarded
from .colours import cluster_colour, colour_for, colours_for, default_colour, rgb_bytes

Label = Union[int, float, str]
LARGEST_CODE = 2**31 - 2  # Int32, with room for a nodata value
USE_REGRESSION = "To map a quantity, use a regression tool, such as regress_forest or regress_mlp."
_DECIMAL = re.compile(r"[+-]?\d+([.,]\d+)?", re.ASCII)


@dataclass(frozen=True)
class MapClass:
    code: int
    name: str
    colour: str  # "#rrggbb"


@dataclass(frozen=True)
class Legend:
    """The classes of a map. Methods use a class's position here, and rasters its code."""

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
        """Return the colours as bytes, shape (classes, 3)."""
        return rgb_bytes(self.colours)

    def positions(self, labels: Sequence[object]) -> np.ndarray:
        """Return the position of each label's class; -1 for a blank or unknown label."""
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
        """Return text classes under these codes, in their order. Others get the next free ones.

        Codes that repeat or are not positive are all ignored.
        """
        known = dict(zip(self.positions(list(codes)).tolist(), codes.values()))
        known.pop(-1, None)
        usable = {code for code in known.values() if 0 < code <= LARGEST_CODE - len(self)}
        if not (self.textual and known and len(usable) == len(known)):
            return self
        free = itertools.count(max(usable) + 1)
        classes = (
            replace(entry, code=known.get(position) or next(free))
            for position, entry in enumerate(self.classes)
        )
        return replace(self, classes=tuple(sorted(classes, key=lambda entry: entry.code)))

    def extended(self, other: Legend) -> Legend:
        """Return this legend, followed by the classes that only `other` has."""
        if self.textual != other.textual:
            raise InputError(
                f"The model's classes ({listed(self.names)}) and the new ones "
                f"({listed(other.names)}) differ in kind: one set is text, the other numbers."
            )
        classes = list(self.classes)
        for entry, position in zip(other.classes, self.positions(other.labels)):
            if position < 0:
                code = max(known.code for known in classes) + 1 if self.textual else entry.code
                taken = {known.colour for known in classes}
                choices = entry.colour, default_colour(len(classes)), colour_for(entry.name, taken)
                colour = next(choice for choice in choices if choice not in taken)
                classes.append(MapClass(code, entry.name, colour))
        return replace(self, classes=tuple(classes))

    @property
    def labels(self) -> list[Label]:
        """Return the label that a training layer would hold for each class."""
        return [entry.name if self.textual else entry.code for entry in self.classes]

    def _key(self, entry: MapClass) -> Label | None:
        return label_key(entry.name) if self.textual else entry.code


def label_key(label: object) -> Label | None:
    """Return the key that labels of one class share, or None for a blank label.

    3, 3.0 and "3" are one class, and so are "Forest" and "forest ".
    """
    if isinstance(label, (Real, np.bool_)):
        number = float(label)
        return None if math.isnan(number) else int(number) if number.is_integer() else number
    text = "" if label is None else _tidy(label)
    if _DECIMAL.fullmatch(text) and re.fullmatch(r"[^.,]+([.,]0{1,2}|\.0+)?", text):
        return int(re.split("[.,]", text)[0])
    return text.casefold() or None


def check_code(code: float) -> None:
    if abs(code) > LARGEST_CODE:
        raise InputError(f"Class numbers must lie between -{LARGEST_CODE:,} and {LARGEST_CODE:,}.")


def numbered_legend(codes: Sequence[int] | np.ndarray) -> Legend:
    check_code(max(abs(int(code)) for code in codes))
    return Legend(
        tuple(
            MapClass(int(code), str(int(code)), default_colour(i)) for i, code in enumerate(codes)
        )
    )


def legend_of_clusters(count: int) -> Legend:
    return Legend(
        tuple(MapClass(i + 1, f"Cluster {i + 1}", cluster_colour(i)) for i in range(count))
    )


def legend_of(
    labels: Sequence[object], subject: str, progress: Progress = SILENT, parts: Iterable[int] = ()
) -> Legend:
    """Return the classes among the labels of a field. `subject` names the field in messages.

    `parts` gives the number of separate areas in each feature, which may be a dissolved class.
    """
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
    _refuse_measurements(spellings, subject, parts)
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


def _refuse_measurements(
    spellings: Mapping[Label, Counter[str]], subject: str, parts: Iterable[int]
) -> None:
    distinct = len(spellings)
    features = sum(sum(counts.values()) for counts in spellings.values())
    numeric = all(not isinstance(key, str) or _DECIMAL.fullmatch(key) for key in spellings)
    fractional = any(isinstance(key, float) for key in spellings)
    # As text, a few numbers such as 1.1 and 1.2 may be the codes of classes.
    fractional |= numeric and distinct > 50 and any(isinstance(key, str) for key in spellings)
    seldom_repeat = distinct > max(20, features / 2)
    if fractional or (seldom_repeat and 2 * distinct > features + sum(n - 1 for n in parts)):
        looks = "measurements" if fractional else "identifiers or measurements"
        raise InputError(
            f"{subject} has {distinct:,} distinct values in {features:,} features, which look "
            f"like {looks}. Choose a field of classes: whole numbers or names that repeat."
            + (f" {USE_REGRESSION}" if numeric else "")
        )
    try:
        limits.CLASSES.check(distinct, subject)
    except LimitError as error:
        raise LimitError(f"{error} {USE_REGRESSION}" if numeric else str(error)) from None
