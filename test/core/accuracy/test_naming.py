"""Naming and merging the classes of maps and models."""

import numpy as np
import pytest

from synthetic import box, read_raster, write_areas, write_raster
from terraglass.core.accuracy.api import name_classes
from terraglass.core.accuracy.naming import Evidence, plan_names
from terraglass.core.base.errors import InputError
from terraglass.core.base.progress import Progress
from terraglass.core.maps.classification import classify
from terraglass.core.methods import METHODS, KMeans
from terraglass.core.models.model_file import load_model
from terraglass.core.rasters.class_map import ClassMap
from terraglass.core.validation.clustering import cluster
from terraglass.core.validation.training import train

QUICK = {"epochs": 3, "trees": 5, "dataspaces": "1-2; 3-4"}


@pytest.mark.parametrize("method", METHODS.values())
def test_a_merged_model_maps_what_the_merged_map_shows(scene, tmp_path, method):
    settings = {name: QUICK[name] for name in method().get_params() if name in QUICK}
    model = train(method(**settings), scene.stack(), scene.samples(), folds=0).model
    first, chances = tmp_path / "first.tif", tmp_path / "chances.tif"
    classify(model, scene.raster, first, probabilities=chances)
    before = read_raster(chances)
    paths = {"output": tmp_path / "named.tif", "output_model": tmp_path / "named.tgmodel"}
    name_classes(first, rules="crop, water = 300: Open; forest = 7", model=model, **paths)
    merged = load_model(paths["output_model"])
    classify(merged, scene.raster, tmp_path / "again.tif", probabilities=chances)

    expected = np.array([0, 300, 7, 300])[read_raster(first)]
    for name in ("named.tif", "again.tif"):
        assert np.array_equal(read_raster(tmp_path / name), expected)
        assert ClassMap.open(tmp_path / name).legend.names == ["forest", "Open"]
    assert np.allclose(read_raster(chances), [before[0] + before[2], before[1]], atol=1e-6)
    assert np.array_equal(merged.samples.labels, model.samples.labels % 2)


def test_clusters_take_the_names_of_the_areas_in_them_and_can_be_merged_again(scene, tmp_path):
    model = cluster(scene.raster, tmp_path / "clusters.tif", KMeans(clusters=6)).model
    options = {"model": model, "reference": scene.areas}
    named = name_classes(tmp_path / "clusters.tif", tmp_path / "named.tif", **options).model
    assert np.array_equal(read_raster(tmp_path / "named.tif"), scene.truth)

    evidence = Evidence.of_model(model, scene.samples())
    assert model.renamed(plan_names(model.legend, "", evidence)).legend == named.legend
    twice = name_classes(rules={1: "Land", 2: "Land"}, model=named).model
    classify(twice, scene.raster, tmp_path / "twice.tif")
    assert np.array_equal(read_raster(tmp_path / "twice.tif"), np.where(scene.truth == 3, 3, 1))
    with pytest.raises(InputError, match="at least two"):
        name_classes(rules="* = All", model=twice)
    with pytest.raises(InputError, match="not this model's map"):
        name_classes(tmp_path / "clusters.tif", rules="1 = A", model=twice)


def test_classes_without_a_reference_stay_apart_and_rules_overrule_it(tmp_path):
    path = write_raster(tmp_path / "map.tif", np.uint8([[1, 2, 3, 4, 5, 5, 5, 0]]), nodata=0)
    features = [(box(2, 0, 1, 1), "sea"), (box(3, 0, 3, 1), "hill"), (box(6, 0, 1, 1), "town")]
    warnings, areas = [], write_areas(tmp_path / "areas.gpkg", features)
    options = {"reference": areas, "progress": Progress(warn=warnings.append)}
    legend = name_classes(path, tmp_path / "out.tif", "2 = Sea; 4 = Rock", **options).legend

    names = dict(zip(legend.codes.tolist(), legend.names))
    found = [names.get(code) for code in read_raster(tmp_path / "out.tif")[0]]
    assert found == ["6", "sea", "sea", "Rock", "hill", "hill", "hill", None]
    assert warnings[0].startswith("“town”: not the commonest label")
    assert warnings[1].startswith("No reference lies in “1”")
