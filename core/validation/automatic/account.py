"""The few lines that say what the automatic method chose, and what it gained."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace
from typing import cast

import numpy as np

from ...base.progress import Progress
from ...base.wording import counted, percent
from ...inputs.context import Context, Shares
from ...inputs.derivation import window_name
from ...inputs.indices import Index
from ...inputs.terrain import Terrain
from ...methods import MLP, Forest, methods_for
from ...methods.committee.automatic import QUICK, has_scikit_learn
from ...methods.committee.members import DEEP_NETWORK, KERNEL, LINEAR, NETWORK, PROTOTYPES, TREES
from ...methods.committee.method import Committee, Ensemble
from ...models.model import Model
from ..candidates import Candidate
from ..cross_validation import Validation, cross_validate
from ..folds import held_out_label
from .procedure import Procedure

_TITLES = {
    NETWORK: "neural networks",
    DEEP_NETWORK: "neural networks",
    TREES: "extremely randomised trees",
    PROTOTYPES: "learning vector quantisation",
    KERNEL: "support vector machines",
    LINEAR: "linear models",
}


def describe(
    procedure: Procedure, model: Model, validation: Validation | None, progress: Progress
) -> list[str]:
    """Return a line each on the inputs, committee, smoothing and saved model, and on the gain."""
    committee = procedure.outcome.committee
    lines = [_inputs(procedure, committee), _members(procedure, committee)]
    lines += [*_smoothing(procedure, committee.smooth), _saved(procedure)]
    return lines + (_gain(procedure, model, validation, progress) if validation else [])


def _gain(
    procedure: Procedure, model: Model, validation: Validation, progress: Progress
) -> list[str]:
    """Return a line that compares the held-out figure with a plain method's on the same folds."""
    if not (np.isfinite(validation.scores.overall) and validation.held_out):
        return []
    name, key = ("forest", Forest.key) if has_scikit_learn() else ("network", MLP.key)
    target, method = model.target, methods_for(model.target)[key](seed=procedure.method.seed)
    # The wider stack only sets the buffer, so that both methods learn from the same samples.
    samples = replace(procedure.given, stack=procedure.samples.stack)
    rival = Candidate(method, samples, clean=procedure.asked.clean)
    plain = cross_validate(rival, validation.held_out.folds, progress)
    if plain is None:
        return []
    own, other = validation.scores.overall, plain.scores.overall
    figures = f"{target.describe_score(own)}, against {target.format_score(other)}"
    gain = target.format_gain(own - other)
    if model.threshold is not None and validation.auc is not None and plain.auc is not None:
        # The plain method has no threshold, so only the two rankings can be compared.
        own, other = validation.auc, plain.auc
        figures, gain = f"AUC {own:.3f}, against {other:.3f}", f"{own - other:+.3f}"
    return [
        f"Gain: {held_out_label(samples)}, {figures} for a plain {name} on the inputs as given and "
        f"the same folds ({gain})."
    ]


def _inputs(procedure: Procedure, committee: Model) -> str:
    given = procedure.given
    if given.stack is None:
        return f"Inputs: the table's {counted(len(given.bands), 'field')}."
    earlier = given.stack.recipe.derivations
    new = [it for it in committee.recipe.derivations if it not in earlier]
    names = [it.name for it in new if isinstance(it, Index)]
    added = [f"the {'indices' if len(names) > 1 else 'index'} {', '.join(names)}"] * bool(names)
    added += [
        f"the terrain of “{given.bands[it.position].name}”" for it in new if isinstance(it, Terrain)
    ]
    if radii := next((it.radii for it in new if isinstance(it, (Context, Shares))), ()):
        added.append(f"the context in windows of {', '.join(map(window_name, radii))} cells")
    line = f"Inputs: {'; '.join([counted(len(given.bands), 'band') + ' as given', *added])}."
    if len(committee.encoding.inputs) < len(procedure.samples.bands):
        line += f" Context did not help on held-out {given.group_noun}s, and was left out."
    if not any(isinstance(it, Index) for it in committee.recipe.derivations):
        line += " No index was added: for an image, Band roles (BAND_ROLES) can name its bands."
    return line


def _members(procedure: Procedure, committee: Model) -> str:
    ensemble = cast(Ensemble, committee.method)
    members, noun = ensemble.member_list, procedure.given.group_noun
    weights: Counter[str] = Counter()
    for member in members:
        weights.update({_TITLES[member.name]: member.weight})
    parts = ", ".join(f"{name} {percent(weight, 0)}" for name, weight in weights.most_common())
    line = f"Committee: {parts}."
    if ensemble.context_inputs:
        share = sum(member.weight for member in members if member.sees_context)
        line += f" The members that see the context have {percent(share, 0)} of the vote."
    if procedure.was_weighed:
        line += f" The weights were fitted on held-out {noun}s."
    elif procedure.method.effort != QUICK:
        line += f" These are the usual weights, as the {noun}s are too few to fit better ones."
    if isinstance(ensemble, Committee) and ensemble.is_balanced:
        line += " Every class counts the same."
    if not has_scikit_learn():
        line += " With scikit-learn installed it would also have trees, which often help a little."
    return line


def _smoothing(procedure: Procedure, radius: int) -> list[str]:
    tried = f"did best on held-out {procedure.given.group_noun}s"
    if not radius:
        return [f"Smoothing: none, which {tried}."] * procedure.was_smoothing_tried
    why = f"which {tried}" if procedure.was_smoothing_tried else "the usual one"
    why = "as given" if procedure.smooth else why
    return [f"Smoothing: a radius of {counted(radius, 'cell')}, {why}."]


def _saved(procedure: Procedure) -> str:
    _, agreement, is_distilled = procedure.outcome
    if agreement is None:
        return "Saved: the committee itself, as asked."
    copies = procedure.given.supervised()[1].describe_agreement("the committee", agreement)
    if is_distilled:
        return f"Saved: one neural network, which {copies}."
    return f"Saved: the committee itself. One network, which {copies}, would be clearly worse."
