"""Samples from tables that hold the inputs' values."""

import re

import numpy as np
import pytest

from terraglass.core.base.errors import InputError
from terraglass.core.rasters.bands import Band, Kind
from terraglass.core.samples.fields import field_names
from terraglass.core.samples.from_tables import read_samples

PLOTS = """plot_id,cover,depth,slope,rock,aspect,site
1,oak,0.5,12,granite,350,north
2,oak,1.25,7,shale,-9999,north
3,ash,2,3,Granite,10,south
4,ash,2.5,30,shale,180,south
"""


@pytest.fixture
def table(tmp_path):
    def write(text=PLOTS, encoding="utf-8"):
        (tmp_path / "plots.csv").write_bytes(text.encode(encoding))
        return tmp_path / "plots.csv"

    return write


def test_numeric_fields_but_ids_are_inputs_and_rows_are_groups(table):
    samples = read_samples(table(), "COVER", categorical="rock", angles=["aspect"])
    assert [(band.name, band.kind) for band in samples.bands] == [
        ("depth", Kind.CONTINUOUS),
        ("slope", Kind.CONTINUOUS),
        ("rock", Kind.CATEGORICAL),
        ("aspect", Kind.ANGLE),
    ]
    assert samples.values[1:3].tolist() == [[1.25, 7, 2, -9999], [2, 3, 1, 10]]
    assert (samples.labels.tolist(), samples.groups.tolist()) == ([1, 1, 0, 0], [0, 1, 2, 3])
    assert (samples.positions, samples.group_noun) == (None, "row")


@pytest.mark.parametrize(
    "text",
    [
        PLOTS.replace(",", ";").replace(".", ","),
        PLOTS.replace(",", "\t"),
        "\ufeff" + PLOTS.replace("\n", "\r\n") + ",,,,,,\n\n",
        PLOTS.replace(",", " , "),
        "My plots,,,,,,\n" + PLOTS,
    ],
)
def test_a_quantity_is_the_same_however_the_table_was_saved(table, text):
    samples = read_samples(table(text), "depth", "slope", kind="quantity", group_field="site")
    assert (samples.labels.tolist(), samples.notes) == ([0.5, 1.25, 2, 2.5], ())
    assert (samples.values.ravel().tolist(), samples.groups.tolist()) == (
        [12, 7, 3, 30],
        [0, 0, 1, 1],
    )


def test_rows_with_blanks_are_counted_and_the_field_is_named(table):
    samples = read_samples(
        table(PLOTS.replace(",3,", ",NA,").replace(",30,", ",-9999,")), "cover", "depth, slope"
    )
    of_class, of_rows = samples.notes
    assert re.match("Every sample of “ash”.*no value in “slope”", of_class)
    assert re.match("2 rows.*“slope”.*50\xa0%", of_rows)


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        (PLOTS, {"inputs": "depth, cover"}, "cannot also be an input"),
        (PLOTS, {"inputs": "rock"}, "holds text.*CATEGORICAL_FIELDS"),
        (PLOTS, {"inputs": "height"}, "no field “height”"),
        (PLOTS, {"block_size": 100}, "neither geometry nor the fields X and Y"),
        (PLOTS.replace(",7,", ",7 deg,"), {}, "“slope”.*“7 deg” in row 2"),
        ("My plots\n" + PLOTS, {}, "first row must hold the fields' names"),
        (PLOTS.split("\n")[0] + "\n", {}, "no rows"),
    ],
)
def test_a_table_that_cannot_be_used_is_refused_with_the_cause(table, text, options, cause):
    with pytest.raises(InputError, match=cause):
        read_samples(table(text), "cover", **options)


def test_fields_of_coordinates_place_the_rows_and_are_no_inputs(table):
    rows = [f"{n % 2},{n % 7},{10 + n // 4},{50 + n % 4 / 1e4}" for n in range(160)]
    text = "\n".join(["class,band,Lon,Lat", *rows, "1,1,10°3',50"])
    samples = read_samples(table(text))
    assert ([band.name for band in samples.bands], samples.group_noun) == (["band"], "block")
    assert np.ptp(samples.groups.reshape(40, 4), axis=1).max() == 0
    assert samples.notes == ("1 row whose coordinates cannot be read.",)


def test_statlog_is_read_whole_from_a_csv_file(statlog, tmp_path):
    inputs, classes = statlog[:2]
    header = ",".join(["row", *(f"b{n}" for n in range(36)), "class"])
    rows = np.column_stack([np.arange(len(classes)), inputs, classes])
    np.savetxt(tmp_path / "statlog.csv", rows, "%d", ",", header=header, comments="")
    samples = read_samples(tmp_path / "statlog.csv")
    assert np.array_equal(samples.values, inputs)
    assert np.array_equal(samples.legend.codes[samples.labels], classes)


@pytest.mark.parametrize(
    ("layers", "expected"),
    [
        ("LC08_L2SP_190027_20210704_20210713_02_T1_SR_B4 dem", "SR_B4 dem"),
        ("T33UVP_20210704T100031_B8A_20m LT52240631988227CUB02_B1", "B8A B1"),
        ("T33_20210704_B04 T33_20210809_B04", "T33_20210704_B04 T33_20210809_B04"),
    ],
)
def test_fields_are_named_by_band_where_that_tells_them_apart(layers, expected):
    assert field_names([Band(layer) for layer in layers.split()]) == expected.split()
