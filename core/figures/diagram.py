"""What the network figure shows: which nodes, and the links between them in their colours.

This is plain data, shared by the figure, the animation and the dock.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum
from typing import NamedTuple

import numpy as np

from ..base.rows import thinned
from ..methods.mlp.network import Layer
from ..methods.predictor import Predictor
from ..models.model import Model
from ..rasters.stretches import SIGNED_RAMP

NEGATIVE_COLOUR, POSITIVE_COLOUR = SIGNED_RAMP[0], SIGNED_RAMP[-1]
_MOST_HIDDEN_TIERS = 4
_MOST_LINKS = 160  # into one tier
_FAINT = 0.15  # of a layer's largest weight: the scale is nearly linear below this
_SAMPLES = 512


class Role(Enum):
    INPUT = "input"
    HIDDEN = "hidden"
    OUTPUT = "output"


class Place(NamedTuple):
    """A node: a row of the encoded features, of `Predictor.hidden_nodes()`, or of the legend."""

    role: Role
    row: int


@dataclass(frozen=True)
class Tier:
    """The nodes that are shown of one layer, which has `total`."""

    title: str
    places: Sequence[Place]
    total: int

    @property
    def caption(self) -> str:
        shown = len(self.places)
        return self.title + (f" ({shown:,} of {self.total:,})" if shown < self.total else "")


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
        """In pixels."""
        return 0.4 + 2.4 * self.strength**3


@dataclass(frozen=True)
class Diagram:
    tiers: Sequence[Tier]
    names: Mapping[Place, str]
    largest_weights: Sequence[float]  # of each layer of links; none unless it is a network

    @classmethod
    def of(
        cls,
        model: Model,
        predictors: Sequence[Predictor],
        most: int = 12,
        hidden: Sequence[int] | None = None,
        outputs: Sequence[int] | None = None,
    ) -> Diagram:
        """At most `most` nodes a layer, of the chosen ones or of all.

        It shows the outputs that respond most, and the nodes with most sway over them, at the last
        of the `predictors`. Link colours are scaled over all of them, and so keep their meaning.
        """
        final = predictors[-1]
        names = _names(model, final)
        places = list(names)
        wanted = np.ones(len(places), dtype=bool)
        for role, rows in ((Role.HIDDEN, hidden), (Role.OUTPUT, outputs)):
            if rows is not None:
                wanted &= [place.role is not role or place.row in rows for place in places]
        spans = _spans(final, len(model.encoding.feature_names))
        means, spreads = _activity(model, final, len(places))
        sway = np.zeros(len(places))
        sway[_strongest(spans[-1], means, wanted, most)] = 1
        _hand_back(sway, final, spreads, wanted)

        tiers = []
        for depth, span in enumerate(spans):
            kept = _strongest(span, sway, wanted, most)
            title = _title(depth, len(spans), bool(final.layers))
            tiers.append(Tier(title, [places[index] for index in kept], span.stop - span.start))
        tiers = [tier for tier in tiers if tier.places]
        if len(tiers) > _MOST_HIDDEN_TIERS + 2:
            tiers = tiers[: _MOST_HIDDEN_TIERS // 2 + 1] + tiers[-_MOST_HIDDEN_TIERS // 2 - 1 :]
        largest = [[np.abs(it.links).max() for it in each.layers] for each in predictors]
        return cls(tiers, names, np.max(largest, axis=0).tolist())

    def rows(self, role: Role) -> list[int]:
        """The nodes of one role that are shown."""
        return [place.row for tier in self.tiers for place in tier.places if place.role is role]

    def links(self, predictor: Predictor) -> list[Link]:
        """The links between the nodes that are shown, weakest first, which is the order to draw."""
        places = list(self.names)
        shown = {place for tier in self.tiers for place in tier.places}
        is_shown = np.array([place in shown for place in places])
        links = []
        for (layer, sources, targets), largest in zip(_wiring(predictor), self.largest_weights):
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
    """Every node, from the first input to the last output. Spans are slices of this order."""
    hidden = [node.name for node in predictor.hidden_nodes()]
    groups = zip(Role, (model.encoding.feature_names, hidden, model.legend.names))
    return {Place(role, row): name for role, names in groups for row, name in enumerate(names)}


def _spans(predictor: Predictor, feature_count: int) -> list[slice]:
    sizes = [layer.size for layer in predictor.layers]
    sizes = sizes or [len(predictor.hidden_nodes()), predictor.class_count]
    stops = np.cumsum([feature_count, *sizes]).tolist()
    return [slice(start, stop) for start, stop in zip([0, *stops], stops)]


def _wiring(predictor: Predictor) -> Iterator[tuple[Layer, slice, slice]]:
    """Each layer with the spans of its sources and of its own nodes."""
    layers = predictor.layers
    if layers:
        for layer, own in zip(layers, _spans(predictor, layers[0].links.shape[1])[1:]):
            yield layer, slice(own.start - layer.links.shape[1], own.start), own


def _activity(model: Model, predictor: Predictor, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Each node's mean and deviation over the samples. Without samples, all are alike."""
    if model.samples is None:
        return np.ones(count), np.ones(count)
    features = model.encoding.encode(thinned(model.samples.values, _SAMPLES).T)
    nodes = np.concatenate([features, *predictor.nodes(features)])
    return nodes.mean(axis=1), nodes.std(axis=1)


def _strongest(span: slice, strengths: np.ndarray, wanted: np.ndarray, most: int) -> np.ndarray:
    eligible = span.start + np.flatnonzero(wanted[span])
    return np.sort(eligible[np.argsort(-strengths[eligible], kind="stable")[:most]])


def _hand_back(
    sway: np.ndarray, predictor: Predictor, spreads: np.ndarray, wanted: np.ndarray
) -> None:
    """Each wanted node shares its sway among its sources, by weight times how much they vary.

    A node that never varies moves nothing, however large its weights.
    """
    for layer, sources, own in reversed(list(_wiring(predictor))):
        pulls = np.abs(layer.links) * spreads[sources]
        pulls /= np.maximum(pulls.sum(axis=1, keepdims=True), 1e-30)
        sway[sources] += (sway[own] * wanted[own]) @ pulls


def _title(depth: int, count: int, is_network: bool) -> str:
    if depth == 0:
        return "Inputs"
    if depth == count - 1:
        return "Outputs" if is_network else "Class responses"
    if not is_network:
        return "Inner values"
    return "Hidden nodes" if count == 3 else f"Hidden layer {depth}"
