"""A model as JSON and named arrays, and the checks on the way back."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from ..base import limits
from ..base.errors import ModelFileError, require
from ..base.parsing import is_text
from ..inputs.encoding import Encoding, Input
from ..inputs.recipe import Coordinates, Recipe
from ..methods import Method, methods_for
from ..methods.snapshot import Snapshot
from ..rasters.bands import Band, Kind
from ..targets import TARGETS
from ..targets.answers import Answers
from ..targets.target import CLASSES, CLUSTERS, FRACTIONS, QUANTITY, Target
from .model import KeptSamples, Model
from .surface import Surface
from .training_scene import TrainingScene

_STATISTICS = ("minimum", "maximum", "mean", "deviation", "offset", "factor")
_LARGEST = 1e18  # its square still fits in float32


def describe_model(model: Model) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    manifest = {
        "method": model.method.key,
        "settings": model.method.checked_settings(),
        "inputs": [asdict(entry) for entry in model.encoding.inputs],
        "offered": [asdict(band) for band in model.offered],
        "chosen": list(model.chosen),
        "grid_band": model.grid_band,
        "recipe": model.recipe.stored(),
        "smooth": model.smooth,
        "threshold": model.threshold,
        "merged": list(model.merged),
        "was_packed": model.was_packed,
        "had_fills": model.had_fills,
        "target": model.target.kind,
        **model.target.stored(),
        "snapshots": [{"epoch": s.epoch, "info": dict(s.info)} for s in model.snapshots],
    }
    arrays = {"curve": model.curve}
    for snapshot in model.snapshots:
        arrays |= {f"epoch{snapshot.epoch}/{name}": a for name, a in snapshot.arrays.items()}
    for key, part in (("surface", model.surface), ("scene", model.scene)):
        if part:
            manifest[key], own = part.stored()
            arrays |= {f"{key}/{name}": array for name, array in own.items()}
    if model.samples is not None:
        kept = model.samples._asdict()
        if kept["deviations"] is None:  # only they need the owners
            kept["owners"] = None
        arrays |= {f"samples/{name}": np.asarray(a) for name, a in kept.items() if a is not None}
    return manifest, arrays


def rebuild_model(manifest: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> Model:
    """Return the model that a manifest of any released version describes, checked throughout."""
    if manifest["version"] == 1:
        manifest = _from_version_1(manifest)
    if manifest["version"] <= 2:
        manifest, arrays = _from_version_2(manifest, arrays)
    target = TARGETS[manifest["target"]].from_stored(manifest)
    limits.INPUTS.check(len(manifest["inputs"]), "It")
    encoding = Encoding(tuple(map(_input, manifest["inputs"])))
    require(encoding.inputs, "it has no inputs")
    limits.FEATURES.check(len(encoding.feature_names), "It")

    folders: dict[str, dict[str, np.ndarray]] = defaultdict(dict)
    for path, array in arrays.items():
        folder, _, name = path.partition("/")
        folders[folder][name] = array
    model = Model(
        encoding,
        target,
        _method(manifest, target),
        _snapshots(manifest, folders, arrays["curve"]),
        _samples(folders["samples"], len(encoding.inputs), target),
        tuple(map(_band, manifest["offered"])),
        tuple(manifest["chosen"]),
        manifest["grid_band"],
        Recipe.from_stored(manifest["recipe"], encoding.bands[: len(manifest["chosen"]) or None]),
        merged=tuple(manifest["merged"]),
        surface=_surface(manifest, folders["surface"], target),
        was_packed=bool(manifest["was_packed"]),
        had_fills=bool(manifest["had_fills"]),
    ).deciding(manifest["smooth"], manifest["threshold"])
    _check_band_positions(model)
    _check_merged(model)
    _check_in_use(model)
    if "scene" not in manifest:
        return model
    described = manifest["scene"], folders["scene"], len(model.layer_bands), model.unmerged.target
    return replace(model, scene=TrainingScene.from_stored(*described))


def _from_version_1(manifest: Mapping[str, Any]) -> dict[str, Any]:
    """Return the manifest with the target and the recipe that version 1 left implied."""
    last_bands = tuple(_band(entry["band"]) for entry in manifest["inputs"][-2:])
    recipe = Recipe((Coordinates(),) if last_bands == Coordinates.bands else ())
    is_clustering = any("clusters" in entry["info"] for entry in manifest["snapshots"])
    target = CLUSTERS if is_clustering else CLASSES
    implied = {"target": target, "recipe": recipe.stored(), "smooth": 0, "threshold": None}
    return {**manifest, **implied, "merged": []}


def _from_version_2(
    manifest: Mapping[str, Any], arrays: Mapping[str, np.ndarray]
) -> tuple[Mapping[str, Any], Mapping[str, np.ndarray]]:
    """Return the manifest and the arrays as version 3 would hold them."""
    manifest = {**manifest, "was_packed": False, "had_fills": False}
    settings = dict(manifest["settings"])
    settings.pop("context_inputs", None)  # a committee's, which only its training read
    manifest["settings"] = settings
    if manifest["target"] == QUANTITY:
        entry = manifest["quantity"]
        least = 0.0 if entry["non_negative"] else None
        manifest["quantity"] = {**entry, "limits": [least, None], "correction": 1.0}
    if manifest["target"] == FRACTIONS and manifest["merged"] and "samples/labels" in arrays:
        # Merging left the labels of these samples as they were learned.
        arrays = {**arrays, "samples/labels": np.take(manifest["merged"], arrays["samples/labels"])}
    return manifest, arrays


def _method(manifest: Mapping[str, Any], target: Target) -> Method:
    known = methods_for(target)
    if manifest["method"] not in known:
        raise ModelFileError(f"Its method, “{manifest['method']}”, is unknown to this version.")
    method = known[manifest["method"]](**manifest["settings"])
    method.checked_settings()
    return method


def _band(entry: Mapping[str, Any]) -> Band:
    require(is_text(entry["layer"]) and is_text(entry["label"]), "an input has no name")
    named = tuple((code, name) for code, name in entry.get("categories", ()))  # from version 3
    are_usable = all(
        type(code) is int and abs(code) <= 2**53 and is_text(name) for code, name in named
    )
    require(are_usable and len(dict(named)) == len(named), "an input's named categories are bad")
    return Band(entry["layer"], entry["label"], Kind(entry["kind"]), named)


def _input(entry: Mapping[str, Any]) -> Input:
    band = _band(entry["band"])
    statistics = [float(entry[name]) for name in _STATISTICS]
    categories, shares = (tuple(map(float, entry[name])) for name in ("categories", "shares"))
    limits.CATEGORIES.check(len(categories), f"Its input “{band.name}”")
    numbers = (*statistics, *categories, *shares)
    require(
        all(math.isfinite(n) and abs(n) < 1e38 for n in numbers), "an input's statistics are bad"
    )
    matched = len(categories) == len(shares) and bool(categories) == (band.kind is Kind.CATEGORICAL)
    require(matched, "an input's categories do not suit its kind")
    return Input(band, **dict(zip(_STATISTICS, statistics)), categories=categories, shares=shares)


def _snapshots(
    manifest: Mapping[str, Any], folders: Mapping[str, dict[str, np.ndarray]], curve: np.ndarray
) -> tuple[Snapshot, ...]:
    limits.SNAPSHOTS.check(len(manifest["snapshots"]), "It")
    epochs = [entry["epoch"] for entry in manifest["snapshots"]]
    in_range = all(type(epoch) in (int, float) and 0 <= epoch < 2**31 for epoch in epochs)
    require(in_range and epochs and epochs == sorted(set(epochs)), "its snapshots are out of order")
    require(curve.ndim == 2 and curve.shape[1] == 3, "its learning curve has the wrong shape")
    curves = np.split(curve, np.searchsorted(curve[:, 0], epochs[:-1], side="right"))
    return tuple(
        Snapshot(entry["epoch"], folders[f"epoch{entry['epoch']}"], dict(entry["info"]), part)
        for entry, part in zip(manifest["snapshots"], curves)
    )


def _samples(arrays: Mapping[str, np.ndarray], inputs: int, target: Target) -> KeptSamples | None:
    if not arrays:
        return None
    stored = Snapshot(0, arrays)
    values = stored.array("values", None, inputs)
    require(0 < len(values) <= 100_000, "it keeps too few or too many samples")
    require(float(np.abs(values).max()) < 1e38, "its samples hold impossible values")
    labels = stored.indices("labels", len(values), least=-1, below=target.stratum_count)
    folds = stored.indices("folds", len(values), least=-1, below=100)
    kept = KeptSamples(values, labels, folds, arrays.get("held_out"))
    if "widening" in arrays:
        widening = float(stored.array("widening"))
        require(1e-6 < widening < 1e6, "its samples' widening is bad")
        kept = kept._replace(widening=widening)
    if "deviations" in arrays:
        deviations = stored.array("deviations", None)
        owners = stored.indices("owners", len(deviations), below=len(values))
        kept = kept._replace(owners=owners, deviations=deviations)
        if "spreads" in arrays:
            kept = kept._replace(spreads=stored.array("spreads", len(deviations)))
            require((arrays["spreads"] > 1e-6).all(), "its held-out errors' spreads are bad")
    if "correlation" in arrays:
        correlation, level = stored.array("correlation", None, 2), stored.array("level", 3)
        shares = np.append(correlation[:, 1], level)
        fits = (correlation[:, 0] > 0).all() and 0 <= shares.min() <= shares.max() < 1.001
        require(fits and len(correlation) < 1_000, "its errors' correlation is bad")
        kept = kept._replace(correlation=correlation, level=level)
    if kept.held_out is not None:
        fits = kept.held_out.shape == (len(values), 2) and kept.held_out.dtype.kind == "f"
        fits = fits and not np.isinf(kept.held_out).any()
        pairs = kept.held_out_pairs()[1] if fits and "lower" in target.products else np.empty(0)
        require(len(pairs) and (np.abs(pairs) < _LARGEST).all(), "its held-out predictions are bad")
    return kept


def _surface(
    manifest: Mapping[str, Any], arrays: Mapping[str, np.ndarray], target: Target
) -> Surface | None:
    if "surface" not in manifest:
        return None
    require("kriged" in target.products, "only a quantity can have a kriged surface")
    return Surface.from_stored(manifest["surface"], arrays)


def _check_band_positions(model: Model) -> None:
    layers = model.layer_bands
    require(layers and (*layers, *model.recipe.bands) == model.encoding.bands, "its inputs are bad")
    sources = [at for own in model.recipe.sources for at in own]
    require(all(at < len(layers) for at in sources), "a derived input has no source")
    positions = [*model.chosen, *([] if model.grid_band is None else [model.grid_band])]
    inside = all(type(p) is int and 0 <= p < len(model.offered) for p in positions)
    complete = len(set(model.chosen)) == len(model.chosen) == (len(layers) if model.offered else 0)
    require(inside and complete, "its inputs point to bands that it does not list")


def _check_merged(model: Model) -> None:
    if model.merged:
        limits.CLUSTERS.check(len(model.merged), "It")
        are_whole = all(type(position) is int for position in model.merged)
        complete = are_whole and set(model.merged) == set(range(len(model.legend)))
        require(complete, "its merged classes do not match its legend")


def _check_in_use(model: Model) -> None:
    """Try the model on a few cells, so that damage shows now, and not in the middle of a job."""
    cells = np.array([(it.minimum, it.mean, it.maximum) for it in model.encoding.inputs])
    with np.errstate(all="ignore"):
        kept = cells[:, :0] if model.samples is None else model.samples.values.T
        features = model.encoding.encode(np.hstack([cells, kept]))
        require((np.abs(features) < _LARGEST).all(), "its inputs' scaling is bad")
        for epoch in model.epochs:
            predictor = model.predictor(epoch)
        outputs = model.target.outputs(Answers(predictor, np.ascontiguousarray(features[:, :3])))
        require((np.abs(outputs) < _LARGEST).all(), "its results are not usable numbers")
