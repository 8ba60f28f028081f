"""Evaluating a model where there are zones, and adding up each zone's cells."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import closing

import numpy as np

from ..base.progress import Progress
from ..inputs.stack import Stack
from ..maps.applicability import Dissimilarity
from ..maps.evaluation import evaluate_window
from ..maps.mapping import WindowJob
from ..methods.base import in_chunks
from ..models.model import Model
from ..rasters.grid import Window
from ..rasters.ground import CellAreas
from ..rasters.windows import map_windows
from .answers import Summary, Sums
from .coverage import Covering, Zones
from .rings import runs

_SUMMING_BYTES = 24  # of a cell
_SAMPLED_CELLS, _FEWEST_SAMPLED = 200_000, 20  # in all, and of a zone in a window


def sum_over_zones(
    model: Model, stack: Stack, summary: Summary, zones: Zones, progress: Progress
) -> Sums:
    job = _Summing(model, stack, summary, zones, progress.part(0, 0))
    extra = WindowJob(stack, model.encoding, summary.products).result_bytes + _SUMMING_BYTES
    windows = stack.in_reading_order(stack.grid.window.tiles(*stack.window_size(extra)))
    stream = map_windows(job, windows, progress, stack.thread_bytes(windows[0], extra))
    totals = [np.zeros(len(zones))] * len(Sums._fields)
    with closing(stack), closing(stream):
        for number, (own, parts) in enumerate(it for _, found in stream for it in found):
            if not number:
                totals = [np.zeros((*it.shape[:-1], len(zones))) for it in parts]
            for total, part in zip(totals, parts):
                total[..., own] += part
    return Sums(*totals)


class _Summing:
    def __init__(
        self, model: Model, stack: Stack, summary: Summary, zones: Zones, progress: Progress
    ) -> None:
        self._model, self._stack, self._summary, self._zones = model, stack, summary, zones
        self._areas, self._progress = CellAreas(stack.grid), progress
        self._unlike = Dissimilarity(model, progress) if model.samples else None
        cells = np.minimum(np.abs(zones.sizes), np.prod(stack.grid.window.shape, dtype=float))
        self._stride = max(cells.sum() / _SAMPLED_CELLS, 1)

    def __call__(self, window: Window) -> list[tuple[np.ndarray, Sums]]:
        """Return some zones at a time, with their sums in this window."""
        inside, box = self._zones.within(window)
        if box is None:
            return []
        products, encoding = self._summary.products, self._model.encoding
        results, cells = evaluate_window(products, encoding, self._stack, box, self._progress)
        results = [it.reshape(len(it), -1) for it in results]
        planes, values = self._summary.planes(results), cells.values.reshape(len(cells.values), -1)
        areas, found = self._areas.uniform or self._areas.of(box).ravel(), []
        for covering in self._zones.covering(inside, box):
            covering = covering if cells.valid.all() else covering.only(cells.valid.ravel())
            shares = covering.shares
            weights = shares * (areas if isinstance(areas, float) else areas[covering.cells])
            area, by_area = covering.summed(weights), covering.weighted(weights, planes.by_area)
            if planes.classes is not None:
                by_area = covering.by_class(weights, planes.classes, len(planes.by_purity))
            # A cell on an edge mixes the zone with its neighbours, so half of one counts an eighth.
            sums = Sums(
                area,
                covering.summed(shares),
                by_area,
                covering.weighted(shares * shares * shares, planes.by_purity),
                area * self._sampled_means(covering, weights, values, results),
            )
            found.append((covering.zones, sums))
        return found

    def _sampled_means(
        self,
        covering: Covering,
        weights: np.ndarray,
        values: np.ndarray,
        results: Sequence[np.ndarray],
    ) -> np.ndarray:
        """Return the means of `Summary.sampled`: of all cells in a small job, and else of some."""
        if self._unlike is None:
            return np.empty((0, len(covering.zones)))
        sizes = np.diff(covering.starts)
        counts = np.minimum(np.maximum(sizes / self._stride, _FEWEST_SAMPLED), sizes).astype(
            np.intp
        )
        zone, place = runs(counts)
        # At even steps, the picks could fall in line with a zone's rows.
        steps = (place + np.random.default_rng(0).random(len(place))) * (sizes[zone] / counts[zone])
        picks = covering.starts[zone] + np.minimum(steps.astype(np.intp), sizes[zone] - 1)
        cells, distances = covering.cells[picks], np.empty(0)
        if len(cells):
            features = self._model.encoding.encode(values[:, cells])
            distances = in_chunks(self._unlike.scores, features, self._unlike.chunk, self._progress)
        planes = self._summary.sampled([it[:, cells] for it in results], distances)
        sums = [np.bincount(zone, weights[picks] * it, len(counts)) for it in (1, *planes)]
        return np.array(sums[1:]) / np.where(sums[0] > 0, sums[0], 1)
