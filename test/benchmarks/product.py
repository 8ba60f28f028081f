"""From a whole Sentinel-2 ZIP to a map, beside GDAL's threaded decoding of the same bands."""

from __future__ import annotations

import json
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from osgeo import gdal

from jobs import MEGABYTES, OURS, Entry, time_terraglass
from qgis_profile import temporary_profile
from scenes import CACHE
from timing import Timing, time_calls

sys.path.append(str(Path(__file__).parents[1] / "support"))
from made_products import SENTINEL_BANDS, areas, sentinel

BLOCKS = {10: 1024, 20: 640, 60: 192}  # as in ESA's files


@dataclass
class Product:
    title: str
    size: int = 10_980
    speedup: float = 1 / 1.3
    megabytes: float = MEGABYTES
    quality = ""

    def entries(self, size: int | None) -> Iterator[Entry]:
        size = (size or self.size) // 6 * 6
        folder = CACHE / "scenes" / f"sentinel{size}"
        if not (folder / "complete").exists():
            folder.mkdir(parents=True, exist_ok=True)
            sentinel(folder, packed=True, side=10 * size, blocks=BLOCKS)
            areas(folder / "areas.gpkg", side=10 * size)
            (folder / "complete").touch()
        (product,) = folder.glob("*.zip")
        print(f"{size} × {size} cells, ten bands and SCL, {product.stat().st_size / 2**20:.0f} MB")
        yield OURS, partial(_time_ours, product)
        yield "GDAL", partial(time_calls, partial(_decode, product))


def _time_ours(product: Path) -> Timing:
    with tempfile.TemporaryDirectory() as scratch:
        shared = {"RASTERS": [str(product)], "MODEL": f"{scratch}/model.tgmodel"}
        training = {"TRAINING": str(product.with_name("areas.gpkg")), "CLASS_FIELD": "class"}
        with temporary_profile() as profile:
            profile.run("terraglass:train_mlp", {**shared, **training, "FOLDS": 0})
        return time_terraglass("classify", json.dumps({**shared, "OUTPUT": f"{scratch}/map.tif"}))


def _decode(product: Path) -> None:
    gdal.SetThreadLocalConfigOption("GDAL_NUM_THREADS", "ALL_CPUS")
    used = [f"{code}_{cell}m.jp2" for code, (_, cell) in SENTINEL_BANDS.items() if cell < 60]
    for member in gdal.ReadDirRecursive(f"/vsizip/{product}"):
        if member.endswith((*used, "SCL_20m.jp2")):
            dataset = gdal.Open(f"/vsizip/{product}/{member}")
            width, height = dataset.RasterXSize, dataset.RasterYSize
            step = 2 * dataset.GetRasterBand(1).GetBlockSize()[1]
            for top in range(0, height, step):
                dataset.ReadAsArray(0, top, width, min(step, height - top))
                dataset.FlushCache()


PRODUCT_JOBS = {"product": Product("From a Sentinel-2 ZIP to a map")}
