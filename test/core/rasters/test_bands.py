import pytest

from terraglass.core.rasters.bands import Band, telling_names


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        (["B2_10m", "B3_10m"], ["B2", "B3"]),
        (["band 3 (484 nm)", "band 8 (558 nm)"], ["3 (484 nm)", "8 (558 nm)"]),
        (["rain (mm)", "snow (mm)"], ["rain", "snow"]),
    ],
)
def test_telling_names_leave_out_shared_words_and_keep_brackets_whole(labels, expected):
    assert telling_names([Band("scene", label) for label in labels]) == expected
