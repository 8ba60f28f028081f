"""A model from an SNNS file, an ONNX file or a fitted scikit-learn network."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ...base import limits
from ...base.errors import InputError
from ...base.libraries import SCIKIT_LEARN
from ...base.progress import SILENT, Progress
from ...base.wording import listed
from ...methods.mlp.activations import ACTIVATIONS, LOGISTIC
from ...methods.mlp.network import Layer
from ...models.model import Model
from .foreign import ForeignNetwork, model_of
from .onnx_graph import read_onnx
from .snns import read_snns

_FILE_SIZE = limits.Limit("MB", 100)

_ACTIVATIONS = {name.lower(): name for name in ACTIVATIONS}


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


def read_estimator(estimator: Any) -> ForeignNetwork:
    networks = SCIKIT_LEARN.load("sklearn.neural_network", "Reading a scikit-learn network")
    *scalers, network = _steps(getattr(estimator, "best_estimator_", estimator)) or [None]
    if not isinstance(network, networks.MLPClassifier):
        raise InputError(f"Only an MLPClassifier can be read, not {type(network).__name__}.")
    if not all(hasattr(step, "n_features_in_") for step in (*scalers, network)):
        raise InputError("It has not been fitted.")
    output = _ACTIVATIONS[network.out_activation_]
    if output == LOGISTIC and network.n_outputs_ > 1:
        raise InputError("It was trained with several labels a sample, and a cell gets one class.")

    activations = [_ACTIVATIONS[network.activation]] * (len(network.coefs_) - 1) + [output]
    layers = [
        Layer(np.column_stack([links.T, biases]), activation)
        for links, biases, activation in zip(network.coefs_, network.intercepts_, activations)
    ]
    scale, shift = np.ones(network.n_features_in_), np.zeros(network.n_features_in_)
    for scaler in scalers:
        factor, added = _line_of(scaler)
        scale, shift = scale * factor, shift * factor + added
    names = getattr([*scalers, network][0], "feature_names_in_", ())
    return ForeignNetwork(layers, list(names), network.classes_.tolist(), 0, scale, shift)


def _steps(estimator: Any) -> list[Any]:
    if not hasattr(estimator, "steps"):
        return [] if estimator in (None, "passthrough") else [estimator]
    return [inner for _, step in estimator.steps for inner in _steps(step)]


def _line_of(scaler: Any) -> tuple[Any, Any]:
    """Return the factor by which a scaler multiplies, and what it then adds."""
    kind = type(scaler).__name__
    if getattr(scaler, "clip", False):
        raise InputError(f"Its {kind} clips values, which a model's input scaling cannot do.")
    if kind == "MinMaxScaler":
        return scaler.scale_, scaler.min_
    if kind == "StandardScaler":
        centre = scaler.mean_ if scaler.with_mean else None
    elif kind in ("RobustScaler", "MaxAbsScaler"):
        centre = getattr(scaler, "center_", None)
    else:
        raise InputError(
            f"It has a {kind} before the network. Only StandardScaler, MinMaxScaler, RobustScaler "
            "and MaxAbsScaler can be read."
        )
    factor = 1.0 if scaler.scale_ is None else 1 / scaler.scale_
    return factor, 0.0 if centre is None else -centre * factor
