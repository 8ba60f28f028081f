"""Real training samples with real or altered scenes, which the input check must pass or refuse."""

from itertools import combinations
from typing import NamedTuple

import numpy as np

from real_sets import REAL_SETS
from synthetic import read_raster
from terraglass.core.models.diagnosis import find_mistake
from terraglass.core.rasters.source import Raster, Source

# The optical bands come first in each set. These are their number, and blue's and red's positions.
OPTICAL = {"north_carolina": (5, 0, 2), "landsat": (5, 0, 2), "sentinel": (12, 1, 3)}
HEIGHTS = {"ebergoetzen": [0, 3], "ecuador": [3], "meuse": [0]}
LANDSAT_5, LANDSAT_8_BY_NAME = [1, 2, 3, 7, 10, 11], [0, 1, 2, 3, 7, 11]  # as Sentinel-2's bands


class Pair(NamedTuple):
    case: str
    data: str
    samples: np.ndarray
    cells: np.ndarray
    is_wrong: bool
    right: np.ndarray = None  # the cells before the mistake, where it can be undone
    in_order: bool = False  # whether names vouch for the order, as dates do

    def mistake(self):
        every = np.ones(self.samples.shape[1], dtype=bool)
        return find_mistake(self.samples, self.cells, every, every & (not self.in_order))

    def error_after(self, mistake):
        """Return the worst band's error after a correction, as a share of that band's level."""
        scaling = mistake.scaling
        cells = scaling.apply(self.cells) if scaling else self.cells[:, mistake.order]
        return np.max(np.median(abs(cells - self.right), axis=0) / abs(self.right).mean(axis=0))


class Scene(NamedTuple):
    samples: np.ndarray
    labels: np.ndarray
    values: np.ndarray  # (bands, rows, columns)
    valid: np.ndarray

    def cells(self, random, place=np.s_[:, :]):
        table = self.values[(..., *place)][:, self.valid[place]].T
        return table[np.sort(random.permutation(len(table))[:2000])]

    def tile(self, random, side):
        top, left = random.integers(0, np.array(self.valid.shape) - side)
        return self.cells(random, np.s_[top : top + side, left : left + side])


def load(name, folder):
    samples, cells = REAL_SETS[name].samples(folder), REAL_SETS[name].stack(folder).read()
    values, trained = cells.values.astype(float), samples.values.copy()
    if name == "sentinel":  # as whole numbers, without the offset that the file has
        values[:12] = np.round(values[:12] * 10_000) - 1000
        trained[:, :12] = np.round(trained[:, :12] * 10_000) - 1000
    return Scene(trained, samples.labels, values, cells.valid)


def clouded(cells, count, share, random):
    """Return the cells with thin to thick cloud over a share of them, in the first bands."""
    white = 255 if cells[:, :count].max() < 500 else 8000
    covered = random.random((len(cells), 1)) < share
    opacity = covered * np.minimum(random.uniform(0.2, 1.5, covered.shape), 1)
    cloud = white * random.uniform(0.6, 1, covered.shape) * np.linspace(1, 0.75, count)
    return changed(cells, count, lambda optical: (1 - opacity) * optical + opacity * cloud)


def another_date(cells, count, random):
    """Return the cells under other light, with a gain for each band, and with haze."""
    gains = random.uniform(0.8, 1.25) * random.uniform(0.93, 1.07, count)
    haze = random.uniform(-0.1, 0.5) * cells[:, :count].std(axis=0) * np.linspace(1, 0.2, count)
    return changed(cells, count, lambda optical: optical * gains + haze)


def changed(cells, count, change):
    return np.hstack([change(cells[:, :count]), cells[:, count:]])


def stretched(values, cut=2):
    low, high = np.percentile(values, [cut, 100 - cut], axis=0)
    return np.round(np.clip((values - low) / (high - low), 0, 1) * 255)


def swapped(cells, first, second):
    order = np.arange(cells.shape[1])
    order[[first, second]] = second, first
    return cells[:, order]


def right_scenes(name, scene, random):
    whole = scene.cells(random)
    yield "the same scene", whole
    for label in np.unique(scene.labels):
        yield "one class", scene.samples[scene.labels == label]
    for side in (4, 10, 25, 60) * 3:
        yield "a tile", scene.tile(random, side)
    if name in OPTICAL:
        count = OPTICAL[name][0]
        for gain in (0.7, 0.85, 1.06, 1.2, 1.4):
            yield "brighter or darker", changed(whole, count, lambda v, gain=gain: v * gain)
        for _ in range(8):
            yield "other light and haze", another_date(whole, count, random)
            yield "a tile in other light", another_date(scene.tile(random, 40), count, random)
        for share in (0.06, 0.2, 0.5, 0.9):
            yield "clouds", clouded(whole, count, share, random)
            yield "clouds", clouded(another_date(whole, count, random), count, share, random)
            yield "clouds", clouded(scene.tile(random, 40), count, share, random)


def wrong_scenes(name, scene, random):
    whole = scene.cells(random)
    bands = whole.shape[1]
    yield "reversed", whole[:, ::-1], whole
    yield "rotated", np.roll(whole, 1, axis=1), whole
    for first in range(bands - 1):
        yield "neighbours swapped", swapped(whole, first, first + 1), whole
    if name not in OPTICAL:
        for factor in (100, 0.01):
            yield "one layer in other units", changed(whole, 1, lambda v, f=factor: v * f), whole
        return
    count, blue, red = OPTICAL[name]
    changes = {"× 4": lambda v: v * 4, "÷ 10,000": lambda v: v / 1e4, "8-bit stretch": stretched}
    if name == "sentinel":
        changes["+ 1,000"] = lambda v: v + 1000
        changes["Landsat Collection 2"] = lambda v: np.round((v / 1e4 + 0.2) / 2.75e-5)
    dates = [another_date(whole, count, random) for _ in range(3)]
    cloudy = [clouded(whole, count, share, random) for share in (0.06, 0.06, 0.2)]
    for cells in (whole, *dates, *cloudy, scene.tile(random, 100)):
        for case, change in changes.items():
            yield case, changed(cells, count, change), cells
        yield "red and blue swapped", swapped(cells, blue, red), cells


def halves(scene, random):
    """Yield the cells of one half of a scene as samples, and those of the other half."""
    rows, columns = np.array(scene.valid.shape) // 2
    for parts in ((np.s_[:rows, :], np.s_[rows:, :]), (np.s_[:, :columns], np.s_[:, columns:])):
        first, second = (scene.cells(random, part) for part in parts)
        yield from ((first, second), (second, first))


def landsat_pairs(scene, random):
    """Sentinel-2's bands stand in for those of Landsat 5 and 8, which cover the same light."""
    whole, samples = scene.cells(random), scene.samples[:, LANDSAT_5]
    dates = [another_date(whole, 12, random) for _ in range(4)]
    for cells in (whole, *dates, clouded(whole, 12, 0.06, random)):
        yield Pair("Landsat 8, right bands", "sentinel", samples, cells[:, LANDSAT_5], False)
        yield Pair(
            "Landsat 8, same numbers", "sentinel", samples, cells[:, LANDSAT_8_BY_NAME], True
        )


def series_pairs(folder, random):
    """Yield real pairs of dates, and of runs of dates, from the 68 of the Slovenian series."""
    ndvi, clouds = (
        read_raster(folder / "slovenia_series" / name).reshape(68, -1).T.astype(float)
        for name in ("ndvi.tif", "clouds.tif")
    )
    samples, cells = (ndvi[np.sort(random.permutation(len(ndvi))[:1000])] for _ in range(2))
    clear = np.flatnonzero(clouds.mean(axis=0) < 0.1)
    days = np.array(read_dates(folder), dtype="datetime64[D]").astype(int)

    def pair(case, first, second, in_order=True):
        return Pair(case, "slovenia", samples[:, first], cells[:, second], False, None, in_order)

    for date in range(68):
        for first in random.choice(clear, 2, replace=False):
            yield pair("another real date", [first], [date])
    for length in (3, 6, 12):
        runs = [clear[start : start + length] for start in range(0, len(clear) - length, 3)]
        for first, second in combinations(runs, 2):
            yield pair("real dates of other seasons", first, second)
        for run in runs:
            right = cells[:, run]
            yield Pair("× 10,000", "slovenia", samples[:, run], right * 1e4, True, right)
            later = clear[np.abs(days[clear] - days[run, None] - 365).argmin(axis=1)]
            if len(set(later)) == length:
                yield pair("real dates a year on, unnamed", run, later, in_order=False)
    for start in range(0, 60, 4):
        yield pair("real dates with clouds", clear[:6], np.arange(start, start + 6))


def read_dates(folder):
    series = Source.inspect(Raster(str(folder / "slovenia_series" / "ndvi.tif")))
    return [band.label[:10] for band in series.bands]


def sparse_training(name, scene, random):
    """Yield the training scene itself, for models of few samples, classes or bands."""
    cells, bands = scene.cells(random), scene.samples.shape[1]
    for count in (4, 10, 30, 100) * 2:
        few = scene.samples[random.permutation(len(scene.samples))[:count]]
        yield Pair("few samples", name, few, cells, False)
        two = np.isin(scene.labels, random.choice(np.unique(scene.labels), 2, replace=False))
        yield Pair("two classes trained", name, scene.samples[two], cells, False)
        spots = np.vstack([scene.tile(random, 6) for _ in range(3)])
        yield Pair("three small areas trained", name, spots, cells, False)
        some = np.sort(random.permutation(bands)[: random.integers(1, 5)])
        yield Pair(
            "few bands", name, scene.samples[:, some], scene.tile(random, 50)[:, some], False
        )


def other_places(scenes, folder, random):
    """Yield real pairs of two Landsat scenes from two continents, and of Statlog's two parts."""
    landsat = scenes["north_carolina"], scenes["landsat"]
    for first, second in (landsat, landsat[::-1]):
        for cells in (second.cells(random), *(second.tile(random, 100) for _ in range(3))):
            yield Pair("another continent", "landsat", first.samples[:, :5], cells[:, :5], False)
    train, test = (np.loadtxt(folder / f"statlog_satimage/sat.{part}") for part in ("trn", "tst"))
    for label in np.unique(test[:, -1]):
        yield Pair("one class", "statlog", train[:, :-1], test[test[:, -1] == label, :-1], False)


def many_bands(scene, random):
    """Yield pairs with 200 noisy bands, interpolated between those of Sentinel-2."""
    weights = np.maximum(1 - abs(np.linspace(0, 11, 200) - np.arange(12)[:, None]), 0)
    samples, cells = (
        table[:, :12] @ weights + random.normal(0, 20, (len(table), 200))
        for table in (scene.samples, scene.cells(random))
    )
    for right in (cells, another_date(cells, 200, random), clouded(cells, 200, 0.2, random)):
        yield Pair("200 bands", "sentinel", samples, right, False)
        for wrong in (right + 1000, right * 4, right[:, ::-1]):
            yield Pair("200 bands, changed", "sentinel", samples, wrong, True, right)


def all_pairs(folder, seed=0):
    random = np.random.default_rng(seed)
    scenes = {name: load(name, folder) for name in REAL_SETS}
    for name, scene in scenes.items():
        yield from sparse_training(name, scene, random)
        for cases, is_wrong in ((right_scenes, False), (wrong_scenes, True)):
            for case, cells, *right in cases(name, scene, random):
                if len(cells):
                    yield Pair(case, name, scene.samples, cells, is_wrong, *right)
        for samples, cells in halves(scene, random):
            yield Pair("the other half of the area", name, samples, cells, False)
            if name == "sentinel":
                cells = another_date(cells, 12, random)
                offset = changed(cells, 12, lambda v: v + 1000)
                yield Pair("+ 1,000, other half and light", name, samples, offset, True, cells)
        if name not in OPTICAL:
            for rise in (300, 1000):
                cells = scene.cells(random)
                cells[:, HEIGHTS[name]] += rise
                yield Pair("higher terrain", name, scene.samples, cells, False)
        if name == "sentinel":
            yield from landsat_pairs(scene, random)
            yield from many_bands(scene, random)
    yield from other_places(scenes, folder, random)
    yield from series_pairs(folder, random)
