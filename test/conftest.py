"""Loads the checkout as the package `terraglass`, whatever its folder is called."""

import importlib.util
import os
import sys
from pathlib import Path

import pytest

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
os.environ["PROJ_NETWORK"] = "OFF"

ROOT = Path(__file__).parents[1]
_spec = importlib.util.spec_from_file_location("terraglass", ROOT / "__init__.py")
sys.modules["terraglass"] = importlib.util.module_from_spec(_spec)
_spec.loader.exec_module(sys.modules["terraglass"])


@pytest.fixture(scope="session")
def real_data():
    """The folder of other people's data sets, which the project does not carry."""
    folder = os.environ.get("TERRAGLASS_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("TERRAGLASS_DATA does not name a folder")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def statlog(real_data):
    """Statlog Landsat's official split: training inputs and classes, test inputs and classes."""
    import numpy as np

    train, test = (
        np.loadtxt(real_data / f"statlog_satimage/sat.{part}") for part in ("trn", "tst")
    )
    return train[:, :-1], train[:, -1].astype(int), test[:, :-1], test[:, -1].astype(int)


@pytest.fixture(scope="session")
def provider(request):
    """The registered Processing provider. Its tests skip where only the core's libraries are."""
    pytest.importorskip("qgis.core")
    request.getfixturevalue("qgis_app")
    request.getfixturevalue("qgis_processing")
    from qgis.core import QgsApplication, QgsCoordinateTransform

    from terraglass.algorithms.provider import TerraglassProvider

    registry = QgsApplication.processingRegistry()
    provider = TerraglassProvider()
    registry.addProvider(provider)
    yield provider
    registry.removeProvider(provider)
    # Cached transforms would outlive PROJ's context, and crash the process as it exits.
    QgsCoordinateTransform.invalidateCache()


@pytest.fixture
def run(provider):
    """`run("classify", MODEL=…)` is `processing.run`; `run.log` holds the last run's messages."""
    from processing_runs import Runner

    return Runner()


@pytest.fixture
def scene(tmp_path):
    """A small synthetic landscape on disk, with training areas and its true classes."""
    from synthetic import Scene

    return Scene(tmp_path)


@pytest.fixture(params=["exceptions", "no exceptions"])
def gdal_mode(request):
    """Processing turns GDAL's exceptions on in QGIS 3.44, and leaves them off in 3.22."""
    from osgeo import gdal, ogr, osr

    def switch(on):
        for module in (gdal, ogr, osr) if on else (osr, ogr, gdal):
            (module.UseExceptions if on else module.DontUseExceptions)()

    earlier = bool(gdal.GetUseExceptions())
    wanted = request.param == "exceptions"
    if wanted != earlier:
        switch(wanted)
    yield
    if wanted != earlier:
        switch(earlier)
