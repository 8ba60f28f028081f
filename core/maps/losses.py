"""Warnings about parts of a map where the model has less to go on than it seems."""

from __future__ import annotations

from collections import Counter

import numpy as np

from ..base.wording import counted, percent
from ..inputs.encoding import Encoding
from ..rasters.bands import Kind
from ..rasters.stack import Cells

NOTABLE_SHARE = 0.03  # of a map; a smaller loss is only logged


def neutral_counts(encoding: Encoding, cells: Cells) -> Counter[int]:
    """Return, by input, the valid cells on flat ground or in a category not seen in training."""
    return Counter(
        {
            position: int(np.count_nonzero(entry.is_neutral(cells.values[position]) & cells.valid))
            for position, entry in enumerate(encoding.inputs[: len(cells.values)])
            if entry.band.kind is not Kind.CONTINUOUS
        }
    )


def neutral_notes(encoding: Encoding, counts: Counter, valid: int) -> tuple[list[str], list[str]]:
    """Return the warnings and the lesser notes on `neutral_counts` among so many valid cells."""
    warnings, notes = [], []
    for position, band in enumerate(encoding.bands):
        count, is_angle = counts[position], band.kind is Kind.ANGLE
        if count > NOTABLE_SHARE * valid and not is_angle:
            warnings.append(
                f"In {percent(count / valid, 0)} of the map, “{band.name}” holds a category unseen "
                "in training. The model must do without that input there. Add samples in those "
                "categories."
            )
        elif count:
            cause = "is flat" if is_angle else "holds a category unseen in training"
            cells = counted(count, "cell")
            notes.append(f"“{band.name}” {cause} in {cells}, and counts as neutral there.")
    return warnings, notes
