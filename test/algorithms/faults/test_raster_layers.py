"""Rasters as QGIS shows them: with what their layers' properties add, and in any container."""

import zipfile

import numpy as np
import pytest
from osgeo import gdal
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsProcessingException,
    QgsRasterLayer,
    QgsRasterRange,
)

from quick_runs import APPLY_MODELS, CHAINS, READ_RASTERS, TOOLS, TRAINERS, contents
from synthetic import CELL, NORTH, TRANSFORM, UTM, WEST, nodata_of, read_raster, write_raster

ODD = 'l\'été "50%s" & 森林 (1)'
HOLE = np.s_[..., 5:7, 4:40]  # across a training area


def given(quick, key, raster):
    name, _ = quick.raster(key)
    return {name: [raster] if name == "RASTERS" else raster}


def mapped(quick, out, *rasters, **changes):
    result = quick("train_classical", out, RASTERS=list(rasters), **changes)
    return read_raster(result["OUTPUT"])


def test_every_algorithm_has_a_quick_run(provider):
    assert {algorithm.name() for algorithm in provider.algorithms()} == {*TOOLS, *CHAINS}


@pytest.mark.parametrize("key", TRAINERS)
def test_every_trainer_maps_the_scene(quick, key, out):
    result = quick(key, out, EPOCHS=10)
    assert np.mean(read_raster(result["OUTPUT"]) == quick.scene.truth) > 0.99


@pytest.mark.parametrize("key", READ_RASTERS)
def test_a_crs_and_nodata_set_on_the_layer_count_as_the_files_own_on_any_path(quick, key, tmp_path):
    _, path = quick.raster(key)
    values, name = read_raster(path), path.rpartition("/")[2]
    values[HOLE] = 99
    (tmp_path / ODD).mkdir()
    tidy = write_raster(tmp_path / name, values, nodata=99)
    layer = QgsRasterLayer(
        write_raster(tmp_path / ODD / f"{ODD}.tif", values, epsg=3035), name[:-4]
    )
    layer.setCrs(QgsCoordinateReferenceSystem(f"EPSG:{UTM}"))
    for band in range(1, layer.bandCount() + 1):
        layer.dataProvider().setUserNoDataValue(band, [QgsRasterRange(99, 99)])

    expected = quick(key, tmp_path / "tidy", **given(quick, key, tidy))
    found = quick(key, tmp_path / ODD / ODD, **given(quick, key, layer))

    assert contents(found) == contents(expected)
    if key in (*TRAINERS, *APPLY_MODELS):
        for result in (path for path in found.values() if str(path).endswith(".tif")):
            np.testing.assert_array_equal(read_raster(result)[HOLE], nodata_of(result))


def test_nodata_that_the_layer_switches_off_is_a_value(quick, out):
    layer = QgsRasterLayer(write_raster(out / "truth.tif", quick.scene.truth * 1.0, nodata=3))
    layer.dataProvider().setUseSourceNoDataValue(1, False)
    assert np.array_equal(mapped(quick, out, layer), quick.scene.truth)


def test_a_packed_copy_gives_the_same_map_and_its_layers_nodata_is_in_shown_units(quick, out):
    stored = quick.scene.values * 2 + 100
    stored[HOLE] = 110
    path = write_raster(out / "stored.tif", stored)
    gdal.Translate(str(out / "packed.tif"), path, options="-a_scale 0.5 -a_offset -50")
    layer = QgsRasterLayer(str(out / "packed.tif"), "packed")
    layer.dataProvider().setUserNoDataValue(2, [QgsRasterRange(5, 5)])

    expected = read_raster(quick("classify", out)["OUTPUT"])
    expected[HOLE] = 0
    assert np.array_equal(read_raster(quick("classify", out, RASTERS=[layer])["OUTPUT"]), expected)


@pytest.mark.parametrize("container", ["geopackage", "netcdf", "zip", "cog", "no extension"])
def test_sub_layers_and_other_containers_give_the_same_map(quick, out, container):
    values = quick.scene.values[3].astype(np.float32)
    wanted = write_raster(out / "wanted.tif", np.stack([np.ones_like(values), values]))
    path = str(out / "both")
    if container == "geopackage":
        for band in (1, 2):
            options = f"-of GPKG -b {band} -co APPEND_SUBDATASET=YES -co RASTER_TABLE=t{band}"
            gdal.Translate(f"{path}.gpkg", wanted, options=options)
        uri = f"GPKG:{path}.gpkg:t2"
    elif container == "netcdf":
        gdal.Translate(f"{path}.nc", wanted, format="netCDF")
        uri = f'NETCDF:"{path}.nc":Band2'
    elif container == "zip":
        uri = f"/vsizip/{path}.zip/inside.tif"
        with zipfile.ZipFile(f"{path}.zip", "w") as archive:
            archive.write(wanted, "inside.tif")
    else:
        uri = f"{path}.dat" if container == "cog" else path
        gdal.Translate(uri, wanted, format="COG" if container == "cog" else "HFA")

    assert np.array_equal(mapped(quick, out, QgsRasterLayer(uri, "layer")), quick.scene.truth)


def test_a_layers_open_options_are_honoured(quick, out):
    misplaced = (WEST + 30 * CELL, *TRANSFORM[1:])
    path = write_raster(out / "moved.tif", quick.scene.values, misplaced)
    (out / "moved.tfw").write_text(f"{CELL}\n0\n0\n{-CELL}\n{WEST + 5}\n{NORTH - 5}\n")
    layer = QgsRasterLayer(f"{path}|option:GEOREF_SOURCES=WORLDFILE,INTERNAL", "moved")

    assert layer.extent().xMinimum() == WEST
    assert np.array_equal(mapped(quick, out, layer), quick.scene.truth)
    assert gdal.Open(str(out / "output.tif")).GetGeoTransform() == TRANSFORM


@pytest.mark.parametrize("key", READ_RASTERS)
def test_tiles_of_pictures_are_refused_with_the_way_to_export_them(quick, key, out):
    tiles = QgsRasterLayer(f"type=xyz&url=file://{out}/{{z}}/{{x}}/{{y}}.png", "Street map", "wms")
    with pytest.raises(QgsProcessingException, match=r"“Street map” holds pictures.*Export"):
        quick(key, out, **given(quick, key, tiles))


@pytest.mark.parametrize("key", [key for key in READ_RASTERS if key != "export_map_algebra"])
def test_a_truncated_raster_is_named_and_gives_no_file(quick, key, tmp_path, out):
    path = tmp_path / "short.tif"
    gdal.Translate(str(path), quick.raster(key)[1], options="-co BLOCKYSIZE=4")
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(QgsProcessingException, match=r"“short” cannot be read.*cut short"):
        quick(key, out, **given(quick, key, str(path)))
    assert not list(out.iterdir())


@pytest.mark.parametrize("form", ["NC", "NC2", "NC4"])
def test_half_a_download_of_a_netcdf_is_refused(quick, tmp_path, out, form):
    path = tmp_path / "half.nc"
    gdal.Translate(str(path), quick.scene.raster, options=f"-ot Float32 -co FORMAT={form}")
    layer = QgsRasterLayer(f'NETCDF:"{path}":Band4', "half")
    assert np.array_equal(mapped(quick, out, layer), quick.scene.truth)
    (tmp_path / "short.nc").write_bytes(path.read_bytes()[:-9000])
    short = QgsRasterLayer(f'NETCDF:"{tmp_path}/short.nc":Band4', "half")
    with pytest.raises(QgsProcessingException, match=r"“half” (is cut short|cannot be opened)"):
        mapped(quick, out, short)


def test_a_mosaic_that_has_lost_a_tile_is_refused(quick, tmp_path, out):
    halves = [str(tmp_path / f"{side}.tif") for side in ("west", "east")]
    for half, column in zip(halves, (0, 45)):
        gdal.Translate(half, quick.scene.raster, srcWin=[column, 0, 45, 60])
    gdal.BuildVRT(str(tmp_path / "mosaic.vrt"), halves)
    layer = QgsRasterLayer(str(tmp_path / "mosaic.vrt"), "mosaic")
    gdal.Unlink(halves[1])
    for _ in range(2):  # GDAL remembers a source that failed
        with pytest.raises(QgsProcessingException, match="“mosaic” cannot be read"):
            quick("classify", out, RASTERS=[layer])


def test_layers_of_one_name_stay_apart(quick, out, project):
    layers = [
        QgsRasterLayer(write_raster(out / f"{index}.tif", plane), "OUTPUT")
        for index, plane in enumerate(quick.scene.values)
    ]
    project.addMapLayers(layers)
    assert np.array_equal(mapped(quick, out, *layers), quick.scene.truth)

    model = {"MODEL": out / "model.tgmodel"}
    again = quick("classify", out, RASTERS=[layer.id() for layer in layers], **model)
    assert np.array_equal(read_raster(again["OUTPUT"]), quick.scene.truth)
    with pytest.raises(QgsProcessingException, match="another order"):
        quick("classify", out, RASTERS=layers[::-1], **model)


@pytest.mark.parametrize("key", APPLY_MODELS)
def test_every_tool_refuses_other_units_and_missing_bands(quick, key, tmp_path, out):
    values = quick.scene.values
    for bands, cause in ((values / 1e4, "trained on 3\\d\\d to"), (values[:3], "expects 4 bands")):
        with pytest.raises(QgsProcessingException, match=cause):
            quick(key, out, RASTERS=[write_raster(tmp_path / f"{len(bands)}.tif", bands)])


def test_a_colour_table_is_not_expanded_and_its_codes_are_not_blended(quick, out):
    coarse = (WEST, 3 * CELL, 0, NORTH, 0, -3 * CELL)
    codes = np.array([0, 200, 7, 90], np.uint8)[quick.scene.truth[::3, ::3]]
    dataset = gdal.Open(write_raster(out / "geology.tif", codes, coarse), gdal.GA_Update)
    colours = gdal.ColorTable()
    colours.CreateColorRamp(0, (0, 0, 0), 255, (255, 128, 0))
    dataset.GetRasterBand(1).SetColorTable(colours)
    del dataset
    flat = write_raster(out / "flat.tif", np.ones((60, 90), np.uint8))

    found = mapped(quick, out, flat, CATEGORICAL=[out / "geology.tif"], METHOD="Nearest means")
    assert np.array_equal(found, quick.scene.truth[::3, ::3].repeat(3, 0).repeat(3, 1))
    with pytest.raises(QgsProcessingException, match="“geology” has a colour table"):
        mapped(quick, out, flat, out / "geology.tif")


def test_rasters_in_other_grids_are_aligned_and_those_elsewhere_are_named(quick, out):
    degrees = str(out / "degrees.tif")
    gdal.Warp(degrees, quick.scene.raster, dstSRS="EPSG:4326", width=400, dstNodata=0)
    found = mapped(quick, out, degrees, GRID=quick.scene.raster)
    assert np.mean(found == quick.scene.truth) > 0.95
    assert "The grid is that of “bands”" in quick.run.log

    far = write_raster(out / "far.tif", quick.scene.values, epsg=UTM + 3)
    with pytest.raises(QgsProcessingException, match="“bands” and “far” do not overlap"):
        mapped(quick, out, quick.scene.raster, far)


def test_without_a_crs_coordinates_are_taken_as_they_are(quick, out):
    bare = write_raster(out / "bare.tif", quick.scene.values, epsg=None)
    assert np.array_equal(mapped(quick, out, bare), quick.scene.truth)
    assert "No CRS is set for “bare”" in quick.run.log


@pytest.mark.parametrize("extent", ["here", "0,1,0,1", "0,inf,0,nan", f"{WEST},{WEST},0,0"])
def test_an_extent_that_holds_no_cell_is_refused(quick, out, extent):
    with pytest.raises(QgsProcessingException, match=r"(?i)extent") as raised:
        quick("classify", out, EXTENT=extent)
    assert "Traceback" not in str(raised.value)


def test_names_in_an_old_encoding_do_no_harm(quick, out):
    path = write_raster(out / "old.tif", quick.scene.truth.astype(np.uint8))
    both = write_raster(out / "two.tif", quick.scene.values[2:], names=["rXt", "nir"])
    (out / "old.tif.aux.xml").write_bytes(
        b'<PAMDataset><PAMRasterBand band="1"><GDALRasterAttributeTable>'
        b'<FieldDefn index="0"><Name>Value</Name><Type>0</Type><Usage>5</Usage></FieldDefn>'
        b'<FieldDefn index="1"><Name>Class</Name><Type>2</Type><Usage>2</Usage></FieldDefn>'
        b'<Row index="0"><F>1</F><F>Gr\xfcnland</F></Row>'
        b'<Row index="1"><F>2</F><F>Wald</F></Row><Row index="2"><F>3</F><F>See</F></Row>'
        b"</GDALRasterAttributeTable></PAMRasterBand></PAMDataset>"
    )
    (out / "two.tif").write_bytes((out / "two.tif").read_bytes().replace(b"rXt", b"r\xf6t"))

    assert np.array_equal(mapped(quick, out, both, path), quick.scene.truth)
    lumped = QgsRasterLayer(quick("lump", out, INPUT=path)["OUTPUT"])
    assert lumped.renderer().classes()[0].label in ("Grünland", "Gr\ufffdnland")  # as GDAL gives it
