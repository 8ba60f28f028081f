"""Sentences that several panels share, and the core's messages in the dock's own words."""

from __future__ import annotations

import re

from ..algorithms.resources import tr
from ..core.base.wording import percent
from ..core.methods.snapshot import Snapshot
from ..core.targets.matrix import ErrorMatrix
from ..core.targets.scores import Scores
from .state.choice import ALL_METHODS
from .state.records import Run
from .state.workbench import Workbench

# What the dock calls the Processing parameters that the core's messages name.
_CONTROLS = {
    "BANDS": "the ticks under Data",
    "RASTERS": "the ticks under Data",
    "CATEGORICAL": "“Type” under Data",
    "MEASURED": "“Type” under Data",
    "ANGLES": "“Type” under Data",
    "MASK": "“Mask” under Data",
    "MASK_VALUES": "“Leave out” under Data",
    "FILL": "“Fill value” under Data",
    "TILES": "“Tiles” under Data",
    "BAND_ROLES": "“Band roles” under Data",
    "LOG_SCALE": "“Learn on a log scale”",
    "KRIGING": "“Add kriged residuals” under Draw",
    "VALID_RANGE": "“Valid range” under Draw",
    "PAIRING": "“Pairing” in Processing's Classify",
    "GAIN": "“Gain” in Processing's Classify",
    "OFFSET": "“Offset” there",
    "CHECK_INPUTS": "the check (Menu > Apply it without checking)",
    "ADAPT": "Menu > Apply it, matched to the training scene",
    "APPLICABILITY": "the applicability under Inside > Maps",
    "INDICES": "the indices under Data",
    "CONTEXT": "“Neighbourhood” under Data",
    "RATIOS": "“Ratios” under Data",
    "GRADIENTS": "“Gradients” under Data",
    "SHAPES": "“Shapes” under Data",
    "TERRAIN": "“Terrain” under Data",
    "SMOOTH": "“Smoothing” under Data",
    "TRAINING": "“Areas in”",
    "CLASS_FIELD": "“Learn” under Draw",
    "VALUE_FIELD": "“Learn” under Draw",
    "GROUP_FIELD": "“Group field” under Train > Settings",
    "BLOCK_SIZE": "“Block size” under Train > Settings",
}


def in_dock_words(message: str) -> str:
    """Return a message with the dock's controls in place of parameter names. Quoted names stay."""
    settings = (setting for method in ALL_METHODS.values() for setting in method.settings())
    names = {**{it.name.upper(): f"“{it.label}”" for it in settings}, **_CONTROLS}
    message = re.sub(
        r" \([A-Z][A-Z_]{3,}\)", lambda m: "" if m[0][2:-1] in names else m[0], message
    )
    return re.sub(
        r"“[^”]*”|\b[A-Z][A-Z_]+\b",
        lambda word: tr(names[word[0]]) if word[0] in names else word[0],
        message,
    )


def short_score(run: Run, snapshot: Snapshot) -> str:
    """Return the one figure by which runs are compared, with its name, or "" if there is none."""
    if accuracy := run.sample_accuracy(snapshot):
        return tr("{} on the validation sample").format(percent(accuracy[0]))
    if run.validation is None or snapshot is not run.model.snapshots[-1]:
        return ""
    scores = run.validation.scores
    figure = (
        percent(scores.overall) if isinstance(scores, ErrorMatrix) else f"R² {scores.overall:.2f}"
    )
    return f"{figure} {tr(run.validation.label)}"


def score_phrase(scores: Scores) -> str:
    if isinstance(scores, ErrorMatrix):
        return tr("{} right, {} balanced").format(percent(scores.overall), percent(scores.balanced))
    return scores.describe()


def scores_text(label: str, scores: Scores) -> str:
    """Return the scores as a sentence that starts with a label, such as `Validation.label`."""
    return f"{tr(label[0].upper() + label[1:])}: {score_phrase(scores)}."


def sample_text(workbench: Workbench) -> str:
    """Return a sentence with the validation sample's figure for the map on show, if it has one."""
    run, snapshot = workbench.runs.current, workbench.runs.snapshot
    if run is None or snapshot is None or not run.sample_accuracy(snapshot):
        return ""
    value, lower, upper = run.sample_accuracy(snapshot)
    text = tr("On the validation sample: {} right ({:.1f}–{:.1f}).")
    return text.format(percent(value), 100 * lower, 100 * upper)


def change_since(workbench: Workbench) -> str:
    """Return what has changed since the current run was trained, or "" if nothing has."""
    run, now = workbench.runs.current, workbench.sampler.fingerprint
    trained = run.fingerprint if run else None
    if trained is None or trained == now:
        return ""
    if now is not None and now.inputs != trained.inputs:
        return tr("The inputs have changed since.")
    if now is not None and now.areas == trained.areas:
        return tr("The settings have changed since.")
    return tr("The areas have changed since.")
