"""Second dates of the made scene, and the real pairs of dates."""

import numpy as np
from osgeo import gdal

import terraglass.core as tg
from synthetic import read_raster, write_raster

# Forest becomes crop in 96 cells, and crop becomes water in 48.
CLEARED, FLOODED = np.s_[10:18, 38:50], np.s_[42:48, 8:16]


def later_truth(scene):
    truth = scene.truth.copy()
    truth[CLEARED], truth[FLOODED] = 1, 3
    return truth


def spring(scene, truth=None, name="spring.tif", **where):
    """Write a season in which forest looks as crop did, and crop is brighter still."""
    truth = scene.truth if truth is None else truth
    values = scene.signatures.T[:, truth - 1] + np.random.default_rng(1).normal(0, 25, (4, 60, 90))
    crop, forest = scene.signatures[:2, :, None, None]
    gain = np.array([1.3, 1.2, 1.25, 0.9])[:, None, None]
    return write_raster(scene.folder / name, np.float32((values - forest) * gain + crop), **where)


def kappa(found, truth):
    chance = found.mean() * truth.mean() + (1 - found.mean()) * (1 - truth.mean())
    return (np.mean(found == truth) - chance) / (1 - chance)


def halves(task, folder):
    """Write the two dates that are the halves of a task's bands."""
    image, paths = gdal.Open(str(task / "image.tif")), []
    for name, bands in zip("ab", np.split(np.arange(image.RasterCount) + 1, 2)):
        paths.append(str(folder / f"{name}.tif"))
        gdal.Translate(paths[-1], image, bandList=bands.tolist())
    return paths


def slovenian_years(data, folder):
    own, paths = data / "slovenia_series", [folder / f"{year}.tif" for year in (2016, 2017)]
    for path in paths:
        season = {"start": f"{path.stem}-03-01", "end": f"{path.stem}-10-31"}
        tg.build_series(own / "ndvi.tif", path, masks=[own / "clouds.tif"], **season)
    return paths


def swap_patches(path, cover, seed, side=6, share=0.04):
    """Paste patches of another class over a share of a file's cells. Return the new cover."""
    generator, values, new = np.random.default_rng(seed), read_raster(path), cover.copy()
    pasted, used = values.copy(), np.zeros(cover.shape, bool)
    while used.mean() < share:
        corners = generator.integers(0, np.array(cover.shape) - side, (2, 2))
        target, source = (tuple(slice(at, at + side) for at in corner) for corner in corners)
        is_known = cover[target].all() and cover[source].all()
        if is_known and not used[target].any() and np.mean(cover[target] == cover[source]) < 0.1:
            pasted[(..., *target)], new[target] = values[(..., *source)], cover[source]
            used[target] = True
    file = gdal.Open(str(path), gdal.GA_Update)
    for number, plane in enumerate(pasted, 1):
        file.GetRasterBand(number).WriteArray(plane)
    return new
