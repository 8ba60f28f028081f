"""Copying any model into the smallest network that draws the same map."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..base.defaults import MAX_NODES, MIN_AGREEMENT
from ..base.parallel import SINGLE_THREADED_BLAS
from ..base.progress import SILENT, Progress
from ..base.rows import thinned
from ..base.staging import PathLike, Staging
from ..base.wording import counted, percent
from ..inputs.stack import Stack
from ..maps.captions import NodeCaption, node_captions
from ..maps.combined import Disagreement
from ..maps.preview import Preview
from ..methods.mlp.network import Network
from ..methods.predictor import softmax
from ..models.matching import stack_for
from ..models.model import Model
from ..targets.matrix import ErrorMatrix
from .distilling import Distillation, cells_for
from .network_search import NetworkSearch

_COMPARED_CELLS, _CALIBRATING_CELLS = 30_000, 6_000
_COMPARED_SIDE = 128
_POOR, _POOR_CLASS, _FEWEST_OF_A_CLASS = 0.95, 0.8, 20


@dataclass(frozen=True, eq=False)
class Simplified:
    """A small network, and how well it copies the original model."""

    model: Model
    original: Model
    agreement: float  # the share of cells with the same class, or R² on the original's values
    matrix: ErrorMatrix | None  # for classes: the copy's cells against the original's
    stack: Stack | None
    epoch: float | None = None  # of the snapshot that was copied, unless that was the final one

    @property
    def source(self) -> str:
        """What was copied, such as "the model at epoch 3"."""
        return "the model" if self.epoch is None else f"the model at epoch {self.epoch:,g}"

    @property
    def node_count(self) -> int:
        return self.model.predictor().layers[0].size

    @property
    def summary(self) -> str:
        nodes = counted(self.node_count, "hidden node")
        agrees = self.model.target.describe_agreement(self.source, self.agreement)
        return f"A network of {nodes} {agrees}."

    @property
    def weakest(self) -> str:
        """A sentence on the class that is copied worst. It is empty if there is none."""
        return "".join(
            f"It agrees least on “{it.name}”, in {percent(it.share)} of its cells. "
            f"Most of the others become “{it.rival}”."
            for it in self.classes()[:1]
            if it.rival
        )

    def classes(self) -> list[ClassAgreement]:
        """Return how each class of the original map fares, the worst first."""
        if self.matrix is None:
            return []
        names, found = self.model.legend.names, []
        for at, counts in enumerate(self.matrix.counts.T):
            if total := int(counts.sum()):
                others = np.where(np.arange(len(names)) == at, 0, counts)
                rival = names[others.argmax()] if others.any() else ""
                found.append(ClassAgreement(names[at], total, counts[at] / total, rival))
        return sorted(found, key=lambda it: it.share)

    def warnings(self) -> list[str]:
        poor = [
            it for it in self.classes() if it.share < _POOR_CLASS and it.cells >= _FEWEST_OF_A_CLASS
        ]
        lines = [
            f"Only {percent(it.share, 0)} of the cells of “{it.name}” keep their class in the "
            f"copy. Most of the others become “{it.rival}”."
            for it in poor[:5]
        ]
        if not self.agreement >= _POOR:
            lines.insert(
                0,
                f"{self.summary} Read it as a sketch of the model. More nodes may help, unless "
                "the model's own map is speckled.",
            )
        return lines

    def write_disagreement(
        self,
        stack: Stack,
        path: PathLike,
        progress: Progress = SILENT,
        staging: Staging | None = None,
    ) -> None:
        """Write a raster of where the two models' maps differ."""
        Disagreement(self.original, self.model).write(stack, path, progress, staging)


class ClassAgreement(NamedTuple):
    name: str
    cells: int  # of those that were compared
    share: float  # that keep their class
    rival: str  # the class that takes most of the others


def simplify_model(
    model: Model,
    stack: Stack | None = None,
    max_nodes: int = MAX_NODES.default,
    *,
    min_agreement: float = MIN_AGREEMENT.default,
    snapshot: float | None = None,
    seed: int = 0,
    progress: Progress = SILENT,
) -> Simplified:
    """Copy a model into as few distinct hidden nodes as reach `min_agreement` on a stack.

    The stack is from `open_inputs`. Without one, the copy is made around the training samples.
    `snapshot` is the epoch to copy, by default the last.
    """
    epoch = None if model.snapshot(snapshot) is model.snapshot() else snapshot
    if epoch is not None:
        model = state_at(model, epoch)
    stack = stack and stack_for(model, stack, progress)
    max_nodes, target = MAX_NODES.checked(max_nodes), MIN_AGREEMENT.checked(min_agreement)
    cells = cells_for(model, stack, seed, progress.part(0, 0.1))
    distillation = Distillation(model, cells, progress.part(0.1, 0.2))
    values = thinned(cells.table(), _COMPARED_CELLS)
    with SINGLE_THREADED_BLAS:
        search = NetworkSearch(distillation, seed, progress.part(0.2, 0.95))
        network = search.smallest(max_nodes, target)
        network = as_sure_as_teacher(search, model, network, thinned(values, _CALIBRATING_CELLS))
        copy = search.model(reordered(network, node_captions(search.model(network))))
        if model.smooth and stack:
            # Maps are smoothed from neighbours, which the scattered cells above lack.
            scene = Preview.of(stack, _COMPARED_SIDE, progress.part(1, 1), model.smooth)
            given, copied = (scene.labels(it, progress) for it in (model, copy))
            agreement = model.target.agreement(copied, given)
        else:
            given, copied = (it.predict_samples(values, progress=progress) for it in (model, copy))
            agreement = distillation.agreement(copy)
    matrix = None
    if model.target.class_count:
        known = given < model.target.class_count
        matrix = ErrorMatrix.of(model.legend, copied[known], given[known])
    result = Simplified(copy, model, agreement, matrix, stack, epoch)
    _announce(result, progress)
    return result


def state_at(model: Model, epoch: float) -> Model:
    """Return the model with only one of its snapshots."""
    # The held-out errors, which give intervals, are those of the final state.
    kept = model.samples and model.samples._replace(held_out=None, owners=None, deviations=None)
    return replace(model, snapshots=(model.snapshot(epoch),), samples=kept)


def _announce(result: Simplified, progress: Progress) -> None:
    for warning in result.warnings():
        progress.warn(warning)
    progress.log(f"{result.summary} {result.weakest}".strip())
    for caption in node_captions(result.model):
        progress.log(str(caption))


def as_sure_as_teacher(
    search: NetworkSearch, teacher: Model, network: Network, values: np.ndarray
) -> Network:
    """Return the network with its outputs scaled to be as sure as the teacher. No class changes."""
    from scipy.optimize import minimize_scalar

    if not search.is_sharpened:
        return network
    copy, shares = search.model(network), teacher.predict_outputs(values)
    scores = copy.predictor().scores(copy.encoding.encode(values.T))

    def error(scale: float) -> float:
        return float(np.square(softmax(scores * np.float32(scale)) - shares).mean())

    scale = minimize_scalar(error, bounds=(0.002, 2), method="bounded").x
    hidden, output = network.layers
    return Network((hidden, replace(output, weights=output.weights * np.float32(scale))))


def reordered(network: Network, captions: Sequence[NodeCaption]) -> Network:
    """Return the network with its nodes in the captions' order, so that H1 matters most."""
    order = [caption.position for caption in captions]
    hidden, output = network.layers
    hidden = replace(hidden, weights=hidden.weights[order])
    output = replace(output, weights=output.weights[:, [*order, -1]])
    return Network((hidden, output))
