"""Trying an assessment before the map exists, so that a long job does not fail at its end."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from osgeo import gdal

from ..base.progress import SILENT
from ..rasters.aligned import AlignedRasters
from ..rasters.bands import Kind
from ..rasters.class_map import ClassMap
from ..rasters.grid import Grid
from ..rasters.ground import CellAreas
from ..rasters.source import Raster, Source
from ..samples.areas import Areas
from ..samples.vector_file import FeatureSource
from .assessment import assess
from .weighting import Design


def rehearse_assessment(
    grid: Grid, training: Areas, reference: Areas, layer: FeatureSource, probability_sample: bool
) -> None:
    """Raise whatever assessing a map of the training classes would raise, whatever it shows."""
    progress = SILENT.quiet()
    legend = training.legend(progress)
    sizes = np.ones(len(legend))
    blank = ClassMap(_blank_stack(grid), legend, sizes, sizes, CellAreas(replace(grid, crs="")))
    assess(
        blank,
        reference,
        probability_sample=probability_sample,
        design=Design.read(layer),
        training=training.geometries,
        layer=layer,
        progress=progress,
    )


def _blank_stack(grid: Grid) -> AlignedRasters:
    """Return a stack that is 0 in every cell. A VRT without sources takes no memory."""
    dataset = gdal.GetDriverByName("VRT").Create("", grid.width, grid.height)
    dataset.SetGeoTransform(grid.transform)
    raster = Raster(dataset.GetMetadata("xml:VRT")[0], "map", crs=grid.crs)
    return AlignedRasters([Source.inspect(raster)], {0: Kind.CATEGORICAL})
