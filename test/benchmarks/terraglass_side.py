"""Terraglass's side, run in a fresh process for each task, so that its peak memory is its own."""

from __future__ import annotations

import importlib
import json
import sys
import time
from functools import partial

from qgis.core import QgsApplication

from timing import Timing, resident_megabytes, time_calls


def time_tool(tool: str, parameters: str) -> Timing:
    """The memory is the peak above QGIS at rest with the plugin loaded."""
    from qgis import processing

    idle = resident_megabytes(peak=False)
    timing = time_calls(lambda: processing.run(f"terraglass:{tool}", json.loads(parameters)))
    timing.megabytes = resident_megabytes(peak=True) - idle
    return timing


def time_som_training(samples: str) -> Timing:
    from terraglass.core.methods import SOM
    from training_sets import SOM_SIDE, quantisation_error, standardised_pixels

    pixels = standardised_pixels(samples)
    som = SOM(rows=SOM_SIDE, columns=SOM_SIDE)
    timing = time_calls(lambda: som.fit(pixels))
    timing.quality = quantisation_error(pixels, som.snapshots_[-1].arrays["prototypes"])
    return timing


def time_mlp_training(statlog: str) -> Timing:
    from terraglass.core.methods import MLP
    from training_sets import time_on_statlog

    return time_on_statlog(MLP(), statlog)


TASKS = {
    "classify": partial(time_tool, "classify"),
    "predict": partial(time_tool, "predict"),
    "build_series": partial(time_tool, "build_series"),
    "train_auto": partial(time_tool, "train_auto"),
    "train_forest": partial(time_tool, "train_forest"),
    "regress_classical": partial(time_tool, "regress_classical"),
    "train-som": time_som_training,
    "train-mlp": time_mlp_training,
}


def start_qgis() -> QgsApplication:
    """With Processing, and the profile's plugins ready to be imported."""
    application = QgsApplication([], False)
    application.initQgis()
    sys.path.append(application.qgisSettingsDirPath() + "python/plugins")
    importlib.import_module("processing.core.Processing").Processing.initialize()
    return application


def load_plugin() -> object:
    plugin = importlib.import_module("terraglass").classFactory(None)
    plugin.initProcessing()
    return plugin


if __name__ == "__main__":
    application = start_qgis()
    start = time.perf_counter()
    plugin = load_plugin()
    loading = Timing([time.perf_counter() - start])
    (loading if sys.argv[1] == "start" else TASKS[sys.argv[1]](*sys.argv[2:])).send()
    application.exitQgis()
