"""What a model keeps of its samples, for the check of inputs, applicability and intervals."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..base.defaults import DEFAULT_FOLDS
from ..models.model import KeptSamples, Model
from ..samples.reservoir import Reservoir
from ..samples.samples import Samples
from ..targets.target import Classes, Quantity
from .cross_validation import Validation
from .folds import assign_folds

KEPT_SAMPLES = 5_000


def kept_samples(samples: Samples, model: Model) -> KeptSamples:
    """Return a capped draw of the samples, with their strata and folds."""
    if samples.labels is None:
        strata, folds = np.full(len(samples), -1), samples.groups % DEFAULT_FOLDS
    else:
        own = samples.with_legend(model.legend) if isinstance(samples.target, Classes) else samples
        strata, folds = own.strata(), assign_folds(samples, DEFAULT_FOLDS, model.method.seed)
    rows = kept_rows(samples, strata, model.method.seed)
    return KeptSamples(samples.values[rows], strata[rows], folds[rows])


def kept_rows(samples: Samples, strata: np.ndarray, seed: int) -> np.ndarray:
    """Return the positions of the samples that are kept, with the same cap on each stratum."""
    count = len(samples)
    cap = count if count <= KEPT_SAMPLES else KEPT_SAMPLES // len(np.unique(strata))
    return np.sort(Reservoir(cap, seed).contenders(np.arange(count), strata))


def with_held_out_errors(
    model: Model, samples: Samples, validation: Validation
) -> tuple[Model, Validation]:
    """Return a model of a quantity with the held-out errors that give its intervals."""
    target, kept, held_out = model.target, model.samples, validation.held_out
    if not (isinstance(target, Quantity) and kept and held_out):
        return model, validation
    rows = kept_rows(samples, samples.strata(), model.method.seed)
    pairs = np.column_stack([samples.supervised()[0], held_out.predicted])[rows]
    return replace(model, samples=kept._replace(held_out=target.encode(pairs))), validation
