"""Suggesting locations where a new training area would help a model the most.

A cell needs a sample if it is unlike the training samples, or if the model is unsure between two
classes there. Locations are chosen one by one: each is the most like the cells still in need, and
keeps its distance on the ground from those before it.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ..base.defaults import DEFAULT_COUNT
from ..base.errors import InputError
from ..base.limits import LOCATIONS
from ..base.progress import SILENT, Progress
from ..base.rows import squared_distances
from ..inputs.stack import Stack
from ..maps.applicability import Applicability
from ..maps.evaluation import EncodedCells, Product, evaluate
from ..maps.products import Probabilities
from ..methods.predictor import Predictor
from ..models.model import Model
from ..rasters.grid import Grid, Window
from ..rasters.patches import map_patches
from ..rasters.windows import NO_CELLS
from ..samples.reservoir import lottery_tickets
from ..samples.table import Column, Table
from ..targets.legend import Legend, MapClass
from ..targets.target import Target

UNLIKE, UNSURE, UNCOVERED = "unlike the training samples", "between two classes", "little sampled"
_REASONS = Legend(
    tuple(map(MapClass, (1, 2, 3), (UNLIKE, UNSURE, UNCOVERED), ("#ff2fd0", "#ffee33", "#ffffff"))),
    textual=True,
)
_MOST_CELLS, _FEWEST_CELLS, _MOST_VALUES = 400_000, 20_000, 8_000_000
_PATCH = 32
_CANDIDATES = 2_000
_SURROUNDINGS = 5  # cells across; a lone odd cell is no place to draw an area


class Suggestion(NamedTuple):
    """A suggested location. The classes mean nothing for a quantity or fractions."""

    x: float  # a cell's centre, in the grid's CRS
    y: float
    reason: str
    likeliest: int  # positions in the model's legend
    runner_up: int
    confidence: float
    dissimilarity: float  # above 1 is outside the area of applicability


class _Candidates(NamedTuple):
    """Cells that may be suggested, along the last axis."""

    cells: np.ndarray  # (2, cells): column and row
    values: np.ndarray
    probabilities: np.ndarray
    dissimilarity: np.ndarray
    surroundings: np.ndarray  # the mean need around each
    keys: np.ndarray  # the lowest are a random draw in proportion to need

    def first(self, count: int) -> _Candidates:
        chosen = np.argsort(self.keys, kind="stable")[:count]
        return _Candidates(*(array[..., chosen] for array in self))


def suggest_locations(
    model: Model,
    stack: Stack,
    count: int = DEFAULT_COUNT,
    seed: int = 0,
    progress: Progress = SILENT,
    epoch: float | None = None,
    applicability: Applicability | None = None,
) -> list[Suggestion]:
    """Return locations, the most useful first. Pass the model's `applicability` if it is known."""
    LOCATIONS.check(count, "The request")
    applicability = applicability or Applicability(model, progress.part(0, 0.2))
    products: list[Product] = [applicability]
    if "probabilities" in model.target.products:
        products.append(Probabilities(model.predictor(epoch), model.target))
    cells, sizes = _affordable_cells(stack, [it.predictor for it in products]), []
    side = int(np.clip(math.sqrt(cells / 256), 2 * _SURROUNDINGS, _PATCH))

    def read(patch: Window) -> tuple[_Candidates, int] | None:
        sizes.append(math.prod(patch.shape))
        candidates, valid = _read_candidates(model, stack, products, seed, progress, patch)
        return (candidates, valid) if valid else None

    batches, valid = [], 0
    for found, size in map_patches(read, stack, side, cells // side**2, progress.part(0.2, 0.9)):
        batches.append(found)
        valid += size
        if len(batches) > 16:
            batches = [_merge(batches)]
    if not valid:
        raise InputError(NO_CELLS)

    candidates = _merge(batches)
    area = stack.grid.width * stack.grid.height * valid / sum(sizes)
    points = applicability.dissimilarity.placed(model.encoding.encode(candidates.values))
    chosen = _choose(
        candidates, points, count, 0.4 * math.sqrt(area / count), progress.part(0.9, 1)
    )
    return [_suggestion_at(candidates, cell, stack.grid) for cell in chosen]


def suggestion_table(locations: list[Suggestion], target: Target, crs: str) -> Table:
    """Return the locations as points with an empty class or value field, ready to be labelled."""
    x, y, reasons, likeliest, runners_up, confidences, dissimilarities = zip(*locations)
    field, kind = target.label_field, target.label_type
    columns: dict[str, Column] = {
        "rank": np.arange(len(locations)) + 1,
        field: [None] * len(locations),
        "reason": reasons,
    }
    if "confidence" in target.products:
        names = np.array(target.output_names, dtype=object)
        columns["mapped_as"], columns["runner_up"] = names[[*likeliest]], names[[*runners_up]]
        columns["confidence"] = np.round(confidences, 3)
    columns["dissimilar"] = np.round(dissimilarities, 2)
    return Table(columns, np.column_stack([x, y]), crs, _REASONS, "reason", {field: kind})


def _affordable_cells(stack: Stack, predictors: list[Predictor]) -> int:
    """Return how many cells to read. Slow predictors have small chunks, and so get fewer."""
    most = min(_MOST_VALUES // len(stack.bands), *(100 * p.chunk for p in predictors))
    return int(np.clip(most, _FEWEST_CELLS, _MOST_CELLS))


def _read_candidates(
    model: Model,
    stack: Stack,
    products: list[Product],
    seed: int,
    progress: Progress,
    window: Window,
) -> tuple[_Candidates, int]:
    from scipy.ndimage import uniform_filter

    features = EncodedCells(model.encoding, stack.read(window))
    (dissimilarity,), *rest = evaluate(products, features, progress)
    probabilities = rest[0] if rest else np.ones((1, *window.shape))  # no classes, so no doubt
    valid = features.valid
    novelty = np.clip(dissimilarity - 0.6, 0, 1)
    # Doubt right beside a sample means that the classes overlap, which no new area can fix.
    doubt = _doubt(probabilities) * np.minimum(2 * dissimilarity, 1)
    need = np.where(valid, np.maximum(novelty, doubt) ** 2 + 1e-4, 0)
    rows, columns = np.nonzero(valid)
    places = np.array([columns + window.column, rows + window.row])
    chances = lottery_tickets(places[1] * stack.grid.width + places[0], seed) / 2.0**64
    candidates = _Candidates(
        places,
        features.values,
        probabilities[:, valid],
        dissimilarity[valid],
        uniform_filter(need, _SURROUNDINGS, mode="nearest")[valid],
        -np.log(chances + 1e-300) / need[valid],
    )
    return candidates.first(_CANDIDATES), features.count


def _doubt(probabilities: np.ndarray) -> np.ndarray:
    """Return 1 where the two likeliest classes tie, 0 where one is certain."""
    ordered = np.sort(probabilities, axis=0)
    return 1 - ordered[-1] + ordered[-2:-1].sum(axis=0)


def _merge(batches: list[_Candidates]) -> _Candidates:
    joined = _Candidates(*(np.concatenate(arrays, axis=-1) for arrays in zip(*batches)))
    return joined.first(_CANDIDATES)


def _choose(
    candidates: _Candidates, points: np.ndarray, count: int, spacing: float, progress: Progress
) -> list[int]:
    rows = points.T.astype(float)
    apart = np.sqrt(squared_distances(rows, rows))
    # The share by which each candidate would shorten each cell's distance to its nearest sample.
    relief = np.maximum(1 - apart / np.maximum(candidates.dissimilarity, 1), 0).astype(np.float32)
    waiting = np.ones(len(relief), dtype=np.float32)
    clearance = np.full(len(relief), np.inf)
    chosen: list[int] = []
    while len(chosen) < min(count, len(relief)):
        progress.advance(len(chosen) / count)
        gains = (relief @ waiting + 1e-6) * candidates.surroundings
        allowed = clearance >= min(spacing, clearance.max())
        chosen.append(int(np.argmax(np.where(allowed, gains, -np.inf))))
        waiting *= (1 - relief[chosen[-1]]) ** 2
        clearance = np.minimum(
            clearance, np.hypot(*(candidates.cells - candidates.cells[:, chosen[-1:]]))
        )
    return chosen


def _suggestion_at(candidates: _Candidates, cell: int, grid: Grid) -> Suggestion:
    x, y = grid.to_map(*(candidates.cells[:, cell] + 0.5))
    probabilities = candidates.probabilities[:, cell]
    dissimilarity = float(candidates.dissimilarity[cell])
    ranked = np.argsort(-probabilities, kind="stable")[:2].tolist()
    reason = UNLIKE if dissimilarity > 1 else UNSURE if _doubt(probabilities) > 0.3 else UNCOVERED
    confidence = float(probabilities[ranked[0]])
    return Suggestion(float(x), float(y), reason, ranked[0], ranked[-1], confidence, dissimilarity)
