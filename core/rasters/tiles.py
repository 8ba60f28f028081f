"""Recognising the rasters that are tiles of one mosaic, and longitudes that run to 360°."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from difflib import SequenceMatcher
from typing import NamedTuple

import numpy as np

from ..base.errors import AmbiguousInputError
from ..base.wording import percent
from .bands import sensor_band
from .dates import name_words, split_date
from .grid import Grid, reproject
from .settings import MOSAIC, SEPARATE, TILES
from .source import Source

Box = tuple[float, float, float, float]  # west, south, east, north

_SAME_PLACE = 0.9  # of a raster. Two dates of one Landsat scene differ by a few per cent
_LITTLE_OVERLAP = 0.25  # of the smaller one. Sentinel-2's tiles share a tenth
_FARTHEST = 1.0  # tile sizes to the nearest other tile
_SAME_SEASON = timedelta(days=31)  # neighbouring paths of a satellite are seen days apart
# Landsat's path and row, in newer and older names, and Sentinel-2's square.
_SCENE = re.compile(r"L[CETOM]0\d_\w{4}_(\d{6})|L[CETOM]\d(\d{6})\d{7}|[._]?T(\d\d[A-Z]{3})[._]")


class _Place(NamedTuple):
    """Files that cover the same ground, by their position among all the rasters."""

    box: Box
    scene: str  # as the files' names give it, or empty
    files: dict[int, Source]


def merge_tiles(sources: Sequence[Source]) -> list[Source]:
    """Return the sources, with those that lie side by side and have the same bands as mosaics.

    A tile may be one file, or several files that cover the same place, such as one for each band.
    """
    merged = dict(enumerate(sources))
    stated = {TILES.checked(it.raster.tiling or TILES.default) for it in sources}
    is_plain = SEPARATE in stated or len({source.grid for source in sources}) == 1
    waiting = [] if is_plain else _places(sources)
    while waiting:
        tiles = _mosaic_of(waiting[0], waiting[1:], MOSAIC in stated)
        waiting = [place for place in waiting if place not in tiles]
        for members in zip(*(_paired(tiles[0], tile) for tile in tiles)) if tiles[1:] else ():
            merged[min(members)] = Source.mosaic([merged.pop(index) for index in sorted(members)])
    return [merged[index] for index in sorted(merged)]


def align_longitudes(sources: Sequence[Source]) -> list[Source]:
    """Return the sources, with grids in degrees turned by 360° to meet the smallest raster."""
    if not any(source.grid.passes_the_date_line for source in sources):
        return list(sources)
    grids = [source.grid for source in sources]
    boxes = [grid.bounds if grid.is_in_degrees else _box(grid, "EPSG:4326") for grid in grids]
    anchor = min(boxes, key=lambda box: round(box[2] - box[0]) if _area(box) > 0 else math.inf)

    def turned(source: Source) -> Source:
        west, _, east, _ = source.grid.bounds
        turns = [t for t in (0, -360, 360) if west + t < anchor[2] and east + t > anchor[0]]
        if turns in ([], [0]) or source.tiles:
            return source
        copies = [Source.inspect(replace(source.raster, shift=turn)) for turn in turns]
        return Source.mosaic(copies) if len(copies) > 1 else copies[0]

    return [turned(source) if source.grid.is_in_degrees else source for source in sources]


def _places(sources: Sequence[Source]) -> list[_Place]:
    crs = next((source.grid.crs for source in sources if source.grid.crs), "")
    places: list[_Place] = []
    for index, source in enumerate(sources):
        box, named = _box(source.grid, crs), _SCENE.search(source.name)
        same = (
            place
            for place in places
            if _overlap(place.box, box) >= _SAME_PLACE * max(_area(place.box), _area(box))
        )
        if place := next(same, None):
            place.files[index] = source
        else:
            places.append(_Place(box, "".join(named.groups("")) if named else "", {index: source}))
    return places


def _mosaic_of(start: _Place, others: Sequence[_Place], is_stated: bool) -> list[_Place]:
    """Return `start` and the places that are tiles of its mosaic."""
    waiting, found = [place for place in others if _have_same_bands(start, place)], [start]
    for member in found:
        near = [place for place in waiting if not _gap(member.box, place.box) > _FARTHEST]
        for place in near:
            if is_stated or all(_lie_as_tiles(tile, place) for tile in found):
                found.append(place)
        # A place that does not fit now never will, since the mosaic only grows.
        waiting = [place for place in waiting if place not in near]
    for place in () if is_stated else found[1:]:
        _check_names(start, place)
    return found


def _have_same_bands(one: _Place, other: _Place) -> bool:
    def signature(source: Source) -> tuple[object, ...]:
        labels = [split_date(band.label)[1].casefold() for band in source.bands]
        return source.raster.kind, labels, source.bands[0].dtype.kind == "f", bool(source.grid.crs)

    return len(one.files) == len(other.files) and all(
        signature(ours) == signature(theirs)
        and math.isclose(*(math.prod(it.grid.cell_size) for it in (ours, theirs)), rel_tol=0.2)
        for ours, theirs in _pairs(one, other)
    )


def _lie_as_tiles(one: _Place, other: _Place) -> bool:
    """Return whether two places with the same bands are tiles, and not separate inputs."""
    overlap = _overlap(one.box, other.box) / min(_area(one.box), _area(other.box))
    if overlap < 0.01:
        return True
    if one.scene and other.scene:
        return one.scene != other.scene
    pairs = _pairs(one, other)
    # Single bands that overlap, such as “elevation” and “slope”, are different inputs.
    if not overlap < _SAME_PLACE or not any(_may_hold_the_same(*pair) for pair in pairs):
        return False
    if overlap <= _LITTLE_OVERLAP or all(_is_same_image(*pair) for pair in pairs):
        return True
    raise _question(*pairs[0], f"have the same bands, and overlap by {percent(overlap, 0)}")


def _may_hold_the_same(one: Source, other: Source) -> bool:
    names = (" ".join(name_words(it.name)).casefold() for it in (one, other))
    return len(one.bands) > 1 or SequenceMatcher(None, *names).ratio() >= 0.6


def _is_same_image(one: Source, other: Source) -> bool:
    """Return whether two files are of one day. Single bands must be one band of a sensor."""
    days = {time.date() for it in (one, other) if (time := _date(it))}
    bands = {sensor_band(one.name), sensor_band(other.name)}
    is_same_band = len(one.bands) > 1 or (len(bands) == 1 and all(bands))
    return len(days) == 1 and all(map(_date, (one, other))) and is_same_band


def _check_names(one: _Place, other: _Place) -> None:
    """Ask about tiles whose files cannot be paired by name, or whose dates disagree."""
    pairs = _pairs(one, other)
    times = sorted({time for file in one.files.values() if (time := _date(file))})
    allowed = min([_SAME_SEASON, *(gap / 2 for gap in np.diff(times))])
    for ours, theirs in pairs:
        first, second = _date(ours), _date(theirs)
        if first and second and abs(first - second) > allowed:
            raise _question(ours, theirs, "lie side by side, but are of different dates")
    if len({*_keys(one)} & {*_keys(other)}) < len(pairs):
        raise _question(*pairs[0], "lie side by side, but their files cannot be paired by name")


def _question(one: Source, other: Source, cause: str) -> AmbiguousInputError:
    return AmbiguousInputError(
        f"“{one.name}” and “{other.name}” {cause}. To join them in one mosaic, give the files of "
        f"each tile in the same order, and set Tiles (TILES) to “{MOSAIC}”. To use them as "
        f"different inputs where they overlap, set it to “{SEPARATE}”.",
        {"Join as a mosaic": {"TILES": MOSAIC}, "Use as different inputs": {"TILES": SEPARATE}},
    )


def _pairs(one: _Place, other: _Place) -> list[tuple[Source, Source]]:
    return list(zip(one.files.values(), (other.files[at] for at in _paired(one, other))))


def _paired(model: _Place, place: _Place) -> list[int]:
    """Return a place's files in the order of another's: by date and band, or else as given."""
    wanted, own = _keys(model), dict(zip(_keys(place), place.files))
    is_named = len(own) == len(wanted) and own.keys() == set(wanted)
    return [own[key] for key in wanted] if is_named else list(place.files)


def _keys(place: _Place) -> list[tuple[int, str]]:
    """Return what tells a place's files apart: the rank of the date, and the band's name."""
    files = list(place.files.values())
    dates = [_date(file) or datetime.min for file in files]
    words = [name_words(file.name.casefold()) for file in files]
    keys = []
    for date, own in zip(dates, words):
        shared = set.intersection(*(set(it) for it, other in zip(words, dates) if other == date))
        telling = " ".join(word for word in own if word not in shared)
        keys.append((sorted(set(dates)).index(date), sensor_band(telling) or telling))
    return keys


def _date(source: Source) -> datetime | None:
    return split_date(source.name)[0] or split_date(source.bands[0].label)[0]


def _box(grid: Grid, crs: str) -> Box:
    columns, rows = np.array([0, 0, 1, 1]) * grid.width, np.array([0, 1, 0, 1]) * grid.height
    x, y = reproject(*grid.to_map(columns, rows), grid.crs, crs)
    return float(x.min()), float(y.min()), float(x.max()), float(y.max())


def _area(box: Box) -> float:
    return (box[2] - box[0]) * (box[3] - box[1])


def _shared_sides(one: Box, other: Box) -> list[float]:
    """Return the width and height of the overlap; below 0 where there is a gap."""
    return [min(one[i + 2], other[i + 2]) - max(one[i], other[i]) for i in (0, 1)]


def _overlap(one: Box, other: Box) -> float:
    return math.prod(max(0.0, side) for side in _shared_sides(one, other))


def _gap(one: Box, other: Box) -> float:
    """Return the distance between two boxes, in sides of the larger."""
    size = max(box[i + 2] - box[i] for box in (one, other) for i in (0, 1))
    return -min(_shared_sides(one, other)) / size
