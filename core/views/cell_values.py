"""What a model's live maps hold at one place."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from ..base.progress import Progress
from ..maps.evaluation import evaluate_window
from ..rasters.grid import Window
from .live_maps import APPLICABILITY_MAP, LiveMap, MapKind, ModelMaps
from .scene import Scene

Values = list[tuple[str, str]]  # maps' titles, and what each holds


def values_at(
    scene: Scene[ModelMaps], shown: Sequence[LiveMap], x: float, y: float, progress: Progress
) -> Values:
    """Return the values of the model's chief maps and of those `shown`, in the stack's CRS."""
    stack, titles = scene.views.stack, scene.maps.titles
    column, row = stack.grid.to_cells(np.array(x), np.array(y))
    if not stack.grid.holds(column, row):
        return []
    maps = [it for it in dict.fromkeys([*filter(_is_chief, titles), *shown]) if it in titles]
    products, bands = zip(*scene.maps.products(maps, scene.predictor))
    cell = Window(int(column), int(row), 1, 1)
    results, inputs = evaluate_window(products, scene.maps.encoding, stack, cell, progress)
    if not inputs.valid.any():
        return []
    values = []
    for entry, product, band, result in zip(maps, products, bands, results):
        value, legend = result[band].item(), product.layout.legend
        names = dict(zip(legend.codes.tolist(), legend.names)) if legend else {}
        missing = math.isnan(value) or value == product.layout.nodata
        values.append((titles[entry], "–" if missing else names.get(value, f"{value:.4g}")))
    return values


def _is_chief(live_map: LiveMap) -> bool:
    is_detail = live_map == APPLICABILITY_MAP or live_map.name == "probabilities"
    return live_map.kind is MapKind.PRODUCT and not is_detail
