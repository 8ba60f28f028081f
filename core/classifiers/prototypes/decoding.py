"""From prototypes back to the values that users know."""

from __future__ import annotations

import numpy as np

from ...rasters.bands import Kind
from ..encoding import Encoding


def input_values(encoding: Encoding, prototypes: np.ndarray) -> np.ndarray:
    """(prototypes, features) to (prototypes, inputs): values, degrees or the leading category."""
    values = np.empty((len(prototypes), len(encoding.inputs)))
    for position, entry in enumerate(encoding.inputs):
        own = prototypes[:, encoding.feature_inputs == position].astype(np.float64)
        if entry.band.kind is Kind.CATEGORICAL:
            values[:, position] = np.array(entry.categories)[own.argmax(axis=1)]
        elif entry.band.kind is Kind.ANGLE:
            values[:, position] = np.degrees(np.arctan2(own[:, 1], own[:, 0])) % 360
        else:
            # A constant input has a factor of zero.
            values[:, position] = (
                own[:, 0] / entry.factor + entry.offset if entry.factor else entry.mean
            )
    return values
