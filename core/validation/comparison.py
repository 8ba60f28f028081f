"""Several methods on the same repeated splits, and what each makes of the scene."""

from __future__ import annotations

import time
from collections.abc import Sequence

import numpy as np

from ..base.defaults import DEFAULT_PARTS, DEFAULT_SPLITS, SMOOTH
from ..base.errors import InputError, LimitError, MissingLibraryError
from ..base.progress import SILENT, Progress
from ..base.rows import thinned
from ..base.wording import listed
from ..maps.preview import Preview
from ..methods.base import Method
from ..models.fitting import require_target
from ..rasters.gaps import describe_gaps
from ..samples.samples import Samples
from ..targets.ranking import LIKELIEST, area_under_roc, best_threshold
from ..targets.scores import Scores
from ..targets.suitability import Suitability
from ..targets.target import Classes
from .comparison_results import Comparison, Result, Trial
from .default_methods import AUC, OVERALL, PARTS, RANK_BY, SPLITS, default_methods
from .folds import Candidate, assign_folds, held_out_label, usable_folds
from .held_out import predict_at
from .separation import training_mask
from .thresholds import usual_rule

_SCORED_TRAINING_SAMPLES = 3_000
_PREVIEW_SIDE, _TIMED_CELLS = 300, 20_000


def compare_methods(
    samples: Samples,
    methods: Sequence[Method] | None = None,
    *,
    splits: int = DEFAULT_SPLITS,
    parts: int = DEFAULT_PARTS,
    smooth: int = 0,
    rank_by: str = OVERALL,
    seed: int = 0,
    progress: Progress = SILENT,
) -> Comparison:
    """Return the methods ranked on held-out samples. Left out, all that suit the target compete.

    Each of the `splits` holds out one in `parts` of the groups. Classes may also be ranked by
    "Balanced accuracy", and two classes by "AUC", which suitability is by default.
    """
    if methods is None:
        methods = [
            it.changed({"seed": seed}) for it in default_methods(samples.supervised()[1].kind)
        ]
    if SMOOTH.checked(smooth) and not samples.are_cells:
        raise InputError("SMOOTH needs cells of rasters, not a table or mixtures.")
    masks = repeated_splits(samples, SPLITS.checked(splits), PARTS.checked(parts), seed, smooth)
    stack = samples.stack
    preview = Preview.of(stack, _PREVIEW_SIDE, progress.part(0, 0.03), smooth) if stack else None
    return compare(methods, samples, preview, masks, progress.part(0.03, 1), smooth, rank_by)


def compare(
    methods: Sequence[Method],
    samples: Samples,
    preview: Preview | None,
    splits: Sequence[np.ndarray],
    progress: Progress = SILENT,
    smooth: int = 0,
    rank_by: str = OVERALL,
) -> Comparison:
    """Return the methods ranked on these masks of held-out samples, with their maps."""
    samples, rank_by = samples.without_empty_classes(), RANK_BY.checked(rank_by)
    _check(methods, samples, rank_by)
    if rank_by == OVERALL and isinstance(samples.target, Suitability):
        rank_by = AUC
    warnings = [*(samples.stack.warnings if samples.stack else ()), *samples.warnings]
    progress = progress.recording(warnings)
    for warning in describe_gaps(samples.stack) if samples.stack else ():
        progress.warn(warning)
    _warn_of_untested_classes(samples, splits, progress)
    results, skipped = [], []
    for index, method in enumerate(methods):
        step = progress.step(index, len(methods)).quiet()
        try:
            results.append(_try_method(Candidate(method, samples, smooth), preview, splits, step))
        except (MissingLibraryError, LimitError) as error:
            skipped.append(f"“{method.name}” is left out. {error}")
            progress.warn(skipped[-1])
        else:
            progress.log(f"{method.name}, {held_out_label(samples)}: {results[-1]}.")
    if not results:
        raise InputError(" ".join(skipped))
    results.sort(key=lambda result: -np.nan_to_num(result.mean(rank_by), nan=-np.inf))
    return Comparison(samples, splits, results, rank_by, smooth, preview, warnings)


def repeated_splits(
    samples: Samples,
    count: int = DEFAULT_SPLITS,
    parts: int = DEFAULT_PARTS,
    seed: int = 0,
    smooth: int = 0,
) -> list[np.ndarray]:
    """Return masks that each hold out a part of the groups. Parts take turns, then are redrawn."""
    generator = np.random.default_rng(seed)
    splits: list[np.ndarray] = []
    while len(splits) < count:
        folds = assign_folds(samples, parts, int(generator.integers(2**31)))
        usable = usable_folds(samples, folds, smooth)
        if not usable:
            raise _too_few_groups(samples)
        splits += [folds == fold for fold in generator.permutation(usable)]
    return splits[:count]


def try_split(
    method: Method,
    samples: Samples,
    held_out: np.ndarray,
    progress: Progress = SILENT,
    smooth: int = 0,
) -> Trial:
    """Return the figures of a model that is trained without the held-out samples."""
    trained = training_mask(samples, held_out, smooth)
    start = time.perf_counter()
    model = Candidate(method, samples, smooth).fit_on(trained, progress)
    seconds = time.perf_counter() - start
    seen = samples.subset(thinned(np.flatnonzero(trained), _SCORED_TRAINING_SAMPLES))
    unseen = samples.subset(held_out)
    fitted, found = (predict_at(model, own, progress.part(1, 1)) for own in (seen, unseen))
    labels, auc, threshold = unseen.supervised()[0], np.nan, np.nan
    if np.isfinite(found.probability).all() and np.ptp(labels):
        auc = area_under_roc(found.probability, labels == 1, unseen.weights)
        if (rule := usual_rule(samples)) != LIKELIEST:
            threshold = best_threshold(rule, found.probability, labels == 1, unseen.weights)
            for own in (fitted, found):
                own.predicted[:] = own.probability >= threshold
    training = _score(seen, fitted.predicted).overall
    return Trial(training, _score(unseen, found.predicted), auc, seconds, threshold)


def _score(samples: Samples, predicted: np.ndarray) -> Scores:
    labels, target = samples.supervised()
    return target.score(predicted, labels, samples.weights)


def _try_method(
    candidate: Candidate, preview: Preview | None, splits: Sequence[np.ndarray], progress: Progress
) -> Result:
    method, samples, smooth = candidate.method, candidate.samples, candidate.smooth
    steps, trials = len(splits) + 2, []
    for index, held_out in enumerate(splits):
        # Each split gets its own seed, so that the spread includes the luck of initialisation.
        seeded = method.changed({"seed": (method.seed + index) % 2**31})
        trials.append(try_split(seeded, samples, held_out, progress.step(index, steps), smooth))
    if preview is None or not preview.cells.valid.any():
        return Result(method, trials)
    model = candidate.fit_on(np.ones(len(samples), bool), progress.step(len(splits), steps))
    model = model.deciding(threshold=Result(method, trials).threshold)
    mapped, cells = (
        preview.predicted(model, progress)[0][preview.cells.valid],
        preview.cells.table(),
    )
    # A small scene is repeated, or the time to make the predictor would swamp that of its cells.
    timed = np.resize(thinned(cells, _TIMED_CELLS), (_TIMED_CELLS, cells.shape[1]))
    start = time.perf_counter()
    model.predict_samples(timed, progress=progress)
    return Result(method, trials, mapped, 1e6 * (time.perf_counter() - start) / _TIMED_CELLS)


def _check(methods: Sequence[Method], samples: Samples, rank_by: str) -> None:
    if not methods:
        raise InputError("Choose at least one method to compare.")
    target = samples.supervised()[1]
    for method in methods:
        require_target(method, target)
        method.checked_settings()
    if rank_by != OVERALL and not isinstance(target, Classes):
        raise InputError(f"Methods for {target.description} are ranked by R². Leave out RANK_BY.")
    if rank_by == AUC and len(target.output_names) != 2:
        raise InputError(f"AUC needs two classes, and these are {listed(target.output_names)}.")


def _warn_of_untested_classes(
    samples: Samples, splits: Sequence[np.ndarray], progress: Progress
) -> None:
    if isinstance(samples.target, Classes):
        labels, legend = samples.labelled()
        untested = legend.subset(np.setdiff1d(labels, labels[np.any(splits, axis=0)])).names
        if untested:
            progress.warn(f"Never held out, so not validated: {listed(untested)}.")


def _too_few_groups(samples: Samples) -> InputError:
    noun, target = samples.group_noun, samples.supervised()[1]
    needs = (
        f"two classes are needed, and a second {noun} for some of {listed(target.output_names)}"
        if isinstance(target, Classes)
        else f"two {noun}s are needed, with values that differ"
    )
    return InputError(f"Methods are compared on held-out {noun}s, so at least {needs}.")
