"""Draw the manual's pictures of a network, from the North Carolina Landsat scene."""

from __future__ import annotations

import io
import sys
from dataclasses import replace

import numpy as np
from PIL import Image

import demo_data
from qgis_profile import ROOT, temporary_profile

IMAGES = ROOT / "docs" / "images"
BAND_NAMES = ("blue", "green", "red", "near infrared", "shortwave infrared")
COLOURS = {
    "agriculture": "#f2a93b",
    "developed": "#d6453d",
    "forest": "#1c6b3c",
    "herbaceous": "#cfe08a",
    "sediment": "#8c5a3c",
    "shrubland": "#7fb069",
    "water": "#3b7dd8",
}
# West, south, east, north: a lake and a highway, close enough to see single fields.
EXTENT = (632_900, 221_100, 637_100, 225_300)
FRAMES = 7  # more would make the GIF too heavy for a README


def main() -> None:
    from terraglass.core.figures.animation import Animation
    from terraglass.core.figures.network import View, network_png
    from terraglass.core.figures.palette import indexed, shared_palette
    from terraglass.core.maps.nodes import find_classes
    from terraglass.core.methods import MLP
    from terraglass.core.rasters.source import Raster
    from terraglass.core.rasters.stack import Stack
    from terraglass.core.samples.areas import read_areas
    from terraglass.core.samples.from_areas import sample_areas
    from terraglass.core.validation.training import train

    demo_data.download()
    rasters = [Raster(str(path), name) for path, name in zip(demo_data.BANDS, BAND_NAMES)]
    stack, close_up = Stack.open(rasters), Stack.open(rasters, bounds=EXTENT)
    areas = read_areas(demo_data.POLYGONS, demo_data.CLASS_FIELD, stack.grid.crs)
    network = MLP(hidden="8", epochs=40)
    model = train(network, stack, sample_areas(stack, areas), folds=0).model
    styles = {name: (name, colour) for name, colour in COLOURS.items()}
    model = replace(model, legend=model.legend.styled(styles))

    IMAGES.mkdir(exist_ok=True)
    animation = Animation.of(model, close_up, most_frames=FRAMES)
    (IMAGES / "training.gif").write_bytes(animation.gif(speed=1.5))
    view = View(outputs=find_classes("water", model.legend), most=4)
    with Image.open(io.BytesIO(network_png(model, close_up, view=view))) as figure:
        pixels = np.asarray(figure.reduce(2))
    indexed(pixels, shared_palette(pixels, model.legend)).save(
        IMAGES / "one-output.png", optimize=True
    )


if __name__ == "__main__":
    # A checkout can have any name, and the profile links to it as `terraglass`.
    with temporary_profile() as profile:
        sys.path.append(str(profile.plugins_folder))
        main()
