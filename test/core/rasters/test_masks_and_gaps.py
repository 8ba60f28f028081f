"""Masks by values and bits, and naming what leaves a map empty."""

import numpy as np
import pytest

from synthetic import write_raster
from terraglass.core.base.errors import InputError
from terraglass.core.rasters.aligned import AlignedRasters
from terraglass.core.rasters.gaps import describe_gaps, doubt_about
from terraglass.core.rasters.source import Raster, Source
from terraglass.core.rasters.undeclared import with_quality

# From the USGS guide to Landsat 8 Collection 2: clear land, water and snow; then fill, dilated
# cloud, cloud, cloud shadow and cirrus.
QA_CLEAR, QA_CLOUDY = [21824, 21952, 30048], [1, 21826, 22280, 23888, 54596]


def kept(folder, flags, name="mask", values="", **options):
    flags = np.array([flags], np.uint16)
    image = write_raster(folder / "image.tif", np.ones_like(flags))
    mask = Raster(write_raster(folder / f"{name}.tif", flags, **options), mask_values=values)
    return flags[AlignedRasters.open(image, mask=mask).read().valid].tolist()


@pytest.mark.parametrize("nodata", [None, 0])
def test_scl_is_known_by_its_name(nodata, tmp_path):
    assert kept(tmp_path, range(12), "T33_SCL_20m", nodata=nodata) == [2, 4, 5, 6, 7, 11]


@pytest.mark.parametrize("nodata", [None, 1])
def test_qa_pixel_is_known_by_its_name(nodata, tmp_path):
    assert kept(tmp_path, QA_CLEAR + QA_CLOUDY, "LC08_T1_QA_PIXEL", nodata=nodata) == QA_CLEAR


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ("", [0]),
        ("not 0", [0]),
        ("0", [1, 2, 3, 4, 5, 6, 7]),
        ("1, 4 - 6", [0, 2, 3, 7]),
        ("1 7;3", [0, 2, 4, 5, 6]),
        ("bit 0", [0, 2, 4, 6]),
        ("Bits: 1-2", [0, 1]),
        ("scl", [2, 4, 5, 6, 7]),
    ],
)
def test_values_and_bits_can_be_stated(values, expected, tmp_path):
    assert kept(tmp_path, range(8), "misclassified", values) == expected


@pytest.mark.parametrize("values", ["cloud", "3, x", "5-2", "bits 99", "bits", "1.5"])
def test_mask_values_that_cannot_be_read_are_refused(values, tmp_path):
    with pytest.raises(InputError, match="MASK_VALUES"):
        kept(tmp_path, range(8), values=values)


def test_the_mask_may_be_a_named_band_of_the_image(tmp_path):
    values = np.array([[[500, 600, 700]], [[4, 9, 5]]], np.uint16)
    path = write_raster(tmp_path / "image.tif", values, names=["B4", "SCL"])
    stack = AlignedRasters.open(path, bands="B4", mask=path)
    assert stack.read().table().ravel().tolist() == [500, 700]
    assert not stack.warnings


def test_a_mask_that_leaves_nothing_is_named(scene, tmp_path):
    mask = write_raster(tmp_path / "quality.tif", np.full((60, 90), 4, np.uint8))
    (warning,) = describe_gaps(AlignedRasters.open(scene.raster, mask=mask))
    assert "“quality” leaves out nearly every cell" in warning


def test_cloudy_dates_are_sent_to_build_series(tmp_path):
    clear = np.random.default_rng(0).random((12, 50, 50)) > 0.13
    stack = AlignedRasters.open(
        write_raster(tmp_path / "dates.tif", clear.astype(np.uint8), nodata=0)
    )
    (warning,) = describe_gaps(stack)
    assert f"About {100 * (1 - clear.all(axis=0).mean()):.0f}" in warning
    assert "build_series" in warning
    missing = stack.missing(stack.grid.window)
    assert np.array_equal(missing["dates band 3"], ~clear[2])


def test_a_border_that_all_bands_share_is_no_gap(scene, tmp_path):
    scene.values[:, :30] = 0
    assert (
        describe_gaps(AlignedRasters.open(write_raster(tmp_path / "a.tif", scene.values, nodata=0)))
        == []
    )


def test_north_carolinas_band_7_and_label_rasters_are_named(real_data):
    folder = real_data / "nc_landsat"
    bands = sorted(folder.glob("lsat7*.tif"))
    (warning,) = describe_gaps(AlignedRasters.open(bands))
    assert "“lsat7_2000_70” is nodata in 26" in warning
    assert describe_gaps(AlignedRasters.open(bands[:5])) == []
    assert not any(map(doubt_about, bands))
    assert "nodata" in doubt_about(folder / "landsat96_labelled_pixels.tif")
    assert "look like classes" in doubt_about(folder / "strata.tif")


@pytest.mark.parametrize("name", ["clouds_from_SCL", "clouds_from_QA_PIXEL"])
@pytest.mark.parametrize("flags", [[0, 255], [0, 1], [0, 1, 2], [0, 0]])
def test_a_products_name_counts_only_where_the_values_fit_it(name, flags, tmp_path):
    assert kept(tmp_path, flags, name) == [flag for flag in flags if not flag]


def test_real_quality_bands_fit_their_names(real_data):
    paths = [*real_data.glob("products/**/*SCL*"), *real_data.glob("products/**/*QA_PIXEL*")]
    sources = with_quality([Source.inspect(Raster(str(path))) for path in paths])
    assert [source.bands[0].quality for source in sources] == ["SCL", "QA_PIXEL", "QA_PIXEL"]


def test_few_codes_look_like_classes_but_a_thermal_band_does_not(tmp_path):
    levels = np.random.default_rng(0).integers(0, 16, (30, 30), dtype=np.uint8)
    assert not doubt_about(write_raster(tmp_path / "heat.tif", 131 + levels))
    for codes in (1 + levels, 11 + 10 * levels):
        assert "look like classes" in doubt_about(write_raster(tmp_path / "rock.tif", codes))
