"""A model's nodes as styled rasters, with a band a node."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import replace

from ..base.errors import InputError
from ..base.progress import SILENT, Progress
from ..base.staging import PathLike, Staging, refuse_overwriting
from ..models.matching import Inputs, stack_for
from ..models.model import Model
from ..rasters.geotiff import Layout
from ..rasters.styles import Colouring
from .captions import NodeCaption, captions_of, ranked
from .evaluation import Product
from .mapping import write_products
from .nodes import (
    HiddenNodes,
    OutputNodes,
    find_hidden,
    find_outputs,
    node_colours,
    scene_sample,
)

_MOST_LOGGED = 12


def node_layers(
    model: Model,
    stack: Inputs,
    hidden_nodes: PathLike | None = None,
    output_nodes: PathLike | None = None,
    *,
    snapshot: float | None = None,
    nodes: str = "",
    classes: str = "",
    progress: Progress = SILENT,
    staging: Staging | None = None,
) -> dict[str, list[tuple[str, Colouring]]]:
    """Write a band for each node, and return each path's band names and colours.

    `nodes` and `classes` choose some, as in `1-4, H9` and `water, forest`. A hidden node's band is
    named with its caption, and the file opens on the node that matters most.
    """
    stack = stack_for(model, stack, progress)
    if not (hidden_nodes or output_nodes):
        raise InputError("Ask for HIDDEN_NODES, OUTPUT_NODES or both.")
    refuse_overwriting(filter(None, (hidden_nodes, output_nodes)), ())
    predictor = model.predictor(snapshot)
    if hidden_nodes and not predictor.hidden_nodes():
        raise InputError(
            f"This model ({model.method.name}) has no hidden nodes. Ask for OUTPUT_NODES, or "
            "first copy it into a small network with “Simplify a model”."
        )
    rows, outputs = find_hidden(nodes, predictor), find_outputs(classes, model.target)
    sample = scene_sample(stack, model.encoding, progress.part(0, 0.05))
    colours = node_colours([predictor], sample, progress, model.target)

    wanted: dict[str, tuple[Product, Sequence[Colouring]]] = {}
    if hidden_nodes:
        captions = captions_of(model, predictor, sample)
        rows = rows or list(range(len(captions)))
        listing = [caption for caption in ranked(captions) if caption.position in rows]
        _log_captions(listing, progress)
        first = listing[0].position
        style = colours.hidden[first].style(rows.index(first) + 1)
        hidden = HiddenNodes(predictor, rows)
        hidden.layout = Layout.of_values([str(captions[row]) for row in rows], style)
        wanted[os.fspath(hidden_nodes)] = hidden, [colours.hidden[row] for row in rows]
    if output_nodes:
        product = OutputNodes(predictor, model.target, outputs)
        product.layout = replace(product.layout, style=colours.output.style())
        wanted[os.fspath(output_nodes)] = product, [colours.output] * len(product.layout.band_names)
    products = {path: product for path, (product, _) in wanted.items()}
    write_products(stack, model.encoding, products, progress.part(0.05, 1), staging)
    return {
        path: list(zip(product.layout.band_names, colourings))
        for path, (product, colourings) in wanted.items()
    }


def _log_captions(captions: Sequence[NodeCaption], progress: Progress) -> None:
    progress.log("The hidden nodes, starting with those that matter most:")
    for caption in captions[:_MOST_LOGGED]:
        progress.log(str(caption))
    if len(captions) > _MOST_LOGGED:
        progress.log(f"The bands' names describe the other {len(captions) - _MOST_LOGGED:,}.")
