"""The core of Terraglass. It runs on numpy, scipy and GDAL, and never imports QGIS or Qt.

The names below are its public API. Each is imported on first use, which keeps QGIS's start fast.
"""

from __future__ import annotations

import importlib
from typing import Any

_PUBLIC = {
    "base.errors": ("TerraglassError",),
    "base.progress": ("Progress",),
    "rasters.bands": ("Kind",),
    "rasters.source": ("Raster",),
    "rasters.scene_file": ("open_scene",),
    "inputs.stack": ("Stack", "available_indices"),
    "inputs.series.building": ("build_series",),
    "samples.areas": ("read_areas",),
    "samples.background": ("add_background",),
    "samples.fractions": ("sample_fractions", "mix_samples"),
    "samples.from_areas": ("sample_areas",),
    "samples.from_rasters": ("sample_labels", "sample_scene"),
    "samples.from_tables": ("read_samples",),
    "samples.quantities": ("sample_quantity",),
    "methods": (
        "MLP",
        "SOM",
        "LVQ",
        "Dataspaces",
        "Classical",
        "Forest",
        "SVM",
        "KMeans",
        "MLPRegressor",
        "ForestRegressor",
        "SVMRegressor",
        "ClassicalRegressor",
    ),
    "methods.committee.automatic": ("Automatic", "AutomaticRegressor"),
    "methods.committee.method": ("Committee", "CommitteeRegressor"),
    "models.resuming": ("Resume",),
    "models.matching": ("open_inputs",),
    "models.model_file": ("load_model", "save_model"),
    "maps.captions": ("node_captions",),
    "maps.classification": ("classify", "predict"),
    "maps.contributions": ("input_contributions",),
    "maps.derived_rasters": ("derive_inputs",),
    "maps.node_rasters": ("node_layers",),
    "maps.probing": ("explain_cell",),
    "maps.postprocessing.lumping": ("lump",),
    "maps.postprocessing.smoothing": ("smooth_map",),
    "validation.clustering": ("cluster",),
    "validation.comparison": ("compare_methods",),
    "validation.distilling": ("distil",),
    "validation.simplifying": ("simplify_model",),
    "validation.training": ("train",),
    "accuracy.api": (
        "assess_accuracy",
        "validation_sample",
        "compare_maps",
        "assess_quantity",
        "assess_change",
        "name_classes",
    ),
    "change.mapping": ("map_change",),
    "polygons.outlines": ("map_to_polygons",),
    "polygons.zones": ("summarise_zones",),
    "exchange.networks.importing": ("import_network",),
    "figures.network": ("network_png",),
    "reports.assessment": ("assessment_report",),
    "reports.change": ("change_report", "change_assessment_report"),
    "reports.clusters": ("cluster_report",),
    "reports.comparison": ("comparison_report",),
    "reports.explanation": ("explain_model",),
    "reports.map_comparison": ("map_comparison_report",),
    "reports.quantity_assessment": ("quantity_assessment_report",),
    "reports.simplification": ("simplification_report",),
    "reports.training": ("training_report",),
}
_MODULES = {name: module for module, names in _PUBLIC.items() for name in names}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f".{_MODULES[name]}", __name__), name)


def __dir__() -> list[str]:
    return __all__
