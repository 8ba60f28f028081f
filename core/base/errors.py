"""The errors that Terraglass raises on purpose. Their messages are written for users."""

from __future__ import annotations


class TerraglassError(Exception):
    """The root of every error below."""


class InputError(TerraglassError, ValueError):
    """A layer, a value or a setting cannot be used."""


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
