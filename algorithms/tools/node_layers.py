"""Map a model's hidden and output nodes."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from .. import parameters as shared
from ..base import Algorithm, Group
from ..model_parameters import model_parameters
from ..node_parameters import CLASSES, NODES, node_parameters

if TYPE_CHECKING:
    from ..job import Job


class NodeLayers(Algorithm):
    key = "node_layers"
    title = "Node layers"
    section = Group.INSPECT
    summary = (
        "Maps what each node of a model responds to, with a band for each node. Use it to see "
        "what a network has learned, at any snapshot of its training, beside your other layers."
        "\n\nFor SOM, LVQ and dataspaces the hidden nodes are the winning unit and the distance to "
        "it. Other methods have output nodes only, which are their class scores.\n\nEach hidden "
        "node has an equal-area stretch of its own, and output nodes share a linear one. "
        "Right-click a result and open Styles to go from node to node."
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
                "OUTPUT_NODES", "Output nodes", "A band for each class's node.", shown=True
            ),
        ]

    def compute(self, job: Job) -> dict[str, Any]:
        from ...core.maps.node_rasters import node_layers
        from ..band_styles import offer_styles
        from ..model_inputs import model_and_stack

        model, stack = model_and_stack(job)
        if len(job.outputs) == 2 and not model.predictor().hidden_nodes():
            _leave_out_hidden_nodes(job, model.method.name)
        colours = node_layers(
            model,
            stack,
            job.outputs.get("HIDDEN_NODES"),
            job.outputs.get("OUTPUT_NODES"),
            snapshot=shared.snapshot_of(job),
            nodes=job.setting(NODES),
            classes=job.setting(CLASSES),
            progress=job.progress,
            staging=job.staging,
        )
        for output, path in job.outputs.items():
            offer_styles(job, output, colours[path])
        return {}


def _leave_out_hidden_nodes(job: Job, method: str) -> None:
    """The dialog asks for both rasters unless told otherwise, so this need not stop the run."""
    lack = f"This model ({method}) has no hidden nodes"
    job.progress.warn(f"{lack}, so only its output nodes are written.")
    path = job.outputs.pop("HIDDEN_NODES")
    job.staging.discard(path)
    waiting = job.context.layersToLoadOnCompletion()
    job.context.setLayersToLoadOnCompletion({key: waiting[key] for key in waiting if key != path})
