"""Stacking (Breiman 1996): the weights of a committee's members, from their held-out errors."""

from __future__ import annotations

import numpy as np

_PRIOR_SAMPLES = 40  # the number of independent samples that the usual weights are worth


def stacking_weights(errors: np.ndarray, usual: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Return weights, from 0 and summing to one, that give the members' mean a small squared error.

    `errors` is (members, samples, outputs). The weights are drawn towards the `usual` ones, by the
    penalty Σ (weight − usual)² / usual. It is strong where few samples are independent.
    """
    from scipy.optimize import nnls

    flat = errors.reshape(len(errors), -1).astype(float)
    products = flat @ flat.T
    # How the error at each sample changes with each member's weight.
    together = np.tensordot(usual, errors, 1)
    slopes = np.einsum("msk,sk->ms", errors - together, together)
    firmness = _PRIOR_SAMPLES / independent_count(slopes, groups)
    # Where the weights sum to one, the penalty is Σ weight² / usual, less a constant.
    matrix = products / max(usual @ products @ usual, 1e-30) + np.diag(firmness / usual)
    root = np.linalg.cholesky(matrix)
    weights = nnls(root.T, np.linalg.solve(root, np.ones(len(usual))))[0]
    return weights / weights.sum()


def independent_count(values: np.ndarray, groups: np.ndarray) -> float:
    """Return how many independent samples would measure the means of (rows, samples) as well.

    That is the samples over Kish's design effect. Cells of one area count as little more than one.
    """
    centred = values - values.mean(axis=1, keepdims=True)
    positions = np.unique(groups, return_inverse=True)[1]
    between = sum(float(np.square(np.bincount(positions, row)).sum()) for row in centred)
    return len(groups) / max(between / max(float(np.square(centred).sum()), 1e-30), 1)
