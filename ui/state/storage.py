"""The workbench in a project file: JSON in its properties, and models as its attachments."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import astuple
from pathlib import Path
from typing import Any

import numpy as np
from qgis.core import QgsProject

from ...algorithms.resources import tr
from ...core.base.defaults import EXTENSION
from ...core.base.errors import InputError, TerraglassError
from ...core.models.model_file import load_model, save_model
from ...core.rasters.bands import Kind
from ...core.samples.exclusions import Fingerprint
from ...core.validation.cross_validation import Validation
from ...core.views.live_maps import LiveMap
from .. import PROJECT_ENTRY
from .area_file import own_name
from .records import AreaClass, Input, Masking, Options, Run, SavedFrom
from .workbench import Workbench

VERSION = 3
_ATTACHMENT = f"terraglass.{EXTENSION}"
# Version 2 kept the results in entries of their own, and in a property of each saved map.
_OLD_ENTRIES, _OLD_PROPERTY = ("map", "validation_points", "naming_areas"), "terraglass/training"


def write_state(workbench: Workbench) -> None:
    project = workbench.project
    earlier = [path for path in project.attachedFiles() if path.endswith(_ATTACHMENT)]
    state = {
        "version": VERSION,
        "inputs": workbench.inputs.ticked,
        "options": workbench.inputs.options._asdict(),
        "areas": [workbench.areas.layer_id, workbench.areas.field],
        "classes": workbench.areas.classes,
        "excluded": _places(workbench.areas.excluded_cells),
        "excluded_in_other_layers": {
            layer_id: _places(cells)
            for layer_id, cells in workbench.areas.exclusions.items()
            if layer_id != workbench.areas.layer_id and project.mapLayer(layer_id)
        },
        "method": workbench.choice.key,
        "settings": workbench.choice.settings,
        "retrain": workbench.choice.retrain,
        "runs": [_describe_run(run, workbench) for run in workbench.runs.all],
        "run": workbench.runs.all.index(workbench.runs.current) if workbench.runs.current else None,
        "position": workbench.runs.position,
        "shown": list(map(astuple, workbench.maps.shown)),
        "results": _describe_results(workbench),
    }
    project.writeEntry(*PROJECT_ENTRY, json.dumps(state))
    for key in _OLD_ENTRIES:
        project.removeEntry(PROJECT_ENTRY[0], key)
    for path in earlier:
        project.removeAttachedFile(path)


def read_state(workbench: Workbench) -> None:
    """Fill the workbench from its project. Runs come back without their stacks."""
    text, found = workbench.project.readEntry(*PROJECT_ENTRY)
    if not found:
        return workbench.results.use(**_old_results(workbench.project))
    try:
        state = json.loads(text)
        if state["version"] > VERSION:
            raise InputError(tr("It was saved by a newer Terraglass. Update the plugin."))
        if archive := _missing_archive(state, workbench.project):
            text = tr(
                "“{}” is missing. It holds the project's runs and drawn areas. Put it back, and "
                "open the project again without saving it."
            )
            workbench.warn(text.format(archive))
            state["runs"] = []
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
        Input(layer_id, kind and Kind(kind), str(space), *map(tuple, skipped))
        for layer_id, kind, space, *skipped in state["inputs"]
    ]
    workbench.areas.use(project.mapLayer(state["areas"][0]), state["areas"][1], options.quantity)
    workbench.inputs.set_options(**options._asdict())
    workbench.inputs.tick(entry for entry in inputs if project.mapLayer(entry.layer_id))
    if workbench.areas.layer is None:
        # Version 1 kept no codes.
        classes = enumerate(state["classes"], start=1)
        workbench.areas.set_classes(AreaClass._make([*entry, code][:4]) for code, entry in classes)
    for layer_id, places in state.get("excluded_in_other_layers", {}).items():
        workbench.areas.carry_exclusions(layer_id, _cells(places))
    workbench.areas.set_excluded_cells(_cells(state["excluded"]))
    workbench.choice.restore(str(state["method"]), state["settings"], bool(state["retrain"]))
    results = state.get("results") or _old_results(project)
    dates = tuple(results.get("dates", ()))
    workbench.results.use(**results | {"training": dict(results["training"]), "dates": dates})

    runs = [_rebuild_run(entry, workbench) for entry in state["runs"]]
    if found := [run for run in runs if run]:
        workbench.runs.restore(found, runs[state["run"]] or found[-1], int(state["position"]))
        workbench.maps.set_shown([*workbench.maps.shown, *map(LiveMap.from_list, state["shown"])])


def _describe_results(workbench: Workbench) -> dict[str, Any]:
    ids, project = workbench.results.ids, workbench.project
    training = {saved: areas for saved, areas in ids.training.items() if project.mapLayer(saved)}
    return ids._replace(training=training)._asdict()


def _old_results(project: QgsProject) -> dict[str, Any]:
    training = {
        layer_id: str(layer.customProperty(_OLD_PROPERTY))
        for layer_id, layer in project.mapLayers().items()
        if _OLD_PROPERTY in layer.customPropertyKeys()
    }
    ids = {key: project.readEntry(PROJECT_ENTRY[0], key)[0] for key in _OLD_ENTRIES}
    return {**ids, "training": training}


def _places(cells: np.ndarray) -> list[list[float]]:
    return [[cell.real, cell.imag] for cell in np.unique(cells).tolist()]


def _cells(places: Iterable[Sequence[float]]) -> np.ndarray:
    return np.array([complex(*place) for place in places], dtype=complex)


def _missing_archive(state: Mapping[str, Any], project: QgsProject) -> Path | None:
    """Return the ZIP of a .qgs, if that is missing and held runs or drawn areas."""
    file, areas = Path(project.absoluteFilePath()), project.mapLayer(state["areas"][0])
    archive = file.parent / f"{file.stem}_attachments.zip"
    paths = [project.resolveAttachmentIdentifier(entry["model"]) for entry in state["runs"]]
    lacks_areas = areas is not None and own_name(areas) and not areas.isValid()
    is_lacking = lacks_areas or not all(Path(path).is_file() for path in paths)
    return (
        archive if is_lacking and file.suffix.lower() == ".qgs" and not archive.exists() else None
    )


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
        "is_adapted": run.is_adapted,
        "kept": run.kept,
        "fingerprint": run.fingerprint,
        "warnings": run.warnings,
        "choices": run.choices,
        "pairs": None if run.pairs is None else run.pairs.tolist(),
        "is_copy": run.is_copy,
        "saved": run.saved,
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
        pairs=np.array(entry["pairs"], dtype=float) if entry.get("pairs") else None,
        is_adapted=bool(entry.get("is_adapted")),
        is_copy=bool(entry.get("is_copy")),
        saved=SavedFrom(*entry["saved"]) if entry.get("saved") else None,
        warnings=tuple(map(str, entry.get("warnings", ()))),
    )
