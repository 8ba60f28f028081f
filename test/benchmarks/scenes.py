"""Large scenes made from the demo's Landsat bands, kept in the cache between runs."""

from __future__ import annotations

import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from osgeo import gdal, osr
from scipy import ndimage
from scipy.optimize import linear_sum_assignment

import demo_data

CACHE = Path(os.environ["TERRAGLASS_CACHE"])
CLASS_FIELD = "id"
# Orfeo refuses to train unless the raster and the polygons carry the same code.
CRS = "EPSG:3358"
BLOCK = 256
CORNER = 512  # cells from the top left that hold every polygon, so the smallest scene

gdal.UseExceptions()


@dataclass(frozen=True)
class Scene:
    """A square UInt16 raster whose top left corner is the real scene, under the real polygons."""

    size: int
    bands: int = 6

    @property
    def folder(self) -> Path:
        return CACHE / "scenes" / f"{self.size}x{self.bands}"

    @property
    def raster(self) -> Path:
        return self.folder / "scene.tif"

    @property
    def polygons(self) -> Path:
        return self.folder / "polygons.shp"

    @property
    def samples(self) -> Path:
        """The pixels under the polygons: `values`, `classes`, `rows` and `columns`."""
        return self.folder / "samples.npz"

    def build(self) -> None:
        if self.samples.exists():  # the last file to be written
            return
        demo_data.download()
        self.folder.mkdir(parents=True, exist_ok=True)
        gdal.VectorTranslate(
            str(self.polygons), str(demo_data.POLYGONS), dstSRS=CRS, reproject=False
        )
        self._write_raster()
        self._write_samples()

    def training_accuracy(self, classified: Path) -> float:
        """The share of training pixels that a map gets right: a check that it is a real map."""
        samples = np.load(self.samples)
        rows, columns = samples["rows"], samples["columns"]
        corner = gdal.Open(str(classified)).ReadAsArray(0, 0, CORNER, CORNER)
        counts = np.zeros((256, 256))
        np.add.at(counts, (samples["classes"], corner[rows, columns]), 1)
        # SAGA renumbers the classes, so each is paired with the code that suits it best.
        return float(counts[linear_sum_assignment(counts, maximize=True)].sum() / len(rows))

    def _write_raster(self) -> None:
        real = np.stack([_read_filled(path) for path in demo_data.ALL_BANDS])
        real = real[np.arange(self.bands) % len(real)].astype(np.uint16)
        rows, columns = (np.pad(np.arange(n), (0, self.size), "symmetric") for n in real.shape[1:])
        scene = gdal.GetDriverByName("GTiff").Create(
            str(self.raster), self.size, self.size, self.bands, gdal.GDT_UInt16, ["TILED=YES"]
        )
        scene.SetGeoTransform(gdal.Open(str(demo_data.ALL_BANDS[0])).GetGeoTransform())
        scene.SetProjection(osr.GetUserInputAsWKT(CRS))
        random = np.random.default_rng(0)
        for top in range(0, self.size, BLOCK):
            strip = real[:, rows[top : min(top + BLOCK, self.size)]][:, :, columns[: self.size]]
            # Without noise, mirrored pixels repeat, which flatters caches and branch prediction.
            noisy = strip * 40 + random.integers(0, 40, strip.shape, np.uint16)
            scene.WriteArray(np.ascontiguousarray(noisy), 0, top)
            scene.FlushCache()

    def _write_samples(self) -> None:
        scene = gdal.Open(str(self.raster))
        corner = gdal.Translate("", scene, format="MEM", srcWin=[0, 0, CORNER, CORNER])
        labels = gdal.Translate("", corner, format="MEM", bandList=[1])
        labels.GetRasterBand(1).Fill(0)
        gdal.Rasterize(labels, str(self.polygons), attribute=CLASS_FIELD)
        classes = labels.ReadAsArray()
        rows, columns = np.nonzero(classes)
        np.savez(
            self.samples,
            values=corner.ReadAsArray()[:, rows, columns].T,
            classes=classes[rows, columns],
            rows=rows,
            columns=columns,
        )


def _read_filled(path: Path) -> np.ndarray:
    """A band with each gap taking the nearest valid value."""
    dataset = gdal.Open(str(path))
    gaps = dataset.GetRasterBand(1).GetMaskBand().ReadAsArray() == 0
    nearest = ndimage.distance_transform_edt(gaps, return_distances=False, return_indices=True)
    return dataset.ReadAsArray()[tuple(nearest)]
