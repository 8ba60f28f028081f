"""Terraglass's side, run in a fresh process for each task, so that its peak memory is its own."""

from __future__ import annotations

import importlib
import json
import os
import sys
import time
from functools import partial
from pathlib import Path

from qgis.core import QgsApplication

from timing import Timing, execute, resident_megabytes, time_calls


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


def time_zonal_majority(parameters: str) -> Timing:
    """Classify, and then QGIS's own zonal statistics."""
    from qgis import processing

    given = json.loads(parameters)
    zones, output = given.pop("ZONES"), given.pop("OUTPUT")

    def run() -> None:
        classes = processing.run("terraglass:classify", {**given, "OUTPUT": f"{output}.tif"})
        files = {"INPUT": zones, "INPUT_RASTER": classes["OUTPUT"], "OUTPUT": output}
        processing.run("native:zonalstatisticsfb", {**files, "STATISTICS": [MAJORITY]})

    return time_calls(run)


def time_gdal_polygonize(source: str, output: str) -> Timing:
    def run() -> None:
        Path(output).unlink(missing_ok=True)
        execute(
            sys.executable,
            "-m",
            "osgeo_utils.gdal_polygonize",
            "-q",
            source,
            output,
            environment=dict(os.environ),
        )

    return time_calls(run)


MAJORITY = 9
TOOLS = (
    *("classify", "predict", "build_series", "train_auto", "train_forest", "regress_classical"),
    *("map_change", "summarise_zones", "map_to_polygons"),
)
TASKS = {
    **{tool: partial(time_tool, tool) for tool in TOOLS},
    "zonal_majority": time_zonal_majority,
    "gdal_polygonize": time_gdal_polygonize,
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
