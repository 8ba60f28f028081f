"""The workbench in a project file: JSON in its properties, and models as its attachments."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import astuple
from typing import Any

import numpy as np

from ...algorithms.resources import tr
from ...core.base.defaults import EXTENSION
from ...core.base.errors import InputError, TerraglassError
from ...core.models.model_file import load_model, save_model
from ...core.rasters.bands import Kind
from ...core.validation.cross_validation import Validation
from .. import PROJECT_ENTRY
from .records import AreaClass, Fingerprint, Input, LiveMap, Masking, Options, Run
from .workbench import ALL_METHODS, Workbench, settings_key

VERSION = 2
_ATTACHMENT = f"terraglass.{EXTENSION}"


def write_state(workbench: Workbench) -> None:
    project = workbench.project
    earlier = [path for path in project.attachedFiles() if path.endswith(_ATTACHMENT)]
    state = {
        "version": VERSION,
        "inputs": workbench.inputs,
        "options": workbench.options._asdict(),
        "areas": [workbench.areas_layer_id, workbench.class_field],
        "classes": workbench.classes,
        "excluded": [
            [cell.real, cell.imag] for cell in np.unique(workbench.excluded_cells).tolist()
        ],
        "method": workbench.method_key,
        "settings": workbench.settings,
        "retrain": workbench.retrain,
        "runs": [_describe_run(run, workbench) for run in workbench.runs],
        "run": workbench.runs.index(workbench.run) if workbench.run else None,
        "position": workbench.position,
        "shown": list(map(astuple, workbench.shown)),
    }
    project.writeEntry(*PROJECT_ENTRY, json.dumps(state))
    for path in earlier:
        project.removeAttachedFile(path)


def read_state(workbench: Workbench) -> None:
    """Fill the workbench from its project. Runs come back without their stacks."""
    text, found = workbench.project.readEntry(*PROJECT_ENTRY)
    if not found:
        return
    try:
        state = json.loads(text)
        if state["version"] > VERSION:
            raise InputError(tr("It was saved by a newer Terraglass. Update the plugin."))
        _restore(state, workbench)
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise InputError(
            tr("The dock's state in this project cannot be read: {}").format(error)
        ) from error


def _restore(state: Mapping[str, Any], workbench: Workbench) -> None:
    project = workbench.project
    stored = Options(**state.get("options", {}))  # version 1 had none, and no unticked bands
    options = stored._replace(indices=tuple(stored.indices))
    inputs = [
        Input(layer_id, Kind(kind), str(space), *map(tuple, skipped))
        for layer_id, kind, space, *skipped in state["inputs"]
    ]
    workbench.use_areas(project.mapLayer(state["areas"][0]), state["areas"][1], options.quantity)
    workbench.set_options(**options._asdict())
    workbench.set_inputs(entry for entry in inputs if project.mapLayer(entry.layer_id))
    if workbench.areas_layer is None:
        # Version 1 kept no codes.
        classes = enumerate(state["classes"], start=1)
        workbench.set_classes(AreaClass._make([*entry, code][:4]) for code, entry in classes)
    workbench.set_excluded_cells([complex(*cell) for cell in state["excluded"]])
    methods = {settings_key(kind): kind for kind in ALL_METHODS}
    for key, settings in state["settings"].items():
        workbench.take_settings(methods[key](**settings))
    workbench.set_method(str(state["method"]))
    workbench.set_retrain(bool(state["retrain"]))

    runs = [_rebuild_run(entry, workbench) for entry in state["runs"]]
    workbench.runs = [run for run in runs if run]
    if workbench.runs:
        workbench.select_run(runs[state["run"]] or workbench.runs[-1])
        workbench.go_to(int(state["position"]))
        workbench.set_shown([*workbench.shown, *map(LiveMap.from_list, state["shown"])])


def _describe_run(run: Run, workbench: Workbench) -> dict[str, Any]:
    path = workbench.project.createAttachedFile(_ATTACHMENT)
    save_model(run.model, path)
    return {
        "name": run.name,
        "model": workbench.project.attachmentIdentifier(path),
        "layers": run.layer_ids,
        "areas": run.areas_id,
        "branched_at": run.branched_at,
        "masking": run.masking,
        "kept": run.kept,
        "fingerprint": run.fingerprint,
        "warnings": run.warnings,
        "choices": run.choices,
        "validation": run.validation and run.validation.stored(),
    }


def _rebuild_run(entry: Mapping[str, Any], workbench: Workbench) -> Run | None:
    try:
        model = load_model(workbench.project.resolveAttachmentIdentifier(entry["model"]))
    except TerraglassError as error:
        workbench.warn(tr("The run “{}” is lost. {}").format(entry["name"], error))
        return None
    return Run(
        str(entry["name"]),
        model,
        tuple(entry["layers"]),
        validation=entry["validation"] and Validation.from_stored(entry["validation"]),
        branched_at=entry["branched_at"],
        masking=Masking(*map(str, entry.get("masking", ()))),
        areas_id=str(entry.get("areas", "")),
        kept=bool(entry["kept"]),
        fingerprint=Fingerprint(*entry["fingerprint"]) if entry.get("fingerprint") else None,
        choices=tuple(map(str, entry.get("choices", ()))),
        warnings=tuple(map(str, entry.get("warnings", ()))),
    )
