"""Samples from points, lines and polygons."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..errors import InputError
from ..progress import SILENT, Progress
from ..rasters.grid import Window
from ..rasters.stack import Stack
from ..wording import counted
from .areas import Areas
from .drawing import DEFAULT_CAP, Labelled, announce, cell_notes, draw_cells, samples_in_blocks
from .footprint import Footprint
from .legend import legend_of
from .samples import Samples


def sample_areas(
    stack: Stack, areas: Areas, cap: int = DEFAULT_CAP, seed: int = 0, progress: Progress = SILENT
) -> Samples:
    """One sample for each valid cell that the areas of just one class cover; at most `cap` a class.

    Classes keep the codes that the whole field gives them, also when one loses all its samples.
    """
    legend = legend_of(areas.labels, areas.subject, progress).styled(areas.styles)
    classes = legend.positions(areas.labels)
    footprint = Footprint(areas.geometries, classes, stack.grid, stack.window_size(64), progress)
    usable = (classes >= 0) & ~footprint.empty
    notes = _tallied(
        (np.count_nonzero(classes < 0), "feature", "with a blank label."),
        (np.count_nonzero(footprint.empty), "feature", "with an empty geometry."),
    )
    if not footprint.windows:
        cause = "have empty geometries" if not usable.any() else "lie off the rasters"
        raise InputError(f"There are no samples: all labelled features {cause}. Check their CRS.")

    contested, placed = [], np.zeros(len(classes), dtype=bool)

    def find(window: Window) -> Labelled:
        covered = footprint.covered(window)
        contested.append(np.count_nonzero(covered.contested))
        placed[covered.present] = True
        columns, rows, features = (array[~covered.contested] for array in covered[:3])
        return Labelled(columns, rows, classes[features], features)

    draw = draw_cells(stack, footprint.windows, find, cap, seed, progress)
    notes += _tallied(
        (np.count_nonzero(usable & ~placed), "feature", "off the rasters."),
        (sum(contested), "cell", "where different classes overlap."),
    )
    notes += cell_notes(draw, dict(enumerate(legend.names)), cap)
    if not len(draw.drawn.cells):
        raise InputError(f"There are no samples. Left out: {' '.join(notes[:-1])}")

    samples = samples_in_blocks(stack, draw.drawn, draw.drawn.classes, legend)
    samples = _grouped(samples, areas, footprint.extended)
    return announce(replace(samples, notes=tuple(notes)).without_empty_classes(), progress)


def _grouped(samples: Samples, areas: Areas, extended: np.ndarray) -> Samples:
    """A line or polygon is a group of its own, as is the area that a point was cut from."""
    groups = np.where(extended, np.arange(len(extended)), -1)
    if areas.source_areas is not None:
        known: dict[object, int] = {}
        for feature, area in enumerate(areas.source_areas):
            if area not in (None, ""):
                groups[feature] = known.setdefault(area, feature)
    own = groups[samples.areas]
    if (own < 0).all():
        return samples
    keys = np.where(own < 0, -1 - samples.groups, own)
    # Numbered by their first cells, so that the features' order cannot matter.
    _, first, inverse = np.unique(keys, return_index=True, return_inverse=True)
    return replace(samples, groups=np.argsort(np.argsort(first))[inverse], group_noun="area")


def _tallied(*entries: tuple[int | np.integer, str, str]) -> list[str]:
    return [f"{counted(int(count), noun)} {why}" for count, noun, why in entries if count]
