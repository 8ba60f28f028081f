"""Draw docs/images/series.png from the Slovenia data in the folder that TERRAGLASS_DATA names."""

import os
import runpy
import tempfile
from pathlib import Path

import numpy as np
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from osgeo import gdal

ROOT = Path(__file__).parents[1]
CLASSES = {
    1: ("Cultivated", "#e6b800"),
    2: ("Forest", "#1b6e3c"),
    3: ("Grassland", "#a6d96a"),
    4: ("Shrubland", "#8c6d31"),
    8: ("Artificial", "#c0392b"),
}


def read(path):
    dataset = gdal.Open(str(path))
    bands = [dataset.GetRasterBand(number + 1) for number in range(dataset.RasterCount)]
    return dataset.ReadAsArray(), [b.GetMetadataItem("DATE") or b.GetDescription() for b in bands]


def build(data, folder):
    """Return the series with its dates, and a map that is trained on it."""
    import terraglass.core as tg

    tg.build_series(data / "ndvi.tif", folder / "series.tif", masks=data / "clouds.tif")
    tg.validation_sample(data / "landuse.tif", folder / "points.gpkg", count=600, min_per_class=5)
    stack = tg.Stack.open(folder / "series.tif")
    areas = tg.read_areas(folder / "points.gpkg", "tg_stratum", stack.grid.crs)
    model = tg.train(tg.MLP(), stack, tg.sample_areas(stack, areas), folds=0).model
    tg.classify(model, stack, folder / "map.tif")
    return *read(folder / "series.tif"), read(folder / "map.tif")[0]


def main():
    runpy.run_path(str(ROOT / "test/conftest.py"))
    data = Path(os.environ["TERRAGLASS_DATA"], "slovenia_series")
    with tempfile.TemporaryDirectory() as folder:
        series, steps, classes = build(data, Path(folder))
    (ndvi, dates), cloudy = read(data / "ndvi.tif"), read(data / "clouds.tif")[0] > 0
    dates, steps = (np.array([day[:10] for day in own], "datetime64[D]") for own in (dates, steps))

    figure = Figure(figsize=(9, 5.6), constrained_layout=True)
    cells = figure.add_gridspec(2, 3, height_ratios=[2, 3])
    plot, clouds = figure.add_subplot(cells[0, :]), cloudy[:, 50, 50]
    plot.plot(steps, series[:, 50, 50], color="#2a7aa1", label="Series")
    plot.plot(dates[~clouds], ndvi[~clouds, 50, 50], "o", color="#1b1040", ms=4, label="Clear")
    plot.plot(dates[clouds], ndvi[clouds, 50, 50], "x", color="grey", label="Cloudy")
    plot.set_ylabel("NDVI of one cell")
    plot.legend(loc="center left", bbox_to_anchor=(1, 0.5), frameon=False)

    image = np.abs(cloudy.mean(axis=(1, 2)) - 0.5).argmin()
    step = np.abs(steps - dates[image]).argmin()
    maps = [figure.add_subplot(cells[1, i], xticks=[], yticks=[]) for i in range(3)]
    masked = np.where(cloudy[image], np.nan, ndvi[image])
    for axes, values in zip(maps, (masked, series[step])):
        axes.imshow(values, vmin=0.2, vmax=0.85, interpolation="nearest")
    colours = ListedColormap([CLASSES.get(code, ("", "white"))[1] for code in range(9)])
    maps[2].imshow(classes, cmap=colours, vmin=0, vmax=8, interpolation="nearest")
    patches = [Patch(color=colour, label=name) for name, colour in CLASSES.values()]
    maps[2].legend(handles=patches, loc="center left", bbox_to_anchor=(1, 0.5), frameon=False)
    titles = f"Clear cells, {dates[image]}", f"Series, {steps[step]}", "Map"
    for axes, title in zip(maps, titles):
        axes.set_title(title, fontsize=10)
    figure.savefig(ROOT / "docs/images/series.png", dpi=100)


if __name__ == "__main__":
    main()
