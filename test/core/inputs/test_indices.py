import numpy as np
import pytest
from osgeo import gdal

import terraglass.core as tg
from synthetic import NORTH, WEST, write_raster
from terraglass.core.base.errors import InputError
from terraglass.core.inputs.stack import available_indices

LEAF = {"blue": 0.04, "green": 0.08, "red": 0.05, "rededge": 0.15, "nir": 0.45}
LEAF |= {"swir1": 0.2, "swir2": 0.1}
NDVI, EVI = 0.8, 1 / 1.45
VISIBLE_AND_NIR = [0.04, 0.08, 0.05, 0.45]


@pytest.fixture
def image(tmp_path):
    def write(name, values, names=(), dtype="f4"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        planes = np.reshape(values, (-1, 1, 1)) * np.ones((3, 3))
        planes = planes.round() if dtype == "u2" else planes
        transform = (WEST, 30, 0, NORTH, 0, -30)
        return write_raster(tmp_path / f"{name}.tif", planes.astype(dtype), transform, names=names)

    return write


def derived(rasters, indices, **options):
    stack = tg.Stack.open(rasters, indices=indices, **options)
    cells, first = stack.read(), len(stack.rasters.bands)
    assert cells.valid.all()
    return {b.name: v for b, v in zip(stack.bands[first:], cells.values[first:, 0, 0].tolist())}


def test_every_known_index_has_its_published_value(image):
    path = image("leaf", list(LEAF.values()), list(LEAF))
    expected = {"NDVI": NDVI, "EVI": EVI, "EVI2": 1 / 1.57, "SAVI": 0.6, "MSAVI": 0.629844}
    expected |= {"GNDVI": 37 / 53, "NDRE": 0.5, "NDWI": -37 / 53, "MNDWI": -3 / 7, "NDMI": 5 / 13}
    expected |= {"NDBI": -5 / 13, "NBR": 7 / 11, "NBR2": 1 / 3, "NDSI": -3 / 7, "BSI": -12 / 37}
    expected |= {"NGRDI": 3 / 13, "GLI": 0.28}
    assert derived([path], available_indices(tg.Stack.open(path))) == pytest.approx(expected, 1e-5)


@pytest.mark.parametrize(
    ("red", "nir"),
    [
        ("T33UUP_20200612T100031_B04_10m", "T33UUP_20200612T100031_B08_10m"),
        ("LC08_L1TP_190026_20200612_02_T1_B4", "LC08_L1TP_190026_20200612_02_T1_B5"),
        ("LE07_L1TP_190026_20020612_02_T1_B3", "LE07_L1TP_190026_20020612_02_T1_B4"),
        ("LT52240631988227CUB02_B3", "LT52240631988227CUB02_B4"),
        ("lsat7_2000_30", "lsat7_2000_40"),
        ("HLS.L30.T33UUP.2020164T095021.v2.0.B04", "HLS.L30.T33UUP.2020164T095021.v2.0.B05"),
        ("T33UUP_20200612T100031_B04_20m", "T33UUP_20200612T100031_B8A_20m"),
        ("flight_red", "flight_NIR"),
        ("red_2020-06-12", "nir_2020-06-12"),
    ],
)
def test_roles_come_from_file_names(image, red, nir):
    rasters = [tg.Raster(image(nir, 0.45), "renamed"), image("dem", 300), image(red, 0.05)]
    assert derived(rasters, "ndvi") == pytest.approx({"NDVI": NDVI})


@pytest.mark.parametrize(
    ("name", "names"),
    [
        ("stack", ["Blue", "Green", "Red", "Near infrared"]),
        ("stack", ["490 nm", "560 nm", "0.665 µm", "842nm"]),
        ("sentinel2", ["B2", "B3", "B4", "B8"]),
        ("landsat8", ["SR_B2", "SR_B3", "SR_B4", "SR_B5"]),
        ("landsat_5", ["B1", "B2", "B3", "B4"]),
    ],
)
def test_roles_come_from_descriptions(image, name, names):
    found = derived([image(name, VISIBLE_AND_NIR, names)], "NDVI; EVI")
    assert found == pytest.approx({"NDVI": NDVI, "EVI": EVI})


def test_the_band_nearest_to_a_wavelength_takes_its_role(image):
    path = image("cube", [0.3, 0.05, 0.3, 0.3, 0.45])
    dataset = gdal.Open(path, gdal.GA_Update)
    for number, length in enumerate([640, 668, 689, 780, 850], start=1):
        dataset.GetRasterBand(number).SetMetadataItem("wavelength", str(length))
    del dataset
    assert derived([path], "NDVI") == pytest.approx({"NDVI": NDVI})


def test_a_photograph_is_known_by_its_name(image):
    assert derived([image("town_CIR", [180, 20, 60])], "NDVI") == pytest.approx({"NDVI": NDVI})
    assert derived([image("naip", [20, 60, 9, 180])], "NDVI") == pytest.approx({"NDVI": NDVI})


@pytest.mark.parametrize(
    ("name", "names"),
    [
        ("stack", ["B2", "B3", "B4", "B5"]),
        ("landsat8", ()),
        ("red_river", ()),
        ("landsat_5", ["Band 1", "Band 2", "Band 3", "Band 4"]),
        ("a", ["b1", "b2", "far red", "infra-red"]),
    ],
)
def test_ambiguous_bands_are_asked_for(image, name, names):
    path = image(name, VISIBLE_AND_NIR, names)
    assert available_indices(tg.Stack.open(path)) == []
    with pytest.raises(InputError, match=r"which band is nir and which is red.*BAND_ROLES"):
        derived([path], "NDVI")
    assert derived([path], "NDVI", band_roles="red=3, NIR = 4") == pytest.approx({"NDVI": NDVI})


def test_a_stated_sensor_gives_roles_by_number_or_by_position(image):
    numbered = image("a", VISIBLE_AND_NIR, ["B2", "B3", "B4", "B5"])
    apart = [image(f"file{n}", value) for n, value in enumerate(VISIBLE_AND_NIR)]
    for rasters, sensor in [([numbered], "Landsat 8"), (apart, "sentinel-2")]:
        assert derived(rasters, "NDVI", band_roles=sensor) == pytest.approx({"NDVI": NDVI})


def test_each_date_gets_its_own_index(image):
    dates = [image("may", [1, 3], ["red", "nir"]), image("july", [1, 9], ["red", "nir"])]
    assert derived(dates, "NDVI") == pytest.approx({"NDVI may": 0.5, "NDVI july": 0.8})


@pytest.mark.parametrize(
    ("name", "names", "scale", "offset", "roles"),
    [
        ("sentinel2", "B2 B3 B4 B8", 1e-4, 0, ""),
        ("S2A_MSIL2A_20230612T100031_N0509_R122_T33UUP/s2", "B2 B3 B4 B8", 1e-4, -0.1, ""),
        ("sentinel2", "B2 B3 B4 B8", 1e-4, -0.1, "offset = -0.1"),
        ("landsat9", "SR_B2 SR_B3 SR_B4 SR_B5", 2.75e-5, -0.2, ""),
        ("drone", "blue green red nir", 1e-3, 0, "scale=0.001"),
    ],
)
def test_scaled_integers_become_reflectance(image, name, names, scale, offset, roles):
    path = image(name, (np.array(VISIBLE_AND_NIR) - offset) / scale, names.split(), "u2")
    found = derived([path], "NDVI, EVI", band_roles=roles)
    assert found == pytest.approx({"NDVI": NDVI, "EVI": EVI}, 1e-3)


def test_an_unknown_scale_or_offset_is_asked_for_where_it_matters(image):
    drone = image("drone", [400, 800, 500, 4500], ["blue", "green", "red", "nir"], "u2")
    assert derived([drone], "NDVI") == pytest.approx({"NDVI": NDVI})
    assert "SAVI" not in available_indices(tg.Stack.open(drone))
    with pytest.raises(InputError, match=r"SAVI needs reflectance.*scale = 0.0001"):
        derived([drone], "SAVI")
    bright = image("s2", [1400, 1800, 1500, 5500], ["B2", "B3", "B4", "B8"], "u2")
    for index in ("EVI", "NDVI"):
        with pytest.raises(InputError, match=r"offset = -0.1"):
            derived([bright], index)


def test_formulas_name_bands_by_the_sensors_numbers_before_positions(image):
    named, plain = image("s2", [2, 3, 4, 8], ["B02", "B03", "B04", "B08"]), image("a b", [5, 7])
    text = 'ratio = B4 / B3, m = max(band1, "a b@2"); "a b band 1" - B8'
    expected = {"ratio": 4 / 3, "m": 7, '"a b band 1" - B8': -3}
    assert derived([named, plain], text) == pytest.approx(expected)
    assert derived([plain], "d = b2 - B1") == {"d": 2}
    with pytest.raises(InputError, match=r"r = B4 / ►B1.*no band is “B1”"):
        derived([named], "r = B4 / B1")


def test_unsigned_bands_do_not_wrap_and_zero_makes_no_hole(image):
    path = image("a", [0, 0, 9], ["red", "nir", "other"], "u2")
    assert derived([path], "NDVI, d = red - other") == {"NDVI": 0, "d": -9}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"indices": "NVDI"}, "no index “NVDI”"),
        ({"indices": "a = 1 + 2"}, "at least one band"),
        ({"indices": "a = red, a = nir"}, "Two derived inputs"),
        ({"indices": "x = red"}, "coordinate"),
        ({"indices": "a = band1", "bands": "2"}, "BANDS leaves it out"),
        ({"indices": "NDVI", "band_roles": "purple = 1"}, "no role “purple”"),
        ({"indices": "NDVI", "band_roles": "SPOT"}, "does not know “SPOT”"),
        ({"indices": "NDVI", "band_roles": "red = 9"}, "no band “9”"),
        ({"indices": "NDVI", "band_roles": "scale = nan"}, "needs a number"),
    ],
)
def test_bad_requests_name_their_cause(image, options, message):
    with pytest.raises(InputError, match=message):
        tg.Stack.open(image("a", [1, 3], ["red", "nir"]), **options)
