"""Validating a map of change: its three strata, and the areas that labelled points give.

Most missed change lies beside mapped change. A stratum of those cells keeps one miss from standing
for a large stable area (Olofsson et al. 2020).
"""

from __future__ import annotations

import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import cast

import numpy as np

from ..base.errors import InputError
from ..base.map_options import AssessmentOptions
from ..base.progress import SILENT, Progress
from ..inputs.filters import box_sum, trim
from ..maps.postprocessing.recoding import write_classes
from ..rasters.class_map import ClassMap
from ..rasters.grid import Window
from ..rasters.source import Raster
from ..samples.areas import Areas
from ..targets.legend import Legend, MapClass, label_key
from .assessment import Assessment, assess
from .estimation import Estimate
from .inference import Inference
from .reference import Reference
from .transitions import CHANGE_LEGEND, changed_classes, classes_behind

_NEAR = 2  # cells
_STRATA = Legend(
    (
        MapClass(1, "Changed", "#c2185b"),
        MapClass(2, "Near a change", "#f4b6ce"),
        MapClass(3, "Stable", "#e8ebee"),
    )
)


@contextmanager
def change_strata(source: ClassMap, progress: Progress) -> Iterator[ClassMap]:
    """Give a temporary map of the strata: changed, near a change, and stable."""
    is_changed = np.append(changed_classes(source.legend, source.name), False)

    def strata(window: Window) -> np.ndarray:
        positions = source.positions(window.padded(_NEAR))
        changed = is_changed.take(positions).view(np.uint8)
        found = 2 - (box_sum(changed, _NEAR) > 0) - trim(changed, _NEAR)
        return np.where(trim(positions, _NEAR) < len(source.legend), found, len(_STRATA))

    with tempfile.TemporaryDirectory() as folder:
        path, size = Path(folder, "strata.tif"), source.stack.window_size(32)
        relabelled, writing = replace(source, legend=_STRATA), progress.part(0, 0.7)
        write_classes(relabelled, path, source.grid, size, strata, writing, None)
        raster = Raster(str(path), source.name)
        with closing(ClassMap.open(raster, None, progress.part(0.7, 1), measured=True)) as opened:
            yield opened


@dataclass(frozen=True, eq=False)
class ChangeAssessment:
    """Areas of change from a probability sample, in the map's unit, with 95 % bounds."""

    detection: Assessment  # of the classes changed and unchanged
    changed: Estimate
    legend: Legend  # the classes that the points were given
    gains: Estimate
    losses: Estimate

    @property
    def cautions(self) -> tuple[str, ...]:
        return self.detection.cautions

    @property
    def mapped_change(self) -> float:
        return float(self.detection.mapped_areas[self.position].sum())

    @property
    def position(self) -> int:
        """Return the place of the changed class in the detection's legend."""
        return self.detection.matrix.legend.names.index(CHANGE_LEGEND.names[1])


def assess_dates(
    source: ClassMap, after: Reference, before: Areas, progress: Progress = SILENT
) -> ChangeAssessment:
    """Estimate the change from points that are labelled on both dates.

    `after` holds the later labels and the design, and `before` the same points' earlier labels.
    """
    if after.design is None:
        raise InputError(
            "Areas of change need points that record how they were drawn. Draw them with "
            "Validation sample, or give their STRATUM_FIELD and WEIGHT_FIELD."
        )
    labels = [*before.labels, *after.areas.labels]
    legend = replace(before, geometries=[*before.geometries] * 2, labels=labels).legend(progress)
    first, second = np.split(legend.positions(labels), 2)
    is_labelled = (first >= 0) & (second >= 0)
    if not is_labelled.any():
        raise InputError("No point has a class on both dates.")
    words = np.array([*CHANGE_LEGEND.names, None])[np.where(is_labelled, first != second, 2)]
    points = replace(after, areas=replace(after.areas, labels=words.tolist()), layer=None)
    detection = assess(_in_two_classes(source), points, AssessmentOptions(), progress=progress)

    inference = cast(Inference, detection.inference)
    kept = np.array(points.distinct(source.grid)[0])[inference.features]

    def areas(classes: np.ndarray, count: int) -> Estimate:
        """Estimate the area that changed in each class. The stable points get one more class."""
        changes = np.where(first != second, classes, count)[kept]
        shares = replace(inference.sample, reference=changes).shares(count + 1)
        return Estimate(*(inference.total * part[:count] for part in shares))

    gains, losses = (areas(classes, len(legend)) for classes in (second, first))
    coloured = _coloured_as_on_the_map(legend, source.legend)
    return ChangeAssessment(detection, areas(0 * first, 1), coloured, gains, losses)


def _in_two_classes(source: ClassMap) -> ClassMap:
    """Return the map with each class named changed or unchanged. Equal names count as one class."""
    kinds = CHANGE_LEGEND.subset(changed_classes(source.legend, source.name).astype(int))
    codes = source.legend.codes.tolist()
    classes = (replace(entry, code=code) for entry, code in zip(kinds.classes, codes))
    return replace(source, legend=Legend(tuple(classes)))


def _coloured_as_on_the_map(legend: Legend, from_to: Legend) -> Legend:
    colours = {label_key(entry.name): entry.colour for entry in classes_behind(from_to)}
    classes = (
        replace(it, colour=colours.get(label_key(it.name), it.colour)) for it in legend.classes
    )
    return replace(legend, classes=tuple(classes))
