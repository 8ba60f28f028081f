"""Samples for change, and the areas that they give."""

import numpy as np
import pytest
from osgeo import ogr
from scipy import ndimage

import terraglass.core as tg
from synthetic import CELL, NORTH, WEST, write_raster
from terraglass.core.base.errors import InputError
from two_dates import later_truth, spring

HECTARES = CELL**2 / 10_000


@pytest.fixture
def from_to(scene):
    path, model = scene.folder / "changes.tif", scene.model(tg.MLP())
    tg.map_change(scene.raster, spring(scene, later_truth(scene)), model=model, changes=path)
    return path


def cells_of(points):
    return tuple((((NORTH, WEST) - points[:, ::-1]) * (1, -1) // CELL).astype(int).T)


def label(path, names, before, after, count=None):
    file = ogr.Open(str(path), 1)
    layer = file.GetLayer(0)
    layer.StartTransaction()
    for feature in list(layer)[:count]:
        cell = cells_of(np.array([feature.GetGeometryRef().GetPoint_2D()]))
        feature["before"], feature["after"] = (names[it[cell][0] - 1] for it in (before, after))
        layer.SetFeature(feature)
    layer.CommitTransaction()


def test_a_map_of_change_is_sampled_in_three_strata(scene, from_to):
    points, changed = tg.validation_sample(from_to, count=200), later_truth(scene) != scene.truth
    strata = 3 - ndimage.maximum_filter(changed, 5).astype(int) - changed
    assert np.array_equal(points.columns["tg_stratum"], strata[cells_of(points.points)])
    assert np.bincount(points.columns["tg_stratum"]).tolist() == [0, 50, 50, 100]
    assert points.columns["tg_weight"].sum() == pytest.approx(5400 * HECTARES)
    assert list(points.columns)[1:3] == ["before", "after"]


def test_the_areas_are_the_stratified_estimates_and_their_bounds_hold(scene, from_to, tmp_path):
    truth = later_truth(scene)
    truth[10:18, 50:52], truth[30:36, 70:85] = 1, 2  # which the map has missed
    covered = []
    for seed in range(12):
        path = tmp_path / f"points{seed}.gpkg"
        points = tg.validation_sample(from_to, path, count=240, seed=seed)
        label(path, scene.names, scene.truth, truth)
        found, cells = tg.assess_change(from_to, path), cells_of(points.points)
        weights = points.columns["tg_weight"] * (truth != scene.truth)[cells]
        assert found.changed.value[0] == pytest.approx(weights.sum())
        for estimate, classes in ((found.gains, truth), (found.losses, scene.truth)):
            assert estimate.value == pytest.approx(np.bincount(classes[cells] - 1, weights, 3))
            areas = np.bincount(classes[truth != scene.truth] - 1, minlength=3) * HECTARES
            covered += list((estimate.lower <= areas + 1e-9) & (areas <= estimate.upper))
    assert np.mean(covered) >= 0.95
    assert found.mapped_change == pytest.approx(144 * HECTARES)
    assert "of the real change is mapped" in tg.change_assessment_report(found)


def test_a_sample_grows_with_its_labels_and_is_never_replaced(scene, from_to, tmp_path):
    first, second = tmp_path / "first.gpkg", tmp_path / "second.gpkg"
    tg.validation_sample(from_to, first, count=40)
    label(first, scene.names, scene.truth, later_truth(scene), 30)
    with pytest.raises(InputError, match="30 labelled points"):
        tg.validation_sample(from_to, first)
    points = tg.validation_sample(from_to, second, earlier=first, count=80)
    assert [sum(map(bool, points.columns[it])) for it in ("before", "after")] == [30, 30]
    assert tg.assess_change(from_to, second).detection.counts.total == 30


def test_any_map_of_0_and_1_can_be_named_a_map_of_change(scene, tmp_path):
    path = write_raster(tmp_path / "loss.tif", np.uint8(later_truth(scene) != scene.truth))
    assert "reference" in tg.validation_sample(path).columns
    assert "before" in tg.validation_sample(path, change=True).columns
    with pytest.raises(InputError, match="is no map of change"):
        tg.validation_sample(
            write_raster(tmp_path / "cover.tif", np.uint8(scene.truth)), change=True
        )
