"""The accuracy figures of the snapshot on show."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...core.base.progress import Progress
from ...core.base.rows import thinned
from ...core.models.model import Model
from ...core.samples.samples import Samples
from ...core.targets.scores import Scores
from ...core.targets.target import Classes, Quantity
from ...core.validation.cross_validation import Validation

_MOST_SCORED, _MOST_PLOTTED = 10_000, 1_500


class Figures(NamedTuple):
    scores: Scores
    pairs: np.ndarray | None = None  # (predicted, observed) rows, for a quantity


def held_out_figures(
    model: Model, samples: Samples | None, validation: Validation | None
) -> Figures | None:
    """Return the figures of the finished model. A model of a quantity keeps some of its own."""
    target, kept, pairs = model.target, model.samples, None
    if isinstance(target, Quantity) and validation and validation.held_out and samples:
        pairs = np.column_stack([validation.held_out.predicted, samples.supervised()[0]])
    elif isinstance(target, Quantity) and kept and kept.held_out is not None:
        pairs = target.decode(kept.held_out[:, ::-1].astype(float))
    if pairs is None:
        return Figures(validation.scores) if validation else None
    pairs = pairs[np.isfinite(pairs).all(axis=1)]
    scores = validation.scores if validation else target.score(*pairs.T)
    return Figures(scores, thinned(pairs, _MOST_PLOTTED))


def own_figures(
    model: Model, samples: Samples | None, epoch: float, progress: Progress
) -> Figures | None:
    """Return a snapshot's figures on the samples that it was trained on, if those are known."""
    target, kept, weights = model.target, model.samples, None
    if samples and _fit_model(samples, model):
        some = samples.subset(thinned(np.arange(len(samples)), _MOST_SCORED))
        values, observed = some.values, some.supervised()[0]
        weights = some.weights * (len(samples) / len(some))
    elif kept and isinstance(target, Classes) and (kept.labels >= 0).all():
        values, observed = kept.values, kept.labels
    elif kept and isinstance(target, Quantity) and kept.held_out is not None:
        known = np.isfinite(kept.held_out[:, 0])
        values, observed = kept.values[known], target.decode(kept.held_out[known, 0].astype(float))
    else:
        return None
    predicted = model.predict_samples(values, epoch, progress)
    pairs = np.column_stack([predicted, observed]) if isinstance(target, Quantity) else None
    plotted = None if pairs is None else thinned(pairs, _MOST_PLOTTED)
    return Figures(target.score(predicted, observed, weights), plotted)


def _fit_model(samples: Samples, model: Model) -> bool:
    """Return whether samples have the model's inputs and outputs.

    They may not while a run adds to those, or after classes were merged.
    """
    if samples.target is None or len(samples.bands) != len(model.encoding.inputs):
        return False
    if samples.legend is None:
        return True
    own, known = samples.legend, model.legend  # renaming keeps the codes, and recoding the names
    return own.names == known.names or np.array_equal(own.codes, known.codes)
