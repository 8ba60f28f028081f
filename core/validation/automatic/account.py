"""The few lines that say what the automatic method chose, and what it gained."""

from __future__ import annotations

from typing import cast

from ...base.defaults import FEWEST_KRIGED
from ...base.wording import counted, joined, listed
from ...methods.committee.automatic import has_scikit_learn
from ...methods.committee.members import DEEP_NETWORK, KERNEL, LINEAR, NETWORK, TREES
from ...methods.committee.method import Committee, Ensemble
from ...models.model import Model
from .procedure import Procedure
from .rivals import Contest

_TITLES = {
    NETWORK: "a neural network",
    DEEP_NETWORK: "a network of two layers",
    TREES: "extremely randomised trees",
    KERNEL: "a support vector machine",
    LINEAR: "a linear model",
}


def describe(procedure: Procedure, model: Model, contest: Contest | None) -> list[str]:
    """Return a line each on the inputs, committee, smoothing and saved model, and on the gain."""
    committee = procedure.outcome.committee
    lines = [_inputs(procedure, committee), _members(committee)]
    if committee.smooth:
        given = ", as given" * bool(procedure.asked.smooth)
        lines.append(f"Smoothing: a radius of {counted(committee.smooth, 'cell')}{given}.")
    if procedure.candidate.kriging and not (contest and contest.winner):
        lines.append(kriging_line(model))
    elif procedure.asked.kriging and not procedure.candidate.kriging:
        lines.append(f"Kriging: none, because it needs at least {FEWEST_KRIGED} points on a map.")
    if contest and contest.winner:
        lines.append(f"Saved: {contest.winner.name} instead, which is clearly better here.")
    else:
        lines.append(_saved(procedure, model))
    return lines + (contest.lines() if contest else [])


def kriging_line(model: Model) -> str:
    if model.surface is None:
        return "Kriging: none, because it did not lower the held-out errors."
    reach = model.surface.describe_range()
    return f"Kriging: the residuals are kriged, within {reach} of the samples."


def _inputs(procedure: Procedure, committee: Model) -> str:
    given = procedure.asked.samples
    if given.stack is None:
        return f"Inputs: the table's {counted(len(given.bands), 'field')}."
    added = committee.recipe.derivations[len(given.stack.recipe.derivations) :]
    kinds = dict.fromkeys(it.bands[0].name if it.key == "index" else it.key for it in added)
    count = len(committee.encoding.inputs) - len(given.bands)
    derived = f", and {count:,} derived from them ({', '.join(kinds)})" * bool(count)
    return f"Inputs: {counted(len(given.bands), 'band')} as given{derived}."


def _members(committee: Model) -> str:
    ensemble = cast(Ensemble, committee.method)
    alone, seeing = (
        joined([_TITLES[it.name] for it in ensemble.member_list if it.sees_context == sees])
        for sees in (False, True)
    )
    parts = f"{seeing} on all inputs; {alone} on each cell alone" if alone else seeing
    line = f"Committee: {parts}."
    if isinstance(ensemble, Committee) and ensemble.is_balanced:
        line += f" {ensemble.balance_sentence}"
    if isinstance(ensemble, Committee) and ensemble.tempering:
        line += f" It favours rare classes, with a tempering of {ensemble.tempering:g}."
    if not has_scikit_learn():
        line += " With scikit-learn installed it would also have trees, which often help a little."
    return line


def _saved(procedure: Procedure, model: Model) -> str:
    _, agreement, is_distilled = procedure.outcome
    if agreement is None:
        return "Saved: the committee itself, as asked."
    copies = model.target.describe_agreement("the committee", agreement)
    if not is_distilled:
        return f"Saved: the committee itself. One network, which {copies}, would be clearly worse."
    added = model.encoding.short_names[len(procedure.asked.samples.bands) :]
    taken = f" Of the derived inputs it takes {listed(added)}." if added else ""
    return f"Saved: one neural network, which {copies}.{taken}"
