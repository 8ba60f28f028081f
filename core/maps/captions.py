"""What each hidden node means, in words that are worked out from the model."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..base.rows import thinned
from ..base.wording import joined
from ..inputs.encoding import Encoding
from ..methods.predictor import Node, Predictor
from ..models.model import Model
from ..rasters.bands import Kind
from .evaluation import EncodedCells
from .wiring import Wiring, correlations

SIMILAR_CORRELATION = 0.95
_CELLS = 1_024
_MOST_INPUTS, _MOST_OUTPUTS = 3, 2  # that one caption names; outputs for each direction
_NOTABLE_INPUT, _NOTABLE_OUTPUT = 0.3, 0.35  # of the strongest
_FINDS = 0.6  # the correlation of a node with a class's probability
_IDLE = 0.002  # of all nodes' effect
_FACING = {(0, True): "north", (0, False): "south", (1, True): "east", (1, False): "west"}


class Condition(NamedTuple):
    input: str
    state: str  # such as "is low", "is not 3" or "faces north"

    def __str__(self) -> str:
        return f"{self.input} {self.state}"


@dataclass(frozen=True)
class NodeCaption:
    """One hidden node's meaning. `str()` gives its name and its caption."""

    position: int  # in `Predictor.hidden_nodes()`
    name: str
    conditions: tuple[Condition, ...] = ()  # where it is high
    raises: tuple[str, ...] = ()  # outputs, the most affected first
    lowers: tuple[str, ...] = ()
    effects: tuple[float, ...] = ()  # its share in all nodes' effect, output by output
    similar_to: str = ""  # a node that matters more, and has nearly the same map or its negative
    finds: str = ""  # the class that it raises most, if its map also looks like that class
    note: str = ""  # stands in for the conditions

    @property
    def importance(self) -> float:
        """The node's share in the effect that all hidden nodes have on the outputs."""
        return sum(self.effects)

    @property
    def text(self) -> str:
        """The caption, such as "High where infrared is low. Raises Water, lowers Forest." """
        pairs = (("raises", self.raises), ("lowers", self.lowers))
        effect = ", ".join(f"{verb} {joined(names)}" for verb, names in pairs if names)
        sentences = [
            f"High where {joined(list(map(str, self.conditions)))}"
            if self.conditions
            else self.note,
            effect[:1].upper() + effect[1:] or ("Has almost no effect" if self.conditions else ""),
            self.similar_to and f"Similar to {self.similar_to}",
        ]
        return " ".join(f"{sentence}." for sentence in sentences if sentence)

    def __str__(self) -> str:
        return f"{self.name}: {self.text}"


def node_captions(model: Model, snapshot: float | None = None) -> list[NodeCaption]:
    """Return a caption for each hidden node: the most important first, similar ones together."""
    return ranked(captions_of(model, model.predictor(snapshot)))


def captions_of(
    model: Model, predictor: Predictor, scene: EncodedCells | None = None
) -> list[NodeCaption]:
    """Return the captions in the nodes' own order. `scene` serves a model without samples."""
    nodes = predictor.hidden_nodes()
    if not (nodes and predictor.layers):
        return [NodeCaption(at, node.name, note=_unit_note(node)) for at, node in enumerate(nodes)]
    wiring = Wiring(model, predictor, typical_features(model, scene))
    signed, sizes = wiring.effects()
    shares = sizes / max(sizes.sum(), 1e-30)
    leaders, names, captions = _leaders(wiring, shares.sum(axis=1)), model.target.output_names, []
    likeness = correlations(wiring.hidden, wiring.outputs)
    for at, (drives, effects) in enumerate(zip(wiring.drives, signed)):
        caption = NodeCaption(at, nodes[at].name, effects=tuple(shares[at].tolist()))
        if not drives.any() or not np.ptp(wiring.hidden[at]):
            captions.append(replace(caption, note="The same everywhere, so it has no effect"))
            continue
        is_idle = caption.importance < min(_IDLE, 0.1 / len(signed))
        notable = [] if is_idle else _notable(effects, _NOTABLE_OUTPUT)
        best = int(effects.argmax())
        is_found = len(names) > 1 and best in notable and likeness[at, best] > _FINDS
        captions.append(
            replace(
                caption,
                conditions=_conditions(model.encoding, drives),
                raises=tuple(names[it] for it in notable if effects[it] > 0)[:_MOST_OUTPUTS],
                lowers=tuple(names[it] for it in notable if effects[it] < 0)[:_MOST_OUTPUTS],
                finds=names[best] if is_found and effects[best] > 0 else "",
                similar_to="" if leaders[at] == at else nodes[leaders[at]].name,
            )
        )
    for at, merged in enumerate(model.merged, start=len(captions)):
        note = f"The probability of a class that was merged into {names[merged]}"
        captions.append(NodeCaption(at, nodes[at].name, note=note))
    return captions


def ranked(captions: Sequence[NodeCaption]) -> list[NodeCaption]:
    """Return the captions by importance. Similar nodes follow each other, and share theirs."""
    groups: dict[str, list[NodeCaption]] = {}
    for caption in sorted(captions, key=lambda it: -it.importance):
        groups.setdefault(caption.similar_to or caption.name, []).append(caption)
    ordered = sorted(groups.values(), key=lambda group: -sum(it.importance for it in group))
    return [caption for group in ordered for caption in group]


def typical_features(model: Model, scene: EncodedCells | None = None) -> np.ndarray:
    """Return (features, cells): the model's samples, else the scene's cells, else made-up ones."""
    if model.samples is not None:
        return model.encoding.encode(thinned(model.samples.values, _CELLS).T)
    if scene is not None and scene.count:
        return model.encoding.encode(thinned(scene.values.T, _CELLS).T)
    generator = np.random.default_rng(0)
    values = [
        generator.choice(entry.categories, _CELLS)
        if entry.categories
        else generator.normal(entry.mean, entry.deviation or 1, _CELLS)
        for entry in model.encoding.inputs
    ]
    return model.encoding.encode(np.array(values))


def _unit_note(node: Node) -> str:
    if node.legend:
        return "The one that is most like the cell"
    return "High where the cell is unlike all that was learned"


def _notable(values: np.ndarray, share: float) -> list[int]:
    """Return the positions of the values whose size is at least a share of the largest."""
    sizes = np.abs(values)
    return [at for at in np.argsort(-sizes).tolist() if sizes[at] >= share * sizes.max()]


def _conditions(encoding: Encoding, drives: np.ndarray) -> tuple[Condition, ...]:
    """Return a phrase for each of the inputs that drive a node most."""
    phrases: dict[int, Condition] = {}
    for feature in _notable(drives, _NOTABLE_INPUT):
        position = int(encoding.feature_inputs[feature])
        entry, rises = encoding.inputs[position], bool(drives[feature] > 0)
        part = feature - int(np.searchsorted(encoding.feature_inputs, position))
        if entry.band.kind is Kind.CATEGORICAL:
            state = f"is {'' if rises else 'not '}{entry.categories[part]:.10g}"
        elif entry.band.kind is Kind.ANGLE:
            state = f"faces {_FACING[part, rises]}"
        else:
            state = "is high" if rises == (entry.factor > 0) else "is low"
        phrases.setdefault(position, Condition(encoding.short_names[position], state))
        if len(phrases) == _MOST_INPUTS:
            break
    return tuple(phrases.values())


def _leaders(wiring: Wiring, importance: np.ndarray) -> np.ndarray:
    """Return, for each node, the most important node of its layer that it is similar to."""
    alike = np.abs(correlations(wiring.hidden, wiring.hidden)) > SIMILAR_CORRELATION
    leaders = np.full(len(alike), -1)
    for node in np.argsort(-importance, kind="stable"):
        if leaders[node] < 0:
            leaders[alike[node] & (leaders < 0) & (wiring.depths == wiring.depths[node])] = node
            leaders[node] = node
    return leaders
