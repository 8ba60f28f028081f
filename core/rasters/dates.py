"""The date of an image, from a name or from metadata."""

from __future__ import annotations

import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime, timedelta

from osgeo import gdal

_YEAR = r"(?P<year>(?:19|20)\d\d)"
_TIME = r"(?:[T ]?(?P<hour>\d\d):?(?P<minute>\d\d):?(?P<second>\d\d)(?:\.\d+)?Z?)?"
_SPELLINGS = [
    # 2020-05-01, 2020_05_01, and 20200501T100031 as Sentinel-2 and Landsat write it.
    rf"(?<!\d){_YEAR}(?P<mark>[-_./]?)(?P<month>\d\d)(?P=mark)(?P<day>\d\d){_TIME}(?!\d)",
    # The day of the year: A2020122 (MODIS), doy2020122 (AppEEARS), 2020122T100031 (HLS).
    rf"(?<!\d)(?:doy|(?<![A-Za-z])A)?{_YEAR}(?P<ordinal>\d{{3}}){_TIME}(?!\d)",
    # Landsat's older scene names, such as LT52240631988227CUB02.
    rf"L[A-Z]\d{{7}}{_YEAR}(?P<ordinal>\d{{3}})[A-Z]{{3}}\d\d",
]
# Other numbers can look like these, so each counts only where none above it is found.
_LOOSER_SPELLINGS = [
    rf"(?<!\d){_YEAR}(?P<mark>[-_./])(?P<month>\d\d?)(?P=mark)(?P<day>\d\d?)(?![\dA-Za-z])",
    rf"(?<!\d){_YEAR}[-_.](?P<ordinal>\d{{3}})(?![\dA-Za-z])",
    rf"(?<!\d){_YEAR}[-_.](?P<month>\d\d)(?![-_.]?\d\d?(?![\dA-Za-z])|[\dA-Za-z])",
    rf"(?<![\d.]){_YEAR}(?P<month>\d\d)(?![\dA-Za-z])",
]
# TIFFTAG_DATETIME is not among them: it says when the file was written.
_KEYS = (
    "DATE",
    "DATETIME",
    "SENSING_TIME",
    "PRODUCT_START_TIME",
    "DATE_ACQUIRED",
    "ACQUISITION_DATE",
    "ACQUISITION_TIME",
    "ACQUISITIONDATETIME",
    "RANGEBEGINNINGDATE",
    "NC_GLOBAL#TIME_COVERAGE_START",
)
# What Build series puts after a band's name, in lower case: a day such as "may 01", or "p50".
SERIES_STEP = re.compile(
    r"\b(?:(?:year \d+ )?(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec) \d\d\b|p[\d.]+$)"
)
_USUAL_CALENDARS = ("standard", "gregorian", "proleptic_gregorian")


def split_date(text: str) -> tuple[datetime | None, str]:
    """Return the first date in a text, and the text without any of its dates.

    The first is the day of the image. Later ones in a product's name say when it was processed.
    """
    for spellings in (_SPELLINGS, *([spelling] for spelling in _LOOSER_SPELLINGS)):
        matches = [match for spelling in spellings for match in re.finditer(spelling, text)]
        dated = [(match, date) for match in matches if (date := _date_of(match.groupdict()))]
        if dated:
            for match, _ in dated:
                text = text.replace(match[0], " ")
            return min(dated, key=lambda pair: pair[0].start())[1], text.strip(" _-.")
    return None, text


def name_words(name: str) -> list[str]:
    """Return the words of a name, without its dates."""
    return re.findall(r"[^\W_]+", split_date(name)[1])


def band_date(dataset: gdal.Dataset, number: int) -> datetime | None:
    """Return a band's own date: from its description, its metadata or a NetCDF time axis."""
    band = dataset.GetRasterBand(number)
    metadata = band.GetMetadata()
    stated = split_date(band.GetDescription())[0] or _in_metadata(metadata)
    return stated or _on_time_axis(metadata, dataset.GetMetadata())


def dataset_date(dataset: gdal.Dataset) -> datetime | None:
    """Return the date that the metadata of a whole file gives."""
    domains = ("", "IMAGERY", "ENVI")
    return next(filter(None, (_in_metadata(dataset.GetMetadata(one)) for one in domains)), None)


def _date_of(parts: Mapping[str, str | None]) -> datetime | None:
    def part(name: str, default: int = 0) -> int:
        return int(parts.get(name) or default)

    with suppress(ValueError):
        time = part("hour"), part("minute"), part("second")
        start = datetime(part("year"), part("month", 1), part("day", 1), *time)
        date = start + timedelta(days=part("ordinal", 1) - 1)
        return date if date.year == start.year else None
    return None


def _in_metadata(metadata: Mapping[str, str]) -> datetime | None:
    values = {key.upper(): value for key, value in metadata.items()}
    return next(filter(None, (split_date(values.get(key, ""))[0] for key in _KEYS)), None)


def _on_time_axis(band: Mapping[str, str], file: Mapping[str, str]) -> datetime | None:
    for key, value in band.items():
        axis = key.removeprefix("NETCDF_DIM_")
        units = re.match(
            r"(days|hours|minutes|seconds) since (\d+)-(\d+)-(\d+)(?:[T ](\d+):(\d+))?",
            file.get(f"{axis}#units", ""),
        )
        if units and file.get(f"{axis}#calendar", "standard").lower() in _USUAL_CALENDARS:
            year, month, day, hour, minute = (int(part or 0) for part in units.groups()[1:])
            with suppress(ValueError, OverflowError):
                start = datetime(year, month, day, hour, minute)
                return start + timedelta(**{units[1]: float(value)})
    return None
