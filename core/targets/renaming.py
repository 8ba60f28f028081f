"""Renaming, recoding, recolouring and merging the classes of a legend."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from ..base.errors import InputError
from ..base.limits import CLASSES
from ..base.wording import listed, printable
from .colours import colour_for, default_colour
from .legend import Legend, MapClass, check_code, label_key

_AUTOMATIC_COLOURS = frozenset(map(default_colour, range(CLASSES.most)))
_EXAMPLE = "Write rules such as “1, 4-6 = Forest; 2 = 10: Water #3b7dd8”."
_RULE_RESULT = re.compile(
    r"(?:(?P<code>-?\d+)\s*(?::|$|(?=#)))?\s*(?P<name>.*?)\s*(?P<colour>#[0-9a-fA-F]{6})?", re.ASCII
)


class ClassChange(NamedTuple):
    """What a class becomes. Whatever is left out stays as it is."""

    name: str = ""
    code: int | None = None
    colour: str = ""  # "#rrggbb"


Changes = Mapping[int, ClassChange]  # by the class's present code


class Renaming(NamedTuple):
    legend: Legend
    positions: tuple[int, ...]  # in `legend`, of each earlier class

    def describe(self, earlier: Legend) -> list[str]:
        """Return a line for each new class, with the codes that went into it."""
        codes: list[list[str]] = [[] for _ in self.legend.classes]
        for entry, position in zip(earlier.classes, self.positions):
            codes[position].append(str(entry.code))
        return [
            f"{', '.join(own)} = {entry.code}: {entry.name} {entry.colour}"
            for own, entry in zip(codes, self.legend.classes)
        ]


def rename(legend: Legend, changes: Changes) -> Renaming:
    """Apply the changes. Classes that get the same name, or only the same code, are merged.

    A merged class takes the lowest of its codes, unless one is given.
    """
    if unknown := set(changes) - set(legend.codes.tolist()):
        raise InputError(f"There is no class {listed(sorted(unknown))}. {_present(legend)}")
    wanted = [_checked(changes.get(entry.code, ClassChange())) for entry in legend.classes]
    given = {label_key(change.name) for change in wanted if change.name}
    by_name: dict[object, list[int]] = defaultdict(list)
    for position, (entry, change) in enumerate(zip(legend.classes, wanted)):
        key = label_key(change.name or entry.name)
        is_named = change.name or (key in given and change.code is None)
        by_name[key if is_named else (position,)].append(position)
    by_code: dict[int, list[int]] = defaultdict(list)
    for members in by_name.values():
        by_code[_code_of(members, legend, wanted)] += members

    classes: list[MapClass] = []
    positions, taken = [0] * len(legend), _kept_colours(legend, wanted)
    for code, members in sorted(by_code.items(), key=lambda group: min(group[1])):
        classes.append(
            _merged_class(code, [(legend.classes[m], wanted[m]) for m in members], taken)
        )
        taken.add(classes[-1].colour)
        for member in members:
            positions[member] = len(classes) - 1
    return Renaming(replace(legend, classes=tuple(classes)), tuple(positions))


def parse_changes(text: str, legend: Legend) -> dict[int, ClassChange]:
    """Read rules such as `1, 4-6 = Forest; Cluster 2 = 10: Water #3b7dd8; * = Other`."""
    changes: dict[int, ClassChange] = {}
    rest = None
    for rule in filter(None, map(str.strip, re.split(r"[;\n]", text))):
        chosen, _, result = map(str.strip, rule.partition("="))
        found = _RULE_RESULT.fullmatch(result)
        if not (chosen and result and found):
            raise InputError(f"The rule “{rule}” cannot be read. {_EXAMPLE}")
        if re.search(r"#[0-9a-fA-F]{3,}$", found["name"]):
            raise InputError(f"The colour in “{rule}” must have six digits, such as #3b7dd8.")
        code = int(found["code"]) if found["code"] else None
        change = ClassChange(found["name"], code, found["colour"] or "")
        if chosen == "*":
            rest = change
            continue
        for own in _chosen_codes(chosen, legend):
            if changes.setdefault(own, change) != change:
                raise InputError(f"The class {own} is in two rules. The second is “{rule}”.")
    return {**dict.fromkeys(legend.codes.tolist(), rest), **changes} if rest else changes


def _chosen_codes(text: str, legend: Legend) -> list[int]:
    """Return the codes of a list of classes, each given by its code, a range or its name."""

    def named(name: str) -> list[int]:
        key = label_key(name)
        coded = [entry.code for entry in legend.classes if entry.code == key]
        return coded or [entry.code for entry in legend.classes if label_key(entry.name) == key]

    def found(item: str) -> list[int]:
        span = re.fullmatch(r"(-?\d+)\s*[-–]\s*(-?\d+)", item)
        inside = [c.code for c in legend.classes if span and int(span[1]) <= c.code <= int(span[2])]
        if codes := inside or named(item):
            return codes
        raise InputError(f"There is no class “{item}”. {_present(legend)}")

    whole = [] if re.fullmatch(r"[\d,\s]+", text) else named(text)  # a name may hold a comma
    return whole or [code for item in text.split(",") for code in found(item.strip())]


def _present(legend: Legend) -> str:
    return f"The classes are {listed(f'{c.code}: {c.name}' for c in legend.classes)}."


def _checked(change: ClassChange) -> ClassChange:
    check_code(change.code or 0)
    if not re.fullmatch("(#[0-9a-fA-F]{6})?", change.colour):
        raise InputError(f"“{change.colour}” is not a colour such as #3b7dd8.")
    code = None if change.code is None else int(change.code)
    return ClassChange(" ".join(printable(change.name).split()), code, change.colour.lower())


def _code_of(members: Sequence[int], legend: Legend, wanted: Sequence[ClassChange]) -> int:
    """Return the code of classes that share a name: a given one, or that of the name's holder."""
    codes = {code for member in members if (code := wanted[member].code) is not None}
    if len(codes) > 1:
        name = next(wanted[member].name for member in members if wanted[member].name)
        raise InputError(f"“{name}” is given the codes {listed(sorted(codes))}. Choose one.")
    holders = [member for member in members if not wanted[member].name] or members
    return min(codes or (legend.classes[member].code for member in holders))


def _merged_class(
    code: int, members: Sequence[tuple[MapClass, ClassChange]], taken: set[str]
) -> MapClass:
    """Return one class in place of several. The one that had the code lends its name and colour."""
    members = sorted(members, key=lambda member: member[0].code != code)
    # A class that is only given another code joins whichever class has that code.
    names = [new.name or old.name for old, new in members if new.name or new.code is None]
    if len(set(map(label_key, names))) > 1:
        raise InputError(
            f"The code {code} would belong to {listed(dict.fromkeys(names))}. Give each its own "
            "code, or give them one name to merge them."
        )
    first = members[0][0]
    name = names[0] if names else str(code) if first.name == str(first.code) else first.name
    colour = next((new.colour for _, new in members if new.colour), "")
    if not colour and _is_unnamed(first) and any(new.name for _, new in members):
        colour = colour_for(name, taken)
    return MapClass(code, name, colour or first.colour)


def _kept_colours(legend: Legend, wanted: Sequence[ClassChange]) -> set[str]:
    return {
        new.colour or old.colour
        for old, new in zip(legend.classes, wanted)
        if new.colour or not (new.name and _is_unnamed(old))
    }


def _is_unnamed(entry: MapClass) -> bool:
    """Return whether the class has only a number and an automatic colour, which mean nothing."""
    is_numbered = entry.name == str(entry.code) and entry.colour in _AUTOMATIC_COLOURS
    return is_numbered or entry.name == f"Cluster {entry.code}"
