"""One figure for a method on each real task, from test labels that training never sees."""

import sys
from contextlib import contextmanager
from functools import partial

import numpy as np

import terraglass.core as tg
from synthetic import read_raster
from tasks import (
    AMOUNT_TASKS,
    amount_split,
    ebergoetzen_splits,
    nc_points,
    nc_polygons,
    patterson,
    sample_project,
    slovenia,
    statlog_samples,
    zinc_splits,
)
from terraglass.core.methods.kriging import ordinary_kriging
from terraglass.core.rasters.ground import ground_points
from terraglass.core.validation.automatic.inputs import resampled
from terraglass.core.validation.held_out import predict_at

QUIET = tg.Progress().quiet()
SAND, CLAY = "SNDMHT_A", "CLYMHT_A"


def slovenia_series(data, folder):
    """The Slovenian task, on the series that `build_series` makes at its defaults."""
    task, path = slovenia(data, folder), folder / "series.tif"
    if not path.exists():
        masks = [str(data / "slovenia_series/clouds.tif")]
        tg.build_series(task.rasters, path, masks=masks, progress=QUIET)
    task.rasters = [str(path)]
    return task


def map_scores(task, method, smooth=0, **recipe):
    """Train on a task with the method's seed, and return `Task.scores` of the map."""
    samples = task.samples(task.stack(**recipe), method.seed)
    model = tg.train(method, samples, folds=0, smooth=smooth, progress=QUIET).model
    return task.scores(model, progress=QUIET)


def map_score(task, method, smooth=0, **recipe):
    return map_scores(task, method, smooth, **recipe)[0]


def pooled_score(splits, method):
    """Train on each (training, test) pair, and return the accuracy or R² of all test samples."""
    predicted = []
    for samples, test in splits:
        training = tg.train(method, samples, folds=0, progress=QUIET)
        inputs = resampled(test, training.stack, QUIET) if training.stack else test
        predicted.append(predict_at(training.model, inputs).predicted)
    observed = np.concatenate([test.labels for _, test in splits])
    return test.target.score(np.concatenate(predicted), observed).overall


def kriging_score(splits, method=None):
    """Return the R² of ordinary kriging or, with a linear method, of regression kriging."""
    predicted = []
    for samples, test in splits:
        points = ground_points(np.vstack([samples.positions, test.positions]), samples.crs)
        trend = np.zeros(len(points))
        if method:
            model = tg.train(method, samples, folds=0, progress=QUIET).model
            trend = model.predict_samples(np.vstack([samples.values, test.values]))
        count = len(samples)
        residuals = ordinary_kriging(points[:count], samples.labels - trend[:count], points[count:])
        predicted.append(trend[count:] + residuals)
    observed = np.concatenate([test.labels for _, test in splits])
    return test.target.score(np.concatenate(predicted), observed).overall


def interval_coverage(splits, method, folder, level=0.9):
    """Return the share of the test samples that lie between `predict`'s bounds."""
    inside = []
    for samples, test in splits:
        training = tg.train(method, samples, progress=QUIET)
        paths = {name: folder / f"{name}.tif" for name in ("lower", "upper")}
        tg.predict(training.model, training.stack, level=level, progress=QUIET, **paths)
        columns, rows = np.floor(test.stack.grid.to_cells(*test.positions.T)).astype(int)
        lower, upper = (read_raster(path)[rows, columns] for path in paths.values())
        inside.append((lower <= test.labels) & (test.labels <= upper))
    return float(np.concatenate(inside).mean())


def _mapped(make_task, data, folder, method):
    return map_score(make_task(data, folder), method)


def _ebergoetzen(field, data, folder, method):
    return pooled_score(ebergoetzen_splits(data, method.seed, field), method)


def _statlog(data, folder, method):
    return pooled_score([statlog_samples(data)], method)


# Functions of (the data's folder, a folder for files, a method).
CLASS_SCORES = {
    "North Carolina, polygons": partial(_mapped, nc_polygons),
    "North Carolina, points": partial(_mapped, nc_points),
    "Patterson": partial(_mapped, patterson),
    "Slovenia": partial(_mapped, slovenia_series),
    "The sample project": partial(_mapped, sample_project),
    "Ebergötzen, soil types": partial(_ebergoetzen, ""),
    "Statlog, as a table": _statlog,
}
# Functions of (the data's folder, a seed) that return (training, test) pairs.
AMOUNT_SPLITS = {
    **{f"`{name}`": partial(amount_split, name) for name in AMOUNT_TASKS},
    "Ebergötzen, sand": partial(ebergoetzen_splits, field=SAND),
    "Ebergötzen, clay": partial(ebergoetzen_splits, field=CLAY),
    "Meuse, zinc": zinc_splits,
}


@contextmanager
def without_scikit_learn():
    """Make every import of scikit-learn fail, as on a fresh Windows installation."""
    names = {"sklearn", *(name for name in sys.modules if name.startswith("sklearn."))}
    earlier = {name: sys.modules.get(name) for name in names}
    sys.modules.update(dict.fromkeys(names))
    try:
        yield
    finally:
        for name, module in earlier.items():
            sys.modules[name] = module
            if module is None:
                del sys.modules[name]
