"""Repeated samples of a complete truth, to measure the bounds of zones' means."""

import numpy as np

import terraglass.core as tg
from synthetic import box, point, read_raster, write_areas, write_raster

SIDE, POINTS = 300, 400
SCALES = {"short": 2, "long": 25}  # in cells
DIVISIONS = (30, 10, 4, 2)  # zones along each side


def correlated(generator, scale):
    """Return a field of variance 1 with an exponential covariance, by circulant embedding."""
    lags = np.minimum(np.arange(4 * SIDE), 4 * SIDE - np.arange(4 * SIDE))
    spectrum = np.fft.rfft2(np.exp(-np.hypot(lags[:, None], lags) / scale)).real.clip(0)
    noise = np.fft.rfft2(generator.normal(size=(4 * SIDE, 4 * SIDE)))
    return np.fft.irfft2(np.sqrt(spectrum) * noise)[:SIDE, :SIDE]


def inputs_and_truth(name, generator, data):
    if name.startswith("patterson"):
        folder = data / "patterson_usle"
        planes = [
            read_raster(folder / f"{it}_2016.tif") for it in ("elevation", "slope", "ls_factor")
        ]
        rows, columns = (length // 2 - SIDE // 2 for length in planes[0].shape)
        *inputs, truth = (it[rows : rows + SIDE, columns : columns + SIDE] for it in planes)
        return np.array(inputs), truth
    inputs = np.array([correlated(generator, scale) for scale in (5, 40)])
    errors = correlated(generator, SCALES[name.partition(",")[0]])
    return inputs, 20 + 2 * inputs[0] + inputs[1] + errors + generator.normal(0, 0.5, errors.shape)


def trial(name, seed, folder, data=None, method=None):
    """Return for each size of zone the share that is covered, and the width over a cell's."""
    generator = np.random.default_rng(seed)
    inputs, truth = inputs_and_truth(name, generator, data)
    stack = tg.Stack.open(write_raster(folder / f"{seed}.tif", np.float32(inputs)))
    cells = zip(*np.divmod(generator.choice(SIDE**2, POINTS, replace=False), SIDE))
    measured = [(point(column, row), float(truth[row, column])) for row, column in cells]
    points = tg.read_areas(
        write_areas(folder / f"points{seed}.gpkg", measured), "class", stack.grid.crs
    )
    samples = tg.sample_quantity(stack, points, log="log" in name)
    model = tg.train(method or tg.ClassicalRegressor(), samples, kriging="kriged" in name).model
    tg.predict(model, stack, lower=folder / "lower.tif", upper=folder / "upper.tif")
    cell = np.mean(read_raster(folder / "upper.tif") - read_raster(folder / "lower.tif"))

    sides = [SIDE // count for count in DIVISIONS]
    corners = [(at, side) for side in sides for at in np.ndindex(SIDE // side, SIDE // side)]
    shapes = [(box(at[1] * side, at[0] * side, side, side), 1) for at, side in corners]
    found = tg.summarise_zones(
        model, stack, write_areas(folder / f"zones{seed}.gpkg", shapes)
    ).columns
    means = np.concatenate(
        [
            truth.reshape(count, -1, count, SIDE // count).mean(axis=(1, 3)).ravel()
            for count in DIVISIONS
        ]
    )
    covered = (found["mean_lower"] <= means) & (means <= found["mean_upper"])
    ends = np.cumsum(np.square(DIVISIONS))[:-1]
    widths = (found["mean_upper"] - found["mean_lower"]) / cell
    return [[part.mean() for part in np.split(it, ends)] for it in (covered, widths)]
