"""Map a model's hidden and output nodes."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ...core.errors import InputError
from .. import parameters as shared
from ..base import Algorithm, Group
from ..node_parameters import chosen_nodes, node_parameters

if TYPE_CHECKING:
    from ...core.models.evaluation import Product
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
            *shared.model_parameters(),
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
        from ...core.models.mapping import write_products
        from ...core.models.nodes import HiddenNodes, OutputNodes, node_colours, scene_sample
        from ..band_styles import style_bands
        from ..inputs import model_and_stack

        if not job.outputs:
            raise InputError("Ask for HIDDEN_NODES, OUTPUT_NODES or both.")
        model, stack = model_and_stack(job)
        predictor = model.predictor(job.optional_integer("SNAPSHOT"))
        chosen = chosen_nodes(job, model)
        if "HIDDEN_NODES" in job.outputs and not predictor.hidden_nodes():
            _leave_out_hidden_nodes(job, model.classifier.name)
        sample = scene_sample(stack, model.encoding, job.progress.part(0, 0.05))
        colours = node_colours([predictor], sample, job.progress)

        products: dict[str, Product] = {}
        if path := job.outputs.get("HIDDEN_NODES"):
            products[path] = HiddenNodes(predictor, chosen.hidden)
            rows = chosen.hidden or range(len(colours.hidden))
            style_bands(job, "HIDDEN_NODES", products[path], [colours.hidden[row] for row in rows])
        if path := job.outputs.get("OUTPUT_NODES"):
            products[path] = OutputNodes(predictor, model.legend, chosen.outputs)
            count = len(chosen.outputs or model.legend)
            style_bands(job, "OUTPUT_NODES", products[path], [colours.output] * count)
        write_products(stack, model.encoding, products, job.progress.part(0.05, 1), job.staging)
        return {}


def _leave_out_hidden_nodes(job: Job, method: str) -> None:
    """The dialog asks for both rasters unless told otherwise, so this need not stop the run."""
    lack = f"This model ({method}) has no hidden nodes"
    if len(job.outputs) == 1:
        raise InputError(f"{lack}. Ask for OUTPUT_NODES, which are its class scores.")
    job.progress.warn(f"{lack}, so only its output nodes are written.")
    path = job.outputs.pop("HIDDEN_NODES")
    job.staging.discard(path)
    waiting = job.context.layersToLoadOnCompletion()
    job.context.setLayersToLoadOnCompletion({key: waiting[key] for key in waiting if key != path})
