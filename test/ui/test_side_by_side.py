"""Algorithms that run at once, in QGIS's own tasks, while the dock trains."""

import sys

import matplotlib
import numpy as np
import pytest
from osgeo import gdal
from qgis.core import QgsApplication, QgsProcessingAlgRunnerTask, QgsProcessingContext
from threadpoolctl import threadpool_info

from dock_user import wait_until
from model_files import file_of
from processing_runs import Recorder
from quick_runs import QuickRuns, algorithm_of, contents

TOGETHER = ("train_mlp", "train_forest", "classify", "node_layers", "smooth_map", "clean_samples")


def process_wide_settings():
    return {
        "cache": gdal.GetCacheMax(),
        "exceptions": gdal.GetUseExceptions(),
        "sidecars": gdal.GetConfigOption("GDAL_PAM_ENABLED"),
        "threads": {pool["filepath"]: pool["num_threads"] for pool in threadpool_info()},
        "plots": repr(matplotlib.rcParams),
        "numpy": (np.geterr(), np.random.get_state()[1].tolist()),  # noqa: NPY002
        "hook": sys.excepthook,
    }


class Started:
    def __init__(self, quick, key, folder):
        self.context, self.feedback, self.results = QgsProcessingContext(), Recorder(), None
        given = quick.inputs(key) | quick.outputs(key, folder, reports=key.startswith("train"))
        task = QgsProcessingAlgRunnerTask(algorithm_of(key), given, self.context, self.feedback)
        task.executed.connect(lambda succeeded, results: setattr(self, "results", results))
        QgsApplication.taskManager().addTask(task)


@pytest.mark.slow
def test_results_equal_those_of_running_alone_and_no_setting_is_left_changed(
    trained, tmp_path_factory, monkeypatch
):
    quick, folder = QuickRuns(tmp_path_factory.mktemp("inputs")), tmp_path_factory.mktemp("results")
    alone = [
        contents(quick(key, folder / key, reports=key.startswith("train"))) for key in TOGETHER
    ]
    docks_own, settings = file_of(trained.workbench.runs.model), process_wide_settings()
    # As in QGIS on Windows, which has no console.
    monkeypatch.setattr(sys, "stdout", None)
    monkeypatch.setattr(sys, "stderr", None)

    started = [Started(quick, key, folder / f"{key} again") for key in TOGETHER]
    while True:
        trained.click("train")
        trained.settle()
        assert file_of(trained.workbench.runs.model) == docks_own
        if all(run.results is not None for run in started):
            break
    wait_until(lambda: not QgsApplication.taskManager().countActiveTasks())

    assert [contents(run.results) for run in started] == alone
    assert process_wide_settings() == settings
