"""The .tgmodel file: a ZIP of one JSON manifest and .npy arrays. It holds no code and no paths."""

from __future__ import annotations

import io
import json
import math
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from ..base import limits
from ..base.errors import InputError, LimitError, ModelFileError, require
from ..base.progress import SILENT, Progress
from ..base.staging import PathLike, Staging, staged, writing
from .disclosure import sharing_warning
from .manifest import describe_model, rebuild_model
from .model import Model

FORMAT, VERSION = "terraglass-model", 3
_MANIFEST = "manifest.json"
_NOT_A_MODEL = "It is not a Terraglass model."
_MANIFEST_BYTES = 32 * 2**20
# Weights are stored as they are, so a true model is not much smaller than what it holds.
_MOST_PACKING, _FREE_BYTES = 30, 4 * 2**20
# The types that are ever written. Half and extended precision fail in some of numpy's routines.
_TYPES = [np.dtype(code) for code in ("f4", "f8", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "?")]


def save_model(
    model: Model, path: PathLike, staging: Staging | None = None, progress: Progress = SILENT
) -> None:
    """Write the model to a file, and warn if the file gives away its samples' places."""
    with staged(staging) as files, writing(path), files.reserve(path).open("wb") as file:
        write_model(model, file)
    if warning := sharing_warning(model):
        progress.warn(warning)


def load_model(path: PathLike) -> Model:
    """Return the model in a file. Every shape and index is checked, so it is safe to use."""
    try:
        with open(path, "rb") as file:
            return read_model(file, Path(path).name)
    except OSError as error:
        raise InputError(f"The model “{path}” cannot be opened: {error.strerror}.") from error


def write_model(model: Model, file: BinaryIO) -> None:
    manifest, arrays = describe_model(model)
    limits.SNAPSHOTS.check(len(model.snapshots), "The model")
    limits.MODEL_MEGABYTES.check(sum(a.nbytes for a in arrays.values()) // 10**6, "The model")
    text = json.dumps({"format": FORMAT, "version": VERSION, **manifest}, allow_nan=False, indent=1)
    with zipfile.ZipFile(file, "w") as archive:
        # A ZipInfo has a fixed date, so the same model is always the same bytes.
        archive.writestr(zipfile.ZipInfo(_MANIFEST), text, zipfile.ZIP_DEFLATED)
        for name, array in arrays.items():
            content = io.BytesIO()
            np.save(content, np.asarray(array, order="C"), allow_pickle=False)
            packing = _packing(name, array)
            archive.writestr(zipfile.ZipInfo(f"{name}.npy"), content.getbuffer(), packing, 1)


def _packing(name: str, array: np.ndarray) -> int:
    """Return an array's compression. Weights hardly compress, and are read faster as they are.

    Samples are mostly whole numbers, on which QGIS spends seconds if they reach a project unpacked.
    """
    if name == "samples/values":
        # Nearly constant samples would shrink past what a reader accepts.
        start = zlib.compress(array[: len(array) // 4].tobytes(), 1)
        worthwhile = len(start) * (_MOST_PACKING - 1) > array.nbytes
    else:
        worthwhile = array.dtype.kind != "f"
    return zipfile.ZIP_DEFLATED if worthwhile else zipfile.ZIP_STORED


def as_model(model: Model | PathLike) -> Model:
    """Return the model itself, or the one in the file at this path."""
    return model if isinstance(model, Model) else load_model(model)


def read_model(file: BinaryIO, name: str) -> Model:
    try:
        if file.read(2) != b"PK":
            raise ModelFileError(_NOT_A_MODEL)
        size = file.seek(0, io.SEEK_END)
        with zipfile.ZipFile(file) as archive:
            unpacked = sum(entry.file_size for entry in archive.infolist())
            require(
                unpacked <= _FREE_BYTES + _MOST_PACKING * size,
                f"it declares {unpacked:,} bytes in a file of {size:,}",
            )
            return rebuild_model(_read_manifest(archive), _read_arrays(archive))
    except Exception as error:  # a damaged file can make any step fail, and in any way
        raise ModelFileError(f"“{name}” cannot be used. {_cause(error)}") from error


def _cause(error: Exception) -> str:
    """Return in plain words why a file was not read."""
    if isinstance(error, (ModelFileError, LimitError)):
        return str(error)
    if isinstance(error, InputError):  # a setting is out of its range
        return f"The model is damaged. {error}"
    if isinstance(error, (zipfile.BadZipFile, zlib.error, EOFError, OSError)):
        return "It is cut short or damaged. Copy or download it again."
    return "The model is damaged: a part is missing or wrong. Use another copy, or train it again."


def _read_manifest(archive: zipfile.ZipFile) -> Mapping[str, Any]:
    if _MANIFEST not in archive.namelist():
        raise ModelFileError(_NOT_A_MODEL)
    require(archive.getinfo(_MANIFEST).file_size <= _MANIFEST_BYTES, "its manifest is too large")
    text = _read_entry(archive, archive.getinfo(_MANIFEST))
    manifest = json.loads(text, parse_float=_finite, parse_constant=_finite)
    if not isinstance(manifest, dict) or manifest.get("format") != FORMAT:
        raise ModelFileError(_NOT_A_MODEL)
    require(isinstance(manifest["version"], int) and manifest["version"] > 0, "it has no version")
    if manifest["version"] > VERSION:
        raise ModelFileError(
            f"It comes from a newer version of Terraglass (format {manifest['version']}; this one "
            f"reads up to {VERSION}). Update the plugin."
        )
    return manifest


def _finite(text: str) -> float:
    require(math.isfinite(float(text)), "its manifest holds a number that is not finite")
    return float(text)


def _read_arrays(archive: zipfile.ZipFile) -> dict[str, np.ndarray]:
    entries = [entry for entry in archive.infolist() if entry.filename.endswith(".npy")]
    limits.MODEL_MEGABYTES.check(sum(entry.file_size for entry in entries) // 10**6, "It")
    return {entry.filename[:-4]: _parse_array(_read_entry(archive, entry)) for entry in entries}


def _read_entry(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> bytes:
    plain = entry.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
    require(plain, "it is packed in an unknown way")
    with archive.open(entry) as stream:
        return stream.read(entry.file_size)


def _parse_array(content: bytes) -> np.ndarray:
    """Return the array. `np.load` would allocate the declared size before it checks the file."""
    stream = io.BytesIO(content)
    require(np.lib.format.read_magic(stream) == (1, 0), "an array has an unknown format")
    shape, fortran_order, dtype = np.lib.format.read_array_header_1_0(stream)
    require(dtype in _TYPES and not fortran_order, "an array does not hold plain numbers")
    declared = math.prod(shape) * dtype.itemsize
    require(
        declared == len(content) - stream.tell(), "an array declares more or less than it holds"
    )
    return np.frombuffer(content, dtype, offset=stream.tell()).reshape(shape)
