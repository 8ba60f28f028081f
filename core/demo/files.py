"""The synthetic landscape as rasters on disk."""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..base.staging import Staging
from ..rasters.bands import Kind
from ..rasters.geotiff import GeoTiffWriter, Layout
from ..rasters.grid import spatial_reference
from ..rasters.source import Raster
from ..rasters.styles import even_stops, gradient_style
from ..targets.legend import Legend, MapClass
from .cover import BAND_NAMES, make_areas, make_cover, make_image
from .terrain import grid_in, make_terrain

CRS = "EPSG:32756"  # the grid lies in the open Tasman Sea, where no real land can be taken for it
_SEED = 4
_HEIGHTS = ("#2c6a4a", "#8fb565", "#e6d796", "#b98a58", "#f4efe8")
_DIRECTIONS = ("#f2d15c", "#62b86b", "#34519e", "#c9578c", "#f2d15c")
_ROCKS = Legend(
    (
        MapClass(1, "Alluvium", "#efe6b0"),
        MapClass(2, "Basalt", "#8a5a7c"),
        MapClass(3, "Dune sand", "#f5cf6b"),
        MapClass(4, "Sandstone", "#d98f5f"),
        MapClass(5, "Shale", "#86a3ad"),
    )
)


class Landscape(NamedTuple):
    rasters: list[Raster]  # the image first
    areas: list[tuple[str, np.ndarray]]  # a class's name, and a ring of (x, y)
    cover: np.ndarray  # the truth, as positions in `COVERS`


def write_landscape(folder: Path) -> Landscape:
    """Write the landscape, which is the same every time."""
    generator, grid = np.random.default_rng(_SEED), grid_in(spatial_reference(CRS).ExportToWkt())
    land = make_terrain(generator)
    cover = make_cover(land, generator)
    heights = Layout.of_values(["Elevation"], gradient_style(even_stops(0, 280, _HEIGHTS)))
    directions = Layout.of_values(["Aspect"], gradient_style(even_stops(0, 360, _DIRECTIONS)))
    image = Layout(BAND_NAMES, np.dtype(np.uint16), 0)
    layers = (
        ("Image", Kind.CONTINUOUS, image, make_image(land, cover, generator)),
        ("Elevation", Kind.CONTINUOUS, heights, np.maximum(land.height, 0)[None]),
        ("Aspect", Kind.ANGLE, directions, land.aspect[None]),
        ("Geology", Kind.CATEGORICAL, Layout.of_classes(_ROCKS, ["Geology"]), land.geology[None]),
    )
    rasters = []
    with Staging() as staging:
        for name, kind, layout, values in layers:
            path = folder / f"synthetic-{name.lower()}.tif"
            with GeoTiffWriter(staging, path, grid, layout, is_result=False) as writer:
                writer.write(grid.window, values.astype(layout.dtype))
            rasters.append(Raster(str(path), name, kind))
    areas = [
        (name, np.column_stack(grid.to_map(*ring.T)))
        for name, ring in make_areas(land, cover, generator)
    ]
    return Landscape(rasters, areas, cover)
