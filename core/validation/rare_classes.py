"""Finding classes that a model never or hardly maps, and the setting that helps."""

from __future__ import annotations

import numpy as np

from ..base.progress import Progress
from ..base.rows import rows_by_class, thinned
from ..base.wording import listed
from ..maps.preview import Preview
from ..methods.base import Method
from ..models.model import Model
from ..samples.samples import Samples
from ..targets.matrix import ratio
from ..targets.target import Classes
from .cross_validation import Validation
from .folds import is_drawn
from .held_out import predict_at

_HARDLY = 0.1  # of the share that a class has of the samples
_RARE = 0.5  # of an even share: without such a class, the scene is not read
_TRIED_SAMPLES, _FEWEST_OF_A_CLASS, _SCENE_SIDE = 2_000, 20, 100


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
    if not isinstance(samples.target, Classes):
        return
    samples = samples.with_legend(model.legend)
    totals = np.bincount(samples.labelled()[0], samples.weights, len(model.legend))
    shares = totals / totals.sum()
    is_rare = shares < 1 / len(shares)
    mapped = ratio(_shares_at_samples(model, samples, progress), shares)
    # A forest knows each of its own points, however seldom it gives their class elsewhere. Drawn
    # areas are spared this test, since their sizes say nothing of the classes' shares of the map.
    if not is_drawn(samples):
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
