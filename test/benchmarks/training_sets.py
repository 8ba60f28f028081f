"""The data and the measures of the training jobs, the same for Terraglass and its peers."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np
from scipy.spatial import cKDTree

from timing import Timing, time_calls

SOM_SIDE = 10


def standardised_pixels(samples_file: str) -> np.ndarray:
    values = np.load(samples_file)["values"].astype(float)
    return (values - values.mean(axis=0)) / values.std(axis=0)


def quantisation_error(pixels: np.ndarray, prototypes: np.ndarray) -> float:
    """The mean distance from a pixel to its nearest prototype."""
    distances, _ = cKDTree(prototypes.reshape(-1, pixels.shape[1])).query(pixels)
    return float(distances.mean())


def time_on_statlog(estimator: Any, folder: str) -> Timing:
    """Time `fit` on the official training rows, and score the official test rows."""
    train, test = (np.loadtxt(Path(folder, name), dtype=int) for name in ("sat.trn", "sat.tst"))
    mean, deviation = train[:, :-1].mean(axis=0), train[:, :-1].std(axis=0)
    X_train, X_test = ((rows[:, :-1] - mean) / deviation for rows in (train, test))
    timing = time_calls(lambda: estimator.fit(X_train, train[:, -1]))
    timing.quality = float(np.mean(estimator.predict(X_test) == test[:, -1]))
    return timing
