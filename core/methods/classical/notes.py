"""What the log and the report say of the covariances."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np

from ...base.wording import listed, percent
from ...inputs.encoding import Encoding
from ...rasters.bands import Kind


def covariance_notes(
    arrays: Mapping[str, np.ndarray], encoding: Encoding, names: Sequence[str]
) -> list[str]:
    """Return what had to be done before the covariances could be inverted."""
    if "shrinkage" not in arrays:
        return []
    notes = []
    left_out = np.delete(np.arange(len(encoding.feature_names)), arrays["used"])
    # One category of each categorical input always follows from the others: no news.
    idle = [
        encoding.feature_names[feature]
        for feature in left_out
        if encoding.bands[encoding.feature_inputs[feature]].kind is not Kind.CATEGORICAL
    ]
    if idle:
        notes.append(f"Left out as constant, or as following from other inputs: {listed(idle)}.")
    amounts, singular = arrays["shrinkage"], arrays["singular"].astype(bool)
    if amounts[0]:
        state = "is singular and was" if singular[0] else "was"
        notes.append(
            f"The pooled covariance {state} shrunk {percent(amounts[0], 0)} to its diagonal."
        )
    for chosen, cause in ((singular[1:], ", being singular"), (~singular[1:], "")):
        shrunk = [name for name, moved in zip(names, chosen & (amounts[1:] > 0)) if moved]
        if shrunk:
            notes.append(f"Covariances shrunk toward the pooled one{cause}: {listed(shrunk)}.")
    return notes
