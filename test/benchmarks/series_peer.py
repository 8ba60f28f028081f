"""xarray's side of the series job, run in the peers' environment."""

from __future__ import annotations

import sys
from pathlib import Path

import numpy as np
import rasterio
import xarray as xr

from timing import resident_megabytes, time_calls

STEPS = np.arange("2021-01-01", "2022-01-01", 10, dtype="datetime64[D]").astype("datetime64[ns]")


def build(folder: Path, output: str) -> None:
    images, days = [], []
    for path in sorted(folder.glob("image_*.tif")):
        days.append(np.datetime64(path.stem.partition("_")[2], "ns"))
        mask_path = path.with_name(path.name.replace("image", "mask"))
        with rasterio.open(path) as image, rasterio.open(mask_path) as mask:
            images.append(np.where(mask.read() == 0, image.read(out_dtype="float32"), np.nan))
            profile = image.profile
    cube = xr.DataArray(np.stack(images), {"time": days}, ("time", "band", "y", "x"))
    # With these fill values the first and the last clear value hold, as in Terraglass.
    filled = cube.reindex(time=np.union1d(days, STEPS)).interpolate_na(
        "time", fill_value=(None, None)
    )
    series = filled.sel(time=STEPS).transpose("band", "time", "y", "x").to_numpy()
    bands = series.reshape(-1, *series.shape[2:]).astype(np.float32)
    profile |= {"count": len(bands), "dtype": "float32", "interleave": "band"}
    with rasterio.open(output, "w", **profile, compress="zstd", zstd_level=1) as file:
        file.write(bands)


if __name__ == "__main__":
    timing = time_calls(lambda: build(Path(sys.argv[1]), sys.argv[2]))
    timing.megabytes = resident_megabytes(peak=True)
    timing.send()
