"""The bundled chains, run through qgis_process in a clean profile."""

import re
from pathlib import Path

import numpy as np
import pytest
from osgeo import gdal
from qgis.core import QgsProcessingException, QgsRasterLayer, QgsVectorLayer

from qgis_profile import temporary_profile
from real_sets import REAL_SETS
from synthetic import CELL, NORTH, WEST, box, point, read_raster, write_areas, write_raster
from terraglass.algorithms.chains import Chain
from terraglass.algorithms.layers.rasters import raster_styles
from terraglass.core.accuracy.api import validation_sample
from terraglass.core.maps.classification import classify
from terraglass.core.maps.postprocessing.smoothing import smooth_map
from terraglass.core.models.model_file import load_model


@pytest.fixture(scope="module")
def profile():
    with temporary_profile() as made:
        yield made


@pytest.fixture
def chain(profile, tmp_path):
    """`outputs` are file names. The model is always kept."""

    def ran(key, inputs, outputs):
        paths = {name: tmp_path / file for name, file in outputs.items()}
        paths["train:Model"] = tmp_path / "chain.tgmodel"
        return profile.run(f"terraglass:{key}", {**inputs, **paths})

    return ran


def by_class(table, field):
    return {row["class"]: row[field] for row in QgsVectorLayer(table).getFeatures()}


def test_the_chains_are_valid_models_that_survive_a_refresh(provider):
    provider.refreshAlgorithms()
    chains = [algorithm for algorithm in provider.algorithms() if isinstance(algorithm, Chain)]

    assert {chain.name() for chain in chains} == {
        "chain_cleaning",
        "chain_erosion",
        "chain_series",
        "chain_terrain",
    }
    for chain in chains:
        copy = chain.editable_copy()
        assert copy.validate() == (True, [])
        assert copy.sourceFilePath() == ""
        assert chain.parameterDefinition("train:Model").isDestination()


def test_the_terrain_chain_tells_classes_apart_by_aspect_and_geology(chain, scene, tmp_path):
    """The image is noise: a ridge parts two classes, and the geology gives the third."""
    generator = np.random.default_rng(0)
    ridge = np.tile(300 - 4 * np.abs(np.arange(90) - 29.5), (60, 1))
    truth = np.where(scene.truth == 3, 3, 1 + (np.arange(90) >= 30))
    cells = [(column, row) for column in range(2, 90, 5) for row in (1, 28, 57)]
    reference = [(point(column, row), scene.names[truth[row, column] - 1]) for column, row in cells]
    inputs = {
        "RASTERS": write_raster(tmp_path / "noise.tif", generator.random((60, 90))),
        "DEM": write_raster(tmp_path / "dem.tif", ridge + generator.random((60, 90))),
        "CATEGORICAL": write_raster(tmp_path / "geology.tif", np.uint8(scene.truth == 3)),
        "TRAINING": scene.areas,
        "CLASS_FIELD": "class",
        "REFERENCE": write_areas(tmp_path / "reference.gpkg", reference),
        "REFERENCE_FIELD": "class",
    }
    result = chain(
        "chain_terrain", inputs, {"smooth:Classification": "map.tif", "assess:Accuracies": "t.gpkg"}
    )

    model = load_model(result["train:Model"])
    assert [(band.name, band.kind.value) for band in model.layer_bands] == [
        ("noise", "continuous"),
        ("geology", "categorical"),
        ("dem", "continuous"),
    ]
    assert {"slope", "aspect"} <= {band.name.split()[0] for band in model.recipe.bands}
    rasters = [inputs[name] for name in ("DEM", "RASTERS", "CATEGORICAL")]
    classify(model, rasters, tmp_path / "again.tif", probabilities=tmp_path / "chances.tif")
    smooth_map(
        tmp_path / "again.tif", tmp_path / "last.tif", probabilities=tmp_path / "chances.tif"
    )
    assert np.array_equal(read_raster(tmp_path / "last.tif"), read_raster(tmp_path / "map.tif"))
    assert np.mean(read_raster(result["smooth:Classification"]) == truth) > 0.98
    assert by_class(result["assess:Accuracies"], "f1") == dict.fromkeys(scene.names, 1)


def test_the_cleaning_chain_sets_a_mislabelled_area_aside(chain, scene, tmp_path):
    areas = write_areas(tmp_path / "mixed.gpkg", [*scene.features, (box(70, 25, 6, 5), "crop")])
    inputs = {"RASTERS": scene.raster, "TRAINING": areas, "CLASS_FIELD": "class"}
    outputs = {"clean:Rejected": "rejected.gpkg", "classify:Classification": "map.tif"}
    result = chain("chain_cleaning", inputs, {**outputs, "train:Report": "report.html"})

    # The 30 wrong cells are among the 390 that are scored.
    assert f"{360 / 390:.1%}"[:-1] in Path(result["train:Report"]).read_text("utf-8")
    rejected = [row["class"] for row in QgsVectorLayer(result["clean:Rejected"]).getFeatures()]
    assert rejected.count("crop") >= 30 > len(rejected) - 30
    assert np.array_equal(read_raster(result["classify:Classification"]), scene.truth)
    styles = raster_styles(QgsRasterLayer(result["classify:Classification"]))
    assert tuple(name for name, _ in styles.values()) == scene.names


def check_erosion(chain, inputs, loss, corner):
    outputs = {
        "rule:Loss": "loss.tif",
        "rule:Calculated": "rule.tif",
        "train:Learned": "learned.tif",
    }
    result = chain("chain_erosion", inputs, {**outputs, "assess:Report": "report.html"})
    known, eroding = ~np.isnan(loss), loss > inputs["TOLERANCE"]

    assert np.allclose(read_raster(result["rule:Loss"]), loss, equal_nan=True)
    assert np.array_equal(read_raster(result["rule:Calculated"]), np.where(known, eroding, 255))
    learned = read_raster(result["train:Learned"]) == 1
    assert np.mean(learned[eroding]) > 0.95
    assert np.mean(learned == eroding) > 0.95
    assert load_model(result["train:Model"]).method.optimizer == "Quickprop"
    report = Path(result["assess:Report"]).read_text(encoding="utf-8")
    assert "Needs management" in report
    assert "cells in the training areas" in report
    outside = known.copy()
    outside[corner] = False
    right = np.count_nonzero(learned & eroding & outside)
    shares = (right / np.count_nonzero(whole & outside) for whole in (learned, eroding))
    assert re.findall(r">([\d.]+)\xa0%", report.split("Needs management</td>")[1])[:2] == [
        f"{100 * share:.1f}" for share in shares
    ]


def test_the_erosion_chain_learns_the_equation_from_a_corner(chain, tmp_path):
    factors = np.random.default_rng(0).uniform(0.1, 1, (4, 60, 60))
    factors[1, 0, 0] = np.nan
    names = ("K", "LS", "C", "P")
    inputs = {n: write_raster(tmp_path / f"{n}.tif", plane) for n, plane in zip(names, factors)}
    corner = f"{WEST},{WEST + 30 * CELL},{NORTH - 30 * CELL},{NORTH}"
    inputs |= {"R": 100, "TOLERANCE": 10, "CORNER": corner}
    check_erosion(chain, inputs, 100 * factors.prod(axis=0), np.s_[:30, :30])


def test_soil_loss_leaves_out_an_undeclared_fill_and_refuses_a_negative_factor(run, tmp_path):
    def labels(values):
        factor = write_raster(tmp_path / "factor.tif", np.float32(values))
        factors = dict.fromkeys(("K", "LS", "C"), factor)
        return run("soil_loss", R=1, **factors, TOLERANCE=1, OUTPUT=tmp_path / "o.tif")["OUTPUT"]

    assert read_raster(labels([[2, -9999]])).tolist() == [[1, 255]]
    with pytest.raises(QgsProcessingException, match="“factor” holds -3"):
        labels([[1, -3]])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"SIZE": 4}, "odd number"),
        ({"REFERENCE": [(point(1, 28), "rock")]}, "none match"),
        ({"REFERENCE": [(point(500, 28), "crop")]}, "off the map"),
        ({"REFERENCE": [(point(4, 5), "crop")]}, "in the training areas"),
        ({"REFERENCE": [(box(0, 27, 3, 3), "crop")], "PROBABILITY_SAMPLE": True}, "single cells"),
        ({"REFERENCE_FIELD": "kind"}, "kind"),
        ({"smooth:Classification": "map.png"}, "GeoTIFF"),
        ({"assess:Report": "bands.tif/report.html"}, "cannot be written"),
        ({"assess:Report": "same.html", "train:Report": "same.html"}, "same.html"),
    ],
)
def test_a_chain_refuses_at_once_what_its_last_steps_would(run, scene, tmp_path, change, message):
    parameters = {
        **dict.fromkeys(("RASTERS", "DEM"), scene.raster),
        **dict.fromkeys(("CLASS_FIELD", "REFERENCE_FIELD"), "class"),
        "TRAINING": scene.areas,
        "REFERENCE": [(point(1, 28), "crop")],
        "train:Model": "model.tgmodel",
        "smooth:Classification": "map.tif",
        **change,
    }
    parameters["REFERENCE"] = write_areas(tmp_path / "reference.gpkg", parameters["REFERENCE"])
    parameters |= {name: tmp_path / file for name, file in parameters.items() if ":" in name}
    with pytest.raises(QgsProcessingException, match=message):
        run("chain_terrain", **parameters)
    assert not (tmp_path / "model.tgmodel").exists()


def test_the_erosion_chain_refuses_a_corner_that_is_the_whole_map(run, tmp_path):
    factors = dict.fromkeys(("K", "LS", "C"), write_raster(tmp_path / "f.tif", np.ones((4, 4))))
    outputs = dict.fromkeys(("rule:Calculated", "train:Model", "train:Learned"), "TEMPORARY_OUTPUT")
    corner = f"{WEST},{WEST + 9 * CELL},{NORTH - 9 * CELL},{NORTH}"
    with pytest.raises(QgsProcessingException, match="covers the whole map"):
        run("chain_erosion", R=1, TOLERANCE=1, CORNER=corner, **factors, **outputs)


@pytest.mark.slow
def test_the_erosion_chain_on_patterson_branch(chain, real_data, tmp_path):
    """Its LS factor is far too small, so the tolerance is a tenth of the usual one."""
    folder = real_data / "patterson_usle"
    soils = gdal.Open(str(folder / "soils.tif"))
    table = np.loadtxt(folder / "soil_to_kfactor.txt", delimiter=":")
    erodibility = table[soils.ReadAsArray() - 1, 2]
    paths = {"LS": folder / "ls_factor_2016.tif", "C": folder / "c_factor.tif"}
    length, cover = (np.where(a < 0, np.nan, a) for a in map(read_raster, paths.values()))
    paths["K"] = write_raster(tmp_path / "k.tif", erodibility, soils.GetGeoTransform(), epsg=3358)
    inputs = {**paths, "R": 310, "TOLERANCE": 0.5, "CORNER": "597195,597420,150580,150805"}
    check_erosion(chain, inputs, 310 * erodibility * length * cover, np.s_[225:, :225])


@pytest.mark.slow
def test_the_terrain_chain_on_sentinel_2_in_degrees_without_geology(chain, real_data):
    scene = REAL_SETS["sentinel"].parameters(real_data)
    inputs = {
        **dict(zip(("RASTERS", "DEM"), scene["RASTERS"])),
        "TRAINING": f"{scene['TRAINING']}|subset=fid % 3 > 0",
        "REFERENCE": scene["TRAINING"],
        **dict.fromkeys(("CLASS_FIELD", "REFERENCE_FIELD"), "class"),
    }
    result = chain(
        "chain_terrain", inputs, {"smooth:Classification": "map.tif", "assess:Accuracies": "t.gpkg"}
    )

    encoding = load_model(result["train:Model"]).encoding
    slope = next(entry for entry in encoding.inputs if entry.band.name.startswith("slope"))
    assert 1 < slope.mean < 15
    assert np.mean(list(by_class(result["assess:Accuracies"], "f1").values())) > 0.8


@pytest.mark.slow
def test_the_cleaning_chain_on_landsat(chain, real_data):
    scene = REAL_SETS["landsat"]
    result = chain(
        "chain_cleaning", scene.parameters(real_data), {"classify:Classification": "map.tif"}
    )

    samples = scene.samples(real_data)
    columns, rows = np.array(scene.stack(real_data).grid.to_cells(*samples.positions.T), dtype=int)
    mapped = read_raster(result["classify:Classification"])[rows, columns]
    assert np.mean(mapped == samples.legend.codes[samples.labels]) > 0.98


def test_the_series_chain_maps_every_cell_through_the_clouds(chain, scene, tmp_path):
    generator = np.random.default_rng(0)
    dates = [f"2021-{month:02}-15" for month in range(4, 10)]
    seasons = np.array([[2, 4, 8, 8, 2, 2], [6, 7, 8, 8, 8, 7], [0, 0, 0, 0, 0, 0]]) / 10
    values = seasons.T[:, scene.truth - 1] + generator.normal(0, 0.02, (6, 60, 90))
    cloudy = generator.integers(0, 6, (60, 90)) == np.arange(6)[:, None, None]
    cells = [(column, 28) for column in range(90)]
    reference = [(point(*cell), scene.names[cell[0] // 30]) for cell in cells]
    inputs = {
        "RASTERS": write_raster(tmp_path / "ndvi.tif", np.where(cloudy, 0.1, values), names=dates),
        "MASKS": write_raster(tmp_path / "clouds.tif", np.uint8(cloudy), names=dates),
        "TRAINING": scene.areas,
        "REFERENCE": write_areas(tmp_path / "reference.gpkg", reference),
        **dict.fromkeys(("CLASS_FIELD", "REFERENCE_FIELD"), "class"),
    }
    outputs = {"series:Series": "s.tif", "train:Classification": "map.tif"}
    result = chain("chain_series", inputs, {**outputs, "assess:Accuracies": "t.gpkg"})

    assert np.array_equal(read_raster(result["train:Classification"]), scene.truth)
    assert by_class(result["assess:Accuracies"], "f1") == dict.fromkeys(scene.names, 1)


@pytest.mark.slow
def test_the_series_chain_on_slovenia(chain, real_data, tmp_path):
    folder = real_data / "slovenia_series"
    inputs = {"RASTERS": folder / "ndvi.tif", "MASKS": folder / "clouds.tif"}
    for seed, name in enumerate(("TRAINING", "REFERENCE")):
        inputs[name] = tmp_path / f"{name}.gpkg"
        validation_sample(
            folder / "landuse.tif", inputs[name], count=600, min_per_class=5, seed=seed
        )
    inputs |= dict.fromkeys(("CLASS_FIELD", "REFERENCE_FIELD"), "tg_stratum")
    outputs = {"series:Series": "s.tif", "train:Classification": "map.tif"}
    result = chain("chain_series", inputs, {**outputs, "assess:Accuracies": "t.gpkg"})

    mapped, truth = read_raster(result["train:Classification"]), read_raster(folder / "landuse.tif")
    assert mapped.all()
    assert np.mean((mapped == truth)[truth > 0]) > 0.9
    assert by_class(result["assess:Accuracies"], "f1")["2"] > 0.95
