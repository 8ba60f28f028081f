"""Finding samples that would teach a model something false.

Wrong labels are sought first, since they are the cause of most conflicts and outliers.
"""

from __future__ import annotations

from dataclasses import dataclass
from enum import IntEnum
from functools import partial

import numpy as np

from ..base.defaults import OUTLIER_FACTOR, RATIO
from ..base.progress import SILENT, Progress
from ..base.rows import rows_by_class
from ..inputs.encoding import Encoding
from ..methods.base import in_chunks
from ..methods.nearest import NearestSearch
from ..rasters.bands import Kind
from ..samples.reservoir import lottery_tickets
from ..samples.samples import Samples
from ..targets.quantity import Quantity
from .mislabelling import area_centres, find_mislabelled, value_surprises

_CLEAR_MAJORITY = 2 / 3
_NEIGHBOURS = 20
_FEWEST_FOR_OUTLIERS = 10
_REFERENCES = 2_000  # a class


class Fault(IntEnum):
    NONE = 0
    MISLABELLED = 1
    CONFLICT = 2
    OUTLIER = 3


@dataclass(frozen=True, eq=False)
class Verdicts:
    """What cleaning found, with one entry for each sample."""

    faults: np.ndarray
    rivals: np.ndarray  # the position of the class that it looks like, or -1
    strengths: np.ndarray  # the figure that was held against the threshold; NaN for conflicts

    @property
    def kept(self) -> np.ndarray:
        return self.faults == Fault.NONE

    def reject(
        self,
        rows: np.ndarray,
        fault: Fault,
        rivals: np.ndarray | int,
        strengths: np.ndarray | float,
    ) -> None:
        self.faults[rows], self.rivals[rows], self.strengths[rows] = fault, rivals, strengths


def clean_samples(
    samples: Samples,
    areas: np.ndarray | None = None,
    *,
    ratio: float = RATIO,
    conflicts: bool = True,
    outlier_factor: float = OUTLIER_FACTOR,
    progress: Progress = SILENT,
) -> Verdicts:
    """Return a verdict on each sample of classes or of a quantity. A threshold of 0 is off.

    Samples that share a number in `areas` are judged together, and those with -1 one by one.
    """
    encoding = Encoding.fit(samples.bands, samples.values)
    features = encoding.encode_rows(samples.values)
    count = len(samples)
    verdicts = Verdicts(np.zeros(count, np.uint8), np.full(count, -1), np.full(count, np.nan))
    progress.advance(0.05)
    is_quantity = isinstance(samples.target, Quantity)
    labels = np.zeros(count, np.intp) if is_quantity else samples.labelled()[0]
    class_count, areas = int(labels.max()) + 1, np.full(count, -1) if areas is None else areas
    if ratio and is_quantity:
        values = samples.supervised()[0]
        units = np.unique(np.where(areas < 0, -1 - np.arange(count), areas), return_inverse=True)[1]
        centres = area_centres(np.column_stack([features, values - values.mean()]), units, progress)
        surprises = value_surprises(centres[:, :-1], centres[:, -1], progress.part(0.1, 0.45))
        rows = np.flatnonzero(surprises[units] > ratio)
        verdicts.reject(rows, Fault.MISLABELLED, -1, surprises[units[rows]])
    elif ratio:
        keys = np.where(areas < 0, -1 - np.arange(count), areas * class_count + labels)
        _, first, units = np.unique(keys, return_index=True, return_inverse=True)
        centres = area_centres(features, units, progress)
        found = find_mislabelled(centres, labels[first], ratio, progress.part(0.1, 0.45))
        rows = np.flatnonzero(found.wrong[units])
        verdicts.reject(
            rows, Fault.MISLABELLED, found.rivals[units[rows]], found.ratios[units[rows]]
        )
    if conflicts and not is_quantity:
        rows = np.flatnonzero(verdicts.kept)
        clashing, rivals = find_conflicts(samples.values[rows], labels[rows], progress)
        verdicts.reject(rows[clashing], Fault.CONFLICT, rivals[clashing], np.nan)
    # A rare category is no error, so only measurements are asked.
    measured = np.array([band.kind is not Kind.CATEGORICAL for band in samples.bands])
    if outlier_factor and measured.any():
        for label, members in enumerate(rows_by_class(labels, class_count)):
            rows = members[verdicts.kept[members]]
            step = progress.part(0.5, 1).step(label, class_count)
            factors = isolation(features[rows][:, measured[encoding.feature_inputs]], step)
            odd = factors > outlier_factor
            verdicts.reject(rows[odd], Fault.OUTLIER, -1, factors[odd])
            step.advance(1)
    return verdicts


def cleaned_rows(samples: Samples, rows: np.ndarray) -> np.ndarray:
    """Return the mask `rows` without the samples that look wrong among them. No class is lost."""
    own = samples.subset(rows)
    kept = clean_samples(own, _areas_of(samples)[rows]).kept
    labels, target = own.supervised()
    classes = target.score_columns(labels)
    kept |= ~np.isin(classes, classes[kept])
    mask = np.zeros(len(samples), bool)
    mask[rows] = kept
    return mask


def _areas_of(samples: Samples) -> np.ndarray:
    """Return a number for the area that each sample was cut from, or -1 if it stands alone."""
    features, groups = samples.areas, samples.groups
    if len(np.unique(features)) == len(samples) and samples.group_noun == "area":
        return groups  # points that were extracted from areas
    parts = np.unique(features * (groups.max() + 1) + groups, return_inverse=True)[1]
    return np.where(features < 0, -1, parts)


def find_conflicts(
    values: np.ndarray, labels: np.ndarray, progress: Progress = SILENT
) -> tuple[np.ndarray, np.ndarray]:
    """Return which samples share their values with another class, and the commonest such class.

    A class that holds a clear majority of them keeps its own.
    """
    keys = np.zeros(len(values), dtype=np.uint64)
    for column in values.T:  # a 64-bit hash of each row; adding 0 makes -0 into 0
        progress.check()
        keys = lottery_tickets(keys ^ (column + 0.0).view(np.uint64), 1)
    _, alike, totals = np.unique(keys, return_inverse=True, return_counts=True)
    classes = int(labels.max()) + 1
    pairs, own, counts = np.unique(
        alike * classes + labels, return_inverse=True, return_counts=True
    )
    ranked = np.append(pairs[np.lexsort((-counts, pairs // classes))], -1)
    first = np.searchsorted(pairs, alike * classes)
    leader, second = ranked[first] % classes, ranked[first + 1] % classes
    clashing = counts[own] <= _CLEAR_MAJORITY * totals[alike]
    return clashing, np.where(leader == labels, second, leader)


def isolation(features: np.ndarray, progress: Progress = SILENT) -> np.ndarray:
    """Return how many times further each sample lies from its neighbours than they from theirs.

    This is a simple local outlier factor (Breunig et al. 2000). Unlike a distance from the mean, it
    lets a class have several kinds, some tight and some loose.
    """
    if len(features) < _FEWEST_FOR_OUTLIERS:
        return np.zeros(len(features))
    drawn = np.argsort(lottery_tickets(np.arange(len(features)), 0))[:_REFERENCES]
    references = np.unique(features[drawn], axis=0)  # repeats would make every gap look wide
    count = min(_NEIGHBOURS, len(references) // 3) + 1
    if count < 3:
        return np.zeros(len(features))
    search = NearestSearch(references)
    chunk = min(search.chunk(count), 4_000_000 // (count * features.shape[1]))
    reaches = partial(_reaches, search, references, count)
    own = in_chunks(partial(reaches, None), references.T, chunk, progress)
    return in_chunks(partial(reaches, np.maximum(own, np.median(own))), features.T, chunk, progress)


def _reaches(
    search: NearestSearch,
    references: np.ndarray,
    count: int,
    usual: np.ndarray | None,
    points: np.ndarray,
) -> np.ndarray:
    """Return the distance to the furthest neighbour, in units of the neighbours' `usual` ones."""
    nearest = search.nearest(points, count)
    reach = np.linalg.norm(points.T - references[nearest[:, -1]], axis=1)
    return reach if usual is None else reach / np.maximum(np.median(usual[nearest], axis=1), 1e-30)
