"""What held-out predictions teach a model: its threshold, the bias of a log scale, intervals."""

from __future__ import annotations

from dataclasses import replace
from typing import cast

import numpy as np

from ..base.defaults import DEFAULT_FOLDS
from ..base.progress import Progress
from ..models.model import KeptSamples, Model
from ..models.residuals import error_correlation
from ..rasters.ground import ground_points
from ..samples.samples import Samples
from ..targets.quantity import Quantity
from ..targets.ranking import LIKELIEST, THRESHOLD_RULE, best_threshold
from .candidates import Candidate
from .cross_validation import Validation, cross_validate, scored
from .folds import assign_folds
from .held_out import HeldOut
from .kept_samples import drawn_rows

_CORRECTING_FOLDS = 3


def calibrated(
    model: Model, samples: Samples, validation: Validation, rule: str, progress: Progress
) -> tuple[Model, Validation]:
    """Return the calibrated model, and its figures. `rule` is that for the threshold."""
    if rule != LIKELIEST:
        threshold, validation = tuned_threshold(rule, samples, validation)
        progress.log(
            f"“{model.legend.names[1]}” is given from a probability of {threshold:.3f} "
            f"({rule.lower()})."
        )
        return model.deciding(threshold=threshold), validation
    if model.target.log:
        model, validation = _corrected(model, samples, validation)
    if "lower" in model.target.products:
        model = _with_held_out_errors(model, samples, cast(HeldOut, validation.held_out))
    return model, validation


def calibrated_without_validation(
    model: Model, candidate: Candidate, rule: str, progress: Progress
) -> Model:
    """Return the model with the threshold or the correction that only folds can give it."""
    samples, seed = candidate.samples, model.method.seed
    if rule != LIKELIEST:
        folds = assign_folds(samples, DEFAULT_FOLDS, seed)
        trial = cross_validate(candidate, folds, progress, final=model)
        return calibrated(model, samples, trial, rule, progress)[0] if trial else model
    if not model.target.log:
        return model
    progress.log(f"The log scale needs {_CORRECTING_FOLDS} more fits, to map the mean.")
    folds = assign_folds(samples, _CORRECTING_FOLDS, seed)
    trial = cross_validate(replace(candidate, finish=None), folds, progress)
    return _corrected(model, samples, trial)[0] if trial else model


def tuned_threshold(
    rule: str, samples: Samples, validation: Validation
) -> tuple[float, Validation]:
    """Return the best threshold, and figures in which each fold takes the other folds' best."""
    held_out, positive = validation.held_out or HeldOut.blank(samples), samples.labelled()[0] == 1
    probability, predicted = held_out.probability, held_out.predicted.copy()

    def best(rows: np.ndarray) -> float:
        found = probability[rows], positive[rows], samples.weights[rows]
        return best_threshold(THRESHOLD_RULE.checked(rule), *found)

    for fold in held_out.fold_masks():
        rows = fold & (predicted < 2)  # a rejected sample stays rejected
        predicted[rows] = probability[rows] >= best(held_out.tested & ~fold)
    confidence = np.where(predicted == 1, probability, 1 - probability) * (predicted < 2)
    held_out = replace(held_out, predicted=predicted, confidence=confidence)
    return best(held_out.tested), scored(samples, held_out, validation.importance)


def _corrected(model: Model, samples: Samples, validation: Validation) -> tuple[Model, Validation]:
    """Return the model and its figures, scaled so that held-out results have the right total."""
    target, held_out = cast(Quantity, model.target), cast(HeldOut, validation.held_out)
    tested = samples.subset(held_out.tested)

    def corrected(predicted: np.ndarray) -> tuple[Quantity, np.ndarray]:
        own = target.corrected(predicted[held_out.tested], tested.supervised()[0], tested.weights)
        return own, own.held(predicted * own.correction / target.correction)

    (own, predicted), (plain, unkriged) = map(corrected, (held_out.predicted, held_out.unkriged))
    # Kriging makes the errors smaller, and so needs less of a correction where it acts.
    surface = model.surface and model.surface.calibrated((own.shift - plain.shift) / target.scale)
    held_out = replace(held_out, predicted=predicted, unkriged=unkriged)
    model = replace(model, target=plain, surface=surface)
    return model, scored(samples, held_out, validation.importance)


def _with_held_out_errors(model: Model, samples: Samples, held_out: HeldOut) -> Model:
    """Return the model with the errors of its kept samples, which give its intervals."""
    kept, rows = cast(KeptSamples, model.samples), drawn_rows(samples, model.method.seed)
    tested = held_out.tested[rows]
    observed, predicted, unkriged = (
        model.target.encode(column[rows[tested]])
        for column in (samples.supervised()[0], held_out.predicted, held_out.unkriged)
    )
    owners, count = cast(np.ndarray, kept.owners)[tested], len(kept.values)
    sizes = np.bincount(owners, minlength=count)
    sums = [np.bincount(owners, column, count) for column in (observed, predicted)]
    means = np.transpose(sums / np.where(sizes, sizes, np.nan)).astype(np.float32)
    errors = observed - predicted - (means[:, 0] - means[:, 1])[owners]
    order = np.lexsort((errors, owners))  # the samples' own order runs from north to south
    kept = kept._replace(held_out=means, owners=owners[order], deviations=errors[order])
    if samples.positions is not None:
        points = ground_points(samples.positions[rows[tested]], samples.crs)
        correlation, level = error_correlation(points, observed - unkriged, model.scene)
        kept = kept._replace(correlation=correlation, level=level)
    spreads = held_out.spreads[rows[tested]]
    if (spreads == 1).all():
        return replace(model, samples=kept)
    # A spread of 1 must stand for the errors without kriging, which holds where it has faded.
    kriged, plain = np.abs(observed - predicted) / spreads, np.abs(observed - unkriged)
    widening = float(np.clip(kriged.mean() / max(plain.mean(), 1e-12), 0.2, 5))
    kept = kept._replace(spreads=(widening * spreads[order]).astype(np.float32))
    surface = model.surface and model.surface.calibrated(widening=widening)
    return replace(model, samples=kept, surface=surface)
