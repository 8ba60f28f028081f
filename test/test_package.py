"""The core's wheel, and the import rules that let it stand alone."""

import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest

import made_products
from check_imports import violations
from package import ROOT, plugin_version, shipped_files
from synthetic import read_raster, write_raster


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", folder, ROOT]
    subprocess.run(build, check=True)
    with zipfile.ZipFile(next(folder.glob("*.whl"))) as archive:
        yield archive


def test_the_wheel_has_the_plugins_version(wheel):
    assert Path(wheel.filename).name.startswith(f"terraglass-{plugin_version()}-")


def test_the_wheel_is_the_core_and_its_templates(wheel):
    wanted = ("__init__.py", "metadata.txt", "core/", "resources/templates/")
    files = [file.as_posix() for file in shipped_files()]
    expected = {f"terraglass/{file}" for file in files if file.startswith(wanted)}
    assert {name for name in wheel.namelist() if ".dist-info/" not in name} == expected


WITHOUT_QGIS = """
import sys
sys.modules["qgis"] = sys.modules["PyQt5"] = None  # importing either now fails
import terraglass.core as tg

stack = tg.Stack.open("bands.tif")
areas = tg.read_areas("areas.gpkg", "class", stack.grid.crs)
classes = tg.train(tg.MLP(epochs=10), tg.sample_areas(stack, areas), folds=0)
tg.classify(classes.model, "bands.tif", "classes.tif")
amounts = tg.train(tg.ClassicalRegressor(), tg.sample_quantity(stack, "green.tif", cap=300))
tg.predict(amounts.model, "bands.tif", "amount.tif", upper="upper.tif")
scene = tg.Stack.open(sys.argv[1])
fields = tg.sample_areas(scene, tg.read_areas("fields.gpkg", "class", scene.grid.crs))
tg.classify(tg.train(tg.Classical(), fields, folds=0).model, scene, "product.tif")
print(tg.__file__)
"""


def test_the_wheel_maps_classes_a_quantity_and_a_product_without_qgis(wheel, scene, tmp_path):
    wheel.extractall(tmp_path)
    write_raster(tmp_path / "green.tif", scene.values[1] + np.arange(90) % 2 * 10.0)
    product = made_products.landsat(tmp_path, 8, packed=True)
    made_products.areas(tmp_path / "fields.gpkg")
    command = [sys.executable, "-c", WITHOUT_QGIS, product.path]
    origin = subprocess.check_output(command, cwd=tmp_path, text=True)

    assert origin.startswith(str(tmp_path.resolve()))
    assert np.array_equal(read_raster(tmp_path / "classes.tif"), scene.truth)
    amount = read_raster(tmp_path / "amount.tif")
    assert np.abs(amount - scene.values[1]).mean() < 20
    assert (read_raster(tmp_path / "upper.tif") > amount).all()
    mapped = read_raster(tmp_path / "product.tif")
    assert np.mean((mapped == made_products.truth(30) + 1)[product.clear]) > 0.99


@pytest.mark.parametrize(
    ("path", "source", "allowed"),
    [
        ("core/model.py", "import qgis.core", False),
        ("core/model.py", "def late():\n from qgis.PyQt import QtCore", False),
        ("core/model.py", "from ..algorithms import provider", False),
        ("core/rasters/aligned.py", "from ... import ui", False),
        ("algorithms/classify.py", "from ..ui.dock import Dock", False),
        ("ui/dock.py", "from PyQt5.QtCore import Qt", False),
        ("ui/dock.py", "from terraglass.core import model", False),
        ("core/maps/mapping.py", "from ..models.model import Model", True),
        ("core/rasters/aligned.py", "from ..models.model import Model", False),
        ("core/methods/mlp/method.py", "def late():\n from ...reports import mlp", False),
        ("core/methods/base.py", "if TYPE_CHECKING:\n from .. import validation", False),
        ("core/unlisted/module.py", "from ..base import limits", False),
        ("ui/dock.py", "from ..algorithms import provider", True),
        ("ui/dock.py", "from qgis.PyQt.QtCore import Qt", True),
    ],
)
def test_the_import_check_allows_only_relative_imports_that_run_downwards(path, source, allowed):
    assert any(violations(Path(path), source)) != allowed
