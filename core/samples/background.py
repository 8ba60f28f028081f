"""Random background points, for records that say only where something was found."""

from __future__ import annotations

import struct
from dataclasses import replace

import numpy as np

from ..base import limits
from ..base.errors import InputError
from ..base.progress import SILENT, Progress
from ..base.wording import counted
from ..inputs.stack import Stack
from ..rasters.grid import Window
from .areas import Areas
from .drawing import Labelled, draw_cells
from .fields import BACKGROUND_FIELD, WEIGHT_FIELD
from .folds import spatial_blocks
from .footprint import Footprint

BACKGROUND = "background"
_GREY, _RED = "#e3e3e3", "#c2362b"


def add_background(
    stack: Stack, areas: Areas, count: int, seed: int = 0, progress: Progress = SILENT
) -> Areas:
    """Return the areas and `count` points of the class "background", which is 0 among numbers.

    The points are a random draw of the valid cells that no feature covers. Together they weigh as
    much as the features' cells, or their arbitrary number would decide how much is mapped. The
    samples of one class and its background have the target `Suitability`.
    """
    limits.POINTS.check(count, "The background")
    legend, features = areas.legend(progress.quiet()), len(areas.labels)
    label = BACKGROUND if legend.textual else 0
    if legend.positions([label])[0] >= 0:
        raise InputError(
            f"{areas.subject} already has the class “{label}”, which the background points would "
            "take. If these are absences, no background is needed: set BACKGROUND to 0."
        )
    size = stack.window_size(64)
    footprint = Footprint(areas.geometries, np.zeros(features, int), stack.grid, size, progress)
    occupied = set(footprint.windows)

    def find(window: Window) -> Labelled:
        free = np.ones(window.shape, dtype=bool)
        if window in occupied:
            covered = footprint.covered(window)
            free[covered.rows - window.row, covered.columns - window.column] = False
        return Labelled.where(window, free)

    windows = list(stack.grid.window.tiles(*size))
    cells = draw_cells(stack, windows, find, max(count, 1), seed, progress).drawn.cells[:count]
    progress.log(f"Added {counted(len(cells), 'random background point')}.")
    x, y = stack.grid.to_map(*(cells.T + 0.5))
    blanks, weights = [None] * len(cells), areas.weights()
    presences = sum(weights[footprint.covered(window).features].sum() for window in occupied)
    own = {name: [*column, *blanks] for name, column in areas.own.items()}
    # The lighter side is raised, since an error matrix is rounded to whole cells.
    total = float(max(presences, len(cells)))
    weights *= total / max(presences, 1)
    own[WEIGHT_FIELD] = [*weights.tolist(), *[total / max(len(cells), 1)] * len(cells)]
    own[BACKGROUND_FIELD] = [1] * (features + len(cells))
    presence: dict[object, tuple[str, str]] = {} if areas.name else {1: ("presence", _RED)}
    return replace(
        areas,
        geometries=[*areas.geometries, *(struct.pack("<BIdd", 1, 1, *xy) for xy in zip(x, y))],
        labels=[*areas.labels, *[label] * len(cells)],
        styles={**presence, **areas.styles, label: (BACKGROUND, _GREY)},
        # The background has the lowest code, so that of two classes the other is the positive one.
        codes={BACKGROUND: 1, **{name: 2 + i for i, name in enumerate(legend.names)}},
        own=own,
        ids=None if areas.ids is None else [*areas.ids, *blanks],
        groups=None if areas.groups is None else [*areas.groups, *_block_names(cells)],
    )


def _block_names(cells: np.ndarray) -> list[str]:
    """Return a group for each background cell, which the user's group field cannot name."""
    blocks = spatial_blocks(*cells.T).tolist() if len(cells) else []
    return [f"{BACKGROUND} block {block}" for block in blocks]
