"""Two maps compared in every cell."""

import numpy as np
import pytest
from sklearn import metrics

from synthetic import CELL, NORTH, WEST, box, nodata_of, read_raster, write_areas, write_raster
from terraglass.core.accuracy.api import compare_maps, name_classes
from terraglass.core.base.errors import InputError
from terraglass.core.rasters.class_map import ClassMap
from terraglass.core.reports.map_comparison import map_comparison_report, transition_table


@pytest.fixture
def raster(tmp_path):
    def written(name, values, *transform, **options):
        return write_raster(tmp_path / f"{name}.tif", np.int16(values), *transform, **options)

    return written


def test_the_matrix_and_the_from_to_map_are_those_of_every_cell(raster, tmp_path):
    generator = np.random.default_rng(0)
    old = generator.choice([0, 3, 12, -1], (900, 700))
    new = np.where(generator.random(old.shape) < 0.3, generator.permutation(old), old)
    left_out = (old < 0) | (new < 0)
    left_out[5:25, 10:40] = left_out[-1] = True
    found = compare_maps(
        raster("new", new, nodata=-1),
        raster("old", old, nodata=-1),
        tmp_path / "changes.tif",
        training=write_areas(tmp_path / "training.gpkg", [(box(10, 5, 30, 20), 1)]),
        mask=raster("mask", np.arange(900)[:, None].repeat(700, 1) == 899),
    )

    expected = metrics.confusion_matrix(new[~left_out], old[~left_out])
    assert np.array_equal(found.counts.counts, expected)
    assert np.allclose(found.matrix.counts, expected / 100)
    codes = np.where(left_out, nodata_of(tmp_path / "changes.tif"), 100 * old + new)
    assert np.array_equal(read_raster(tmp_path / "changes.tif"), codes)
    table, legend = transition_table(found).columns, ClassMap.open(tmp_path / "changes.tif").legend
    assert table["cells"].tolist() == [np.sum(codes == code) for code in table["code"]]
    assert dict(zip(legend.codes.tolist(), legend.names))[312] == "3 → 12"


def test_other_grids_are_compared_on_the_finer_one(raster, tmp_path):
    fine = np.random.default_rng(0).integers(1, 3, (30, 30))
    coarse = np.random.default_rng(1).integers(1, 3, (10, 12))
    maps = raster("fine", fine), raster("coarse", coarse, (WEST, 3 * CELL, 0, NORTH, 0, -3 * CELL))
    agreeing = np.mean(fine == np.kron(coarse, np.ones((3, 3)))[:, :30])

    for pair, warnings in ((maps, 0), (maps[::-1], 1)):
        found = compare_maps(*pair)
        assert (found.cells.sum(), found.matrix.overall) == pytest.approx((900, agreeing))
        assert len(found.cautions) == warnings
    assert "17\xa0% of “coarse” is masked, or has no class in “fine”" in found.cautions[0]


def test_areas_in_degrees_are_those_on_the_ground(raster):
    grid, values = (0, 1, 0, 90, 0, -1), np.ones((90, 10))
    north = np.where(np.arange(90)[:, None] < 60, 2, values)
    found = compare_maps(raster("a", north, grid, epsg=4326), raster("b", values, grid, epsg=4326))
    assert found.matrix.overall == pytest.approx(0.5, abs=0.003)


def test_names_outrank_codes_and_the_report_tells_the_change(raster, tmp_path):
    name_classes(raster("a", [[1, 1, 2, 2]]), tmp_path / "old.tif", "1 = Forest; 2 = <b>Water")
    rules = "1 = <b>water; 2 = Forest; 3 = Town"
    name_classes(raster("b", [[2, 3, 1, 1]]), tmp_path / "new.tif", rules)
    found = compare_maps(tmp_path / "new.tif", tmp_path / "old.tif", change=True)

    table = transition_table(found).columns
    assert list(zip(table["code"], table["from_class"], table["to_class"], table["changed"])) == [
        (102, "Forest", "Forest", False),
        (103, "Forest", "Town", True),
        (201, "<b>water", "<b>water", False),
    ]
    report = map_comparison_report(found)
    assert "25.0\xa0%</b>of the area changed" in report
    assert "<b>water" not in report


def test_one_class_may_replace_another_in_a_change(raster):
    maps = raster("new", np.repeat([[1, 3]], 50, 1)), raster("old", np.repeat([[1, 2]], 50, 1))
    assert compare_maps(*maps, change=True).matrix.overall == pytest.approx(0.5)


def test_maps_without_common_cells_are_refused_and_inputs_are_safe(raster):
    maps = raster("a", [[1, 0]], nodata=0), raster("b", [[0, 1]], nodata=0)
    with pytest.raises(InputError, match="no cell to compare"):
        compare_maps(*maps)
    with pytest.raises(InputError, match="input"):
        compare_maps(maps[0], raster("c", [[1, 1]]), maps[0])


def test_an_undeclared_fill_is_no_class_but_zero_is(raster):
    found = compare_maps(raster("a", [[0, 1, 1, 1]]), raster("b", [[0, 1, -9999, -9999]]))
    assert found.counts.counts.tolist() == [[1, 0], [0, 1]]
