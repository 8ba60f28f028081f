"""The methods and options that a comparison offers, and changing their settings in text."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress

from ..base.defaults import DEFAULT_PARTS, DEFAULT_SPLITS
from ..base.errors import InputError
from ..base.settings import Choice, Flag, Integer, Ranged, Setting, named
from ..base.wording import listed
from ..methods import METHODS, REGRESSORS, ForestRegressor, Method
from ..methods.forest.method import EXTRA_TREES
from ..targets.classes import Classes
from ..targets.ranking import MEASURES, OVERALL
from ..targets.target import Target

SPLITS = named(
    "SPLITS",
    Integer(
        "Splits",
        DEFAULT_SPLITS,
        "How often each method is trained and validated. More splits tell close methods apart.",
        1,
        200,
        advanced=True,
    ),
)
PARTS = named(
    "PARTS",
    Integer(
        "Hold out one part in",
        DEFAULT_PARTS,
        "With 3, two thirds of the areas train and one third validates.",
        2,
        20,
        advanced=True,
    ),
)
RANK_BY = named(
    "RANK_BY",
    Choice(
        "Rank by",
        OVERALL,
        "In the balanced accuracy each class counts the same. AUC, for two classes, judges the "
        "probabilities: use it for susceptibility. With background points it is the default.",
        MEASURES,
        advanced=True,
    ),
)


def default_methods(target: type[Target] = Classes) -> list[Method]:
    """Return every method for this kind of target at its defaults, and each classical variant.

    Scripts may choose among them by position, so new ones go last.
    """
    families = (*METHODS.values(), *REGRESSORS.values())
    methods = [
        *(it for family in families for it in _variants(family)),
        ForestRegressor(kind=EXTRA_TREES),
    ]
    return [method for method in methods if target.is_among(method.target_kinds)]


def _variants(family: type[Method]) -> list[Method]:
    choice = getattr(family, "method", None)
    return (
        [family(method=it) for it in choice.options] if isinstance(choice, Choice) else [family()]
    )


def with_settings(methods: Sequence[Method], text: str) -> list[Method]:
    """Apply items such as `HIDDEN=32,16; SCALING=None` to the methods that have those settings.

    A method's key or name before a dot narrows an item to it: `lvq.EPOCHS=50`.
    """
    changed = list(methods)
    for item in filter(None, (part.strip() for part in text.split(";"))):
        target, equals, value = item.partition("=")
        owner, _, name = (part.strip().casefold() for part in target.rpartition("."))
        found = [
            (position, setting)
            for position, method in enumerate(changed)
            if owner in ("", method.key, method.name.casefold())
            for setting in method.settings()
            if setting.name == name != "method"
        ]
        if not (equals and found):
            raise InputError(
                f"“{item}” does not set anything in {listed(c.name for c in methods)}. Write a "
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
