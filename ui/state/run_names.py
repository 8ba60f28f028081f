"""Titles for the list of runs, each of which says how its run differs from the others."""

from __future__ import annotations

import re
from collections.abc import Sequence

from ...algorithms.resources import tr
from ...core.base.wording import counted
from ...core.inputs.context import Context, Shares
from ...core.inputs.derivation import Derivation
from ...core.inputs.indices import Index
from ...core.methods.base import Method
from .records import Run


def run_titles(runs: Sequence[Run]) -> list[str]:
    """Return each run's name, followed by those of its traits that not all runs share."""
    traits = [_traits(run) for run in runs]
    titles = []
    for run, own in zip(runs, traits):
        telling = [
            text
            for key, text in own.items()
            if text and any(other.get(key, text) != text for other in traits)
        ]
        if run.branched_at is not None:
            telling.insert(0, tr("from epoch {}").format(run.branched_at))
        # The short form of "2. Neural network (MLP)" leaves room for what differs.
        name = re.sub(r"(?<=\. ).*\((\w+)\)$", r"\1", run.name) if telling else run.name
        titles.append(", ".join([name, *telling]))
    return titles


def _traits(run: Run) -> dict[object, str]:
    """Return a phrase for each thing that can differ. A setting is compared within its method."""
    model = run.model
    derived = dict.fromkeys(map(_derived_name, model.recipe.derivations))
    chosen: dict[object, str] = {
        "derived": " ".join(f"+{name}" for name in derived),
        "smooth": tr("smoothing {}").format(model.smooth) if model.smooth else "",
        "kriging": tr("kriged") if model.surface else "",
    }
    return {
        **_settings(run.method or model.method),
        "bands": counted(len(model.layer_bands), "band"),
        **({} if run.choices else chosen),  # the automatic method lists its own choices
        "target": model.target.map_title if model.target.legend is None else "",
        "samples": counted(len(run.samples), "sample") if run.samples else "",
        "rasters": run.rasters[0].title if run.rasters else "",
    }


def _derived_name(derivation: Derivation) -> str:
    if isinstance(derivation, Index):
        return derivation.bands[0].name
    return tr("neighbours" if isinstance(derivation, (Context, Shares)) else derivation.key)


def _settings(method: Method) -> dict[object, str]:
    values = method.get_params()
    return {
        (type(method), setting.name): f"{tr(setting.label).lower()} {_shown(values[setting.name])}"
        for setting in method.settings()
    }


def _shown(value: object) -> str:
    if isinstance(value, bool):
        return tr("on") if value else tr("off")
    return tr("automatic") if value in (None, "") else str(value)
