"""A map and a reference that give the same codes to different classes."""

import numpy as np
import pytest

from reference_points import north_carolina_map, write_points
from synthetic import write_raster
from terraglass.core.accuracy.api import assess_accuracy, compare_maps, name_classes
from terraglass.core.accuracy.miscoding import check_agreement
from terraglass.core.base.errors import InputError
from terraglass.core.targets.legend import numbered_legend

NAMES = np.array(["", "crop", "forest", "water"])
OWN_CODES = np.array([0, 2, 3, 1])


@pytest.fixture
def stripes(tmp_path):
    """Return a map with codes, the same with names, and each column's class."""
    classes = np.repeat([1, 2, 3], 20)
    coded = write_raster(tmp_path / "coded.tif", np.uint8([classes]))
    name_classes(coded, tmp_path / "named.tif", "1 = crop; 2 = forest; 3 = water")
    return coded, tmp_path / "named.tif", classes


def along(tmp_path, **fields):
    return write_points(tmp_path / "points.gpkg", np.arange(60), np.zeros(60), **fields)


def test_the_field_that_would_match_is_named(stripes, tmp_path):
    coded, named, classes = stripes
    points = along(tmp_path, id=OWN_CODES[classes], label=NAMES[classes], same=classes)
    with pytest.raises(InputError, match=r"is \d there, and \d on the map.*field “label”"):
        assess_accuracy(named, points, "id")
    with pytest.raises(InputError, match=r"none match.*the field “id”, which matches"):
        assess_accuracy(coded, points, "label")
    for field in ("label", "same"):
        assert assess_accuracy(named, points, field).matrix.overall == 1


def test_without_such_a_field_the_map_itself_tells(stripes, tmp_path):
    points = along(tmp_path, id=OWN_CODES[stripes[2]])
    for path in stripes[:2]:
        with pytest.raises(InputError, match=r"number their classes differently.*MATCH_CODES"):
            assess_accuracy(path, points, "id")
        assert assess_accuracy(path, points, "id", match_codes=True).matrix.overall == 0


def test_a_field_of_predictions_is_not_taken_for_the_labels(stripes, tmp_path):
    truth = np.repeat([1, 3, 2], [20, 2, 38])
    predicted = NAMES[np.repeat([1, 2], [20, 40])]
    points = along(tmp_path, id=truth, predicted=predicted)
    assert assess_accuracy(stripes[1], points, "id").matrix.overall == pytest.approx(38 / 60)


def test_poor_and_random_maps_pass():
    generator = np.random.default_rng(0)
    for _ in range(500):
        classes, size = generator.integers(2, 16), generator.choice([10, 50, 300, 100_000])
        shares, skill = generator.dirichlet(np.ones(classes), 2), generator.choice([0, 0.1, 0.4])
        chances = (1 - skill) * np.outer(*shares) + skill * np.diag(shares[1])
        table = generator.multinomial(size, chances.ravel()).reshape(classes, classes)
        assert check_agreement(numbered_legend(range(classes)), table) == ()


def test_north_carolina_trained_on_names_is_not_assessed_on_codes(real_data, tmp_path):
    folder = real_data / "nc_landsat"
    path = north_carolina_map(real_data, tmp_path / "map.tif", "label")
    with pytest.raises(InputError, match="Choose the field “label”"):
        assess_accuracy(path, folder / "landsat96_points.shp", "id")
    with pytest.raises(InputError, match="number their classes differently"):
        compare_maps(path, folder / "strata.tif")

    by_name = assess_accuracy(path, folder / "landsat96_points.shp", "label").matrix.overall
    coded = north_carolina_map(real_data, tmp_path / "coded.tif", "id")
    assert assess_accuracy(coded, folder / "landsat96_points.shp", "id").matrix.overall == by_name
    assert compare_maps(coded, folder / "strata.tif").matrix.overall == pytest.approx(
        by_name, abs=0.04
    )
