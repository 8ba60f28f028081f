"""Draw the manual's pictures of networks, from the North Carolina Landsat scene."""

from __future__ import annotations

import io
import sys
from typing import Any

import numpy as np
from PIL import Image, ImageDraw, ImageFont

import demo_data
from qgis_profile import ROOT, temporary_profile

IMAGES = ROOT / "docs" / "images"
BAND_NAMES = ("blue", "green", "red", "near infrared", "shortwave IR")
COLOURS = {
    "agriculture": "#f2a93b",
    "developed": "#d6453d",
    "forest": "#1c6b3c",
    "herbaceous": "#cfe08a",
    "sediment": "#8c5a3c",
    "shrubland": "#7fb069",
    "water": "#3b7dd8",
}
MAIN_CLASSES = ("developed", "forest", "herbaceous", "water")
# West, south, east, north: a lake and a highway, close enough to see single fields.
EXTENT = (632_900, 221_100, 637_100, 225_300)
FRAMES = 5  # more would make the GIF heavy
PHOTO_SIDE, PHOTO_TOP, MARGIN = 340, 500, 16  # its place beside the network, in pixels


def main() -> None:
    import terraglass.core as tg
    from terraglass.core.figures.animation import Animation
    from terraglass.core.figures.network import network_png
    from terraglass.core.reports.explanation import explanation_sections

    demo_data.download()
    rasters = [tg.Raster(str(path), name) for path, name in zip(demo_data.BANDS, BAND_NAMES)]
    stack, close_up = tg.Stack.open(rasters), tg.Stack.open(rasters, bounds=EXTENT)
    areas = tg.read_areas(demo_data.POLYGONS, demo_data.CLASS_FIELD, stack.grid.crs)
    samples = tg.sample_areas(stack, areas)
    styles = {name: (name, colour) for name, colour in COLOURS.items()}

    def trained(method: Any, chosen: Any) -> Any:
        model = tg.train(method, chosen, folds=0).model
        return model.with_legend(model.legend.styled(styles))

    four = samples.subset(np.isin(samples.labels, samples.legend.positions(MAIN_CLASSES)))
    small = trained(tg.MLP(hidden="4", epochs=20), four)
    drawn = Image.open(io.BytesIO(network_png(small, close_up)))
    figure = drawn.resize((drawn.width // 2, drawn.height // 2), Image.BOX)
    add_photo(figure, close_up.read().values[2::-1])
    save(figure, "nodes")

    animation = Animation.of(small, close_up, most_frames=FRAMES)
    (IMAGES / "training.gif").write_bytes(animation.gif(speed=1))

    sections = {
        it.title: it.blocks[0] for it in explanation_sections(trained(tg.MLP(), samples), stack)
    }
    curves = sections["Response curves"]
    (IMAGES / f"responses.{curves.format}").write_bytes(curves.data)


def add_photo(figure: Image.Image, rgb: np.ndarray) -> None:
    """Put the scene in true colour below the figure's map, so that a reader knows the place."""
    from matplotlib.font_manager import FontProperties, findfont

    low, high = np.percentile(rgb, [1, 98], axis=(1, 2))
    shades = ((rgb.transpose(1, 2, 0) - low) / (high - low)).clip(0, 1) ** 0.8
    photo = Image.fromarray((255 * shades).astype(np.uint8))
    left = figure.width - MARGIN - PHOTO_SIDE
    figure.paste(photo.resize((PHOTO_SIDE, PHOTO_SIDE), Image.NEAREST), (left, PHOTO_TOP))
    font = ImageFont.truetype(str(findfont(FontProperties())), 12)
    words = "The same place in true colour (Landsat 7)"
    ImageDraw.Draw(figure).text((left, PHOTO_TOP - 18), words, "#5b6672", font)


def save(picture: Image.Image, name: str) -> None:
    few_colours = picture.convert("RGB").quantize(256, Image.FASTOCTREE, dither=Image.NONE)
    few_colours.save(IMAGES / f"{name}.png", optimize=True)


if __name__ == "__main__":
    # A checkout can have any name, and the profile links to it as `terraglass`.
    with temporary_profile() as profile:
        sys.path.append(str(profile.plugins_folder))
        main()
