"""The jobs that map a quantity: a noisy vegetation index, measured at the training cells."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from osgeo import gdal

from scenes import CORNER, Scene


@dataclass(frozen=True)
class QuantityScene(Scene):
    """The usual scene, with measurements in place of the classes."""

    @property
    def measurements(self) -> Path:
        """A raster of the scene's corner that has a value at each training cell."""
        return self.folder / "measurements.tif"

    @property
    def samples(self) -> Path:
        """As for classes, with `amounts` in their place."""
        return self.folder / "quantity_samples.npz"

    def build(self) -> None:
        if self.samples.exists():
            return
        plain = Scene(self.size, self.bands)
        plain.build()
        cells = {name: np.load(plain.samples)[name] for name in ("values", "rows", "columns")}
        red, infrared = cells["values"].T[2:4].astype(float)
        index = (infrared - red) / (infrared + red)
        amounts = index + np.random.default_rng(0).normal(0, index.std() / 2, len(index))
        plane = np.full((CORNER, CORNER), np.nan)
        plane[cells["rows"], cells["columns"]] = amounts
        corner = gdal.Translate(
            str(self.measurements),
            str(self.raster),
            srcWin=[0, 0, CORNER, CORNER],
            bandList=[1],
            outputType=gdal.GDT_Float32,
            noData=np.nan,
        )
        corner.WriteArray(plane)
        corner.FlushCache()
        np.savez(self.samples, amounts=amounts, **cells)

    def training_accuracy(self, classified: Path) -> float:
        """Return R² at the training cells: a check that it is a real map."""
        samples = np.load(self.samples)
        corner = gdal.Open(str(classified)).ReadAsArray(0, 0, CORNER, CORNER)
        errors = corner[samples["rows"], samples["columns"]] - samples["amounts"]
        return float(1 - np.mean(errors**2) / samples["amounts"].var())
