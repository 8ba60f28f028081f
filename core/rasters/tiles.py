"""Recognising the rasters that are tiles of one mosaic, and longitudes that run to 360°."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta
from difflib import SequenceMatcher

import numpy as np

from ..base.errors import AmbiguousInputError, InputError
from ..base.wording import listed, percent
from .bands import sensor_band
from .dates import name_words, split_date
from .grid import Grid, first_crs, reproject
from .settings import MOSAIC, SEPARATE, TILES
from .source import Source

Box = tuple[float, float, float, float]  # west, south, east, north

_SAME_PLACE = 0.9  # of a raster. Two dates of one Landsat scene differ by a few per cent
_LITTLE_OVERLAP = 0.25  # of the smaller one. Sentinel-2's tiles share a tenth
_SAME_SEASON = timedelta(days=31)  # neighbouring paths of a satellite are seen days apart
# Landsat's path and row, in newer, older and our own names, and Sentinel-2's square.
_SCENE = re.compile(
    r"L[CETOM]0\d_\w{4}_(\d{6})|L[CETOM]\d(\d{6})\d{7}|Landsat \d (\d{3}-\d{3})|T(\d\d[A-Z]{3})"
)


class _Place:
    """Files that cover the same ground. `files` is by their position among all the rasters."""

    def __init__(self, box: Box, files: dict[int, Source]) -> None:
        self.box, self.files, self.first = box, files, next(iter(files.values()))
        named = _SCENE.search(_own_name(self.first))
        self.scene = named and named.groups()
        self.dates = {
            at: split_date(f"{_own_name(file)} {file.bands[0].label}")[0]
            for at, file in files.items()
        }
        self.times = sorted(set(filter(None, self.dates.values())))
        # What tells the files apart: the rank of the date, and the band's part of the name.
        self.keys: dict[tuple[int, str], int] = {}
        words = {at: name_words(file.name.casefold()) for at, file in files.items()}
        for at, date in self.dates.items():
            siblings = [words[other] for other in files if self.dates[other] == date]
            telling = " ".join(w for w in words[at] if not all(w in own for own in siblings))
            self.keys[self.times.index(date) if date else -1, sensor_band(telling) or telling] = at

    def pairs_by_name(self, other: _Place) -> bool:
        return len(self.keys.keys() & other.keys.keys()) == len(self.files) == len(other.files)

    def in_order_of(self, other: _Place) -> list[int]:
        """Return the files in the order of another place's: by date and band, or else as given."""
        is_named = self.pairs_by_name(other)
        return [self.keys[key] for key in other.keys] if is_named else list(self.files)


def _own_name(source: Source) -> str:
    return source.scene.name if source.scene else source.name


def merge_tiles(sources: Sequence[Source]) -> list[Source]:
    """Return the sources, with those that lie side by side and have the same bands as mosaics.

    A tile may be one file, or several files that cover the same place, such as one for each band.
    """
    stated = {TILES.checked(it.raster.tiling or TILES.default) for it in sources}
    if SEPARATE in stated or len({source.grid for source in sources}) == 1:
        return list(sources)
    crs = first_crs(source.grid for source in sources)
    places: dict[Box, dict[int, Source]] = {}
    for index, source in enumerate(sources):
        box = _box(source.grid, crs)
        same = (p for p in places if _overlap(p, box) >= _SAME_PLACE * max(_area(p), _area(box)))
        places.setdefault(next(same, box), {})[index] = source

    merged, waiting = dict(enumerate(sources)), [_Place(*place) for place in places.items()]
    while waiting:
        tiles = _mosaic_of(waiting[0], waiting[1:], MOSAIC in stated)
        waiting = [place for place in waiting if place not in tiles]
        for members in zip(*(tile.in_order_of(tiles[0]) for tile in tiles)) if tiles[1:] else ():
            own = [merged.pop(index) for index in sorted(members)]
            merged[min(members)] = Source.mosaic(_with_common_bands(own))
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


def _mosaic_of(start: _Place, others: Sequence[_Place], is_stated: bool) -> list[_Place]:
    """Return `start` and the places that are tiles of its mosaic."""
    waiting, found = [place for place in others if _have_same_bands(start, place)], [start]
    for member in found:
        for place in [place for place in waiting if _are_near(member.box, place.box)]:
            waiting.remove(place)  # one that does not fit now never will, as the mosaic only grows
            if is_stated or all(_lie_as_tiles(tile, place) for tile in found):
                found.append(place)
    allowed = min([_SAME_SEASON, *((b - a) / 2 for a, b in zip(start.times, start.times[1:]))])
    for place in () if is_stated else found[1:]:
        if any(abs(ours - theirs) > allowed for ours, theirs in zip(start.times, place.times)):
            raise _question(start, place, "lie side by side, but have different dates")
        if not place.pairs_by_name(start):
            raise _question(start, place, "lie side by side, but cannot be paired by name")
    return found


def _with_common_bands(tiles: list[Source]) -> list[Source]:
    """Return scenes with only the bands that all have, as those of Landsat 7 and 8 differ."""
    labels = [[band.label for band in tile.bands] for tile in tiles]
    common = [label for label in labels[0] if all(label in own for own in labels)]
    if not tiles[0].scene or all(own == common for own in labels):
        return tiles
    if not common:
        raise InputError(f"{listed(tile.name for tile in tiles)} have no band in common.")
    return [Source.inspect(replace(tile.raster, measures=tuple(common))) for tile in tiles]


def _have_same_bands(one: _Place, other: _Place) -> bool:
    def signature(source: Source) -> tuple[object, ...]:
        labels = [split_date(band.label)[1].casefold() for band in source.bands]
        if source.scene:
            labels = []  # scenes give the bands that they have in common
        return source.raster.kind, labels, source.bands[0].dtype.kind == "f", bool(source.grid.crs)

    return len(one.files) == len(other.files) and all(
        signature(ours) == signature(theirs)
        and math.isclose(*(math.prod(it.grid.cell_size) for it in (ours, theirs)), rel_tol=0.2)
        for ours, theirs in zip(
            one.files.values(), map(other.files.__getitem__, other.in_order_of(one))
        )
    )


def _lie_as_tiles(one: _Place, other: _Place) -> bool:
    """Return whether two places with the same bands are tiles, and not separate inputs."""
    overlap = _overlap(one.box, other.box) / min(_area(one.box), _area(other.box))
    if overlap < 0.01 or (one.scene and other.scene):
        return overlap < 0.01 or one.scene != other.scene
    is_image = len(one.first.bands) > 1 or (len(one.files) > 1 and one.pairs_by_name(other))
    # Other bands that overlap, such as “elevation” and “slope”, are different inputs.
    ours, theirs = (" ".join(name_words(place.first.name)) for place in (one, other))
    is_alike = is_image or SequenceMatcher(None, ours, theirs).ratio() >= 0.6
    if not (is_alike and overlap < _SAME_PLACE):
        return False
    days = [[time.date() for time in place.times] for place in (one, other)]
    if overlap <= _LITTLE_OVERLAP or (is_image and days[0] and days[0] == days[1]):
        return True
    raise _question(one, other, f"have the same bands, and overlap by {percent(overlap, 0)}")


def _question(one: _Place, other: _Place, cause: str) -> AmbiguousInputError:
    return AmbiguousInputError(
        f"The rasters at “{one.first.name}” and “{other.first.name}” {cause}. To join them in one "
        f"mosaic, give each tile's files in the same order, and set Tiles (TILES) to “{MOSAIC}”. "
        f"To use them as different inputs where they overlap, set it to “{SEPARATE}”.",
        {"Join as a mosaic": {"TILES": MOSAIC}, "Use as different inputs": {"TILES": SEPARATE}},
    )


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


def _are_near(one: Box, other: Box) -> bool:
    """Return whether the gap between two boxes is at most a side of the larger."""
    size = max(box[i + 2] - box[i] for box in (one, other) for i in (0, 1))
    return not -min(_shared_sides(one, other)) > size
