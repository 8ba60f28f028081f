"""Map a model's hidden and output nodes."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ...core.base.defaults import SNAPSHOT
from ..base import Algorithm, Group
from ..parameters import common as shared
from ..parameters.models import model_parameters
from ..parameters.nodes import CLASSES, NODES, node_parameters

if TYPE_CHECKING:
    from ...core.models.model import Model
    from ...core.rasters.styles import Colouring
    from ..jobs.job import Job


class NodeLayers(Algorithm):
    key = "node_layers"
    title = "Node layers (maps of nodes)"
    section = Group.INSPECT
    summary = (
        "Maps what each node of a model responds to, with a band for each node. Use it to see "
        "what a network has learned, at any snapshot of its training, beside your other layers."
        "\n\nEach hidden node's band is named with a caption, which says where the node is high "
        "and what it raises and lowers. Right-click a result and open Styles to go from node to "
        "node, starting with those that matter most.\n\nFor SOM, LVQ and dataspaces the hidden "
        "nodes are the winning unit and the distance to it. Other methods have output nodes only. "
        "“Simplify a model” copies any model into a few nodes that are easy to read."
    )
    keywords = ("hidden", "neuron", "activation", "winning unit", "explain", "neural network")

    def declare(self) -> list[Any]:
        return [
            *model_parameters(),
            shared.snapshot(),
            *node_parameters(),
            shared.raster_output(
                "HIDDEN_NODES", "Hidden nodes", "A band for each hidden node.", shown=True
            ),
            shared.raster_output(
                "OUTPUT_NODES", "Output nodes", "A band for each output node.", shown=True
            ),
        ]

    def compute(self, job: Job) -> dict[str, Any]:
        from ...core.maps.node_rasters import node_layers
        from ..jobs.band_styles import offer_styles
        from ..jobs.model import model_and_stack

        model, stack = model_and_stack(job)
        if len(job.outputs) == 2 and not model.predictor().hidden_nodes():
            # The dialog asks for both unless told otherwise, so this is no error.
            lack = f"This model ({model.method.name}) has no hidden nodes"
            job.progress.warn(f"{lack}, so only its output nodes are written.")
            job.drop_output("HIDDEN_NODES")
        colours = node_layers(
            model,
            stack,
            job.outputs.get("HIDDEN_NODES"),
            job.outputs.get("OUTPUT_NODES"),
            snapshot=job.setting(SNAPSHOT),
            nodes=job.setting(NODES),
            classes=job.setting(CLASSES),
            progress=job.progress,
            staging=job.staging,
        )
        if "OUTPUT_NODES" in job.outputs:
            offer_styles(job, "OUTPUT_NODES", colours[job.outputs["OUTPUT_NODES"]])
        if "HIDDEN_NODES" in job.outputs:
            _style_hidden_nodes(job, model, colours[job.outputs["HIDDEN_NODES"]])
        return {}


def _style_hidden_nodes(job: Job, model: Model, bands: list[tuple[str, Colouring]]) -> None:
    """List the styles by importance. A layer of one node is named with its caption."""
    from ...core.maps.captions import node_captions
    from ..jobs.band_styles import offer_styles
    from ..layers.loading import when_loaded

    captions = node_captions(model, job.setting(SNAPSHOT))
    order = [
        at
        for it in captions
        for at, (name, _) in enumerate(bands)
        if name.startswith(f"{it.name}: ")
    ]
    offer_styles(job, "HIDDEN_NODES", bands, order)
    if len(bands) == 1:
        when_loaded(job.context, job.outputs["HIDDEN_NODES"], lambda it: it.setName(bands[0][0]))
