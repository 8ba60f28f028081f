"""What the log says about how a stack's rasters are read."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence

from ..base.wording import counted, listed, percent
from .alignment import coverage
from .bands import Band
from .grid import Grid
from .masks import Mask
from .source import Source

_HOW_TO_DENY = "If it is data, set Fill value (FILL) to “none”."


def source_notes(sources: Sequence[Source], bands: Sequence[Band] = ()) -> Iterator[str]:
    """Yield what was decided: mosaics, scenes, fills, masks, categories and missing CRSs."""
    filled = defaultdict(list)
    for source in sources:
        if source.tiles and not any(tile.raster.shift for tile in source.tiles):
            names = listed(tile.name for tile in source.tiles)
            yield f"{counted(len(source.tiles), 'tile')} are read as one mosaic: {names}."
        if source.has_measured_alpha:
            yield f"Band {source.alpha[0]} of “{source.name}” is tagged as alpha, but is an input."
        elif source.alpha:
            yield f"Band {source.alpha[0]} of “{source.name}” is an alpha band, and masks cells."
        elif any(band.mask.startswith("mask") for band in source.bands):
            yield f"“{source.name}” has a mask band, which masks cells."
        for tile in source.parts:
            if scene := tile.scene:
                masking = f" {scene.masking}." if scene.masking else ""
                yield f"“{tile.name}” holds {scene.level} reflectance.{masking}"
            for value in tile.fills.met:
                filled[f"{value:.10g}"].append(tile.name)
            if tile.fills.in_all_bands is not None:
                every = " in every band" if len(tile.bands) > 1 else ""
                filled[f"{tile.fills.in_all_bands:.10g}{every}"].append(tile.name)
    for fill, tiles in filled.items():
        names = listed(dict.fromkeys(tiles))
        yield f"In {names}, the undeclared fill value {fill} is read as nodata. {_HOW_TO_DENY}"
    if named := [band.name for band in bands if band.categories]:
        yield f"These inputs have named categories: {listed(named)}."
    if bare := [source.name for source in sources if not source.grid.crs]:
        yield f"No CRS is set for {listed(bare)}: coordinates are taken as they are."


def scene_warnings(sources: Sequence[Source]) -> Iterator[str]:
    """Yield a warning on each satellite scene that is not whole, and on mixed levels."""
    scenes = [(tile.name, tile.scene) for it in sources for tile in it.parts if tile.scene]
    for name, scene in scenes:
        if scene.missing:
            yield f"The download of “{name}” lacks the bands {scene.missing}."
    if bare := [name for name, scene in scenes if not scene.masking]:
        yield f"No quality band was found in {listed(bare, 5)}, so any clouds stay in."
    if len(levels := {scene.level: name for name, scene in scenes}) > 1:
        each = " and ".join(f"“{name}” holds {level}" for level, name in levels.items())
        yield f"{each} reflectance, so the same ground looks different in them."


def overlap_warnings(sources: Sequence[Source], base: Source, common: Grid) -> Iterator[str]:
    """Yield a warning if `common`, the grid that all sources share, is a small part of them."""
    grids = {source.grid for source in [*sources, base]}
    if len(grids) > 1:
        shares = [(coverage(grid, common), grid.window) for grid in grids]
        largest = max(math.prod(w.shape) / math.prod(own.shape) if w else 1 for w, own in shares)
        if largest < 0.5:
            yield (
                f"The rasters overlap in only {percent(largest, 0)} of the smallest, and only "
                "that part is used. Tiles of one mosaic must all have the same bands."
            )


def mask_warnings(mask: Mask, grid: Grid) -> Iterator[str]:
    name = mask.source.name
    if coverage(grid, mask.source.grid) is None:
        yield f"The mask “{name}” lies off this grid. Check its CRS."
    elif len(mask.source.bands) > 1 and not mask.band.quality:
        yield f"Only the first band of the mask “{name}” is used."
