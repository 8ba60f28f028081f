"""Results never replace an input or someone else's file, and leave nothing stale behind."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from osgeo import gdal
from qgis.core import QgsProcessingException, QgsRasterLayer, QgsVectorLayer

from quick_runs import CHAINS, READ_RASTERS, TOOLS, files_in
from synthetic import read_raster, write_areas, write_raster


def is_refused(quick, key, folder, cause, **changes):
    before = files_in(folder)
    with pytest.raises(QgsProcessingException, match=cause):
        quick(key, folder, **changes)
    return files_in(folder) == before and not quick.run.log


def labels_of(layer):
    return [entry.label for entry in layer.renderer().classes()]


def other_areas(quick, folder):
    """The classes in the opposite order, under other names."""
    names = {"crop": "z", "forest": "y", "water": "x"}
    return write_areas(folder / "other.gpkg", [(wkt, names[n]) for wkt, n in quick.scene.features])


@pytest.mark.parametrize("key", [*TOOLS, *CHAINS])
def test_no_output_replaces_an_input_under_another_name(quick, key, out):
    values = [
        value[0] if isinstance(value, list) else value for value in quick.inputs(key).values()
    ]
    for source in {value for value in values if Path(str(value)).is_file()}:
        for output, path in quick.outputs(key, out, reports=True).items():
            Path(path).symlink_to(source)
            assert is_refused(quick, key, out, "is also an input", **{output: path})
            Path(path).unlink()


@pytest.mark.parametrize("key", READ_RASTERS)
def test_no_output_replaces_a_file_behind_a_vrt_behind_a_vrt(quick, key, out):
    name, source = quick.raster(key)
    for output, path in quick.outputs(key, out, reports=True).items():
        shutil.copy(source, path)
        gdal.BuildVRT(str(out / "inner.vrt"), [path])
        gdal.BuildVRT(str(out / "outer.vrt"), [str(out / "inner.vrt")])
        given = [out / "outer.vrt"] if name == "RASTERS" else out / "outer.vrt"
        assert is_refused(
            quick, key, out, f"{Path(path).name}” is also an input", **{name: given, output: path}
        ), output
        Path(path).unlink()


@pytest.mark.parametrize(("suffix", "output"), [("dbf", "OUTPUT"), ("prj", "MODEL")])
def test_no_output_replaces_a_part_of_a_shapefile(quick, out, suffix, output):
    gdal.VectorTranslate(str(out / "areas.shp"), quick.scene.areas)
    key = "extract_samples" if output == "OUTPUT" else "train_classical"
    changes = {"TRAINING": out / "areas.shp", output: out / f"areas.{suffix}"}
    assert is_refused(quick, key, out, "is also an input", **changes)


def test_a_style_does_not_replace_or_take_over_another_layers(quick, out):
    shutil.copy(quick.scene.areas, out / "areas.gpkg")
    QgsVectorLayer(str(out / "areas.gpkg")).saveNamedStyle(str(out / "areas.qml"))
    assert is_refused(quick, "classify", out, r"areas\.qml", OUTPUT=out / "areas.tif")

    gdal.Translate(str(out / "scene.img"), quick.scene.raster)
    clash = (quick, "classify", out, r"scene\.qml.*scene\.img")
    assert is_refused(*clash, RASTERS=[out / "scene.img"], OUTPUT=out / "scene.tif")
    QgsRasterLayer(str(out / "scene.img")).saveNamedStyle(str(out / "scene.qml"))
    assert is_refused(*clash, OUTPUT=out / "scene.tif")
    twins = {"OUTPUT": out / "twin.tif", "CONFIDENCE": out / "twin.tiff"}
    assert is_refused(quick, "classify", out, r"twin\.qml", **twins)


@pytest.mark.parametrize("pyramids", ["NO", "YES"], ids=["ovr", "aux"])
def test_nothing_of_an_earlier_result_survives(quick, out, pyramids):
    path = quick("train_classical", out)["OUTPUT"]
    gdal.SetThreadLocalConfigOption("USE_RRD", pyramids)
    earlier = gdal.Open(path)
    earlier.BuildOverviews("NEAREST", [2])
    earlier.GetRasterBand(1).ComputeStatistics(False)
    del earlier
    gdal.SetThreadLocalConfigOption("USE_RRD", None)

    quick("train_classical", out, TRAINING=other_areas(quick, out))
    dataset = gdal.Open(path)
    band = dataset.GetRasterBand(1)
    assert (band.GetOverviewCount(), band.GetMetadata()) == (0, {})
    assert band.GetDefaultRAT().GetValueAsString(0, 1) == "x"
    assert labels_of(QgsRasterLayer(path)) == ["x", "y", "z"]


def test_a_result_that_is_loaded_shows_the_new_map_and_leaves_it_its_own_legend(
    quick, out, project
):
    path = quick("train_classical", out)["OUTPUT"]
    layer = project.addMapLayer(QgsRasterLayer(path, "map"))
    corner = layer.extent().center()
    corner.setX(layer.extent().xMinimum() + 5)
    assert layer.dataProvider().sample(corner, 1)[0] == 1
    layer.dataProvider().bandStatistics(1)  # which GDAL saves, with the old legend, on closing

    quick("train_classical", out, TRAINING=other_areas(quick, out))
    assert layer.dataProvider().sample(corner, 1)[0] == 3
    assert (layer.name(), labels_of(layer)) == ("map", ["x", "y", "z"])
    project.clear()
    dataset = gdal.Open(path)
    assert dataset.GetRasterBand(1).GetDefaultRAT().GetValueAsString(0, 1) == "x"


def test_an_input_that_was_replaced_while_loaded_is_read_anew(quick, out, project):
    coarse = (500_000, 30, 0, 4_000_000, 0, -30)
    values = quick.scene.values[:, ::3, ::3]
    layer = project.addMapLayer(QgsRasterLayer(write_raster(out / "in.tif", values, coarse), "in"))
    given = {"RASTERS": [layer], "GRID": quick.scene.raster}
    first = read_raster(quick("classify", out, **given)["OUTPUT"])
    Path(write_raster(out / "new.tif", values[..., ::-1], coarse)).replace(out / "in.tif")
    assert np.array_equal(read_raster(quick("classify", out, **given)["OUTPUT"]), first[:, ::-1])


def test_a_raster_goes_only_to_a_geotiff_in_an_ordinary_folder(quick, out):
    with pytest.raises(QgsProcessingException, match=r"\.tif|png"):
        quick("classify", out, OUTPUT=out / "map.png")
    with pytest.raises(QgsProcessingException, match="an ordinary folder"):
        quick("classify", out, OUTPUT="/vsimem/map.tif")
    assert not files_in(out)
