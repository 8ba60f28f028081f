"""Recognising the rasters that are tiles of one mosaic, and longitudes that run to 360°."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from itertools import takewhile

import numpy as np

from .grid import Grid, reproject
from .source import Source

Box = tuple[float, float, float, float]  # west, south, east, north

_SAME_PLACE = 0.98  # of the larger raster
_MOST_OVERLAP = 0.25  # of the smaller one. Sentinel-2's tiles share a tenth
_FARTHEST = 1.0  # tile sizes to the nearest other tile


def merge_tiles(sources: Sequence[Source]) -> list[Source]:
    """Return the sources, with those that lie side by side and have the same bands as mosaics.

    A tile may be one file, or several files that cover the same place, such as one for each band.
    """
    if len({source.grid for source in sources}) == 1:
        return list(sources)
    crs = next((source.grid.crs for source in sources if source.grid.crs), "")
    places: dict[Box, list[int]] = {}
    for index, source in enumerate(sources):
        box = _box(source.grid, crs)
        same = (p for p in places if _overlap(p, box) >= _SAME_PLACE * max(_area(p), _area(box)))
        places.setdefault(next(same, box), []).append(index)

    merged = dict(enumerate(sources))
    files = {box: [sources[index] for index in members] for box, members in places.items()}
    while places:
        boxes = _neighbours(next(iter(places)), {box: files[box] for box in places})
        rows = [_in_order(places.pop(box), files[box], files[boxes[0]]) for box in boxes]
        for members in zip(*rows) if len(rows) > 1 else ():
            first = min(members)
            merged[first] = Source.mosaic([merged.pop(index) for index in sorted(members)])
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


def _neighbours(start: Box, files: dict[Box, list[Source]]) -> list[Box]:
    """Return `start` and the places that are tiles of its mosaic."""
    waiting = [box for box in files if box != start and _have_same_bands(files[start], files[box])]
    found = [start]
    for member in found:
        near = {box for box in waiting if not _gap(member, box) > _FARTHEST}
        for box in filter(near.__contains__, waiting):
            if all(_lie_as_tiles(other, box, files[other], files[box]) for other in found):
                found.append(box)
        # A place that does not fit now never will, since the mosaic only grows.
        waiting = [box for box in waiting if box not in near]
    return found


def _have_same_bands(one: Sequence[Source], other: Sequence[Source]) -> bool:
    def signature(source: Source) -> tuple[object, ...]:
        labels = [band.label for band in source.bands]
        return source.raster.kind, labels, source.bands[0].dtype.kind == "f"

    if len(one) != len(other):
        return False
    ordered = [other[index] for index in _in_order(list(range(len(other))), other, one)]
    return all(
        signature(a) == signature(b) and _have_same_cells(a.grid, b.grid)
        for a, b in zip(one, ordered)
    )


def _have_same_cells(one: Grid, other: Grid) -> bool:
    return bool(one.crs) == bool(other.crs) and math.isclose(
        math.prod(one.cell_size), math.prod(other.cell_size), rel_tol=0.2
    )


def _lie_as_tiles(one: Box, other: Box, ours: Sequence[Source], theirs: Sequence[Source]) -> bool:
    overlap = _overlap(one, other) / min(_area(one), _area(other))
    if not overlap <= _MOST_OVERLAP:
        return False
    if overlap < 0.01 or sum(len(source.bands) for source in ours) > 1:
        return True
    # Two single bands that overlap, such as “elevation” and “slope”, may be different inputs.
    return SequenceMatcher(None, ours[0].name, theirs[0].name).ratio() >= 0.6


def _in_order(items: list[int], files: Sequence[Source], model: Sequence[Source]) -> list[int]:
    """Order one tile's files as another's, by the part of their names that differs, such as B04."""
    ours, theirs = _name_parts(files), _name_parts(model)
    if len(set(ours)) < len(ours) or set(ours) != set(theirs):
        return items
    return [items[ours.index(part)] for part in theirs]


def _name_parts(files: Sequence[Source]) -> list[str]:
    names = [source.name for source in files]
    start = _shared_length(names)
    end = _shared_length([name[start:][::-1] for name in names])
    return [name[start : len(name) - end] for name in names]


def _shared_length(names: Sequence[str]) -> int:
    """Return how many letters at their start all the names share."""
    return len(list(takewhile(lambda letters: len(set(letters)) == 1, zip(*names))))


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
