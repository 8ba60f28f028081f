"""What a neural network adds to its training report."""

from __future__ import annotations

from ..classifiers.mlp.network import Network
from ..models.training import Training
from ..progress import Progress
from .document import Block, Caution, Section


def mlp_sections(training: Training, progress: Progress) -> list[Section]:
    model = training.model
    final = model.snapshot()
    network = Network.from_snapshot(final, len(model.encoding.feature_names), len(model.legend))
    blocks: list[Block] = [
        f"A {network.describe()} network of {len(network.flat()):,} weights, after epoch {final.epoch}."
    ]
    if final.info.get("diverged"):
        blocks.append(Caution("Training diverged and was stopped early. Lower the learning rate."))
    return [Section("The network", blocks)]
