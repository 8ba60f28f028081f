"""A copy of a wide network in a few nodes, which follows that network through its training."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from ..base.parallel import SINGLE_THREADED_BLAS
from ..base.progress import SILENT, Progress
from ..base.rows import thinned
from ..base.wording import counted
from ..inputs.stack import Stack
from ..maps.captions import node_captions
from ..methods.predictor import Predictor
from ..methods.snapshot import Snapshot
from ..models.model import Model
from .distilling import Distillation, cells_for
from .network_search import NetworkSearch
from .simplifying import as_sure_as_teacher, reordered, state_at

FEW_NODES = 5  # as many as a small screen shows with their captions
_ENOUGH, _POOR = 0.97, 0.9  # agreement
_CELLS, _CALIBRATING_CELLS = 8_000, 500
_MOST_SNAPSHOTS = 60


@dataclass(frozen=True, eq=False)
class SimpleCopy:
    """A small network. Each of its snapshots copies the original's snapshot of the same epoch."""

    model: Model  # it reads the same features as the original
    original: Model
    agreements: Mapping[float, float]  # by epoch, before smoothing, on cells that it did not learn

    def epoch_for(self, epoch: float) -> float:
        """Return the latest epoch, up to one of the original's, at which it was copied."""
        epochs = self.model.epochs
        return epochs[bisect_right(epochs, epoch) - 1]

    def predictor(self, epoch: float) -> Predictor:
        return self.model.predictor(self.epoch_for(epoch))

    def summary(self, epoch: float) -> str:
        """Return sentences which say that it is a copy, and how good a one at this epoch."""
        own = self.epoch_for(epoch)
        source = "your model" if own == epoch else f"your model at epoch {own:,g}"
        nodes = counted(self.model.predictor().layers[0].size, "node")
        agrees = self.model.target.describe_agreement(source, self.agreements[own])
        kind = "simple" if self.agreements[own] >= _POOR else "rough"
        return f"This is a {kind} copy in {nodes}. It {agrees}."


def is_wide(predictor: Predictor) -> bool:
    """Return whether this is a network with more than a few hidden nodes."""
    return sum(layer.size for layer in predictor.layers[:-1]) > FEW_NODES


def simple_copy(model: Model, stack: Stack | None, progress: Progress = SILENT) -> SimpleCopy:
    """Copy a model into a few nodes, on its own stack or else around its training samples.

    The last snapshot is copied first. Each earlier copy is trained from the one after it, so that
    a node keeps its place and changes only as far as the model did.
    """
    cells = cells_for(model, stack, 0, progress.part(0, 0.1), _CELLS)
    values, unsmoothed = thinned(cells.table(), _CALIBRATING_CELLS), model.deciding(0)
    count = len(model.snapshots)
    # A network learns most at the start, so a long run is thinned towards its end.
    spread = np.geomspace(1, count, _MOST_SNAPSHOTS).round().astype(int) - 1
    positions = range(count) if count <= _MOST_SNAPSHOTS else np.unique(spread).tolist()
    snapshots, agreements = list[Snapshot](), dict[float, float]()
    with SINGLE_THREADED_BLAS:
        for position in reversed(positions):
            epoch = model.snapshots[position].epoch
            teacher = state_at(unsmoothed, epoch)
            distillation = Distillation(teacher, cells, progress.part(1, 1), keep_scaling=True)
            if not snapshots:
                search = NetworkSearch(distillation, 0, progress.part(0.1, 1))
                network = search.smallest(FEW_NODES, _ENOUGH)
                final = search.model(network)
                captions = node_captions(final)
            else:
                network = search.adapted(distillation)
            network = reordered(as_sure_as_teacher(search, teacher, network, values), captions)
            snapshots.append(network.snapshot(epoch))
            agreements[epoch] = distillation.agreement(search.model(network))
    return SimpleCopy(replace(final, snapshots=tuple(reversed(snapshots))), model, agreements)
