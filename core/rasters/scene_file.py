"""Writing a satellite product as a file that any program opens: a VRT, or a GeoTIFF."""

from __future__ import annotations

import os
from collections import Counter
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np

from ..base.defaults import EXTENSIONS
from ..base.errors import InputError
from ..base.progress import SILENT, Progress
from ..base.staging import PathLike, Staging, refuse_overwriting, staged
from .aligned import AlignedRasters
from .gaps import HARDLY_CLEAR
from .geotiff import Layout, refuse_replacing_a_style, stale_sidecars
from .grid import Window
from .satellite.files import one_product_at
from .source import Raster
from .styles import INPUT_RAMP, Stretch, composite_style
from .windows import map_windows
from .writing import WindowResult, write_windows

_TRUE_COLOUR = ("red", "green", "blue")
_SAMPLE_SIDE, _CLIPPED_PERCENT = 300, 2


def open_scene(
    product: PathLike,
    output: PathLike,
    *,
    bands: str = "",
    mask_values: str = "",
    progress: Progress = SILENT,
    staging: Staging | None = None,
) -> str:
    """Write a product's named reflectance bands with the clouds masked, and return its name.

    A VRT reads the product's own files. A path that ends in .tif gets a copy of the values.
    """
    path = Path(os.path.abspath(output))
    if path.suffix[1:].lower() not in ("vrt", *EXTENSIONS):
        raise InputError(f"A scene is written as a VRT, so “{output}” must end in .vrt or .tif.")
    raster = Raster(one_product_at(os.fspath(product)), mask_values=mask_values)
    layers = AlignedRasters.open(raster, bands=bands)
    refuse_overwriting([path], layers.files)
    layers.announce(progress)
    names = [band.label for band in layers.bands]
    with closing(layers), staged(staging) as files:
        style, scene = _style(layers, names, progress), layers.base.scene
        if scene and path.suffix.lower() == ".vrt":
            refuse_replacing_a_style(path)
            files.write_text(path, scene.with_only(names).as_vrt(path.parent))
            files.write_text(path.with_suffix(".qml"), style)
            for sidecar in (*stale_sidecars(path), Path(f"{path}.aux.xml")):
                files.remove(sidecar)
        elif scene:
            dates = [scene.time.isoformat()] * len(names)
            _copy(
                layers, path, replace(Layout.of_values(names, style), dates=dates), progress, files
            )
    return layers.base.name


def _style(layers: AlignedRasters, names: list[str], progress: Progress) -> str:
    """Return true colour, or else the first bands, stretched over the cells that are clear."""
    is_whole = all(name in names for name in _TRUE_COLOUR)
    shown = list(map(names.index, _TRUE_COLOUR)) if is_whole else list(range(len(names)))[2::-1]
    with closing(layers.subset(shown)) as picture:
        window = picture.grid.window
        table = picture.read(window, window.shape_within(_SAMPLE_SIDE)).table()
    if not len(table):
        progress.warn(HARDLY_CLEAR)
    # One stretch for all three keeps the colours natural.
    shares = [_CLIPPED_PERCENT, 100 - _CLIPPED_PERCENT]
    low, high = np.percentile(table, shares).tolist() if len(table) else (0.0, 0.3)
    if len(shown) < len(_TRUE_COLOUR):
        return Stretch.linear(low, high, INPUT_RAMP).style()
    return composite_style([(position + 1, min(low, 0.0), high) for position in shown])


def _copy(
    layers: AlignedRasters, path: Path, layout: Layout, progress: Progress, files: Staging
) -> None:
    def compute(window: Window) -> WindowResult:
        cells = layers.read(window)
        return [np.where(cells.valid, cells.values, np.float32(np.nan))], Counter()

    size = layers.window_size(layout.cell_bytes, progress.threads)
    windows = list(layers.grid.window.tiles(*size))
    stream = map_windows(compute, windows, progress, layers.thread_bytes(windows[0]))
    write_windows(stream, [(path, layout)], layers.grid, size, files)
