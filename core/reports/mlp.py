"""What a neural network adds to its training report."""

from __future__ import annotations

from ..base.errors import InputError
from ..base.progress import Progress
from ..figures.network import View, network_png
from ..methods.mlp.network import Network
from ..validation.training import Training
from .document import Block, Caution, Picture, Section

_HOW_TO_READ = (
    "Each node is drawn as the map of its values, and a large layer shows its strongest nodes. "
    "A hidden node that looks like an input, or like its negative, is driven by it. “Node layers” "
    "gives these maps in full, “Animate training” shows how they formed, and “Simplify a model” "
    "copies the network into a few distinct nodes."
)


def mlp_sections(training: Training, progress: Progress) -> list[Section]:
    model = training.model
    final = model.snapshot()
    network = Network.from_snapshot(
        final, len(model.encoding.feature_names), len(model.target.output_names)
    )
    weights = len(network.flat())
    blocks: list[Block] = [
        f"A {network.describe()} network of {weights:,} weights, after epoch {final.epoch}."
    ]
    if final.info.get("diverged"):
        blocks.append(Caution("Training diverged and was stopped early. Lower the learning rate."))
    try:
        png = network_png(model, training.stack, view=View(most=6), progress=progress.part(0, 0.5))
        blocks.append(Picture(png, _HOW_TO_READ))
    except InputError as error:
        # The model is sound even where the rest of the scene is empty or cannot be read.
        blocks.append(Caution(f"The network could not be drawn. {error}"))
    return [Section("The network", blocks)]
