"""One probed cell: each node's value there, and bars for what raises and lowers its result."""

from __future__ import annotations

import html
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..maps.captions import NodeCaption
from ..maps.probing import Reading, Reasons
from ..models.model import Model
from ..rasters.bands import Kind
from ..rasters.grid import Grid
from .diagram import NodeRole, Place
from .node_labels import class_colours

_MOST_LISTED, _MOST_NODES = 12, 4


class Bar(NamedTuple):
    name: str
    number: str
    share: float  # from -1 to 1: its length, against or for


class Column(NamedTuple):
    """What speaks for and against one output."""

    output: str
    number: str
    colour: str
    inputs: list[Bar]
    nodes: list[Bar]

    def html(self, captions: Sequence[NodeCaption]) -> str:
        """Return the bars as a table, with the nodes' captions."""
        meanings = {_node_label(it.name): it.text for it in captions}
        rows = "".join(
            f"<tr><td>{html.escape(name)}</td><td align=right>&nbsp;{number}</td>"
            f"<td>&nbsp;{html.escape(meanings.get(name, ''))}</td></tr>"
            for name, number, _ in [*self.inputs, *self.nodes[:_MOST_NODES]]
        )
        lead = f"What moves {self.output} from its value in a typical cell:"
        return f"<p><b>{html.escape(lead)}</b></p><table>{rows}</table>"


def columns_of(model: Model, reading: Reading) -> list[Column]:
    """Return a column for the cell's class and one for its rival, with bars on one scale."""
    target, style, least = model.target, ".0%", 0.05
    if target.legend is None:  # the outputs are no shares of classes
        style, least = ",.4g", 0.05 * float(np.ptp(target.usual_range))
    shares = (it for own in reading.reasons for it in (*own.inputs.values(), *own.nodes.values()))
    largest = max(*map(abs, shares), least, 1e-30)
    inputs = zip(model.encoding.bands, reading.cell.values)
    input_labels = {band.name: f"{band.name} = {value:.6g}" for band, value in inputs}

    def bars(shares: dict[str, float], labels: dict[str, str]) -> list[Bar]:
        return [
            Bar(labels.get(name) or _node_label(name), f"{share:+{style}}", share / largest)
            for name, share in list(shares.items())[:_MOST_LISTED]
        ]

    def column(reasons: Reasons) -> Column:
        return Column(
            reasons.output,
            f"{reasons.value:{style}}",
            class_colours(target).get(reasons.output, ""),
            bars(reasons.inputs, input_labels),
            bars(reasons.nodes, {}),
        )

    return list(map(column, reading.reasons))


def _node_label(name: str) -> str:
    return f"Node {name}"


def badges_of(model: Model, reading: Reading) -> dict[Place, str]:
    """Return each node's value at the cell. Continuous inputs are in their own units."""
    inputs = [
        f"{reading.cell.values[source]:.6g}"
        if model.encoding.bands[source].kind is Kind.CONTINUOUS
        else f"{feature:.2g}"
        for feature, source in zip(reading.features, model.encoding.feature_inputs)
    ]
    hidden, outputs = (
        [f"{value:.2f}".removesuffix(".00") for value in values]
        for values in (reading.hidden, reading.outputs)
    )
    groups = zip(NodeRole, (inputs, hidden, outputs))
    return {Place(role, row): text for role, texts in groups for row, text in enumerate(texts)}


def spot_of(reading: Reading, grid: Grid) -> tuple[float, float] | None:
    """Return the cell's place as shares of a grid's width and height, or None outside it."""
    across, down = grid.to_cells(*np.array(reading.cell.centre))
    if not grid.holds(across, down):
        return None
    return float(across / grid.width), float(down / grid.height)
