"""Samples from points, lines and polygons."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace

import numpy as np

from ..base.defaults import DEFAULT_CAP
from ..base.errors import InputError
from ..base.progress import SILENT, Progress
from ..base.wording import counted
from ..inputs.stack import Stack
from ..rasters.grid import Window
from ..targets.classes import Classes
from ..targets.legend import Legend
from ..targets.target import Target
from .areas import Areas
from .drawing import Draw, Labelled, count_lost_cells, draw_cells
from .extraction import Extraction, finish_sampling
from .footprint import Footprint
from .grouping import Origins, as_names, is_named
from .neighbours import POINT_LIKE, cut_dominant_areas, group_shapes, join_near_points
from .notes import Losses, extent_cause
from .options import SamplingOptions
from .reservoir import Drawn, Reservoir, capped_weights
from .samples import Samples


def sample_areas(
    stack: Stack,
    areas: Areas,
    cap: int = DEFAULT_CAP,
    seed: int = 0,
    progress: Progress = SILENT,
    *,
    block_size: float | None = None,
) -> Samples:
    """Return a sample for each valid cell that the areas of just one class cover.

    A class with more than `cap` cells is thinned at random, and its samples weigh more. With
    `block_size`, in metres, validation holds out squares of that size.
    """
    options = SamplingOptions(max_per_class=cap, seed=seed, block_size=block_size)
    return extract_areas(stack, areas, options, progress).samples


def extract_areas(
    stack: Stack, areas: Areas, options: SamplingOptions, progress: Progress = SILENT
) -> Extraction:
    """Return samples of classes from features, with each sample's origin.

    Classes keep the codes that the whole field gives them, also when one loses all its samples.
    """
    legend = areas.legend(progress)
    sampler = AreaSampler(stack, areas, legend.positions(areas.labels), None, progress)
    draw = sampler.draw(options.max_per_class, options.seed, dict(enumerate(legend.names)))
    extraction = sampler.extraction(draw, draw.drawn.classes, areas.target(legend), options)
    return replace(extraction, contested=sampler.overlaps(legend))


class AreaSampler:
    """Reads the cells under features, and counts what is left out."""

    def __init__(
        self,
        stack: Stack,
        areas: Areas,
        classes: np.ndarray,
        values: np.ndarray | None,
        progress: Progress,
    ) -> None:
        """Locate the features. Those with a negative class have no label.

        With `values`, a cell takes the mean of its features' values, whatever their classes.
        """
        self._stack, self._areas, self._progress = stack, areas, progress
        self._classes, self._values = classes, values
        size = stack.window_size(64)
        self._footprint = Footprint(areas.geometries, classes, stack.grid, size, progress)
        shape_groups = group_shapes(self._footprint.shapes, stack.grid, progress)
        self._part_groups = np.concatenate([np.full(len(classes), POINT_LIKE), shape_groups])
        self._losses, self._weights = Losses(), areas.weights()
        self._placed = np.zeros(len(classes), dtype=bool)  # by feature: whether it is on the grid
        self._shared: list[tuple[int, Drawn]] = []  # by window: how many cells, and some of them
        self._overlaps = Reservoir(0, 0)

    def draw(self, cap: int, seed: int, names: dict[int, str]) -> Draw:
        """Read the cells, at most `cap` for each class. `names` has those of the classes."""
        footprint, losses, labelled = self._footprint, self._losses, self._classes >= 0
        usable, total = labelled & ~footprint.empty, len(labelled) + self._areas.unread
        if not footprint.windows:
            cause = "lie off the rasters" if usable.any() else "have empty geometries"
            raise InputError(
                f"There are no samples: all labelled features {cause}. Check their CRS."
            )
        self._overlaps = Reservoir(cap, seed)
        draw = draw_cells(self._stack, footprint.windows, self._find, cap, seed, self._progress)

        blank = "with a blank label" if self._values is None else "without a value"
        losses.count(self._areas.unread, total, "row", "whose coordinates cannot be read")
        losses.count(np.sum(~labelled), total, "feature", blank)
        losses.count(np.sum(footprint.empty), total, "feature", "with an empty geometry")
        losses.count(np.sum(usable & ~self._placed), total, "feature", extent_cause(self._stack))
        shared = sum(count for count, _ in self._shared)
        if self._values is None:
            cells = shared + draw.labelled_count
            losses.count(shared, cells, "cell", "where different classes overlap")
        elif shared:
            self._progress.log(f"In {counted(shared, 'cell')}, several values were averaged.")
        count_lost_cells(losses, self._stack, draw, names if draw.available else {})
        if not draw.available:
            raise InputError(f"There are no samples. Left out: {' '.join(losses.notes)}")
        return draw

    def extraction(
        self, draw: Draw, labels: np.ndarray, target: Target, options: SamplingOptions
    ) -> Extraction:
        """Return the drawn cells as grouped samples, with these labels."""
        samples = draw.samples(self._stack, labels, target)
        features = self._footprint.part_features[draw.drawn.parts]
        # Points that were extracted under a cap already stand for several cells each.
        weights, classes = samples.weights * self._weights[features], draw.drawn.classes
        weights = capped_weights(classes, weights, np.bincount(classes, weights))
        samples = replace(samples, areas=features, weights=weights)
        chosen = self._areas.groups
        groups = None if chosen is None else as_names(chosen, len(chosen))[features]
        origins = self._origins(draw.drawn, samples.legend if chosen is None else None)
        return finish_sampling(samples, origins, self._losses, options, self._progress, groups)

    def overlaps(self, legend: Legend) -> Extraction | None:
        """Return the cells that several classes cover, without values. Call it once, at the end."""
        for _, found in self._shared:
            self._overlaps.add(found, Counter())
        drawn = self._overlaps.result()
        if not len(drawn.numbers):
            return None
        drawn = drawn._replace(values=np.full((len(drawn.numbers), len(self._stack.bands)), np.nan))
        draw = Draw(drawn, Counter(drawn.classes.tolist()), Counter(), drawn)
        samples = draw.samples(self._stack, drawn.classes, Classes(legend))
        return Extraction(samples, self._origins(drawn))

    def _find(self, window: Window) -> Labelled:
        """Return a window's usable cells, and set aside the shared ones. Any thread may call it."""
        covered = self._footprint.covered(window, self._values)
        self._placed[covered.present] = True
        classes, nothing = self._classes[covered.features], np.empty((len(covered.rows), 0))
        found = Labelled(covered.columns, covered.rows, classes, covered.parts, nothing)
        shared = Labelled(*(array[covered.contested] for array in found)).unread()
        kept = self._overlaps.contenders(shared.numbers, shared.classes)
        self._shared.append((len(shared.numbers), shared.take(kept)))
        if covered.means is not None:
            return found._replace(classes=np.zeros_like(classes), targets=covered.means[:, None])
        return Labelled(*(array[~covered.contested] for array in found))

    def _origins(self, drawn: Drawn, legend: Legend | None = None) -> Origins:
        """Return the origins that the features' fields record, or else their ids and groups.

        With a `legend`, an area that dominates its class is cut into blocks.
        """
        features, count = self._footprint.part_features[drawn.parts], len(self._classes)
        scenes, areas, groups, _ = Origins.of_fields(self._areas.own, count).take(features)
        unnamed = ~(is_named(areas) | is_named(groups))
        found = np.where(unnamed, self._part_groups[drawn.parts], POINT_LIKE)
        ids = np.array(range(1, count + 1) if self._areas.ids is None else self._areas.ids, object)
        wide = found != POINT_LIKE
        found = join_near_points(drawn.cells, found)
        if legend:
            found = cut_dominant_areas(drawn.cells, drawn.classes, found, legend, self._progress)
        grouped = unnamed & (found != POINT_LIKE)
        # Where some names come from fields, generated ones get a # so that they cannot collide.
        mark = (lambda names: names) if unnamed.all() else np.frompyfunc("#{}".format, 1, 1)
        areas[wide], groups[grouped] = mark(ids[features[wide]]), mark(found[grouped] + 1)
        return Origins(scenes, areas, groups, drawn.cells)
