"""The settings of methods and of jobs, each declared once.

The Processing parameters, the dock's forms, the reference page and Python's keyword arguments all
derive from these declarations.
"""

from __future__ import annotations

import math
import re
from collections.abc import Mapping, Sequence
from copy import copy
from numbers import Real
from typing import Any, ClassVar, Generic, Optional, TypeVar, overload

from .errors import InputError
from .wording import listed

Value = TypeVar("Value")
SomeOptions = TypeVar("SomeOptions", bound="Options")
SomeSetting = TypeVar("SomeSetting", bound="Setting[Any]")


class Setting(Generic[Value]):
    """One setting. Declare it as a class attribute; an instance reads its checked value.

    `advanced` settings start folded. `structural` ones fix the shape of what is learned, so a
    resumed run keeps the model's own.
    """

    name: str

    def __init__(
        self,
        label: str,
        default: Value,
        help: str,
        *,
        advanced: bool = False,
        structural: bool = False,
    ) -> None:
        self.label = label
        self.default = default
        self.help = help
        self.advanced = advanced
        self.structural = structural

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    @overload
    def __get__(self: SomeSetting, instance: None, owner: type) -> SomeSetting: ...
    @overload
    def __get__(self, instance: object, owner: type) -> Value: ...
    def __get__(self, instance: Any, owner: type) -> Any:
        return self if instance is None else self.checked(vars(instance)[self.name])

    def __set__(self, instance: object, value: object) -> None:
        # scikit-learn's convention: store what was given, and check it when it is used.
        vars(instance)[self.name] = value

    def checked(self, value: Any) -> Value:
        raise NotImplementedError

    def refusal(self, value: object, expected: str) -> InputError:
        return InputError(f"{self.label} ({self.name.upper()}) must be {expected}, not “{value}”.")


class Options:
    """Values for the settings that a subclass declares. Those left out have their defaults."""

    title: ClassVar[str]
    _declared: ClassVar[list[Setting[Any]]]

    def __init_subclass__(cls) -> None:
        names = dict.fromkeys(name for owner in cls.__mro__ for name in vars(owner))
        cls._declared = [
            it for name in names if isinstance(it := getattr(cls, name, None), Setting)
        ]

    def __init__(self, **settings: Any) -> None:
        self.set_params(**{setting.name: setting.default for setting in self.settings()})
        self.set_params(**settings)

    @classmethod
    def settings(cls) -> list[Setting[Any]]:
        """Return its own settings, then the inherited ones."""
        return list(cls._declared)

    def checked_settings(self) -> dict[str, Any]:
        return {setting.name: getattr(self, setting.name) for setting in self.settings()}

    def changed(self: SomeOptions, changes: Mapping[str, Any]) -> SomeOptions:
        """Return a copy with some other settings."""
        return type(self)(**{**self.get_params(), **changes})

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {setting.name: vars(self)[setting.name] for setting in self.settings()}

    def set_params(self: SomeOptions, **settings: Any) -> SomeOptions:
        known = [setting.name for setting in self.settings()]
        for name, value in settings.items():
            if name not in known:
                raise InputError(f"{self.title} has no setting “{name}”. It has {listed(known)}.")
            setattr(self, name, value)
        return self


def named(name: str, setting: Setting[Any]) -> Setting[Any]:
    """Return the setting with its name. It belongs to a tool, and not to a method."""
    setting.name = name.lower()
    return setting


def with_default(setting: SomeSetting, default: Any) -> SomeSetting:
    """Return a copy of another method's setting, with a default of its own."""
    changed = copy(setting)
    changed.default = default
    return changed


def as_parameters(values: Mapping[str, object]) -> str:
    """Return a text such as 'HIDDEN = 10, EPOCHS = 50'."""
    return ", ".join(f"{name.upper()} = {value}" for name, value in values.items())


class Ranged(Setting[Value]):
    """A number from `low` to `high`."""

    whole = False
    optional = False

    def __init__(
        self, label: str, default: Value, help: str, low: float, high: float, **flags: bool
    ) -> None:
        super().__init__(label, default, help, **flags)
        self.low, self.high = low, high

    def checked(self, value: Any) -> Any:
        if value is None and self.optional:
            return None
        in_range = isinstance(value, Real) and self.low <= float(value) <= self.high
        if not in_range or (self.whole and value != math.floor(value)):
            kind = "a whole number" if self.whole else "a number"
            raise self.refusal(value, f"{kind} from {self.low:,.10g} to {self.high:,.10g}")
        return int(value) if self.whole else float(value)


class Number(Ranged[float]):
    pass


class Integer(Ranged[int]):
    whole = True


class AutoNumber(Ranged[Optional[float]]):
    """A number, or None to leave the choice to the method."""

    optional = True


class AutoInteger(Ranged[Optional[int]]):
    """A whole number, or None to leave the choice to the method."""

    whole = optional = True


class Flag(Setting[bool]):
    def checked(self, value: Any) -> bool:
        if value not in (True, False):
            raise self.refusal(value, "true or false")
        return bool(value)


class Text(Setting[str]):
    def checked(self, value: Any) -> str:
        if isinstance(value, (list, tuple)):
            return ",".join(map(str, value))
        return "" if value is None else str(value).strip()


class PatternText(Text):
    """Text that must match a regular expression. `expected` says the same in words."""

    def __init__(
        self, label: str, default: str, help: str, pattern: str, expected: str, **flags: bool
    ) -> None:
        super().__init__(label, default, help, **flags)
        self._pattern, self._expected = pattern, expected

    def checked(self, value: Any) -> str:
        text = super().checked(value)
        if not re.fullmatch(self._pattern, text, re.ASCII):
            raise self.refusal(value, self._expected)
        return text


class Choice(Setting[str]):
    """One of some names. Scripts may give an option's position, so new options go last."""

    def __init__(
        self, label: str, default: str, help: str, options: Sequence[str], **flags: bool
    ) -> None:
        super().__init__(label, default, help, **flags)
        self.options = tuple(options)

    def checked(self, value: Any) -> str:
        for option in self.options:
            if option.casefold() == str(value).casefold():
                return option
        raise self.refusal(value, f"one of {listed(self.options)}")
