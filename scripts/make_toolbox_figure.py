"""Follow the toolbox tutorial, and draw its image and its map into docs/images/toolbox.png."""

from __future__ import annotations

import io
import sys
import tempfile
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from PIL import Image

from demo_data import download
from make_assessment_figures import IMAGES, follow
from qgis_profile import loaded_provider


def draw(folder: Path) -> Figure:
    from terraglass.core import Stack, load_model

    false_colour = Stack.open([folder / f"lsat7_2000_{band}0.tif" for band in (4, 3, 2)]).read()
    low, high = np.percentile(false_colour.table(), [2, 98], axis=0)
    image = np.clip((np.moveaxis(false_colour.values, 0, -1) - low) / (high - low), 0, 1)
    legend = load_model(folder / "out/cover.tgmodel").legend
    mapped = Stack.open(folder / "out/cover.tif").read()
    colours = legend.rgb[np.where(mapped.valid, mapped.values[0] - 1, 0).astype(int)] / 255

    figure = Figure(figsize=(9, 3.7), constrained_layout=True)
    titles = "Landsat 7 in false colour", "The map, with SMOOTH=2"
    for axes, picture, title in zip(figure.subplots(1, 2), (image, colours), titles):
        axes.imshow(np.where(mapped.valid[..., None], picture, 1), interpolation="nearest")
        axes.set_title(title, fontsize=10)
        axes.set_axis_off()
    key = [Patch(color=entry.colour, label=entry.name) for entry in legend.classes]
    axes.legend(handles=key, loc="center left", bbox_to_anchor=(1, 0.5), frameon=False)
    return figure


if __name__ == "__main__":
    with loaded_provider(), tempfile.TemporaryDirectory() as scratch:
        follow("toolbox.md", Path(sys.argv[1]) if sys.argv[1:] else download(), Path(scratch))
        picture = io.BytesIO()
        draw(Path(scratch)).savefig(picture, dpi=100)
        Image.open(picture).quantize(255, Image.FASTOCTREE).save(IMAGES / "toolbox.png")
