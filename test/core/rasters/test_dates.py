"""Dates as products spell them."""

import pytest

from terraglass.core.rasters.dates import split_date


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("S2A_MSIL2A_20200501T100031_N0214_R122_T33TVL_20200502T123456", "2020-05-01 10:00:31"),
        ("T33TVL_20200501T100031_B04_10m", "2020-05-01 10:00:31"),
        ("S2B_33TVL_20200501_0_L2A", "2020-05-01"),
        ("LC08_L2SP_190028_20200501_20200820_02_T1_SR_B4", "2020-05-01"),
        ("LC08_L2SP_201028_20200501_20200820_02_T1_SR_B4", "2020-05-01"),
        ("LT52240631988227CUB02_B1", "1988-08-14"),
        ("MOD13Q1.A2020122.h19v04.061.2020333123456", "2020-05-01"),
        ("MOD13Q1.061__250m_16_days_NDVI_doy2021121_aid0001", "2021-05-01"),
        ("MOD13Q1.061__250m_16_days_NDVI_doy2021121000000_aid0001", "2021-05-01"),
        ("HLS.S30.T33TVL.2020122T100031.v2.0.B04", "2020-05-01 10:00:31"),
        ("2020_05_01_NDVI", "2020-05-01"),
        ("X2020.05.01", "2020-05-01"),
        ("2015-07-11T10:00:08.024Z", "2015-07-11 10:00:08"),
        ("ndvi_2020-05", "2020-05-01"),
    ],
)
def test_the_day_of_the_image_is_found(name, expected):
    assert str(split_date(name)[0]).removesuffix(" 00:00:00") == expected


@pytest.mark.parametrize(
    "name", ["lsat7_2000_70", "band 12", "2020", "20201301", "2021366", "2020-02-30", "1234567"]
)
def test_other_numbers_are_no_dates(name):
    assert split_date(name)[0] is None
