import io

import numpy as np
import pytest
from PIL import Image

from terraglass.core.rasters.grid import Grid
from terraglass.core.reports.map_pictures import class_panels
from terraglass.core.reports.plots import MOST_IN_LEGEND
from terraglass.core.targets.legend import Legend, MapClass, numbered_legend


@pytest.mark.parametrize("step", [-10, 10])
def test_a_map_is_drawn_with_north_up(step):
    legend, plane = numbered_legend([1, 2]), np.repeat([[0], [1]], 2, axis=1)
    grid = Grid(crs="", transform=(0, 10, 0, 0, 0, step), width=2, height=2)
    picture = class_panels(plane[None], (), grid, legend, "")
    pixels = np.asarray(Image.open(io.BytesIO(picture.data)).convert("RGB"))

    assert pixels[100, 100].tolist() == legend.rgb[int(step > 0)].tolist()


def test_the_caption_says_when_the_legend_is_cut_short():
    grid = Grid(crs="", transform=(0, 10, 0, 0, 0, -10), width=8, height=5)
    planes = np.arange(40).reshape(1, 5, 8)

    picture = class_panels(planes, (), grid, numbered_legend(range(40)), "")

    assert f"{MOST_IN_LEGEND} of 40" in picture.caption


def test_classes_that_look_alike_have_one_entry_in_the_key():
    grid = Grid(crs="", transform=(0, 10, 0, 0, 0, -10), width=8, height=5)
    planes, looks = np.arange(40).reshape(1, 5, 8), [("Same", "#eeeeee"), ("Changed", "#cc1155")]
    many, two = (Legend(tuple(MapClass(at, *looks[at % 2]) for at in range(n))) for n in (40, 2))

    assert class_panels(planes, (), grid, many, "") == class_panels(planes % 2, (), grid, two, "")


@pytest.mark.parametrize(
    ("crs", "name"),
    [("EPSG:32633", "WGS 84 / UTM zone 33N"), ("+proj=laea +ellps=GRS80", "a custom CRS")],
)
def test_the_caption_names_the_crs(crs, name):
    grid = Grid(crs=crs, transform=(0, 10, 0, 0, 0, -10), width=2, height=2)
    picture = class_panels(np.zeros((1, 2, 2), int), (), grid, numbered_legend([1]), "")

    assert picture.caption == f"Coordinates are in {name}."
