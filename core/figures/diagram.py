"""What the network figure shows: which nodes, and the links between them in their colours.

This is plain data, shared by the figure, the animation and the dock.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from enum import Enum
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..maps.captions import NodeCaption, captions_of, ranked, typical_features
from ..maps.evaluation import EncodedCells
from ..maps.wiring import layer_spans
from ..methods.predictor import Predictor
from ..models.model import Model
from ..rasters.styles import SIGNED_RAMP

# In every figure and map, red is for what raises an output, and blue for what lowers it.
NEGATIVE_COLOUR, POSITIVE_COLOUR = SIGNED_RAMP[0], SIGNED_RAMP[-1]
_MOST_HIDDEN_TIERS = 4
_MOST_LINKS = 160  # into one tier
_FAINT = 0.15  # of a layer's largest weight: the scale is nearly linear below this


class NodeRole(Enum):
    INPUT = "input"
    HIDDEN = "hidden"
    OUTPUT = "output"


class Place(NamedTuple):
    """A node: a row of the encoded features, of `Predictor.hidden_nodes()`, or of the outputs."""

    role: NodeRole
    row: int


@dataclass(frozen=True)
class Tier:
    """The nodes that are shown of one layer, which has `total`."""

    title: str
    places: Sequence[Place]
    total: int

    @property
    def count_note(self) -> str:
        """Return a count such as "8 of 64", or nothing if all nodes are shown."""
        return f"{len(self.places):,} of {self.total:,}" if len(self.places) < self.total else ""

    @property
    def caption(self) -> str:
        return f"{self.title} ({self.count_note})" if self.count_note else self.title

    @property
    def is_hidden(self) -> bool:
        return self.places[0].role is NodeRole.HIDDEN


class Link(NamedTuple):
    source: Place
    target: Place
    weight: float
    strength: float  # from 0 to 1, on the log scale of the target's layer

    @property
    def colour(self) -> str:
        return POSITIVE_COLOUR if self.weight > 0 else NEGATIVE_COLOUR

    @property
    def opacity(self) -> float:
        return 0.04 + 0.96 * self.strength

    @property
    def width(self) -> float:
        """Return the line's width in pixels."""
        return 0.4 + 2.4 * self.strength**3


@dataclass(frozen=True)
class Diagram:
    tiers: Sequence[Tier]
    names: Mapping[Place, str]
    largest_weights: Sequence[float]  # of each layer of links; none unless it is a network
    captions: Sequence[NodeCaption]  # of every hidden node
    model: Model
    scene: EncodedCells | None

    @classmethod
    def of(
        cls,
        model: Model,
        predictors: Sequence[Predictor],
        most: int = 12,
        hidden: Sequence[int] | None = None,
        outputs: Sequence[int] | None = None,
        scene: EncodedCells | None = None,
        most_outputs: int = 0,
    ) -> Diagram:
        """Return a diagram of at most `most` nodes a layer, of the chosen ones or of all.

        It shows the outputs that respond most, and the nodes that matter most to them, at the last
        of the `predictors`. Link colours are scaled over all of them, and so keep their meaning.
        """
        final = predictors[-1]
        names, captions = _names(model, final), captions_of(model, final, scene)
        places, spans = list(names), _spans(final, len(model.encoding.feature_names))
        features = typical_features(model, scene)
        values = np.concatenate([features, *final.nodes(features)])

        def rows_in(span: slice, chosen: Sequence[int] | None) -> list[int]:
            return [it.row for it in places[span] if chosen is None or it.row in chosen]

        means = values[spans[-1]].mean(axis=1)
        last = _strongest(rows_in(spans[-1], outputs), means, max(most, most_outputs))
        shown = [[Place(NodeRole.OUTPUT, row) for row in last]]
        for span in spans[-2:0:-1]:
            offered = [captions[row] for row in rows_in(span, hidden)]
            kept = _most_important(offered, last, most)
            shown.insert(0, [Place(NodeRole.HIDDEN, caption.position) for caption in kept])
        is_shown = np.array([any(place in tier for tier in shown) for place in places])
        pulls = _pulls(final, values.std(axis=1), is_shown)
        inputs = _strongest(rows_in(spans[0], None), pulls, most)
        shown.insert(0, [Place(NodeRole.INPUT, row) for row in inputs])

        tiers = [
            Tier(_title(depth, len(spans), bool(final.layers)), own, span.stop - span.start)
            for depth, (own, span) in enumerate(zip(shown, spans))
            if own
        ]
        if len(tiers) > _MOST_HIDDEN_TIERS + 2:
            tiers = tiers[: _MOST_HIDDEN_TIERS // 2 + 1] + tiers[-_MOST_HIDDEN_TIERS // 2 - 1 :]
        largest = [[np.abs(it.links).max() for it in each.layers] for each in predictors]
        return cls(tiers, names, np.max(largest, axis=0).tolist(), captions, model, scene)

    def at(self, predictor: Predictor) -> Diagram:
        """Return the same nodes, with the captions of another snapshot."""
        return replace(self, captions=captions_of(self.model, predictor, self.scene))

    @cached_property
    def similar_counts(self) -> Mapping[str, int]:
        """Return, by a node's name, how many nodes that are similar to it are not shown."""
        shown = self.rows(NodeRole.HIDDEN)
        return Counter(it.similar_to for it in self.captions if it.position not in shown)

    def rows(self, role: NodeRole) -> list[int]:
        """Return the nodes of one role that are shown."""
        return [place.row for tier in self.tiers for place in tier.places if place.role is role]

    def links(self, predictor: Predictor) -> list[Link]:
        """Return the links between the nodes that are shown, in the order to draw them."""
        places = list(self.names)
        shown = {place for tier in self.tiers for place in tier.places}
        is_shown = np.array([place in shown for place in places])
        links = []
        for (layer, sources, targets), largest in zip(
            layer_spans(predictor.layers), self.largest_weights
        ):
            rows, columns = np.flatnonzero(is_shown[targets]), np.flatnonzero(is_shown[sources])
            weights = layer.links[np.ix_(rows, columns)]
            sizes = np.abs(weights).ravel()
            for flat in np.argsort(-sizes)[: min(_MOST_LINKS, np.count_nonzero(sizes))].tolist():
                row, column = divmod(flat, len(columns))
                ends = places[sources.start + columns[column]], places[targets.start + rows[row]]
                strength = np.log1p(min(sizes[flat] / largest, 1) / _FAINT) / np.log1p(1 / _FAINT)
                links.append(Link(*ends, float(weights[row, column]), float(strength)))
        return sorted(links, key=lambda link: link.strength)


def _names(model: Model, predictor: Predictor) -> dict[Place, str]:
    """Return every node's name, from the first input to the last output."""
    hidden = [node.name for node in predictor.hidden_nodes()]
    inputs = [
        short + name.removeprefix(entry.band.name)
        for entry, short in zip(model.encoding.inputs, model.encoding.short_names)
        for name in entry.feature_names
    ]
    groups = zip(NodeRole, (inputs, hidden, model.target.output_names))
    return {Place(role, row): name for role, names in groups for row, name in enumerate(names)}


def _spans(predictor: Predictor, feature_count: int) -> list[slice]:
    sizes = [layer.size for layer in predictor.layers]
    sizes = sizes or [len(predictor.hidden_nodes()), predictor.class_count]
    stops = np.cumsum([feature_count, *sizes]).tolist()
    return [slice(start, stop) for start, stop in zip([0, *stops], stops)]


def _strongest(rows: Sequence[int], strengths: np.ndarray, most: int) -> list[int]:
    """Return the strongest rows, in their own order."""
    return sorted(sorted(rows, key=lambda row: -strengths[row])[:most])


def _most_important(
    captions: Sequence[NodeCaption], outputs: Sequence[int], most: int
) -> list[NodeCaption]:
    """Return the nodes that matter most to some outputs. Near copies of others come last."""
    narrowed = ranked(
        [
            replace(it, effects=it.effects and tuple(it.effects[row] for row in outputs))
            for it in captions
        ]
    )
    offered = {caption.name for caption in narrowed}
    kept = sorted(narrowed, key=lambda caption: caption.similar_to in offered)[:most]
    return [caption for caption in narrowed if caption in kept]


def _pulls(predictor: Predictor, spreads: np.ndarray, is_shown: np.ndarray) -> np.ndarray:
    """Return each node's influence on those that are shown: its weights times its spread."""
    pulls = np.zeros(len(spreads))
    for layer, sources, own in layer_spans(predictor.layers):
        shares = np.abs(layer.links) * spreads[sources]
        shares /= np.maximum(shares.sum(axis=1, keepdims=True), 1e-30)
        pulls[sources] += (is_shown[own] * spreads[own]) @ shares
    return pulls


def _title(depth: int, count: int, is_network: bool) -> str:
    if depth == 0:
        return "Inputs"
    if depth == count - 1:
        return "Outputs"
    if not is_network:
        return "Inner values"
    return "Hidden nodes" if count == 3 else f"Hidden layer {depth}"
