"""What a model keeps of its samples, for the check of inputs, applicability and intervals."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..base.defaults import DEFAULT_FOLDS
from ..base.parallel import SINGLE_THREADED_BLAS
from ..base.progress import Progress
from ..inputs.encoding import Encoding
from ..models.model import KeptSamples, Model
from ..models.novelty import widening
from ..rasters.bands import Kind
from ..samples.reservoir import Reservoir
from ..samples.samples import Samples
from ..targets.target import Classes, Fractions, Quantity
from .averaging import LEAST_MEMBERS, commonest, set_means, similar_sets
from .cross_validation import Validation, cross_validate, scored
from .folds import Candidate, assign_folds

KEPT_SAMPLES = 5_000
_CORRECTING_FOLDS = 3


def kept_samples(samples: Samples, model: Model) -> KeptSamples:
    """Return means of similar samples, from a capped draw."""
    drawn, seed = drawn_samples(samples, model), model.method.seed
    encoding = model.encoding
    classes = drawn.labels if isinstance(model.target, Classes) else np.zeros_like(drawn.labels)
    groups = samples.groups[_drawn_rows(samples, seed)]
    firsts, repeats = _distinct(encoding, drawn.values, classes, groups)
    values, labels, folds = (column[firsts] for column in drawn[:3])
    with SINGLE_THREADED_BLAS:
        sets = similar_sets(encoding, values, classes[firsts], folds)
        means = KeptSamples(
            set_means(encoding.bands, values, sets, seed),
            commonest(labels, sets),
            commonest(folds, sets),
            owners=sets[repeats],
        )
        return means._replace(widening=widening(encoding, means, drawn.values))


def drawn_samples(samples: Samples, model: Model) -> KeptSamples:
    """Return a capped draw of the samples as they are. It serves training, and is not for files."""
    seed = model.method.seed
    if samples.labels is None:
        labels, folds = np.full(len(samples), -1), samples.groups % DEFAULT_FOLDS
    else:
        own = samples.with_legend(model.legend) if isinstance(samples.target, Classes) else samples
        labels = (
            samples.labels.argmax(axis=1) if isinstance(own.target, Fractions) else own.strata()
        )
        folds = assign_folds(samples, DEFAULT_FOLDS, seed)
    rows = _drawn_rows(samples, seed)
    return KeptSamples(samples.values[rows], labels[rows], folds[rows])


def with_held_out_errors(
    model: Model, samples: Samples, validation: Validation
) -> tuple[Model, Validation]:
    """Return a model of a quantity with the held-out errors that give its intervals.

    On a log scale they also complete its correction, and the figures are of the corrected map.
    """
    model, validation = _corrected(model, samples, validation)
    target, kept, held_out = model.target, model.samples, validation.held_out
    if not (isinstance(target, Quantity) and kept and kept.owners is not None and held_out):
        return model, validation
    rows = _drawn_rows(samples, model.method.seed)
    tested = held_out.tested[rows]
    observed, predicted = (
        target.encode(column[rows[tested]])
        for column in (samples.supervised()[0], held_out.predicted)
    )
    owners, count = kept.owners[tested], len(kept.values)
    sizes = np.bincount(owners, minlength=count)
    sums = [np.bincount(owners, column, count) for column in (observed, predicted)]
    means = np.transpose(sums / np.where(sizes, sizes, np.nan)).astype(np.float32)
    errors = observed - predicted - (means[:, 0] - means[:, 1])[owners]
    order = np.lexsort((errors, owners))  # the samples' own order runs from north to south
    kept = kept._replace(held_out=means, owners=owners[order], deviations=errors[order])
    return replace(model, samples=kept), validation


def corrected_without_validation(model: Model, candidate: Candidate, progress: Progress) -> Model:
    """Return a model on a log scale with its whole correction, from folds that serve only that."""
    if not (isinstance(model.target, Quantity) and model.target.log):
        return model
    progress.log(f"The log scale needs {_CORRECTING_FOLDS} more fits, to map the mean.")
    folds = assign_folds(candidate.samples, _CORRECTING_FOLDS, model.method.seed)
    validation = cross_validate(candidate._replace(finish=None), folds, progress)
    return _corrected(model, candidate.samples, validation)[0] if validation else model


def _corrected(model: Model, samples: Samples, validation: Validation) -> tuple[Model, Validation]:
    """Return the model and its figures, scaled so that held-out results have the right total."""
    target, held_out = model.target, validation.held_out
    if not (isinstance(target, Quantity) and target.log and held_out):
        return model, validation
    tested = samples.subset(held_out.tested)
    own = target.corrected(
        held_out.predicted[held_out.tested], tested.supervised()[0], tested.weights
    )
    predicted = own.held(held_out.predicted * own.correction / target.correction)
    validation = scored(samples, replace(held_out, predicted=predicted), validation.importance)
    return replace(model, target=own), validation


def _drawn_rows(samples: Samples, seed: int) -> np.ndarray:
    """Return the positions of the samples that are drawn, with the same cap on each stratum."""
    count = len(samples)
    if count <= KEPT_SAMPLES:
        return np.arange(count)
    strata = np.zeros(count, np.intp) if samples.labels is None else samples.strata()
    reservoir = Reservoir(KEPT_SAMPLES // len(np.unique(strata)), seed)
    return np.sort(reservoir.contenders(np.arange(count), strata))


def _distinct(
    encoding: Encoding, values: np.ndarray, classes: np.ndarray, groups: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the first of each set of equal samples, and each sample's position among those.

    The mean of equal samples would be their cell's values. Only where the inputs cannot tell
    places apart, as with categories alone, do equal samples of different groups count as several.
    """
    rows = np.ascontiguousarray(values)
    kinds = np.unique(rows.view(f"V{rows[0].nbytes}")[:, 0], return_inverse=True)[1]
    pairs = np.unique(kinds * (classes.max() + 2) + classes + 1)
    varieties = np.bincount(pairs % (classes.max() + 2))[classes + 1]
    is_measured = any(band.kind is not Kind.CATEGORICAL for band in encoding.bands)
    sites = np.where(is_measured & (varieties >= LEAST_MEMBERS), 0, groups - groups.min() + 1)
    return np.unique(sites * len(kinds) + kinds, return_index=True, return_inverse=True)[1:]
