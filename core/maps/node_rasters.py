"""A model's nodes as styled rasters, with a band a node."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import replace

from ..base.errors import InputError
from ..base.progress import SILENT, Progress
from ..base.staging import PathLike, Staging, refuse_overwriting
from ..models.model import Model
from ..rasters.stack import Stack
from ..rasters.stretches import Colouring
from .evaluation import Product
from .mapping import write_products
from .nodes import HiddenNodes, OutputNodes, find_classes, find_hidden, node_colours, scene_sample


def node_layers(
    model: Model,
    stack: Stack,
    hidden_nodes: PathLike | None = None,
    output_nodes: PathLike | None = None,
    *,
    snapshot: float | None = None,
    nodes: str = "",
    classes: str = "",
    progress: Progress = SILENT,
    staging: Staging | None = None,
) -> dict[str, list[tuple[str, Colouring]]]:
    """`nodes` and `classes` choose some, as in `1-4, H9` and `water, forest`.

    A file's style can show only its first band, so each path's names and colours are given back.
    """
    if not (hidden_nodes or output_nodes):
        raise InputError("Ask for HIDDEN_NODES, OUTPUT_NODES or both.")
    refuse_overwriting(filter(None, (hidden_nodes, output_nodes)), ())
    predictor = model.predictor(snapshot)
    if hidden_nodes and not predictor.hidden_nodes():
        raise InputError(
            f"This model ({model.method.name}) has no hidden nodes. "
            "Ask for OUTPUT_NODES, which are its class scores."
        )
    rows, outputs = find_hidden(nodes, predictor), find_classes(classes, model.legend)
    sample = scene_sample(stack, model.encoding, progress.part(0, 0.05))
    colours = node_colours([predictor], sample, progress)

    wanted: dict[str, tuple[Product, Sequence[Colouring]]] = {}
    if hidden_nodes:
        own = [colours.hidden[row] for row in rows or range(len(colours.hidden))]
        wanted[os.fspath(hidden_nodes)] = HiddenNodes(predictor, rows), own
    if output_nodes:
        product = OutputNodes(predictor, model.legend, outputs)
        wanted[os.fspath(output_nodes)] = product, [colours.output] * len(outputs or model.legend)
    for styled, colourings in wanted.values():
        styled.layout = replace(styled.layout, style=colourings[0].style())
    products = {path: product for path, (product, _) in wanted.items()}
    write_products(stack, model.encoding, products, progress.part(0.05, 1), staging)
    return {
        path: list(zip(product.layout.band_names, colourings))
        for path, (product, colourings) in wanted.items()
    }
