"""Derived inputs, quantities, fractions and decisions, run by the real calculators."""

import os
import runpy
import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pytest
from osgeo import gdal
from qgis.core import QgsProcessingException, QgsProject, QgsRasterLayer, QgsRasterRange

import terraglass.core as tg
from foreign_networks import weights
from synthetic import UTM, nodata_of, read_raster, write_raster
from terraglass.core.base.defaults import DIALECTS
from terraglass.core.inputs.encoding import Encoding
from terraglass.core.methods import MLPRegressor
from terraglass.core.methods.mlp.activations import HIDDEN_ACTIVATIONS
from terraglass.core.methods.mlp.network import Layer, Network
from terraglass.core.models.model import Model
from terraglass.core.targets.classes import Classes, Fractions
from terraglass.core.targets.legend import numbered_legend
from terraglass.core.targets.quantity import Quantity

FORMULAS = (
    "MSAVI, a = B1 / (B2 - B1) - -B2 / 4 + B1 / 0, b = ln(B1 - 2) + log10(B2) * sqrt(B1 - B2), "
    "c = (B1 - 2) ^ -1 + (B2 - 2) ^ 0.5 + (-B1) ^ 3 + B2 ^ 0, "
    "d = (B1 > 1) / (B2 == 2) - (B1 != B2) + exp(min(B1, 2)) * abs(max(-B1, 1 - 3))"
)
EVERY_DIALECT = pytest.mark.parametrize("dialect", DIALECTS)
THREE = numbered_legend([3, 5, 8])


def planes(path):
    values = read_raster(path).astype(float).reshape(-1, 8, 9)
    return np.where(values == nodata_of(path), np.nan, values)


class Export:
    """A made-up network over two bands of small whole numbers, so that divisors are often 0."""

    def __init__(self, run, folder):
        self.run, self.folder, self.path = run, folder, folder / "model.tgmodel"
        values = np.random.default_rng(0).integers(0, 5, (2, 8, 9)).astype(np.uint16)
        values[1, 0, 0] = 99
        self.raster = write_raster(folder / "bands.tif", values, nodata=99)

    def model(self, target, hidden="Tanh", output="Softmax", recipe=None, **fields):
        recipe = {"indices": "NDVI", **(recipe or {})}
        stack = tg.Stack.open(self.raster, band_roles="red=1, nir=2, scale=0.2", **recipe)
        encoding = Encoding.fit(stack.bands, stack.read().table())
        outputs = len(fields.get("merged") or target.output_names)
        layers = (
            Layer(weights(3, len(encoding.feature_names) + 1).astype(np.float32), hidden),
            Layer(weights(outputs, 4).astype(np.float32), output),
        )
        method = MLPRegressor() if isinstance(target, Quantity) else tg.MLP()
        model = Model(encoding, target, method, (Network(layers).snapshot(),), recipe=stack.recipe)
        return replace(model, offered=stack.rasters.offered, chosen=stack.rasters.chosen, **fields)

    def mapped(self, model, tool, **more):
        tg.save_model(model, self.path)
        output = self.folder / ("derived.tif" if tool == "derive_inputs" else f"{tool}.tif")
        self.run(tool, MODEL=self.path, RASTERS=[self.raster], OUTPUT=output, **more)
        return planes(output)

    def calculate(self, dialect, names, **more):
        """Export the saved model, run the calculator, and return these rasters of it."""
        if dialect == "gdal_calc":
            pytest.importorskip("osgeo_utils.gdal_calc")
        file = self.folder / ("net.txt" if dialect == "r.mapcalc" else "net.py")
        self.run("export_map_algebra", MODEL=self.path, DIALECT=dialect, OUTPUT=file, **more)
        if dialect == "r.mapcalc":
            return self._in_grass(names)
        runpy.run_path(str(file))
        if dialect == "gdal_calc":
            return [planes(self.folder / f"network/tg_{name}.tif")[0] for name in names]
        layers = (QgsProject.instance().mapLayersByName(f"tg_{name}")[0] for name in names)
        return [planes(layer.source())[0] for layer in layers]

    def _in_grass(self, names):
        grass = shutil.which("grass") or pytest.skip("GRASS is not installed")
        session = f"""set -e
            for file in *.tif; do r.in.gdal -o input=$file output=${{file%.tif}}; done
            g.region raster=bands.1
            r.mapcalc file=net.txt
            for map in {" ".join(names)}; do
                r.out.ascii input=tg_$map output=$map.asc null_value=nan precision=8
            done"""
        environment = {"PATH": f"{os.path.dirname(grass)}:{os.defpath}", "HOME": str(self.folder)}
        command = [grass, "--tmp-location", f"EPSG:{UTM}", "--exec", "sh", "-c", session]
        subprocess.run(command, env=environment, check=True)
        return [np.loadtxt(f"{name}.asc", skiprows=6) for name in names]


@pytest.fixture
def export(run, qgis_new_project, tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    monkeypatch.setattr("sys.argv", ["net.py"])
    monkeypatch.chdir(tmp_path)
    yield Export(run, tmp_path)
    QgsProject.instance().clear()


@EVERY_DIALECT
def test_indices_are_written_out_and_the_rest_is_read_from_a_file(export, dialect):
    recipe = {"indices": f"{FORMULAS}, e = B1 ^ B2", "context": 1}
    model = export.model(Quantity("zinc", True, 5, 0.7), "Tanh", "Identity", recipe)
    expected = [*export.mapped(model, "derive_inputs")[:5], *export.mapped(model, "predict")]
    found = export.calculate(dialect, [*(f"index{n}" for n in range(3, 8)), "value"])
    np.testing.assert_allclose(found, expected, rtol=1e-4, atol=1e-5)
    assert "cannot be written as map algebra: “e”, “bands band 1 mean 3x3”" in export.run.log


@pytest.mark.parametrize("hidden", HIDDEN_ACTIVATIONS)
def test_a_quantity_that_was_never_negative_stays_so(export, hidden):
    model = export.model(Quantity("clay", False, 0, 3), hidden, "Identity")
    middle = np.nanmedian(export.mapped(model, "predict"))
    target = Quantity("clay", False, -float(middle), 3, limits=(0, np.inf))
    expected = export.mapped(replace(model, target=target), "predict")
    assert np.nanmin(expected) == 0 < np.nanmax(expected)
    np.testing.assert_allclose(export.calculate(0, ["value"]), expected, atol=1e-4)


@EVERY_DIALECT
def test_a_log_scale_keeps_its_correction_and_its_limits(export, dialect):
    model = export.model(Quantity("zinc", True, correction=1.25), "Tanh", "Identity")
    limits = tuple(np.nanpercentile(export.mapped(model, "predict"), [20, 80]).tolist())
    expected = export.mapped(replace(model, target=replace(model.target, limits=limits)), "predict")
    assert (np.nanmin(expected), np.nanmax(expected)) == pytest.approx(limits)
    np.testing.assert_allclose(export.calculate(dialect, ["value"]), expected, rtol=1e-4)


@pytest.mark.parametrize("output", ["Softmax", "Logistic"])
def test_fractions_are_those_of_predict(export, output):
    expected = export.mapped(export.model(Fractions(THREE), output=output), "predict")
    found = export.calculate(0, ["fraction1", "fraction2", "fraction3"])
    np.testing.assert_allclose(found, expected, atol=1e-4)


@pytest.mark.parametrize("has_threshold", [False, True])
def test_merged_classes_and_a_threshold_are_kept(export, has_threshold):
    model = export.model(Classes(numbered_legend([4, 9])), merged=(1, 0, 1))
    if has_threshold:
        export.mapped(model, "classify", PROBABILITIES=export.folder / "p.tif")
        model = model.deciding(threshold=float(np.nanmean(planes(export.folder / "p.tif")[1])))
    expected = export.mapped(model, "classify")
    np.testing.assert_array_equal(export.calculate(0, ["class"]), expected)


def test_smoothing_is_left_out_only_on_request(export):
    expected = export.mapped(export.model(Classes(THREE), smooth=2), "classify", SMOOTH=0)
    with pytest.raises(QgsProcessingException, match=r"\(SMOOTH\) to 0"):
        export.calculate(0, ["class"])
    np.testing.assert_array_equal(export.calculate(0, ["class"], SMOOTH=0), expected)


@EVERY_DIALECT
def test_a_packed_raster_with_the_layers_own_nodata_keeps_its_threshold(export, dialect):
    model = export.model(Classes(numbered_legend([4, 9])))
    stored = read_raster(export.raster).astype(np.int16)
    write_raster(export.raster, np.where(stored == 99, 99, 1000 + 10 * stored), nodata=99)
    packed = gdal.Open(export.raster, gdal.GA_Update)
    for number in (1, 2):
        packed.GetRasterBand(number).SetScale(0.1)
        packed.GetRasterBand(number).SetOffset(-100)
    packed = None
    export.raster = layer = QgsRasterLayer(export.raster, "bands")
    layer.dataProvider().setUserNoDataValue(1, [QgsRasterRange(2.5, 4.5)])
    export.mapped(model, "classify", PROBABILITIES=export.folder / "p.tif")
    model = model.deciding(threshold=float(np.nanmean(planes(export.folder / "p.tif")[1])))
    expected = export.mapped(model, "classify")
    np.testing.assert_array_equal(np.isnan(expected[0]), (stored[0] > 2) | (stored[1] == 99))
    assert {4, 9} <= set(expected.ravel())
    np.testing.assert_array_equal(export.calculate(dialect, ["class"], RASTERS=[layer]), expected)


@EVERY_DIALECT
def test_categories_are_read_under_the_codes_that_their_file_gives_their_names(export, dialect):
    def rock(codes, names):
        path = write_raster(export.folder / "rock.tif", codes.astype(np.uint8))
        dataset = gdal.Open(path, gdal.GA_Update)
        dataset.GetRasterBand(1).SetCategoryNames(["", *names])
        return path

    codes = np.random.default_rng(1).integers(1, 4, (8, 9))
    stack = tg.Stack.open([export.raster, rock(codes, ["chalk", "clay", "sand"])])
    encoding = Encoding.fit(stack.bands, stack.read().table())
    network = Network((Layer(weights(1, 6).astype(np.float32), "Identity"),))
    model = Model(encoding, Quantity("zinc"), MLPRegressor(), (network.snapshot(),))
    tg.predict(model, stack, export.folder / "trained.tif")
    tg.save_model(model, export.path)
    rasters = [export.raster, rock(codes % 3 + 1, ["sand", "chalk", "clay"])]
    found = export.calculate(dialect, ["value"], RASTERS=rasters)
    np.testing.assert_allclose(found, planes(export.folder / "trained.tif"), atol=1e-4)


@pytest.mark.parametrize(
    ("storage", "asking"),
    [("plain", ()), ("packed", ("gdal_calc", "r.mapcalc")), ("filled", DIALECTS)],
)
def test_packed_or_filled_training_rasters_are_asked_for(export, storage, asking):
    values = np.random.default_rng(0).integers(100, 900, (2, 8, 9)).astype(np.int16)
    labels = write_raster(export.folder / "labels.tif", np.uint8(1 + (values[0] > 500)))
    values[:, 0] = -9999 if storage == "filled" else 100
    write_raster(export.raster, values)
    if storage == "packed":
        dataset = gdal.Open(export.raster, gdal.GA_Update)
        dataset.GetRasterBand(1).SetScale(0.0001)
        dataset = None
    samples = tg.sample_labels(tg.Stack.open(export.raster), labels)
    tg.save_model(tg.train(tg.MLP(epochs=2), samples, folds=0).model, export.path)
    for dialect in DIALECTS:
        given = {"MODEL": export.path, "DIALECT": dialect, "OUTPUT": export.folder / "net.txt"}
        if dialect in asking:
            with pytest.raises(QgsProcessingException, match=r"\(RASTERS\)"):
                export.run("export_map_algebra", **given)
            given["RASTERS"] = [export.raster]
        export.run("export_map_algebra", **given)
        is_unpacked = "* 0.0001 +" in given["OUTPUT"].read_text("utf-8")
        assert is_unpacked == (storage == "packed" and dialect in asking)


def test_a_mask_band_is_named_as_left_out(export):
    tg.save_model(export.model(Classes(THREE)), export.path)
    dataset = gdal.Open(export.raster, gdal.GA_Update)
    dataset.CreateMaskBand(gdal.GMF_PER_DATASET)
    dataset.GetRasterBand(1).GetMaskBand().Fill(255)
    dataset = None
    export.calculate(0, ["class"], RASTERS=[export.raster])
    assert "mask band or alpha band of “bands”" in export.run.log


@EVERY_DIALECT
@pytest.mark.parametrize(("fill", "stated"), [(-9999, ""), (0, "0")])
def test_an_undeclared_fill_is_nodata_as_in_classify(export, dialect, fill, stated):
    model, values = export.model(Classes(THREE)), read_raster(export.raster).astype(np.int16) % 5
    values[:, 0], values[1, 3, 3] = fill, fill
    write_raster(export.raster, values)
    expected = export.mapped(model, "classify", FILL=stated)
    found = export.calculate(dialect, ["class"], RASTERS=[export.raster], FILL=stated)
    assert np.isnan(expected[0, 0]).all()
    np.testing.assert_array_equal(found, expected)


def test_tiles_are_read_from_a_mosaic_that_the_user_is_told_to_build(export):
    expected = export.mapped(export.model(Classes(THREE)), "classify")
    tiles = [str(export.folder / f"{name}.tif") for name in ("north", "south")]
    for tile, row in zip(tiles, (0, 4)):
        gdal.Translate(tile, export.raster, srcWin=[0, row, 9, 4])
    with pytest.raises(RuntimeError, match="mosaic1"):
        export.calculate(0, ["class"], RASTERS=tiles)
    assert "(gdalbuildvrt), from “north”, “south”" in export.run.log
    gdal.BuildVRT("mosaic1.vrt", tiles)
    np.testing.assert_array_equal(export.calculate(0, ["class"], RASTERS=tiles), expected)
