"""Samples from points, lines and polygons."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace

import numpy as np

from ..base.defaults import DEFAULT_CAP
from ..base.errors import InputError
from ..base.progress import SILENT, Progress
from ..base.wording import tallied
from ..rasters.grid import Grid, Window
from ..rasters.stack import Stack
from ..targets.legend import Legend, legend_of
from .areas import Areas
from .drawing import Labelled, announce, cell_notes, draw_cells, samples_in_blocks
from .extraction import Extraction
from .footprint import Footprint
from .reservoir import Drawn, Reservoir
from .samples import Samples


def sample_areas(
    stack: Stack, areas: Areas, cap: int = DEFAULT_CAP, seed: int = 0, progress: Progress = SILENT
) -> Samples:
    return extract_areas(stack, areas, cap, seed, progress).samples


def extract_areas(
    stack: Stack, areas: Areas, cap: int = DEFAULT_CAP, seed: int = 0, progress: Progress = SILENT
) -> Extraction:
    """One sample for each valid cell that the areas of just one class cover; at most `cap` a class.

    Classes keep the codes that the whole field gives them, also when one loses all its samples.
    """
    legend = legend_of(areas.labels, areas.subject, progress).styled(areas.styles)
    legend = legend.recoded(areas.codes)
    classes = legend.positions(areas.labels)
    footprint = Footprint(areas.geometries, classes, stack.grid, stack.window_size(64), progress)
    usable = (classes >= 0) & ~footprint.empty
    notes = tallied(
        (np.count_nonzero(classes < 0), "feature", "with a blank label."),
        (np.count_nonzero(footprint.empty), "feature", "with an empty geometry."),
    )
    if not footprint.windows:
        cause = "have empty geometries" if not usable.any() else "lie off the rasters"
        raise InputError(f"There are no samples: all labelled features {cause}. Check their CRS.")

    finder = _Finder(footprint, classes, stack.grid, Reservoir(cap, seed))
    draw = draw_cells(stack, footprint.windows, finder, cap, seed, progress)
    notes += tallied(
        (np.count_nonzero(usable & ~finder.placed), "feature", "off the rasters."),
        (finder.contested_count, "cell", "where different classes overlap."),
    )
    notes += cell_notes(draw, dict(enumerate(legend.names)), cap)
    if not len(draw.drawn.cells):
        raise InputError(f"There are no samples. Left out: {' '.join(notes[:-1])}")

    samples = samples_in_blocks(stack, draw.drawn, draw.drawn.classes, legend)
    samples = _grouped(samples, areas, footprint.extended)
    samples = announce(replace(samples, notes=tuple(notes)).without_empty_classes(), progress)
    overlaps = _without_values(stack, finder.contested(), legend)
    return Extraction(samples, _area_names(areas, footprint.extended), overlaps)


class _Finder:
    """Gives a window's cells of one class, and sets aside those of several. Any thread may call."""

    def __init__(
        self, footprint: Footprint, classes: np.ndarray, grid: Grid, reservoir: Reservoir
    ) -> None:
        self._footprint, self._classes, self._width = footprint, classes, grid.width
        self._reservoir = reservoir
        self._set_aside: list[tuple[int, Drawn]] = []  # by window: how many, and those still drawn
        self.placed = np.zeros(len(classes), dtype=bool)  # by feature: whether it reaches the grid

    def __call__(self, window: Window) -> Labelled:
        covered = self._footprint.covered(window)
        self.placed[covered.present] = True
        columns, rows, features = (array[covered.contested] for array in covered[:3])
        cells, classes = rows * self._width + columns, self._classes[features]
        found = Drawn(cells, classes, features, np.empty((len(cells), 0)))
        self._set_aside.append((len(cells), found.take(self._reservoir.contenders(cells, classes))))
        columns, rows, features = (array[~covered.contested] for array in covered[:3])
        return Labelled(columns, rows, self._classes[features], features)

    @property
    def contested_count(self) -> int:
        return sum(count for count, _ in self._set_aside)

    def contested(self) -> Drawn:
        """Call it once, after the last window."""
        for _, found in self._set_aside:
            self._reservoir.add(found, Counter())
        return self._reservoir.result()


def _without_values(stack: Stack, drawn: Drawn, legend: Legend) -> Samples | None:
    unread = drawn._replace(values=np.full((len(drawn.cells), len(stack.bands)), np.nan))
    return samples_in_blocks(stack, unread, drawn.classes, legend) if len(drawn.cells) else None


def _area_names(areas: Areas, extended: np.ndarray) -> list[object]:
    """By feature: the area that it was cut from, or its own id unless it is a point."""
    ids = range(1, len(extended) + 1) if areas.ids is None else areas.ids
    sources = areas.source_areas or [None] * len(extended)
    # Beside names that are given, ids are marked so that neither is taken for the other.
    mixed = any(source not in (None, "") for source in sources)
    return [
        source if source not in (None, "") else (f"#{own}" if mixed else own) if wide else None
        for source, own, wide in zip(sources, ids, extended.tolist())
    ]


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
