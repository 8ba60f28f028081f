"""Which cells become samples, and what is said of the rest."""

import re

import numpy as np
import pytest
from osgeo import gdal

from drawn_areas import areas
from synthetic import NORTH, WEST, box, point, write_areas, write_raster
from terraglass.core.base.errors import InputError, LimitError
from terraglass.core.base.progress import Progress
from terraglass.core.inputs.stack import Stack
from terraglass.core.samples.areas import read_areas
from terraglass.core.samples.folds import grouped_folds, spatial_blocks
from terraglass.core.samples.from_areas import sample_areas
from terraglass.core.samples.from_rasters import sample_labels, sample_scene
from terraglass.core.targets.legend import legend_of


def cells_by_class(samples):
    return {
        name: samples.values[samples.labels == position, 0].astype(int).tolist()
        for position, name in enumerate(samples.legend.names)
    }


def at(*cells):
    return ",".join(f"{WEST + 10 * column} {NORTH - 10 * row}" for column, row in cells)


@pytest.mark.usefixtures("gdal_mode")
@pytest.mark.parametrize(
    ("wkt", "expected"),
    [
        (point(3, 2), [203]),
        (f"POINT ZM({at((3.5, 2.5))} 9 9)", [203]),
        (f"MULTIPOINT({at((3.5, 2.5), (7.5, 0.5))})", [7, 203]),
        (f"LINESTRING({at((1.5, 4.5), (3.5, 4.5))})", [401, 402, 403]),
        (box(1, 1, 2, 2), [101, 102, 201, 202]),
        (box(5.1, 6.1, 0.2, 0.2), [605]),
        (f"MULTIPOLYGON({box(0, 0, 2, 1)[7:]},{box(9.6, 9.6, 0.3, 0.3)[7:]})", [0, 1, 909]),
        (
            f"CURVEPOLYGON(CIRCULARSTRING({at((4.3, 5.5), (6.7, 5.5), (4.3, 5.5))}))",
            [405, 504, 505, 506, 605],
        ),
        (
            f"POLYGON(({at((0, 0.1), (4, 2.9), (4, 0.1), (0, 2.9), (0, 0.1))}))",
            [0, 3, 100, 101, 102, 103, 200, 203],
        ),
        (f"POLYGON(({at((2.1, 2.1), (2.3, 2.3), (2.3, 2.1), (2.1, 2.3), (2.1, 2.1))}))", [202]),
        (f"POLYGON(({at((2.1, 2.1), (2.3, 2.3), (2.1, 2.1))}))", [202]),
        (f"GEOMETRYCOLLECTION({point(1, 1)},{box(3, 3, 1, 1)})", [101, 303]),
    ],
)
def test_every_kind_of_geometry_gives_its_cells(wkt, expected, stack):
    assert cells_by_class(sample_areas(stack, areas((wkt, "a")))) == {"a": expected}


def test_what_is_left_out_is_counted(stack):
    samples = sample_areas(
        stack,
        areas(
            (box(0, 0, 3, 1), "a"),
            (box(2, 0, 3, 1), "b"),
            (box(3, 0, 3, 1), "b"),
            (point(0, 0), "b"),
            (box(900, 0, 3, 3), "a"),
            (box(0, 49, 4, 1), "lost"),
            (point(9, 9), None),
            (point(9, 9), "  "),
            ("POLYGON EMPTY", "a"),
            ("POINT EMPTY", "a"),
            (None, "a"),
        ),
    )
    assert cells_by_class(samples) == {"a": [1], "b": [3, 4, 5]}
    assert re.match("Every sample of “lost”.*nodata in “numbers”", samples.notes[0])
    assert samples.notes[1:] == (
        "2 features with a blank label (18\xa0%).",
        "3 features with an empty geometry (27\xa0%).",
        "1 feature off the rasters (9\xa0%).",
        "2 cells where different classes overlap (20\xa0%).",
        "4 labelled cells on nodata in “numbers” (50\xa0%).",
    )


@pytest.mark.parametrize(
    ("wkt", "cause"), [(box(900, 0, 3, 3), "off the rasters"), (box(0, 49, 4, 1), "on nodata")]
)
def test_no_samples_is_an_error_that_gives_the_cause(wkt, cause, stack):
    with pytest.raises(InputError, match=f"no samples.*{cause}"):
        sample_areas(stack, areas((wkt, "a")))


def test_spellings_of_a_name_are_one_class_under_the_commonest():
    log = []
    labels = ["forest ", "Forest", "Forest", "forest", "水", "Étang", "E\u0301tang", "bog"]
    legend = legend_of(labels, "", Progress(log=log.append))
    assert (legend.names, legend.codes.tolist()) == (["bog", "Forest", "Étang", "水"], [1, 2, 3, 4])
    assert log == ["“Forest”, “forest” are taken as one class, “Forest”."]


@pytest.mark.parametrize(
    ("labels", "codes"),
    [
        ([70000, 0, -1, 1000], [-1, 0, 1000, 70000]),
        ([3.0, "3", " 3 ", "3.0", "3,0", 4, float("nan")], [3, 4]),
        ([True, False], [0, 1]),
    ],
)
def test_number_classes_keep_their_values(labels, codes):
    assert legend_of(labels, "").codes.tolist() == codes


@pytest.mark.parametrize(
    "labels", [[0.5, 1.25, 2.0] * 2, list(range(40)), [f"id{n}" for n in range(40)]]
)
def test_measurements_and_identifiers_are_not_classes(labels):
    with pytest.raises(InputError, match=f"has {len(set(labels))} distinct values"):
        legend_of(labels, "The field")


def test_too_many_classes_are_refused_by_the_limit():
    with pytest.raises(LimitError, match="600 classes; the limit is 500"):
        legend_of(list(range(600)) * 3, "The field")


def test_the_cap_is_seeded_and_even(stack):
    def drawn(seed):
        features = areas((box(0, 0, 80, 40), 1), (point(0, 45), 2))
        return cells_by_class(sample_areas(stack, features, 400, seed))

    assert drawn(1) == drawn(1) != drawn(2)
    assert [len(cells) for cells in drawn(1).values()] == [400, 1]
    assert np.histogram(drawn(1)["1"], 4, (0, 4000))[0].min() > 70


def test_only_the_cells_around_samples_are_read(tmp_path, monkeypatch):
    path = str(tmp_path / "huge.tif")
    options = ["TILED=YES", "SPARSE_OK=TRUE"]
    dataset = gdal.GetDriverByName("GTiff").Create(path, 60_000, 60_000, 1, gdal.GDT_Byte, options)
    dataset.SetGeoTransform((WEST, 10, 0, NORTH, 0, -10))
    del dataset
    stack, windows = Stack.open([path]), []
    read = stack.rasters.read
    monkeypatch.setattr(stack.rasters, "read", lambda w: windows.append(w) or read(w))
    samples = sample_areas(stack, areas((box(5, 5, 3, 3), 1), (box(59_000, 59_000, 3, 3), 2)))
    assert len(samples) == sum(window.width * window.height for window in windows) == 18


@pytest.mark.parametrize("seed", range(4))
def test_samples_do_not_depend_on_feature_order_crs_or_windows(seed, stack, tmp_path, monkeypatch):
    random = np.random.default_rng(seed)
    features = [
        (box(*random.uniform(-3, 60, 2), *random.uniform(0.2, 14, 2)), int(random.integers(3)))
        for _ in range(30)
    ]
    expected = sample_areas(stack, areas(*features), 150, seed)
    shuffled = [features[index] for index in random.permutation(30)]
    path = write_areas(tmp_path / "degrees.gpkg", shuffled, 4326)
    monkeypatch.setattr(stack, "window_size", lambda *needs: (16, 16))
    found = sample_areas(stack, read_areas(path, "class", stack.grid.crs), 150, seed)
    for name in ("values", "labels", "groups"):
        assert np.array_equal(getattr(found, name), getattr(expected, name))


def test_polygons_are_groups_and_points_fall_into_blocks(stack):
    polygons = sample_areas(stack, areas((box(0, 0, 2, 1), 1), (box(4, 0, 2, 1), 1)))
    assert (polygons.groups.tolist(), polygons.group_noun) == ([0, 0, 1, 1], "area")
    grid = [(point(column, row), 1) for column in range(40) for row in range(40)]
    points = sample_areas(stack, areas(*grid))
    assert (np.bincount(points.groups).tolist(), points.group_noun) == ([25] * 64, "block")


def test_tight_clusters_of_points_are_never_split():
    random = np.random.default_rng(0)
    centres = random.integers(0, 20_000, (12, 2))
    cells = (centres[:, None] + random.integers(0, 4, (12, 9, 2))).reshape(-1, 2)
    blocks = spatial_blocks(*cells.T).reshape(12, 9)
    assert (blocks == blocks[:, :1]).all()


@pytest.mark.parametrize("seed", range(5))
def test_folds_keep_groups_whole_and_spread_each_class(seed):
    groups = np.repeat(np.arange(31), np.random.default_rng(seed).integers(5, 60, 31))
    labels = np.where(groups == 30, 3, groups % 3)
    folds = grouped_folds(labels, groups, 5, seed)
    assert all(len(set(folds[groups == group])) == 1 for group in range(31))
    assert [set(folds[labels == label]) for label in range(4)] == [set(range(5))] * 3 + [{-1}]


def label_raster(tmp_path, **options):
    labels = np.zeros((50, 80), dtype=np.int16)
    labels[1, 1:3], labels[4, 4] = -5, 300
    return write_raster(tmp_path / "labels.tif", labels, **options)


def test_a_label_rasters_nodata_or_given_value_is_unlabelled(stack, tmp_path):
    expected = {"-5": [101, 102], "300": [404]}
    assert cells_by_class(sample_labels(stack, label_raster(tmp_path, nodata=0))) == expected
    assert cells_by_class(sample_labels(stack, label_raster(tmp_path), 0)) == expected
    assert sample_labels(stack, label_raster(tmp_path), 99).legend.names == ["-5", "0", "300"]


def test_zero_in_a_label_raster_without_nodata_is_ambiguous(stack, tmp_path):
    with pytest.raises(InputError, match="UNLABELLED"):
        sample_labels(stack, label_raster(tmp_path))


def test_a_label_raster_that_is_also_an_input_is_refused(stack, tmp_path):
    """The model would read the answer, and validation would call it perfect."""
    labels = label_raster(tmp_path, nodata=0)
    both = [stack.rasters.base.uri, labels]
    with pytest.raises(InputError, match="“labels” is also one of the inputs"):
        sample_labels(Stack.open(both), labels)
    assert len(sample_labels(Stack.open(both, bands="1", grid=labels), labels)) == 3


def test_a_scene_is_sampled_without_nodata_or_repeats(stack):
    values = sample_scene(stack, 500).values.ravel()
    assert len(set(values)) == 500
    assert 0 <= values.min() < 100 < 4800 < values.max()


def test_folds_of_many_small_groups_are_balanced_beside_large_ones():
    random = np.random.default_rng(0)
    groups = np.concatenate([np.arange(100_000), np.repeat([-1, -2], 5_000)])
    labels = np.concatenate([random.choice(3, 100_000, p=[0.9, 0.0999, 0.0001]), [0] * 10_000])
    folds = grouped_folds(labels, groups, 5, 0)
    for label in range(3):
        assert np.ptp(np.bincount(folds[labels == label], minlength=5)) <= 2
    assert len(set(folds[groups == -1])) == 1
    assert np.mean(folds != grouped_folds(labels, groups, 5, 1)) > 0.6


@pytest.mark.parametrize(
    ("codes", "expected"),
    [
        ({"a": 7, "c": 2, "gone": 9}, {"c": 2, "a": 7, "b": 8}),
        ({"a": 2, "b": 2}, {"a": 1, "b": 2, "c": 3}),
        ({"a": 0}, {"a": 1, "b": 2, "c": 3}),
    ],
)
def test_text_classes_take_any_distinct_positive_codes(codes, expected):
    legend = legend_of(list("abc"), "").recoded(codes)
    assert list(zip(legend.names, legend.codes)) == list(expected.items())
