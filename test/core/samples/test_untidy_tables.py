"""Tables and label rasters as people make them, each beside a rightful one that resembles it."""

import numpy as np
import pytest
from osgeo import gdal

from synthetic import box, write_areas, write_raster
from terraglass import core as tg
from terraglass.core.base.errors import AmbiguousInputError
from terraglass.core.base.staging import Staging
from terraglass.core.rasters import undeclared
from terraglass.core.samples.from_areas import extract_areas
from terraglass.core.samples.options import SamplingOptions
from terraglass.core.samples.vector_file import VectorFile

QUIET = tg.Progress().quiet()
PLOTS = "class,depth,slope\noak,0.5,12\noak,1.25,7\nash,2,3\nash,2.5,30\n"


@pytest.fixture
def read(tmp_path):
    def read(text, *arguments, **options):
        (tmp_path / "table.csv").write_text(text, encoding="utf-8")
        return tg.read_samples(tmp_path / "table.csv", *arguments, progress=QUIET, **options)

    return read


def as_csv(**columns):
    rows = zip(*columns.values())
    return "\n".join(",".join(map(str, row)) for row in [columns, *rows])


def names(samples):
    return [band.name for band in samples.bands]


@pytest.fixture
def cells():
    """The 25 cells of each of 60 polygons. Their labels are random, and so are their values."""
    generator, polygon = np.random.default_rng(1), np.repeat(np.arange(60), 25)
    corners = np.array(np.divmod(generator.choice(900, 60, replace=False), 30)) * 90
    x, y = corners[:, polygon] + 10 * np.tile(np.indices((5, 5)).reshape(2, -1), 60)
    a, b = generator.normal(size=(2, 60))[:, polygon] + generator.normal(0, 0.001, (2, 1500))
    table = {"class": generator.integers(2, size=60)[polygon], "a": a, "b": b}
    return table, polygon, x + 500_000, y + 4_000_000


@pytest.fixture(
    params=["xcoord ycoord", "X_COORD Y_COORD", "UTM_E UTM_N", "ID", "PolyID", "ID xcoord ycoord"]
)
def polygon_samples(request, read, cells):
    """The cells as samples, from a table in which these fields tell the polygons apart."""
    (table, polygon, x, y), fields = cells, request.param.split()
    given = {1: [polygon], 2: [x, y], 3: [polygon, x, y]}[len(fields)]
    return read(as_csv(**table, **dict(zip(fields, given))))


def test_the_cells_of_a_polygon_are_held_out_together(polygon_samples, cells):
    assert names(polygon_samples) == ["a", "b"]
    assert len(set(zip(cells[1], polygon_samples.groups))) == 60


@pytest.mark.slow
def test_random_labels_of_polygons_score_near_chance(polygon_samples):
    assert tg.train(tg.LVQ(), polygon_samples, progress=QUIET).validation.scores.overall < 0.68


def test_every_pair_of_coordinates_is_left_out_but_not_gradients(read, cells):
    table, _, x, y = cells
    places = {"x": x, "y": y, "decimalLongitude": x / 1e5, "decimalLatitude": y / 1e5}
    samples = read(as_csv(**table, **places, slope_x=x % 7, slope_y=y % 7))
    assert names(samples) == ["a", "b", "slope_x", "slope_y"]


def test_a_survey_on_a_lattice_is_still_cut_into_blocks(read):
    x, y = np.indices((24, 24)).reshape(2, -1)
    samples = read(as_csv(**{"class": x % 2}, a=x * y % 7, x=100 * x, y=100 * y))
    assert np.bincount(samples.groups).tolist() == [9] * 64


def test_ids_of_rows_of_classes_and_of_a_few_categories_are_no_groups(read, cells):
    table = cells[0]
    ids = {"id": np.arange(1500), "class_id": table["class"] + 1, "soil_id": np.arange(1500) % 4}
    assert read(as_csv(**table, **ids)).group_noun == "row"


def test_a_site_with_several_labels_is_a_group(read):
    rows = np.arange(60)
    samples = read(as_csv(value=rows * 7 % 11, a=rows % 9, site_id=rows // 5), kind="quantity")
    assert samples.groups.tolist() == (rows // 5).tolist()


COMMAS = "class;height;ndvi\noak;1.398;0,5\nash;987;0,25\n"


def test_a_point_beside_decimal_commas_is_asked_about(read):
    with pytest.raises(AmbiguousInputError, match=r"“1\.398” in row 1.*DECIMAL_MARK"):
        read(COMMAS)
    assert read(COMMAS, decimal_mark=",").values.tolist() == [[1398, 0.5], [987, 0.25]]
    assert read(COMMAS, decimal_mark=".").values.tolist() == [[1.398, 0.5], [987, 0.25]]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (COMMAS.replace("987", "987,5"), 1398),
        (COMMAS.replace("987", "0.9"), 1.398),
        (COMMAS.replace(",", "."), 1.398),
        (COMMAS.replace(".", ","), 1.398),
    ],
)
def test_numbers_that_show_their_decimal_mark_need_no_question(read, text, expected):
    assert read(text).values[0].tolist() == [expected, 0.5]


@pytest.mark.parametrize(
    "tail", ["Summe,6.25,52", ",6.25,52", "Total,,52", "Total,6.25,52\nMean,1.56,13\nSD,0.9,12\n,,"]
)
def test_last_rows_of_totals_are_no_samples(read, tail):
    samples = read(PLOTS + tail)
    assert (len(samples), samples.legend.names, samples.notes) == (4, ["ash", "oak"], ())
    depths = read(PLOTS + tail, "depth", kind="quantity").labels
    assert depths.tolist() == [0.5, 1.25, 2, 2.5]


@pytest.mark.parametrize("tail", ["ash,6.25,52", "elm,6.25,9", "elm,0,0", "SD,1,2"])
def test_a_last_row_that_only_resembles_a_total_is_a_sample(read, tail):
    assert len(read(PLOTS + tail)) == 5


SPECTRA = (
    "class,450,550.5,650\noak,0.1,0.2,0.3\noak,0.3,0.2,0.1\nash,0.2,0.4,0.3\nash,0.1,0.4,0.5\n"
)


@pytest.mark.parametrize("title", ["", "My spectra,,,\n,,,\n"])
@pytest.mark.parametrize("target", ["Class", "field_1"])
def test_wavelengths_may_be_the_header(read, title, target):
    samples = read(title + SPECTRA, "My spectra" if title and target == "field_1" else target)
    assert (names(samples), samples.legend.names) == (["450", "550.5", "650"], ["ash", "oak"])
    assert samples.values[0].tolist() == [0.1, 0.2, 0.3]


@pytest.mark.parametrize(("title", "target"), [("", "Field_1"), ("My spectra,,,\n", "my spectra")])
def test_the_header_is_found_whatever_the_case_of_the_target_field(read, title, target):
    samples = read(title + SPECTRA, target)
    assert (names(samples), samples.legend.names) == (["450", "550.5", "650"], ["ash", "oak"])


def test_a_table_without_a_header_keeps_its_first_row(read):
    samples = read(SPECTRA.split("\n", 1)[1], "field_1", "field_2, field_3")
    assert samples.values[:, 0].tolist() == [0.1, 0.3, 0.2, 0.1]


def test_dates_are_no_inputs_but_days_of_the_year_and_like_numbers_are(read):
    days = np.array([44321, 44350, 44322, 44400])
    columns = {"Date": days, "survey_date": 20210500 + days % 28, "bud_date": days - 44200}
    samples = read(as_csv(**{"class": "aabb"}, **columns, ST_B10=days))
    assert names(samples) == ["bud_date", "ST_B10"]


@pytest.mark.parametrize("fill", [-999, -9999, -32767])
def test_fills_are_no_values_in_a_table_or_a_label_raster(read, stack, tmp_path, fill):
    table = read(as_csv(value=[3, fill, 4, 8, 6], a=[5, 7, fill, 2, 9]), kind="quantity")
    assert (table.labels.tolist(), table.values.ravel().tolist()) == ([3, 8, 6], [5, 2, 9])
    values = np.arange(4000, dtype=np.float32).reshape(50, 80) % 90
    values[:10] = fill
    samples = tg.sample_quantity(stack, write_raster(tmp_path / "labels.tif", values))
    assert np.array_equal(samples.labels, values[10:49].ravel())


def test_a_fill_that_opening_a_label_raster_misses_is_still_no_value(stack, tmp_path, monkeypatch):
    values = np.arange(4000, dtype=np.float32).reshape(50, 80) % 90
    values[0, 0] = -999
    monkeypatch.setattr(
        undeclared, "patches_of", lambda *_, **__: (values[None, 1:], values[None, 1:] >= 0)
    )
    samples = tg.sample_quantity(stack, write_raster(tmp_path / "labels.tif", values))
    assert np.array_equal(samples.labels, values[:49].ravel()[1:])


def test_a_depth_of_999_among_other_depths_is_a_value(read, stack, tmp_path):
    depths = -np.arange(4000, dtype=np.int16).reshape(50, 80)
    assert len(tg.sample_quantity(stack, write_raster(tmp_path / "sea.tif", depths))) == 49 * 80
    assert len(read(as_csv(value=[-999, -1200, -700], a=[5, 7, 2]), kind="quantity")) == 3


def named_raster(path, codes, categories):
    file = gdal.Open(write_raster(path, codes), gdal.GA_Update)
    file.GetRasterBand(1).SetCategoryNames(categories)
    return str(path)


def test_a_class_map_is_a_quantity_only_if_that_is_stated(stack, tmp_path):
    codes = np.indices((50, 80), np.uint8)[0] % 3 + 1
    path = named_raster(tmp_path / "cover.tif", codes, ["", "crop", "forest", "water"])
    with pytest.raises(AmbiguousInputError, match="QUANTITY"):
        tg.sample_quantity(stack, path)
    counts = write_raster(tmp_path / "counts.tif", codes)
    for labels in (tg.Raster(path, kind=tg.Kind.CONTINUOUS), counts):
        assert np.array_equal(tg.sample_quantity(stack, labels).labels, codes[:49].ravel())


def test_text_categories_meet_a_raster_that_names_other_codes(read, tmp_path):
    rock = ["shale", "Granite", "granite", "Granite"] * 5
    samples = read(as_csv(**{"class": [2, 1, 1, 1] * 5}, rock=rock), categorical="rock")
    assert samples.bands[0].categories == ((1, "Granite"), (2, "shale"))
    model = tg.train(tg.LVQ(), samples, folds=0, progress=QUIET).model
    path = named_raster(tmp_path / "rock.tif", np.uint8([[1, 2]]), ["", "shale", "granite"])
    values = tg.open_inputs(model, [path]).read().values.reshape(2, 1)
    assert model.legend.codes[model.predict_samples(values)].tolist() == [2, 1]


def test_a_misspelt_category_is_pointed_out(tmp_path, caplog):
    (tmp_path / "t.csv").write_text(as_csv(**{"class": "aab"}, rock=["shale", "shale.", "chalk"]))
    tg.read_samples(tmp_path / "t.csv", categorical="rock")
    assert "“shale” and “shale.” are two categories" in caplog.text


def test_merged_scenes_that_code_their_categories_differently_agree_by_name(read, tmp_path):
    areas = write_areas(tmp_path / "areas.gpkg", [(box(0, 0, 1, 1), 1), (box(3, 0, 1, 1), 2)])
    lines = []
    for scene, rocks in enumerate([["granite", "shale"], ["Shale", "chalk"]]):
        path = named_raster(tmp_path / "rock.tif", np.uint8([[1, 1, 2, 2]]), ["", *rocks])
        stack = tg.Stack.open(path)
        extraction = extract_areas(
            stack, tg.read_areas(areas, "class", stack.grid.crs), SamplingOptions()
        )
        with Staging() as staging:
            VectorFile(tmp_path / "one.csv", "CSV", "one").write(
                extraction.table(f"s{scene}"), staging
            )
        assert (
            tg.read_samples(tmp_path / "one.csv").bands[0].categories == stack.bands[0].categories
        )
        lines += (tmp_path / "one.csv").read_text(encoding="utf-8-sig").splitlines(True)[scene:]
    samples = read("".join(lines))
    known = dict(samples.bands[0].categories)
    assert [known[code] for code in samples.values[:, 0]] == ["granite", "shale", "shale", "chalk"]


def test_a_warning_of_gdal_about_a_name_in_another_encoding_stops_nothing(tmp_path, gdal_mode):
    (tmp_path / "a.csv").write_bytes("class,forêt\na,1\nb,?\na,2\nb,4\n".encode("cp1252"))
    (tmp_path / "a.csvt").write_text("String,Integer")
    samples = tg.read_samples(tmp_path / "a.csv", "class")
    assert samples.values.ravel().tolist() == [1, 2, 4]
