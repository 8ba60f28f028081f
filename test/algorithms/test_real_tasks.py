"""Real mapping tasks train and map under the defaults, and no question is asked."""

import json

import numpy as np
import pytest
from osgeo import gdal

NAMES = """
    berlin_hymap berlin_impervious cape_protea carson_clay costarica_forest fergana_crops
    hongkong_change_s2 macedonia_carbon macedonia_soil_type matogrosso_modis salinas_a
    sanfrancisco_airsar swiss_rain taizhou_change zurich_quickbird
""".split()  # noqa: SIM905


def values_of(path):
    dataset = gdal.Open(str(path))
    band = dataset.GetRasterBand(1)
    return np.ma.array(band.ReadAsArray(), mask=band.GetMaskBand().ReadAsArray() == 0)


@pytest.mark.slow
@pytest.mark.parametrize("name", NAMES)
def test_a_real_task_trains_and_maps_its_test_cells(run, real_data, tmp_path, name):
    folder = real_data / "tasks" / name
    is_classes = json.loads((folder / "task.json").read_text())["kind"] == "classes"
    labels = {"CLASS_FIELD" if is_classes else "VALUE_FIELD": "label"}
    labels["TRAINING"] = folder / "train.gpkg"
    if not labels["TRAINING"].exists():
        labels = {"LABELS": folder / "train.tif"}
    files = {"RASTERS": [folder / "image.tif"], "MODEL": tmp_path / "model.tgmodel"}

    run("train_mlp" if is_classes else "regress_mlp", **files, **labels)
    run("classify" if is_classes else "predict", **files, OUTPUT=tmp_path / "map.tif")

    mapped, truth = values_of(tmp_path / "map.tif"), values_of(folder / "test.tif")
    assert mapped[~truth.mask].count() >= 0.99 * truth.count()
    assert len(np.unique(mapped.compressed())) > 1
