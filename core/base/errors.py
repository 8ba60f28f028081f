"""The errors that Terraglass raises on purpose. Their messages are written for users."""

from __future__ import annotations

from collections.abc import Mapping


class TerraglassError(Exception):
    """The root of every error below."""


class InputError(TerraglassError, ValueError):
    """A layer, a value or a setting cannot be used."""


class AmbiguousInputError(InputError):
    """An input can rightly be read in several ways, so the user must choose.

    The message names the cause and the parameter that settles it. `answers` maps a few words for
    each choice, such as a button's text, to the Processing parameters that make that choice.
    """

    def __init__(
        self, message: str, answers: Mapping[str, Mapping[str, object]] | None = None
    ) -> None:
        super().__init__(message)
        self.answers = answers or {}


class LimitError(InputError):
    """The job is past a stated limit."""


class ModelFileError(InputError):
    """A model file is damaged, is not a model, or comes from a newer version."""


class OutputError(TerraglassError):
    """A result cannot be written."""


class MissingLibraryError(TerraglassError):
    """An optional library is needed and cannot be imported."""


class ClusterError(TerraglassError):
    """A Dask scheduler or its workers cannot do the job."""


class CancelledError(TerraglassError):
    """The user stopped the job."""


def require(condition: object, fault: str) -> None:
    if not condition:
        raise ModelFileError(f"The model is damaged: {fault}.")
