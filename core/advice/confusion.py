"""A quick estimate of which classes a classifier would confuse, from held-out samples."""

from __future__ import annotations

import numpy as np

from ..base.progress import SILENT, Progress
from ..methods.classical.covariance import Moments
from ..samples.folds import grouped_folds, groups_by_class
from ..samples.reservoir import Reservoir

_FOLDS = 5
_MOST_A_CLASS = 1_000


def held_out_confusion(
    features: np.ndarray, labels: np.ndarray, groups: np.ndarray, progress: Progress = SILENT
) -> np.ndarray:
    """Return the share of each class (rows) that is taken for each class (columns) when held out.

    The classifier is the better of a linear and a quadratic discriminant with equal priors. A class
    with a single group is held out sample by sample; one with a single sample counts as right.
    """
    count = int(labels.max()) + 1
    rows = Reservoir(_MOST_A_CLASS, 0).contenders(np.arange(len(labels)), labels)
    features, labels, groups = features[rows], labels[rows], groups[rows]
    alone = groups_by_class(labels, groups, count)[labels] == 1
    folds = grouped_folds(labels, np.where(alone, -1 - np.arange(len(rows)), groups), _FOLDS, 0)
    predicted = np.array([labels, labels])
    for fold in range(_FOLDS):
        held_out = folds == fold
        if held_out.any() and not held_out.all():
            present, own = np.unique(labels[~held_out], return_inverse=True)
            moments = Moments(features[~held_out], own, len(present), progress)
            predicted[:, held_out] = present[_classify(moments, features[held_out])]
        progress.advance((fold + 1) / _FOLDS)
    tables = [np.bincount(labels * count + guess, minlength=count**2) for guess in predicted]
    shares = np.reshape(tables, (2, count, count)) / np.bincount(labels)[:, None]
    return max(shares, key=np.trace)


def _classify(moments: Moments, features: np.ndarray) -> np.ndarray:
    """Return two rows of classes: by the pooled covariance, and by each class's own."""
    pooled, points = moments.pooled(), features[:, moments.used]
    centres = moments.means @ pooled.matrix.T
    linear = centres @ pooled.matrix @ points.T - (centres**2).sum(axis=1)[:, None] / 2
    quadratic = []
    for label, mean in enumerate(moments.means):
        whitening = moments.of_class(label, pooled, None).matrix
        distances = (((points - mean) @ whitening.T) ** 2).sum(axis=1)
        quadratic.append(np.log(whitening.diagonal()).sum() - distances / 2)
    return np.array([linear.argmax(axis=0), np.argmax(quadratic, axis=0)])
