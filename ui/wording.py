"""Sentences that several panels share, and the core's messages in the dock's own words."""

from __future__ import annotations

import re

from ..algorithms.resources import tr
from ..core.methods import METHODS
from .state.workbench import Workbench

# What the dock calls the Processing parameters that the core's messages name.
_CONTROLS = {
    "BANDS": "the ticks under Inputs",
    "RASTERS": "the ticks under Inputs",
    "CATEGORICAL": "“Holds” under Inputs",
    "ANGLES": "“Holds” under Inputs",
    "MASK": "“Mask” under Inputs",
    "INDICES": "“Indices” under Inputs",
    "CONTEXT": "“Neighbourhood” under Inputs",
    "TERRAIN": "“Terrain” under Inputs",
    "SMOOTH": "“Smoothing” under Inputs",
    "TRAINING": "“Areas in”",
    "CLASS_FIELD": "the field beside “Areas in”",
    "VALUE_FIELD": "the field beside “Areas in”",
    "GROUP_FIELD": "“Hold out by” under Train",
    "BLOCK_SIZE": "“Block size” under Train",
}


def in_dock_words(message: str) -> str:
    """Return a message with the dock's controls in place of parameter names. Quoted names stay."""
    settings = (setting for method in METHODS.values() for setting in method.settings())
    names = {**{it.name.upper(): f"“{it.label}”" for it in settings}, **_CONTROLS}
    return re.sub(
        r"“[^”]*”|\b[A-Z][A-Z_]+\b",
        lambda word: tr(names[word[0]]) if word[0] in names else word[0],
        message,
    )


def change_since(workbench: Workbench) -> str:
    """Return what has changed since the current run was trained, or "" if nothing has."""
    trained, now = workbench.run.fingerprint if workbench.run else None, workbench.fingerprint
    if trained is None or trained == now:
        return ""
    if now is not None and now.inputs != trained.inputs:
        return tr("The inputs have changed since.")
    return tr("The areas have changed since.")
