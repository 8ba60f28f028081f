"""Warnings about a training job: what its samples lack, and what its model misses."""

from __future__ import annotations

import numpy as np

from ..base.progress import Progress
from ..base.rows import rows_by_class, thinned
from ..base.wording import listed
from ..inputs.stack import Stack
from ..maps.mapping import neutral_counts, neutral_notes
from ..maps.preview import Preview
from ..methods.base import Method
from ..models.model import Model
from ..rasters.bands import Kind
from ..rasters.gaps import describe_gaps
from ..rasters.overview import overview
from ..samples.samples import Samples
from ..targets.scores import ratio
from .cross_validation import Validation
from .held_out import predict_at, scores_at

_SHORTFALL = 0.05  # in accuracy or R², up to which fresh folds may stand for a resumed model

_HARDLY = 0.1  # of the share that a class has of the samples
_RARE = 0.5  # of an even share: without such a class, the scene is not read
_TRIED_SAMPLES, _FEWEST_OF_A_CLASS, _SCENE_SIDE = 2_000, 20, 100


def start_warnings(samples: Samples, progress: Progress) -> tuple[list[str], Progress]:
    """Return a list of the inputs' warnings, and a progress that appends later ones to it."""
    stack = samples.stack
    warnings = [*(stack.warnings if stack else ()), *samples.warnings]
    progress = progress.recording(warnings)
    for warning in describe_gaps(stack.rasters) if stack else ():
        progress.warn(warning)
    return warnings, progress


def warn_of_unseen_categories(model: Model, stack: Stack | None, progress: Progress) -> None:
    """Warn if much of the scene lies in categories that no sample has."""
    if stack and any(band.kind is Kind.CATEGORICAL for band in model.layer_bands):
        cells = overview(stack.rasters, 100, progress=progress.quiet().part(1, 1)).cells
        counts = neutral_counts(model.encoding, cells)
        for warning in neutral_notes(model.encoding, counts, int(cells.valid.sum()))[0]:
            progress.warn(warning)


def warn_of_losses_in_resuming(
    resumed: Model, samples: Samples, smooth: int, progress: Progress
) -> None:
    """Warn if a model goes on without its smoothing, or without samples of some of its classes."""
    if resumed.smooth and not smooth:
        progress.warn(
            f"The model was smoothed (SMOOTH = {resumed.smooth}), and the continued one is not."
        )
    sampled = samples.target.output_names if samples.target else resumed.target.output_names
    if missing := [name for name in resumed.target.output_names if name not in sampled]:
        progress.warn(
            f"There are no samples of {listed(missing)}, so the model may forget them, and its "
            "accuracy leaves them out. Give it the earlier samples too."
        )


def falls_short(
    resumed: Model, samples: Samples, validation: Validation, progress: Progress
) -> bool:
    """Return whether a resumed model scores clearly below new folds on held-out samples, and warn.

    The folds' figures are then not this model's, and must not be given for it.
    """
    tested = samples.subset(validation.held_out.tested) if validation.held_out else samples
    own, folds = (
        scores_at(tested, predict_at(resumed, tested, progress).predicted),
        validation.scores,
    )
    gaps = [getattr(folds, it, 0) - getattr(own, it, 0) for it in ("overall", "balanced")]
    if max(gaps) <= _SHORTFALL:
        return False
    progress.warn(
        f"The continued model gets only {own.describe()} on its own samples, and new models get "
        f"{folds.describe()} on held-out ones. So its accuracy is unknown. Train it afresh."
    )
    return True


def warn_of_unmapped_classes(
    method: Method,
    model: Model,
    samples: Samples,
    validation: Validation | None,
    progress: Progress,
) -> None:
    """Warn of classes that get less than a tenth of the share that they have of the samples.

    `method` has the user's settings, which a distilled model no longer has.
    """
    if not samples.class_count:
        return
    samples = samples.with_legend(model.legend)
    totals = np.bincount(samples.labelled()[0], samples.weights, len(model.legend))
    shares = totals / totals.sum()
    is_rare = shares < 1 / len(shares)
    mapped = ratio(_shares_at_samples(model, samples, progress), shares)
    # A forest knows each of its own points, however seldom it gives their class elsewhere. Skip
    # this test for drawn areas, since their sizes say nothing of the classes' shares of the map.
    if not samples.are_drawn:
        unseen = _ratios_elsewhere(model, samples, validation, shares, progress)
        mapped = np.fmin(mapped, np.where(is_rare, unseen, np.nan))
    missed = np.flatnonzero((mapped < _HARDLY) & (totals > 0))
    if len(missed):
        advice = _advice(method, model, bool(is_rare[missed].any()))
        progress.warn(
            f"The model never or hardly maps {listed(model.legend.subset(missed).names)}. {advice}"
        )


def _shares_at_samples(model: Model, samples: Samples, progress: Progress) -> np.ndarray:
    """Return each class's share of the map at the samples, from some of each class."""
    labels, count = samples.labelled()[0], len(model.legend)
    most = max(_TRIED_SAMPLES // count, _FEWEST_OF_A_CLASS)
    tried = samples.subset(
        np.concatenate([thinned(it, most) for it in rows_by_class(labels, count)])
    )
    totals, own = (np.bincount(it.labelled()[0], it.weights, count) for it in (samples, tried))
    weights = tried.weights * ratio(totals, own)[tried.labelled()[0]]
    predicted = predict_at(model, tried, progress.part(1, 1)).predicted
    return np.bincount(predicted, weights, count)[:count] / weights.sum()


def _ratios_elsewhere(
    model: Model,
    samples: Samples,
    validation: Validation | None,
    shares: np.ndarray,
    progress: Progress,
) -> np.ndarray:
    """Return each class's share of unseen cells over its share of the samples; NaN if unknown."""
    ratios = np.full(len(shares), np.nan)
    if validation:
        matrix = validation.matrix
        held_out = np.where(matrix.reference_totals > 0, matrix.reference_totals, np.nan)
        ratios[model.legend.positions(matrix.legend.labels)] = matrix.map_totals / held_out
    elif samples.stack and shares.min() < _RARE / len(shares):
        mapped = Preview.of(samples.stack, _SCENE_SIDE, progress.part(1, 1)).labels(model)
        ratios = ratio(
            np.bincount(mapped, minlength=len(shares))[: len(shares)], len(mapped) * shares
        )
    return ratios


def _advice(method: Method, model: Model, is_rare: bool) -> str:
    if model.threshold is not None:
        return "Try another THRESHOLD."
    steps = [method.rare_class_advice] if is_rare and method.rare_class_advice else []
    steps += ["Smoothing (SMOOTH) can also erase small patches."] * bool(model.smooth)
    return " ".join([*steps, "More samples help, and so do inputs that tell the classes apart."])
