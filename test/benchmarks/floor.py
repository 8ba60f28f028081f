"""The least that classifying can cost: read a scene, and write a constant."""

from __future__ import annotations

import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from osgeo import gdal

from scenes import BLOCK, Scene
from timing import Timing, time_calls


def time_floor(scene: Scene, output: Path) -> Timing:
    def read_strip(top: int) -> None:
        # Direct reading skips the block cache, which a single pass has no use for.
        gdal.SetThreadLocalConfigOption("GTIFF_DIRECT_IO", "YES")
        height = min(BLOCK, scene.size - top)
        gdal.Open(str(scene.raster)).ReadAsArray(0, top, scene.size, height)

    def read_and_write() -> None:
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            strips = pool.map(read_strip, range(0, scene.size, BLOCK))
            options = ["TILED=YES", "COMPRESS=DEFLATE", "ZLEVEL=1"]
            constant = gdal.GetDriverByName("GTiff").Create(
                str(output), scene.size, scene.size, options=options
            )
            constant.GetRasterBand(1).Fill(1)
            constant.FlushCache()
            list(strips)

    return time_calls(read_and_write)
