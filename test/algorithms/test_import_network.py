import numpy as np
import pytest
from qgis.core import QgsProcessingException

from foreign_networks import SNNS, snns_outputs
from synthetic import read_raster, write_raster


def test_an_imported_network_classifies_rasters_matched_by_name(run, tmp_path):
    (tmp_path / "shore.net").write_text(SNNS)
    red, nir = np.random.default_rng(0).normal(0, 1, (2, 20, 30)).astype(np.float32)
    rasters = [write_raster(tmp_path / "nir.tif", nir), write_raster(tmp_path / "red.tif", red)]
    model, output = tmp_path / "shore.tgmodel", tmp_path / "classes.tif"
    run("import_network", INPUT=tmp_path / "shore.net", CLASSES='"Lake, deep", Moor', MODEL=model)
    assert "“Lake, deep”, “Moor”" in run.log
    run("classify", MODEL=model, RASTERS=rasters, OUTPUT=output)
    expected = snns_outputs(red.ravel(), nir.ravel()).argmax(axis=1) + 1
    assert read_raster(output).ravel().tolist() == expected.tolist()


def test_another_kind_of_file_is_refused_and_leaves_no_model(run, tmp_path):
    (tmp_path / "weights.pt").write_bytes(b"PK\x03\x04")
    with pytest.raises(QgsProcessingException, match="neither an SNNS network"):
        run("import_network", INPUT=tmp_path / "weights.pt", MODEL=tmp_path / "net.tgmodel")
    assert [path.name for path in tmp_path.iterdir()] == ["weights.pt"]
