"""A model from an SNNS file, an ONNX file or a fitted scikit-learn network."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ...base import limits
from ...base.errors import InputError
from ...base.progress import SILENT, Progress
from ...base.wording import listed
from ...models.model import Model
from .foreign import ForeignNetwork, model_of
from .onnx_graph import read_onnx
from .scikit import read_estimator
from .snns import read_snns

_FILE_SIZE = limits.Limit("MB", 100)


def import_network(
    source: Any,
    classes: Sequence[object] = (),
    inputs: Sequence[str] = (),
    progress: Progress = SILENT,
) -> Model:
    """Return a model from a file's path, an `MLPClassifier`, or a `Pipeline` that ends in one.

    `classes` names the output nodes in their order, and `inputs` the input nodes.
    """
    is_file = isinstance(source, (str, os.PathLike))
    name = Path(source).name if is_file else type(source).__name__
    try:
        # Numbers that overflow on the way are refused at the end, with a better message.
        with np.errstate(all="ignore"):
            foreign = _read_file(Path(source), progress) if is_file else read_estimator(source)
            model = model_of(foreign, list(classes), list(inputs))
    except InputError as error:
        raise type(error)(f"“{name}” cannot be imported. {error}") from error
    for note in foreign.notes:
        progress.warn(note)
    progress.log(f"The inputs, in order: {listed(band.name for band in model.encoding.bands)}.")
    progress.log(f"The classes, by output node: {listed(model.legend.names)}.")
    if not any(entry.offset or entry.factor != 1 for entry in model.encoding.inputs):
        progress.log(
            "The network brings no input scaling. Give it rasters on the scale it was trained on."
        )
    return model


def _read_file(path: Path, progress: Progress) -> ForeignNetwork:
    try:
        _FILE_SIZE.check(path.stat().st_size // 10**6, "It")
        content = path.read_bytes()
    except OSError as error:
        raise InputError(f"It cannot be opened: {error.strerror}.") from error
    if path.suffix.lower() == ".net" or b"SNNS network" in content[:200]:
        return read_snns(content.decode("utf-8-sig", errors="replace"), progress)
    # An ONNX file has no signature, but its writers put the format's version, field 1, first.
    if path.suffix.lower() == ".onnx" or content.startswith(b"\x08"):
        return read_onnx(content)
    raise InputError(
        "It is neither an SNNS network (.net) nor an ONNX model (.onnx). Export a PyTorch, Keras "
        "or scikit-learn network to ONNX first."
    )
