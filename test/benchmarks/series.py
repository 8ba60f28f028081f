"""`build_series` on made-up cloudy dates, beside xarray's `interpolate_na`."""

from __future__ import annotations

import json
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import date, timedelta
from functools import partial
from pathlib import Path

import numpy as np
from osgeo import gdal, gdal_array
from scipy import ndimage

from jobs import MEGABYTES, OURS, Entry, time_terraglass
from peers import run
from scenes import CACHE, Scene
from timing import Timing

CLOUDY_SHARE = 0.4


@dataclass
class Series:
    """A file for each date and one for its mask, filled and written for every tenth day."""

    title: str
    size: int
    dates: int
    bands: int
    speedup: float | None = None
    megabytes: float = MEGABYTES
    quality = "Mean value"

    def entries(self, size: int | None) -> Iterator[Entry]:
        size = size or self.size
        folder = CACHE / "scenes" / f"{size}x{self.bands}x{self.dates}"
        self._build(Scene(size, self.bands), folder)
        print(f"{size} × {size} cells, {self.dates} dates of {self.bands} bands")
        yield OURS, partial(_time, _time_ours, folder)
        if self.speedup:
            yield "xarray", partial(_time, _time_xarray, folder)

    def _build(self, scene: Scene, folder: Path) -> None:
        if (folder / "complete").exists():
            return
        scene.build()
        folder.mkdir(exist_ok=True)
        source, random = gdal.Open(str(scene.raster)), np.random.default_rng(0)
        for index in range(self.dates):
            day = date(2021, 1, 3) + timedelta(index * 360 // self.dates)
            season = [[0, 10_000, 0, 10_000 * (1 + 0.3 * np.sin(index / self.dates * np.pi))]]
            tiled = {"creationOptions": ["TILED=YES"]}
            gdal.Translate(str(folder / f"image_{day}.tif"), source, scaleParams=season, **tiled)
            weather = ndimage.zoom(random.random([scene.size // 32 + 1] * 2), 32, order=1)
            clouds = weather[: scene.size, : scene.size] < np.quantile(weather, CLOUDY_SHARE)
            mask = gdal_array.OpenArray(clouds.astype(np.uint8), source)
            gdal.Translate(str(folder / f"mask_{day}.tif"), mask, **tiled)
        (folder / "complete").touch()


def _time(contender: Callable[[Path, Path], Timing], folder: Path) -> Timing:
    with tempfile.TemporaryDirectory() as scratch:
        output = Path(scratch, "series.tif")
        timing = contender(folder, output)
        # Both must have written the same series.
        timing.quality = float(
            np.nanmean(gdal.Open(str(output)).ReadAsArray(0, 0, 64, 64), dtype=float)
        )
    return timing


def _time_ours(folder: Path, output: Path) -> Timing:
    given = {
        "RASTERS": sorted(map(str, folder.glob("image_*.tif"))),
        "MASKS": sorted(map(str, folder.glob("mask_*.tif"))),
        "OUTPUT": str(output),
    }
    return time_terraglass("build_series", json.dumps(given))


def _time_xarray(folder: Path, output: Path) -> Timing:
    script = Path(__file__).with_name("series_peer.py")
    return Timing.receive(run(CACHE / "venv-peers/bin/python", script, folder, output))


SERIES_JOBS = {
    "series": Series("A series without gaps", 512, dates=24, bands=4, speedup=5),
    "series-memory": Series("A series of 50 dates of ten bands", 2048, dates=50, bands=10),
}
