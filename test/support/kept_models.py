"""What the kept models of version 2 and later predict on the small rasters that lie beside them."""

import numpy as np

from synthetic import read_raster
from terraglass.core.maps.classification import write_maps
from terraglass.core.maps.intervals import has_intervals
from terraglass.core.models.matching import open_inputs, stack_for
from terraglass.core.targets.classes import Classes


def mapped_table(model, folder, scratch):
    """Map the rasters in `folder`, and return a header and a row for every 13th cell."""
    layers = dict.fromkeys(band.layer or band.label for band in model.layer_bands)
    stack = open_inputs(model, [folder / f"rasters/{layer}.tif" for layer in layers], check=False)
    products = ["output"]
    products += ["probabilities"] * isinstance(model.target, Classes)
    products += ["lower", "upper"] * has_intervals(model)
    paths = {product: scratch / f"{product}.tif" for product in products}
    write_maps(model, stack_for(model, stack), paths)

    shape = stack.grid.window.shape
    header, planes = ["row", "column"], list(np.indices(shape))
    for product, path in paths.items():
        bands = read_raster(path).reshape(-1, *shape)
        header += [f"{product} {number}" for number in range(1, len(bands) + 1)]
        planes += list(bands)
    return header, np.reshape(planes, (len(header), -1)).T[::13]
