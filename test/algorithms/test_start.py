"""What the plugin costs QGIS as it starts, and how many of the cores it takes."""

import json
import subprocess
import sys

import pytest
from qgis.core import QgsApplication

from qgis_profile import temporary_profile
from terraglass.core.base import parallel
from terraglass.core.base.progress import Progress

START = """
import json, sys
from qgis.core import QgsApplication
application = QgsApplication([], False)
application.initQgis()
sys.path.append(application.qgisSettingsDirPath() + "python/plugins")
import numpy, numpy.random
before = set(sys.modules)
import terraglass
plugin = terraglass.classFactory(None)
plugin.initProcessing()
print(json.dumps(sorted(set(sys.modules) - before)), flush=True)
application.exitQgis()
"""
# The methods' classes declare their settings, so they are loaded; what runs a job is not.
RUN_TIME_PACKAGES = (
    *("models", "maps", "accuracy", "exchange"),
    *("advice", "figures", "reports", "demo"),
)
# The methods take about 60, the tools and their parameters 50, and what those refer to 40.
MOST_MODULES = 155
RUN_TIME_LIBRARIES = ("osgeo", "scipy", "sklearn", "matplotlib", "jinja2", "PIL", "threadpoolctl")


def test_starting_loads_declarations_and_nothing_that_runs_a_job():
    with temporary_profile() as profile:
        command = [sys.executable, "-c", START]
        output = subprocess.run(command, env=profile.environment, capture_output=True, text=True)
    loaded = json.loads(output.stdout.splitlines()[-1])

    unwanted = (*RUN_TIME_LIBRARIES, *(f"terraglass.core.{name}" for name in RUN_TIME_PACKAGES))
    assert "terraglass.algorithms.tools.classify" in loaded
    assert [name for name in loaded if name.startswith(unwanted)] == []
    assert sum(name.startswith("terraglass") for name in loaded) <= MOST_MODULES


@pytest.mark.parametrize("trainer", ["train_mlp", "train_forest", "train_svm"])
def test_no_pool_is_larger_than_the_limit_in_qgis(run, scene, tmp_path, monkeypatch, trainer):
    sizes, pool = [], parallel.ThreadPoolExecutor
    monkeypatch.setattr(QgsApplication, "maxThreads", lambda: 1)
    monkeypatch.setattr(parallel, "ThreadPoolExecutor", lambda n, *a: sizes.append(n) or pool(n))
    outputs = {"MODEL": "model.tgmodel", "REPORT": "report.html", "OUTPUT": "map.tif"}
    areas = {"RASTERS": scene.raster, "TRAINING": scene.areas, "CLASS_FIELD": "class", "FOLDS": 2}
    run(trainer, **areas, **{name: tmp_path / file for name, file in outputs.items()})
    assert set(sizes) == {1}


def test_threads_are_fewer_where_memory_is_short_but_never_none():
    progress = Progress(threads=64)
    assert [progress.threads_for(megabytes * 2**20) for megabytes in (1, 50, 999)] == [64, 3, 1]
