"""The methods that a comparison offers, and changing their settings in text."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress

from ..base.errors import InputError
from ..base.settings import Flag, Ranged, Setting
from ..base.wording import listed
from ..methods import METHODS, Classical, Method
from ..methods.classical.method import VARIANTS


def default_methods() -> list[Method]:
    """Every method at its defaults, with each classical one counted on its own."""
    return [
        classifier
        for method in METHODS.values()
        for classifier in (
            [Classical(method=variant) for variant in VARIANTS]
            if method is Classical
            else [method()]
        )
    ]


def with_settings(classifiers: Sequence[Method], text: str) -> list[Method]:
    """Apply items such as `HIDDEN=32,16; SCALING=None` to the methods that have those settings.

    A method's key or name before a dot narrows an item to it: `lvq.EPOCHS=50`.
    """
    changed = list(classifiers)
    for item in filter(None, (part.strip() for part in text.split(";"))):
        target, equals, value = item.partition("=")
        owner, _, name = (part.strip().casefold() for part in target.rpartition("."))
        found = [
            (position, setting)
            for position, classifier in enumerate(changed)
            if owner in ("", classifier.key, classifier.name.casefold())
            for setting in classifier.settings()
            if setting.name == name != "method"
        ]
        if not (equals and found):
            raise InputError(
                f"“{item}” does not set anything in {listed(c.name for c in classifiers)}. Write a "
                "parameter of a method's training tool and its value, such as HIDDEN=32,16."
            )
        for position, setting in found:
            changed[position] = changed[position].changed({name: _read(setting, value.strip())})
    return changed


def _read(setting: Setting[object], text: str) -> object:
    if isinstance(setting, Flag):
        return setting.checked(
            {"true": True, "1": True, "false": False, "0": False}.get(text.lower(), text)
        )
    if isinstance(setting, Ranged):
        with suppress(ValueError):
            return setting.checked(float(text))
    return setting.checked(text)
