"""A raster holds categories where it names them, and a model finds them by those names."""

import json

import numpy as np
import pytest
from osgeo import gdal

import terraglass.core as tg
from awkward_files import write_categories
from synthetic import read_raster, write_raster
from terraglass.core.base.errors import AmbiguousInputError
from terraglass.core.rasters.aligned import AlignedRasters
from terraglass.core.rasters.source import Raster, Source
from terraglass.core.rasters.stored_legend import stored_styles

CODES = np.tile(np.array([1, 2, 3], np.uint8), (4, 2))
ROCKS = {1: "granite", 2: "basalt", 3: "chalk"}


def kinds(*rasters, **options):
    return [band.kind.value for band in tg.Stack.open(rasters, **options).bands]


@pytest.mark.parametrize("store", ["names", "table", "style"])
def test_named_values_are_categories_unless_the_user_says_otherwise(store, tmp_path):
    path = write_categories(tmp_path / "rock.tif", CODES, ROCKS, store)
    (band,) = AlignedRasters.open(path).bands
    assert (band.kind, dict(band.categories)) == (tg.Kind.CATEGORICAL, ROCKS)
    assert kinds(Raster(path, kind=tg.Kind.CONTINUOUS)) == ["continuous"]
    assert kinds(path, bands="rock:continuous") == ["continuous"]


@pytest.mark.parametrize(
    ("names", "store", "cause"),
    [(ROCKS, "colours", "has a colour table"), ({3: "cloud"}, "names", "names some")],
)
def test_colours_or_a_few_named_flags_are_asked_about(names, store, cause, tmp_path):
    path = write_categories(tmp_path / "rock.tif", CODES, names, store)
    with pytest.raises(AmbiguousInputError, match=f"“rock” {cause}.*CATEGORICAL.*MEASURED"):
        AlignedRasters.open(path)
    assert kinds(Raster(path, kind=tg.Kind.CATEGORICAL)) == ["categorical"]
    assert kinds(write_raster(tmp_path / "b.tif", CODES), path, bands="1") == ["continuous"]
    assert kinds(path, terrain=path)[0] == "continuous"


def test_few_plain_numbers_grey_colours_and_named_ranges_are_measurements(tmp_path):
    plain, grey, ranged = (write_raster(tmp_path / f"{name}.tif", CODES) for name in "abc")
    colours, table = gdal.ColorTable(), gdal.RasterAttributeTable()
    colours.CreateColorRamp(0, (0, 0, 0), 255, (255, 255, 255))
    table.CreateColumn("From", gdal.GFT_Real, gdal.GFU_Min)
    table.CreateColumn("Class", gdal.GFT_String, gdal.GFU_Name)
    for row, name in enumerate(["low", "middle", "high", "top"]):
        table.SetValueAsString(row, 1, name)
    first, second = (gdal.Open(path, gdal.GA_Update) for path in (grey, ranged))
    first.GetRasterBand(1).SetColorTable(colours)
    second.GetRasterBand(1).SetDefaultRAT(table)
    del first, second
    assert kinds(plain, grey, ranged) == ["continuous"] * 3


@pytest.fixture
def model(scene):
    """A model that maps the scene from its geology alone."""
    stack = tg.Stack.open(write_categories(scene.folder / "rock.tif", scene.truth, ROCKS))
    samples = tg.sample_areas(stack, tg.read_areas(scene.areas, "class", stack.grid.crs))
    return tg.train(tg.Classical(), samples, folds=0).model


def test_a_stored_model_finds_its_categories_under_other_codes(model, scene, tmp_path):
    codes, names = np.array([0, 3, 7, 1])[scene.truth], {3: "Granite", 7: "basalt", 1: "chalk "}
    other = write_categories(tmp_path / "other.tif", codes, names)
    tg.save_model(model, tmp_path / "rock.tgmodel")
    tg.classify(tg.load_model(tmp_path / "rock.tgmodel"), other, tmp_path / "map.tif")
    assert np.array_equal(read_raster(tmp_path / "map.tif"), scene.truth)


def test_new_and_unnamed_categories_pass_for_no_known_one_on_any_machine(model, tmp_path):
    codes = np.array([[1, 2, 3]], np.uint8)
    other = write_categories(tmp_path / "other.tif", codes, {1: "chalk", 2: "peat"})
    raster = tg.open_inputs(model, other, check=False).rasters.sources[0].raster
    arrived = Source.inspect(Raster.from_json(json.loads(json.dumps(raster.as_json()))))
    chalk, *unknown = AlignedRasters([arrived], {0: tg.Kind.CATEGORICAL}).read().values.ravel()
    assert chalk == 3
    assert len(set(unknown) - set(ROCKS)) == 2


def test_categories_without_a_name_in_common_are_asked_about(model, scene, tmp_path):
    names = {1: "Granit", 2: "Basaltgestein", 3: "Kreide"}
    other = write_categories(tmp_path / "other.tif", scene.truth, names)
    with pytest.raises(AmbiguousInputError, match=r"Kreide.*chalk.*CHECK_INPUTS"):
        tg.open_inputs(model, other)
    assert np.array_equal(tg.open_inputs(model, other, check=False).read().values[0], scene.truth)


@pytest.mark.parametrize("store", ["names", "table", "style"])
def test_a_class_map_has_the_names_that_its_file_stores(store, tmp_path):
    styles = stored_styles(Raster(write_categories(tmp_path / "rock.tif", CODES, ROCKS, store)))
    assert {code: name for code, (name, _) in styles.items() if name} == ROCKS
