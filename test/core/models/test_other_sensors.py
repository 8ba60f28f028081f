"""A model of one satellite product maps another, with nothing said."""

import numpy as np
import pytest

import terraglass.core as tg
from made_products import areas, hls, landsat, sentinel, truth
from synthetic import read_raster, write_raster
from terraglass.core.base.errors import InputError


def trained(rasters, tmp_path, **options):
    stack = tg.Stack.open(rasters, **options)
    samples = tg.sample_areas(
        stack, tg.read_areas(areas(tmp_path / "areas.gpkg"), "class", stack.grid.crs)
    )
    tg.save_model(tg.train(tg.MLP(epochs=30), samples, folds=0).model, tmp_path / "m.tgmodel")
    return tg.load_model(tmp_path / "m.tgmodel")


def assert_maps(model, rasters, product, tmp_path, clear=None):
    tg.classify(model, rasters, tmp_path / "map.tif")
    found, clear = read_raster(tmp_path / "map.tif"), product.clear if clear is None else clear
    assert np.array_equal(found > 0, clear)
    assert np.mean((found - 1 == truth(1080 // len(found)))[product.clear]) > 0.99


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (lambda to: landsat(to, 5, "19980308"), lambda to: landsat(to, 8, packed=True)),
        (lambda to: sentinel(to, "20210612"), lambda to: sentinel(to, "20230612", packed=True)),
        (lambda to: hls(to / "a", "L30"), lambda to: hls(to / "b", "S30")),
        (lambda to: landsat(to, 7), sentinel),
    ],
)
def test_bands_are_found_by_what_they_measure(first, second, tmp_path):
    model, other = trained(first(tmp_path).path, tmp_path, indices="NDVI"), second(tmp_path)
    assert_maps(model, other.path, other, tmp_path)
    tg.open_scene(other.path, tmp_path / "scene.vrt")
    assert_maps(model, tmp_path / "scene.vrt", other, tmp_path)


def test_other_rasters_and_dates_keep_their_places_beside_a_scene(tmp_path):
    def inputs(mission, year):
        heights = 100.0 * truth(30) + np.random.default_rng(0).random((36, 36))
        dem = write_raster(tmp_path / f"dem{year}.tif", heights, (500_000, 30, 0, 4e6, 0, -30))
        days = [landsat(tmp_path, mission, f"{year}{day}").path for day in ("0503", "0903")]
        return [*days, dem]

    model, (spring, autumn, dem) = trained(inputs(5, 1998), tmp_path), inputs(8, 2021)
    names = [band.name for band in tg.open_inputs(model, [dem, autumn, spring]).bands]
    assert names[3] == "Landsat 8 190-035 2021-05-03 nir"
    assert names[-2:] == ["Landsat 8 190-035 2021-09-03 swir2", "dem2021"]


def test_a_band_that_the_other_sensor_lacks_is_named(tmp_path):
    model = trained(landsat(tmp_path, 8).path, tmp_path)
    with pytest.raises(InputError, match="No band has the name of “coastal”"):
        tg.open_inputs(model, landsat(tmp_path, 5).path)


def test_an_optional_band_is_found_too(tmp_path):
    model = trained(landsat(tmp_path, 5).path, tmp_path, bands="red, nir, thermal")
    other = landsat(tmp_path, 9)
    assert_maps(model, other.path, other, tmp_path)


def test_band_files_of_another_landsat_are_paired_and_masked(tmp_path):
    old, new = landsat(tmp_path, 5), landsat(tmp_path, 8)
    model = trained(sorted(old.path.glob("*SR_B*.TIF")), tmp_path)
    assert model.encoding.inputs[0].minimum > 7000  # stored numbers
    assert_maps(model, sorted(new.path.glob("*.TIF")), new, tmp_path)


def test_a_model_that_learned_from_a_quality_band_still_gets_it(tmp_path):
    product = landsat(tmp_path, 8)
    files = [product.files[name] for name in ("red", "nir", "swir1", "quality")]
    model = trained(files, tmp_path, bands="4:continuous")
    assert_maps(model, files, product, tmp_path, product.filled)


def test_a_model_of_a_scene_maps_band_files_by_the_metadata_beside_them(tmp_path):
    model, new = trained(landsat(tmp_path, 5).path, tmp_path), landsat(tmp_path, 8)
    assert_maps(model, sorted(new.path.glob("*.TIF")), new, tmp_path)


def test_a_spare_band_never_stands_for_another_raster_nor_that_for_a_band(tmp_path):
    old, new = landsat(tmp_path, 5), landsat(tmp_path, 8)
    heights = np.random.default_rng(0).random((36, 36))
    dem = write_raster(tmp_path / "dem.tif", heights, (500_000, 30, 0, 4e6, 0, -30))
    with pytest.raises(InputError, match="No band has the name of “dem”"):
        tg.open_inputs(trained([old.path, dem], tmp_path), new.path, check=False)
    (tmp_path / "areas.gpkg").unlink()
    with pytest.raises(InputError, match="No band has the name of “coastal”"):
        tg.open_inputs(trained(new.path, tmp_path), [old.path, dem], check=False)


def test_the_thermal_band_file_becomes_kelvin_too(tmp_path):
    product = landsat(tmp_path, 8)
    model = trained(product.path, tmp_path, bands="red, nir, thermal")
    stack = tg.open_inputs(model, sorted(product.path.glob("*.TIF")))
    np.testing.assert_allclose(stack.read().values[2][product.clear], 295, atol=0.01)
