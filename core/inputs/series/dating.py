"""Giving each band of the rasters a date, and naming what it measures."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime
from pathlib import PurePath
from typing import cast

from ...base.errors import InputError
from ...base.parsing import split_words
from ...base.wording import counted
from ...rasters.access import open_raster
from ...rasters.bands import sensor_band
from ...rasters.dates import band_date, dataset_date, name_words, split_date
from ...rasters.source import FileBand, Source
from ...rasters.tiles import merge_tiles
from ...rasters.undeclared import with_fills


@dataclass(frozen=True, eq=False)
class Observation:
    """One band on one date. `variable` is the same for that band on every date, such as B4."""

    source: Source
    band: FileBand
    time: datetime | None
    variable: str

    @property
    def day(self) -> date:
        return cast(datetime, self.time).date()


def parse_date(text: str, parameter: str) -> datetime:
    time, rest = split_date(text)
    if time is None or rest:
        raise InputError(f"“{text}” in {parameter} is not a date. Write it as 2020-05-01.")
    return time


def times_of(sources: Sequence[Source], dates: str = "") -> list[list[datetime | None]]:
    """Return the date of each band of each source, or None where none is stated or found."""
    stated = [parse_date(item, "DATES") for item in split_words(dates)]
    return _share_out(stated, sources) if stated else [_found_times(one) for one in sources]


def observe(sources: Sequence[Source], times: Sequence[list[datetime | None]]) -> list[Observation]:
    """Return every band with its date and its variable, once tiles are joined."""
    by_time: dict[datetime | None, list[Source]] = defaultdict(list)
    observations: list[Observation] = []
    for source, own in zip(sources, times):
        if own[0] and len(set(own)) == 1:
            by_time[own[0]].append(source)
        else:
            observations += _of_many_dates(with_fills([source])[0], own, len(sources) > 1)
    for time, files in by_time.items():
        observations += _of_one_date(with_fills(merge_tiles(files)), time)
    return observations


def refuse_identical_names(observations: Sequence[Observation]) -> None:
    """Refuse files that nothing tells apart, which would be averaged as one band of one time."""
    seen: dict[tuple[object, ...], Source] = {}
    for entry in observations:
        source, name = entry.source, entry.source.name.casefold()
        key = entry.variable.casefold(), entry.time, name, source.grid
        if not source.scene and not seen.setdefault(key, source).raster.is_same_data(source.raster):
            raise InputError(
                f"Two rasters of {entry.day} are both called “{source.name}”, so their bands "
                f"cannot be told apart. Name each layer by its band, such as “red {entry.day}”."
            )


def _share_out(stated: list[datetime], sources: Sequence[Source]) -> list[list[datetime | None]]:
    """Return the stated date of each band of each source."""
    counts, remaining = [len(source.bands) for source in sources], iter(stated)
    if len(stated) == len(sources):
        return [[time] * count for time, count in zip(stated, counts)]
    if len(stated) == sum(counts):
        return [[next(remaining) for _ in range(count)] for count in counts]
    if all(count % len(stated) == 0 for count in counts):
        # Each raster holds all the dates, with the bands of one date together.
        return [[time for time in stated for _ in range(count // len(stated))] for count in counts]
    raise InputError(
        f"DATES has {counted(len(stated), 'date')} for {counted(len(sources), 'raster')} with "
        f"{counted(sum(counts), 'band')}. Give a date for each raster, or for each band."
    )


def _found_times(source: Source) -> list[datetime | None]:
    if source.scene:
        return [source.scene.time] * len(source.bands)
    dataset, path = open_raster(source.uri, source.name), PurePath(source.raster.uri)
    own = [band_date(dataset, band.number) for band in source.bands]
    if any(own) and not all(own):
        return own
    names = (source.name, replace(source.raster, name="").title)
    named = next(filter(None, (split_date(name)[0] for name in names)), None)
    whole = named or dataset_date(dataset) or split_date(path.parent.name)[0]
    return [time or whole for time in own]


def _of_one_date(files: Sequence[Source], time: datetime | None) -> Iterator[Observation]:
    words = [_words(source.name) for source in files]
    shared = set.intersection(*map(set, words))
    numbers = [_band_number(source.name) for source in files]
    for source, own, number in zip(files, words, numbers):
        telling = " ".join(word for word in own if word not in shared)
        if len(source.bands) == 1 and not source.scene:
            # A number that all files share tells nothing: “VV_b1” and “VH_b1” are two bands.
            variable = number if number and (len(set(numbers)) > 1 or not telling) else telling
            yield Observation(source, source.bands[0], time, variable)
            continue
        for band in source.bands:
            label = split_date(band.label)[1]
            is_vague = re.fullmatch(r"(?i)band \d+", label)
            yield Observation(
                source, band, time, f"{telling} {label}".strip() if is_vague else label
            )


def _of_many_dates(
    source: Source, times: Sequence[datetime | None], has_siblings: bool
) -> Iterator[Observation]:
    dataset = open_raster(source.uri, source.name)
    labels = [split_date(dataset.GetRasterBand(b.number).GetDescription())[1] for b in source.bands]
    each = times.count(times[0])
    if len(set(labels)) > each > 0 and len(set(labels)) > len(set(times)) / 2:
        labels = [""] * len(labels)  # names of scenes or "band 7", which differ from date to date
    if not any(labels) and times[0] and each > 1 and each * len(set(times)) == len(times):
        labels = [f"band {times[:at].count(time) + 1}" for at, time in enumerate(times)]
    name = _band_number(source.name) or " ".join(_words(source.name))
    for band, time, label in zip(source.bands, times, labels):
        yield Observation(source, band, time, label or (name if has_siblings else ""))


def _band_number(name: str) -> str:
    """Return B4 for a name such as T33TVL_20200501T100031_B04_10m or LC08_…_SR_B4."""
    number = sensor_band(name)
    return number and f"B{number.upper()}"


def _words(name: str) -> list[str]:
    """Return the words of a name, without its dates and years."""
    return [word for word in name_words(name) if not re.fullmatch(r"(19|20)\d\d", word)]
