"""The accuracy of a model at any snapshot: held out at its last, and else on its own samples."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..base.defaults import on_held_out
from ..base.progress import Progress
from ..base.rows import thinned
from ..models.model import Model
from ..samples.samples import Samples
from ..targets.scores import Scores
from .cross_validation import Validation

_MOST_SCORED, _MOST_PLOTTED = 10_000, 1_500


class Figures(NamedTuple):
    scores: Scores
    label: str  # what they are measured on, as `Validation.label`
    pairs: np.ndarray | None = None  # (predicted, observed) rows, for a quantity


def held_out_pairs(samples: Samples, validation: Validation) -> np.ndarray | None:
    """Return some (predicted, observed) rows of a quantity's validation, to plot."""
    if samples.legend is not None or not validation.held_out:
        return None
    pairs = np.column_stack([validation.held_out.predicted, samples.supervised()[0]])
    return thinned(pairs[np.isfinite(pairs).all(axis=1)], _MOST_PLOTTED)


def held_out_figures(
    model: Model, validation: Validation | None, pairs: np.ndarray | None, is_copy: bool
) -> Figures | None:
    """Return a finished model's held-out figures, if it has any.

    Without `pairs`, a quantity's model supplies its own. A copy cannot, as they are its original's.
    """
    target, kept = model.target, model.samples
    if pairs is None and kept and kept.held_out is not None and not is_copy:
        pairs = target.decode(kept.held_out_pairs()[1][:, ::-1].astype(float))
    if pairs is None:
        return Figures(validation.scores, validation.label) if validation else None
    scores = validation.scores if validation else target.score(*pairs.T)
    label = validation.label if validation else on_held_out()
    return Figures(scores, label, thinned(pairs, _MOST_PLOTTED))


def own_figures(
    model: Model, samples: Samples | None, epoch: float, progress: Progress
) -> Figures | None:
    """Return a snapshot's figures on the samples that it was trained on, if those are known."""
    target, kept, weights = model.target, model.samples, None
    noun = (
        "its own samples" if kept is None or kept.widening is None else "means of its own samples"
    )
    if samples and _match_model(samples, model):
        noun = "its own samples"
        some = samples.subset(thinned(np.arange(len(samples)), _MOST_SCORED))
        values, observed = some.values, some.supervised()[0]
        weights = some.weights * (len(samples) / len(some))
    elif kept and target.class_count and (kept.labels >= 0).all():
        values, observed = kept.values, kept.labels
    elif kept and kept.held_out is not None:
        known = np.isfinite(kept.held_out[:, 0])
        values, observed = kept.values[known], target.decode(kept.held_out[known, 0].astype(float))
    else:
        return None
    predicted = model.predict_samples(values, epoch, progress)
    pairs = np.column_stack([predicted, observed]) if target.legend is None else None
    plotted = None if pairs is None else thinned(pairs, _MOST_PLOTTED)
    label = f"on {noun}, which overstates it"
    return Figures(target.score(predicted, observed, weights), label, plotted)


def _match_model(samples: Samples, model: Model) -> bool:
    """Return whether samples have the model's inputs and outputs.

    They may not while a run adds to those, or after classes were merged.
    """
    if samples.target is None or len(samples.bands) != len(model.encoding.inputs):
        return False
    if samples.legend is None:
        return True
    own, known = samples.legend, model.legend  # renaming keeps the codes, and recoding the names
    return own.names == known.names or np.array_equal(own.codes, known.codes)
