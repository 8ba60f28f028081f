"""Reading a fitted scikit-learn `MLPClassifier`, alone or after scalers in a `Pipeline`."""

from __future__ import annotations

from typing import Any

import numpy as np

from ...base.errors import InputError
from ...base.libraries import SCIKIT_LEARN
from ...methods.mlp.activations import ACTIVATIONS, LOGISTIC
from ...methods.mlp.network import Layer
from .foreign import ForeignNetwork

_ACTIVATIONS = {name.lower(): name for name in ACTIVATIONS}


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
