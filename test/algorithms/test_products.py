"""Satellite products in the tools, the chains, the modeler and `qgis_process`."""

import numpy as np
import pytest
from qgis.core import (
    QgsApplication,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProject,
    QgsRasterLayer,
)

from made_products import areas, landsat, sentinel, truth
from model_building import ModelBuilder, output
from qgis_profile import temporary_profile
from synthetic import read_raster


@pytest.fixture
def training(tmp_path):
    return {"TRAINING": areas(tmp_path / "areas.gpkg"), "CLASS_FIELD": "class"}


def assert_map(path, product):
    found = read_raster(path)
    assert np.array_equal(found > 0, product.clear)
    assert np.mean((found - 1 == truth(1080 // len(found)))[product.clear]) > 0.99


def test_a_model_of_one_product_maps_another(run, training, tmp_path):
    old, new = landsat(tmp_path, 5, "19980308"), landsat(tmp_path, 8, packed=True)
    files = {"MODEL": tmp_path / "m.tgmodel", "OUTPUT": tmp_path / "map.tif"}
    report = tmp_path / "report.html"
    run(
        "train_classical", RASTERS=[old.metadata], GRID=old.path, **training, **files, REPORT=report
    )
    assert_map(files["OUTPUT"], old)
    assert str(old.metadata) in report.read_text(encoding="utf-8")
    run("classify", RASTERS=new.path, **files)
    assert_map(files["OUTPUT"], new)
    run("classify", RASTERS=new.path, **files, MASK_VALUES="none")
    assert np.array_equal(read_raster(files["OUTPUT"]) > 0, new.filled)


def test_open_scene_gives_a_layer_in_true_colour(provider, tmp_path):
    import processing

    product = sentinel(tmp_path, packed=True)
    given = {"PRODUCT": str(product.path), "OUTPUT": "TEMPORARY_OUTPUT"}
    path = processing.run("terraglass:open_scene", given)["OUTPUT"]
    layer = QgsRasterLayer(path, "scene")
    assert path.endswith(".vrt") and layer.bandCount() == 10
    assert layer.renderer().usesBands() == [3, 2, 1]
    assert 0.1 < layer.renderer().redContrastEnhancement().maximumValue() < 0.3  # not the cloud's
    definition = provider.algorithm("open_scene").parameterDefinition("OUTPUT")
    context = QgsProcessingContext()
    assert definition.isSupportedOutputValue(str(tmp_path / "a.vrt"), context)[0]
    other = provider.algorithm("lump").parameterDefinition("OUTPUT")
    assert not other.isSupportedOutputValue(str(tmp_path / "a.vrt"), context)[0]


def test_a_damaged_download_is_named(run, training, tmp_path):
    path = sentinel(tmp_path, packed=True).path
    path.write_bytes(path.read_bytes()[:9000])
    for tool, given in (("open_scene", {"PRODUCT": path}), ("cluster", {"RASTERS": [path]})):
        with pytest.raises(QgsProcessingException, match="download is not complete"):
            run(tool, **given, OUTPUT=tmp_path / "out.tif")


def test_no_output_replaces_a_file_of_a_product(run, tmp_path):
    product = landsat(tmp_path, 8)
    before = product.files["quality"].read_bytes()
    with pytest.raises(QgsProcessingException, match="also an input"):
        run("derive_inputs", RASTERS=product.path, INDICES="NDVI", OUTPUT=product.files["quality"])
    assert product.files["quality"].read_bytes() == before


def test_map_algebra_needs_the_scene_as_a_file(run, training, tmp_path):
    product, model = landsat(tmp_path, 5), tmp_path / "m.tgmodel"
    run("train_mlp", RASTERS=product.path, **training, HIDDEN="2", EPOCHS=2, FOLDS=0, MODEL=model)
    with pytest.raises(QgsProcessingException, match="open_scene"):
        run("export_map_algebra", MODEL=model, RASTERS=product.path, OUTPUT=tmp_path / "a.txt")
    scene = run("open_scene", PRODUCT=product.path, OUTPUT=tmp_path / "scene.vrt")["OUTPUT"]
    run("export_map_algebra", MODEL=model, RASTERS=scene, OUTPUT=tmp_path / "a.txt")
    assert "scene" in (tmp_path / "a.txt").read_text(encoding="utf-8")


@pytest.mark.parametrize("through_a_vrt", [False, True])
def test_a_model_of_ones_own_takes_a_product(provider, training, through_a_vrt, tmp_path):
    import processing

    product, builder = sentinel(tmp_path, packed=True), ModelBuilder("Own")
    rasters = builder.ask("terraglass:open_scene:PRODUCT", (0, 0))
    if through_a_vrt:
        builder.step("open", "terraglass:open_scene", "Open", (0, 1), PRODUCT=rasters)
        rasters = output("open")
    builder.step(
        "train", "terraglass:train_classical", "Train", (0, 2), RASTERS=[rasters], **training
    )
    builder.give("train", OUTPUT="Map")
    given = {"PRODUCT": str(product.path), "train:Map": str(tmp_path / "map.tif")}
    processing.run(builder.finished(), given)
    assert_map(tmp_path / "map.tif", product)


@pytest.mark.slow
def test_the_chain_for_series_takes_products(run, training, tmp_path):
    products = [
        landsat(tmp_path, n, day, packed=True) for n, day in ((7, "20210503"), (8, "20210527"))
    ]
    chain = QgsApplication.processingRegistry().algorithmById("terraglass:chain_series")
    outputs = {
        it.name(): tmp_path / f"{it.name().replace(':', '_')}.{it.defaultFileExtension()}"
        for it in chain.destinationParameterDefinitions()
    }
    reference = {"REFERENCE": areas(tmp_path / "r.gpkg", 499_900), "REFERENCE_FIELD": "class"}
    run("chain_series", RASTERS=[it.path for it in products], **training, **reference, **outputs)
    assert_map(tmp_path / "train_Classification.tif", products[0])
    QgsProject.instance().clear()


@pytest.mark.slow
def test_qgis_process_goes_from_a_zip_to_a_map_without_a_complaint(training, tmp_path):
    product = sentinel(tmp_path, packed=True)
    given = {"RASTERS": product.path, **training, "OUTPUT": tmp_path / "map.tif"}
    given["MODEL"] = tmp_path / "m.tgmodel"
    with temporary_profile() as profile:
        words = [f"{name}={value}" for name, value in given.items()]
        finished = profile.qgis_process("run", "terraglass:train_classical", "--", *words)
    assert "ERROR" not in finished.stderr
    assert_map(tmp_path / "map.tif", product)
