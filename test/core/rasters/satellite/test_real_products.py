"""Real products, against values worked out here from their own metadata."""

import math
import re
import tarfile
import zipfile

import numpy as np
import pytest
from osgeo import gdal

import terraglass.core as tg
from made_products import SENTINEL_BANDS
from terraglass.core.rasters.masks import Mask
from terraglass.core.rasters.source import Source


def stored(path):
    return gdal.Open(str(path)).ReadAsArray().astype(float)


def assert_scene(product, wanted, clear, tmp_path, nir="nir"):
    stack = tg.Stack.open(product, indices="NDVI")
    cells, names = stack.read(), [band.label for band in stack.bands]
    tg.open_scene(product, tmp_path / "scene.vrt")
    by_gdal = stored(tmp_path / "scene.vrt")
    assert sorted(names[:-1]) == sorted(wanted) and 0.05 < clear.mean() < 0.8
    assert np.array_equal(cells.valid, clear)
    assert np.array_equal(~np.isnan(by_gdal).any(axis=0), clear)
    for name, values in wanted.items():
        for found in (cells.values, by_gdal):
            np.testing.assert_allclose(found[names.index(name)][clear], values[clear], atol=1e-6)
    total = wanted[nir] + wanted["red"]
    sound = clear & (total > 0.01)
    ndvi = np.clip((wanted[nir] - wanted["red"])[sound] / total[sound], -1, 1)
    np.testing.assert_allclose(cells.values[-1][sound], ndvi, atol=1e-4)


@pytest.mark.parametrize(
    ("name", "numbers"),
    [
        ("LT05_L2SP_090084_19980308_20200909_02_T1", (0, 1, 2, 3, 4, 5, 7)),
        ("LC08_L2SP_098084_20210503_20210508_02_T1", (1, 2, 3, 4, 5, 6, 7)),
        ("LC09_L1TP_112081_20220209_20220209_02_T1.tar", (1, 2, 3, 4, 5, 6, 7)),
    ],
)
def test_landsat(real_data, name, numbers, tmp_path):
    product, stem = real_data / "products" / name, name.removesuffix(".tar")
    if name == stem:
        text, files, sun = (product / f"{stem}_MTL.txt").read_text(), f"{product}/{stem}_SR", 1
    else:
        with tarfile.open(product) as tar:
            text = tar.extractfile(f"{stem}_MTL.txt").read().decode()
        files = f"/vsitar/{product}/{stem}"
        sun = math.sin(math.radians(float(re.search(r"SUN_ELEVATION = (\S+)", text)[1])))
    clear = stored(f"{files.removesuffix('_SR')}_QA_PIXEL.TIF").astype(int) & 0b11111 == 0
    wanted = {}
    for measure, n in zip(("coastal", "blue", "green", "red", "nir", "swir1", "swir2"), numbers):
        if n:
            values = stored(f"{files}_B{n}.TIF")
            scale, offset = (
                float(re.search(rf"REFLECTANCE_{it}_BAND_{n} = (\S+)", text)[1])
                for it in ("MULT", "ADD")
            )
            wanted[measure], clear = (values * scale + offset) / sun, clear & (values > 0)
    assert_scene(product, wanted, clear, tmp_path)


@pytest.mark.slow
def test_a_partial_sentinel_folder_of_baseline_4(real_data, tmp_path):
    (product,) = (real_data / "products").glob("S2A_MSIL2A*.SAFE")
    text = (product / "MTD_MSIL2A.xml").read_text(encoding="utf-8")
    (offset,) = set(map(float, re.findall(r'<BOA_ADD_OFFSET band_id="\d+">(-?\d+)', text)))
    divisor = float(re.search(r">(\d+)</BOA_QUANTIFICATION_VALUE", text)[1])
    codes = {"blue": "B02", "green": "B03", "red": "B04", "nir08": "B8A", "swir1": "B11"}
    codes |= {"swir2": "B12", "quality": "SCL"}
    values = {
        name: stored(next(product.rglob(f"*_{code}_60m.jp2"))) for name, code in codes.items()
    }
    clear = ~np.isin(values.pop("quality"), [0, 1, 3, 8, 9, 10]) & np.all(
        [*values.values()], axis=0
    )
    wanted = {name: (plane + offset) / divisor for name, plane in values.items()}
    assert_scene(product, wanted, clear, tmp_path, "nir08")


def test_a_sentinel_zip_of_level_1(real_data, tmp_path):
    (product,) = (real_data / "products").glob("S2A_MSIL1C*.zip")
    with zipfile.ZipFile(product) as archive:
        members = {name[-7:-4]: name for name in archive.namelist() if name.endswith(".jp2")}
        text = archive.read(f"{product.stem}.SAFE/MTD_MSIL1C.xml").decode()
    divisor = float(re.search(r">(\d+)</QUANTIFICATION_VALUE", text)[1])
    codes = {SENTINEL_BANDS[it][0]: it for it in SENTINEL_BANDS.keys() - {"B01", "B09", "B10"}}
    wanted = {n: stored(f"/vsizip/{product}/{members[c]}") / divisor for n, c in codes.items()}
    assert_scene(product, wanted, np.all([*wanted.values()], axis=0), tmp_path)


def test_fmask_leaves_out_bits_1_to_3(real_data):
    (path,) = (real_data / "products").glob("HLS*Fmask.tif")
    source = Source.inspect(tg.Raster.of(path))
    masked = Mask(source, source.grid).read(source.grid.window, source.grid.window.shape)
    assert np.array_equal(masked, stored(path).astype(int) & 0b1110 != 0)
    assert 0.05 < masked.mean() < 0.5
