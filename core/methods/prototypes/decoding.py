"""Decoding prototypes from scaled features to the inputs' own units."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...inputs.encoding import Encoding, Input
from ...rasters.bands import Kind
from .lattice import UnitMap


class ComponentPlane(NamedTuple):
    """One feature across a self-organising map."""

    name: str
    values: np.ndarray  # at each unit
    is_continuous: bool


def input_values(encoding: Encoding, prototypes: np.ndarray) -> np.ndarray:
    """Return (prototypes, inputs) in users' terms: values, degrees or the leading category."""
    values = np.empty((len(prototypes), len(encoding.inputs)))
    for position, entry in enumerate(encoding.inputs):
        own = prototypes[:, encoding.feature_inputs == position].astype(np.float64)
        if entry.band.kind is Kind.CATEGORICAL:
            values[:, position] = np.array(entry.categories)[own.argmax(axis=1)]
        elif entry.band.kind is Kind.ANGLE:
            values[:, position] = np.degrees(np.arctan2(own[:, 1], own[:, 0])) % 360
        else:
            values[:, position] = _unscaled(own[:, 0], entry)
    return values


def planes_of(encoding: Encoding, unit_map: UnitMap) -> list[ComponentPlane]:
    """Return the component planes. Continuous inputs are in their own units."""
    planes = []
    for feature, values in zip(unit_map.features, unit_map.codebook.T.astype(np.float64)):
        entry = encoding.inputs[encoding.feature_inputs[feature]]
        is_continuous = entry.band.kind is Kind.CONTINUOUS
        # Adding 0 turns the -0 of rounding into 0.
        shown = _unscaled(values, entry) if is_continuous else values.round(2) + 0.0
        planes.append(ComponentPlane(encoding.feature_names[feature], shown, is_continuous))
    return planes


def _unscaled(features: np.ndarray, entry: Input) -> np.ndarray:
    if not entry.factor:  # a constant input
        return np.full(len(features), entry.mean)
    return features / entry.factor + entry.offset
