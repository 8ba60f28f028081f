"""The units of an SNNS network, sorted into layers."""

from __future__ import annotations

from collections.abc import Sequence
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

import numpy as np

from ...base import limits
from ...base.errors import InputError
from ...base.progress import Progress
from ...base.wording import listed
from ...methods.mlp.activations import IDENTITY, LOGISTIC, TANH
from ...methods.mlp.network import Layer, check_size
from .foreign import ForeignNetwork
from .snns_file import NetFile, Unit, parse_net


class _Function(NamedTuple):
    activation: str
    steepness: float = 1.0
    adds_bias: bool = True


_FUNCTIONS = {
    "Act_Logistic": _Function(LOGISTIC),
    "Act_TanH": _Function(TANH),
    "Act_TanHPlusBias": _Function(TANH),
    "Act_TanH_Xdiv2": _Function(TANH, 0.5),
    "Act_Identity": _Function(IDENTITY, adds_bias=False),
    "Act_IdentityPlusBias": _Function(IDENTITY),
}
# Under these, a network without loops settles on the values of one forward pass.
_PLAIN_UPDATES = (
    "Topological_Order",
    "Serial_Order",
    "Synchronous_Order",
    "Random_Order",
    "Random_Permutation",
    "CC_Order",
)


def read_snns(text: str, progress: Progress) -> ForeignNetwork:
    file = parse_net(text, progress)
    depths = _depths(file.units)
    _refuse_other_kinds(file)
    units = file.units.values()
    inputs, outputs = ([unit for unit in units if unit.role == role] for role in "io")
    if not inputs or not outputs:
        raise InputError(f"It has no {'output' if inputs else 'input'} units.")
    if len({_activation(unit) for unit in outputs}) > 1:
        raise InputError("Its output units differ in activation, and so cannot be compared.")

    # An output unit that feeds other units is a hidden node as well.
    feeding = {source for unit in units for source in unit.links}
    hidden: dict[tuple[int, str], list[Unit]] = {}
    for unit in units:
        if unit.role == "h" or (unit.role == "o" and unit.number in feeding):
            hidden.setdefault((depths[unit.number], _activation(unit)), []).append(unit)
    groups = [inputs, *(hidden[key] for key in sorted(hidden)), outputs]
    names, labels = ([unit.name for unit in group] for group in (inputs, outputs))
    return ForeignNetwork(_layers(groups, progress), names, labels, first_code=1)


def _depths(units: dict[int, Unit]) -> dict[int, int]:
    """Return the length of the longest path that leads to each unit."""
    depths: dict[int, int] = {}
    sorter = TopologicalSorter({number: unit.links for number, unit in units.items()})
    try:
        for number in sorter.static_order():
            depths[number] = 1 + max((depths[it] for it in units[number].links), default=0)
    except CycleError as error:
        loop = " → ".join(map(str, error.args[1][:12]))
        raise InputError(
            f"It is recurrent: its links form a loop (units {loop}). Only feed-forward networks "
            "can classify one cell at a time."
        ) from None
    return depths


def _refuse_other_kinds(file: NetFile) -> None:
    update = file.header.get("update function") or _PLAIN_UPDATES[0]
    if "Kohonen" in update + file.header.get("learning function", ""):
        raise InputError(
            "It is a Kohonen map, not a feed-forward network. Terraglass can train a "
            "self-organising map of its own on the rasters."
        )
    if update not in _PLAIN_UPDATES:
        raise InputError(f"Its update function, “{update[:40]}”, is not a plain forward pass.")
    for unit in file.units.values():
        if unit.role not in ("i", "h", "o"):
            fault = f"is of the special type “{unit.role[:10]}”"
        elif unit.role == "i" and unit.links:
            fault = "is an input, yet other units feed it"
        elif unit.output_function != "Out_Identity":
            fault = f"has the output function “{unit.output_function[:40]}”, not “Out_Identity”"
        elif unit.role != "i" and unit.activation not in _FUNCTIONS:
            fault = f"has the activation “{unit.activation[:40]}”, not one of {listed(_FUNCTIONS)}"
        else:
            continue
        raise InputError(f"Unit {unit.number} {fault}.")


def _activation(unit: Unit) -> str:
    return _FUNCTIONS[unit.activation].activation


def _layers(groups: Sequence[list[Unit]], progress: Progress) -> list[Layer]:
    limits.LAYERS.check(len(groups) - 1, "It")
    layers: list[Layer] = []
    earlier: list[Unit] = []
    size = 0
    for previous, group in zip(groups, groups[1:]):
        earlier += previous
        near = {unit.number for unit in previous}
        skips = not all(near.issuperset(unit.links) for unit in group)
        columns = {unit.number: i for i, unit in enumerate(earlier if skips else previous)}
        size += len(group) * (len(columns) + 1)
        check_size(len(group), size)
        weights = np.zeros((len(group), len(columns) + 1))
        for row, unit in zip(weights, group):
            progress.check()
            function = _FUNCTIONS[unit.activation]
            row[[columns[source] for source in unit.links]] = list(unit.links.values())
            row[-1] = unit.bias if function.adds_bias else 0
            row *= function.steepness
        layers.append(Layer(weights, _activation(group[0]), skips=skips))
    return layers
