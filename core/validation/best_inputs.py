"""Choosing the few derived inputs that a network needs to copy a model, so that it maps fast."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..base.rows import thinned
from ..inputs.derivation import window_radius
from ..inputs.encoding import Encoding
from ..models.model import Model

_ROWS = 20_000
_RIDGE = 1e-3  # so that a feature which the chosen ones nearly repeat cannot win by its rounding
_LEAST_GAIN = 1e-4  # as a share of the answers' variance


class InputBudget(NamedTuple):
    given: int  # the model's first inputs, which are taken in any case
    added: int  # the most that are chosen of the others


def with_best_inputs(
    model: Model, budget: InputBudget, values: np.ndarray, answers: np.ndarray, weights: np.ndarray
) -> tuple[Model, list[int]]:
    """Return the model with the inputs that best fit the answers, and their former positions.

    It cannot predict, as its snapshots are of the old inputs. It is only a template for its copy.
    """
    encoding, first = model.encoding, len(model.layer_bands)
    # What follows from a cell's own bands, such as a ratio, the network can learn by itself.
    is_offered = [at < budget.given or window_radius(it) for at, it in enumerate(encoding.bands)]
    offered = np.flatnonzero(np.take(is_offered, encoding.feature_inputs))
    inputs = encoding.feature_inputs[offered]
    values, answers, weights = (thinned(it, _ROWS) for it in (values, answers, weights))
    tables = encoding.encode_rows(values)[:, offered], answers.reshape(len(values), -1)
    best = forward_selection(*tables, weights, int(np.sum(inputs < budget.given)), budget.added)
    recipe = model.recipe.only(encoding.bands[at] for at in inputs[best])
    columns = [*range(first), *(encoding.bands.index(band, first) for band in recipe.bands)]
    kept = model.samples and model.samples._replace(values=model.samples.values[:, columns])
    narrow = Encoding(tuple(encoding.inputs[at] for at in columns))
    return replace(model, encoding=narrow, recipe=recipe, samples=kept), columns


def forward_selection(
    features: np.ndarray, answers: np.ndarray, weights: np.ndarray, taken: int, added: int
) -> list[int]:
    """Return the first `taken` features, and those that in turn most improve a least-squares fit.

    The tables are (rows, features) and (rows, answers).
    """
    count, chosen = features.shape[1], list[int]()
    covariance = np.cov(np.hstack([features, answers]), rowvar=False, aweights=weights)
    ridge = _RIDGE * covariance.diagonal() + 1e-30
    least = _LEAST_GAIN * covariance.diagonal()[count:].sum()
    while len(chosen) < min(taken + added, count):
        variances = covariance.diagonal().clip(0) + ridge
        gains = np.square(covariance[:count, count:]).sum(axis=1) / variances[:count]
        gains[chosen] = 0
        if len(chosen) >= taken and gains.max() <= least:
            break
        best = len(chosen) if len(chosen) < taken else int(gains.argmax())
        chosen.append(best)
        # What is left is the covariance of the residuals on the chosen features.
        covariance = covariance - np.outer(covariance[best], covariance[best] / variances[best])
    return chosen
