"""The exported expressions, run by the real calculators, against the model's own node maps."""

import os
import runpy
import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from osgeo import gdal
from qgis.core import QgsProcessingException, QgsProject, QgsRasterLayer

from foreign_networks import SNNS, weights
from synthetic import UTM, nodata_of, read_raster, write_raster
from terraglass.core.exchange.networks.importing import import_network
from terraglass.core.inputs.encoding import Encoding
from terraglass.core.inputs.stack import Stack
from terraglass.core.methods.classical.method import Classical
from terraglass.core.methods.mlp.method import MLP
from terraglass.core.methods.mlp.network import Layer, Network
from terraglass.core.models.model import Model
from terraglass.core.models.model_file import save_model
from terraglass.core.targets.classes import Classes
from terraglass.core.targets.legend import Legend, MapClass

AWKWARD = 'it\'s "$(touch ran)" `touch ran` {0} 森\\'
LEGEND = Legend(
    (
        MapClass(0, f"a\ntouch ran\n{AWKWARD}", "#000000"),
        MapClass(-3, "=1+1", "#111111"),
        MapClass(70000, "<b>", "#222222"),
    )
)
NETWORKS = {
    "default": [(32, "Tanh"), (3, "Softmax")],
    "wide": [(43, "ReLU"), (2, "Logistic"), (3, "Logistic")],
    "small": [(1, "Logistic"), (3, "Identity")],
}


def values_of(path):
    """(bands, rows, columns), with NaN for nodata."""
    values = read_raster(path).astype(float).reshape(-1, 8, 9)
    return np.where(values == nodata_of(path), np.nan, values)


class Case:
    """Two bands, categories of which one is new, and an aspect with flat ground; some nodata."""

    def __init__(self, folder, kind):
        random = np.random.default_rng(1)
        bands = random.integers(900, 3000, (2, 8, 9)).astype(np.uint16)
        rock = random.choice([2, 5, 11], (8, 9)).astype(np.int16)
        aspect = random.uniform(0, 360, (8, 9)).astype(np.float32)
        bands[1, 0, 0], rock[1, :3], aspect[2, :3] = 0, 99, (-1, -9999, np.nan)
        self.folder, self.path = folder, folder / "model.tgmodel"
        self.rasters = [
            write_raster(folder / "bands.tif", bands, nodata=0),
            write_raster(folder / "rock.tif", rock),
            write_raster(folder / "aspect.tif", aspect, nodata=np.nan),
        ]
        if kind == "snns":
            (folder / "shore.net").write_text(SNNS)
            self.rasters = self.rasters[:1]
            packed = gdal.Open(self.rasters[0], gdal.GA_Update)
            packed.GetRasterBand(1).SetScale(0.001)
            packed.GetRasterBand(2).SetScale(0.0005)
            packed = None
            self.model = import_network(folder / "shore.net")
        else:
            self.model = self._made_up(NETWORKS[kind])
        save_model(self.model, self.path)

    def _made_up(self, sizes):
        stack = Stack.open(self.rasters, bands="3:categorical, 4:angle")
        table = stack.read(stack.grid.window).table()
        encoding = Encoding.fit(stack.bands, table[table[:, 2] != 99])
        layers, sources = [], len(encoding.feature_names)
        for size, activation in sizes:
            layers.append(Layer(weights(size, sources + 1).astype(np.float32), activation, 1.5))
            sources = size
        return Model(encoding, Classes(LEGEND), MLP(), (Network(tuple(layers)).snapshot(),))

    def export(self, run, dialect, name, **more):
        run(
            "export_map_algebra",
            MODEL=self.path,
            DIALECT=dialect,
            OUTPUT=self.folder / name,
            **more,
        )
        return str(self.folder / name)

    def check(self, run, path_of):
        hidden, outputs, classes = (self.folder / f"own_{part}.tif" for part in "hoc")
        inputs = {"MODEL": self.path, "RASTERS": self.rasters}
        run("node_layers", **inputs, HIDDEN_NODES=hidden, OUTPUT_NODES=outputs)
        run("classify", **inputs, OUTPUT=classes)
        names = [node.name for node in self.model.predictor().hidden_nodes()]
        expected = {
            **dict(zip(names, values_of(hidden))),
            **{f"O{place}": plane for place, plane in enumerate(values_of(outputs), start=1)},
            "class": values_of(classes)[0],
        }
        assert np.isnan(expected["class"][0, 0])
        for name, values in expected.items():
            found = values_of(path_of("tg_" + name.replace(".", "_")))[0]
            np.testing.assert_allclose(found, values, rtol=0, atol=1e-4, err_msg=name)
        assert not list(self.folder.rglob("ran"))


@pytest.fixture
def project(qgis_new_project, tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    yield QgsProject.instance()
    QgsProject.instance().clear()


@pytest.mark.parametrize("kind", ["default", "wide", "snns"])
def test_the_raster_calculator_gives_the_models_nodes_and_classes(run, project, tmp_path, kind):
    case = Case(tmp_path, kind)
    layers = [QgsRasterLayer(path, f"{AWKWARD}{i}") for i, path in enumerate(case.rasters)]
    project.addMapLayers(layers)
    runpy.run_path(case.export(run, "QGIS raster calculator", "net.py", RASTERS=layers))
    case.check(run, lambda name: project.mapLayersByName(name)[0].source())


def test_the_text_holds_the_scripts_expressions_under_the_names_of_training(run, project, tmp_path):
    case = Case(tmp_path, "small")
    project.addMapLayers([QgsRasterLayer(it, os.path.basename(it)[:-4]) for it in case.rasters])
    steps = runpy.run_path(case.export(run, 0, "net.py"))["STEPS"]
    case.check(run, lambda name: project.mapLayersByName(name)[0].source())
    with open(case.export(run, 0, "net.txt"), encoding="utf-8") as file:
        lines = [line.strip() for line in file if line.strip() and not line.startswith("#")]
    assert lines == [f"{name} = {expression}" for name, _, expression in steps]


@pytest.mark.parametrize("kind", ["default", "wide", "snns"])
def test_gdal_calc_gives_the_models_nodes_and_classes(run, tmp_path, kind):
    pytest.importorskip("osgeo_utils.gdal_calc")
    case = Case(tmp_path, kind)
    script = case.export(run, "gdal_calc", "net.py", RASTERS=case.rasters)
    subprocess.run([sys.executable, script], cwd=tmp_path, check=True)
    case.check(run, lambda name: tmp_path / f"network/{name}.tif")


@pytest.mark.skipif(
    not shutil.which("sh") or not (shutil.which("gdal_calc") or shutil.which("gdal_calc.py")),
    reason="gdal_calc or a shell is not installed",
)
@pytest.mark.slow
def test_the_shell_script_runs_gdal_calc_on_a_file_of_any_name(run, tmp_path):
    case = Case(tmp_path, "snns")
    case.rasters = [shutil.move(case.rasters[0], str(tmp_path / f"{AWKWARD}.tif"))]
    script = case.export(run, "gdal_calc", "net.sh", RASTERS=case.rasters)
    subprocess.run(["sh", script, "my maps"], cwd=tmp_path, check=True)
    case.check(run, lambda name: tmp_path / f"my maps/{name}.tif")


@pytest.mark.skipif(not shutil.which("grass"), reason="GRASS is not installed")
@pytest.mark.parametrize(
    "kind", ["default", *(pytest.param(it, marks=pytest.mark.slow) for it in ("wide", "snns"))]
)
def test_r_mapcalc_gives_the_models_nodes_and_classes(run, tmp_path, kind):
    case = Case(tmp_path, kind)
    case.export(run, "r.mapcalc", "net.txt", RASTERS=case.rasters)
    session = """set -e
        for file in *.tif; do r.in.gdal -o input=$file output=${file%.tif}; done
        g.region raster=bands.1
        r.mapcalc file=net.txt
        for map in $(g.list raster pattern='tg_*'); do
            r.out.ascii input=$map output=$map.asc null_value=-9999 precision=8
        done"""
    # GRASS brings its own GDAL and Python, which a QGIS environment's settings would mislead.
    grass = shutil.which("grass")
    subprocess.run(
        [grass, "--tmp-location", f"EPSG:{UTM}", "--exec", "sh", "-c", session],
        cwd=tmp_path,
        env={"PATH": f"{os.path.dirname(grass)}:{os.defpath}", "HOME": str(tmp_path)},
        check=True,
    )

    def as_geotiff(name):
        values = np.loadtxt(tmp_path / f"{name}.asc", skiprows=6)
        return write_raster(tmp_path / f"{name}.tif", values, nodata=-9999)

    case.check(run, as_geotiff)


def test_the_chosen_snapshot_is_written(run, tmp_path):
    case = Case(tmp_path, "small")
    first = case.model.snapshots[0]
    later = replace(first, epoch=5, arrays={"weights": first.arrays["weights"] * 0 + 0.125})
    save_model(replace(case.model, snapshots=(first, later)), case.path)
    case.export(run, "r.mapcalc", "last.txt")
    case.export(run, "r.mapcalc", "first.txt", SNAPSHOT=0)
    assert "0.125 * tg_x1" in (tmp_path / "last.txt").read_text("utf-8")
    assert "0.125 * tg_x1" not in (tmp_path / "first.txt").read_text("utf-8")


def test_another_method_is_refused(run, scene):
    save_model(scene.model(Classical()), scene.folder / "other.tgmodel")
    with pytest.raises(QgsProcessingException, match="Only a neural network"):
        run(
            "export_map_algebra",
            MODEL=scene.folder / "other.tgmodel",
            OUTPUT=scene.folder / "a.txt",
        )
