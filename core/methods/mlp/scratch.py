"""Working memory that each thread keeps from one call to the next.

The system gives out large arrays as fresh pages, and touching those for every chunk of cells can
take longer than the arithmetic that is done in them.
"""

from __future__ import annotations

import threading
from collections.abc import Hashable

import numpy as np

_MOST_KEPT_BYTES = 4 * 2**20  # for one purpose
_KEPT = threading.local()


def scratch(purpose: Hashable, rows: int, cells: int) -> np.ndarray:
    """Return unset float32 room, which is valid until this thread asks for the purpose again."""
    kept = vars(_KEPT).setdefault("arrays", {})
    room = kept.get(purpose)
    if room is None or len(room) < rows * cells:
        room = np.empty(rows * cells, np.float32)
        if room.nbytes <= _MOST_KEPT_BYTES:
            kept[purpose] = room
    return room[: rows * cells].reshape(rows, cells)
