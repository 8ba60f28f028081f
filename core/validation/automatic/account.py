"""The few lines that say what the automatic method chose, and what it gained."""

from __future__ import annotations

from dataclasses import replace
from typing import cast

import numpy as np

from ...base.progress import Progress
from ...base.wording import counted, joined, listed
from ...methods import MLP, Forest, methods_for
from ...methods.committee.automatic import has_scikit_learn
from ...methods.committee.members import DEEP_NETWORK, KERNEL, LINEAR, NETWORK, TREES
from ...methods.committee.method import Committee, Ensemble
from ...models.model import Model
from ..candidates import Candidate
from ..cross_validation import Validation, cross_validate
from ..folds import held_out_label
from .procedure import Procedure

_TITLES = {
    NETWORK: "a neural network",
    DEEP_NETWORK: "a network of two layers",
    TREES: "extremely randomised trees",
    KERNEL: "a support vector machine",
    LINEAR: "a linear model",
}


def describe(
    procedure: Procedure, model: Model, validation: Validation | None, progress: Progress
) -> list[str]:
    """Return a line each on the inputs, committee, smoothing and saved model, and on the gain."""
    committee = procedure.outcome.committee
    lines = [_inputs(procedure, committee), _members(committee)]
    if committee.smooth:
        given = ", as given" * bool(procedure.asked.smooth)
        lines.append(f"Smoothing: a radius of {counted(committee.smooth, 'cell')}{given}.")
    lines.append(_saved(procedure, model))
    return lines + (_gain(procedure, model, validation, progress) if validation else [])


def _gain(
    procedure: Procedure, model: Model, validation: Validation, progress: Progress
) -> list[str]:
    """Return a line that compares the held-out figure with the better plain method's."""
    if not (np.isfinite(validation.scores.overall) and validation.held_out):
        return []
    keys = {"network": MLP.key} | ({"forest": Forest.key} if has_scikit_learn() else {})
    asked, target, folds, rivals = procedure.asked, model.target, validation.held_out.folds, {}
    # The wider stack only sets the buffer, so that all methods learn from the same samples.
    samples = replace(asked.samples, stack=procedure.candidate.samples.stack)
    for index, (name, key) in enumerate(keys.items()):
        method = methods_for(target)[key](seed=asked.method.seed)
        rival = Candidate(method, samples, clean=asked.clean)
        if found := cross_validate(rival, folds, progress.step(index, len(keys))):
            rivals[name] = found
    if not rivals:
        return []
    # The plain methods have no threshold, so with one only their rankings can be compared.
    every = [validation, *rivals.values()]
    by_auc = model.threshold is not None and all(it.auc for it in every)
    own, *others = (cast(float, it.auc) if by_auc else it.scores.overall for it in every)
    show = "{:.3f}".format if by_auc else target.format_score
    figure = f"AUC {show(own)}" if by_auc else target.describe_score(own)
    gain = f"{own - max(others):+.3f}" if by_auc else target.format_gain(own - max(others))
    against = joined([f"{show(it)} for a plain {name}" for name, it in zip(rivals, others)])
    return [
        f"Gain: {held_out_label(samples)}, {figure}, against {against} on the inputs as given and "
        f"the same folds ({gain}{' over the better one' * (len(others) > 1)})."
    ]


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
    line = f"Committee: {alone} on each cell alone, and {seeing} on all inputs."
    if isinstance(ensemble, Committee) and ensemble.is_balanced:
        line += f" {ensemble.balance_sentence}"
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
