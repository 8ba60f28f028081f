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
from ..samples.samples import Samples
from ..targets.ranking import AUC, LIKELIEST, OVERALL, area_under_roc, best_threshold
from .automatic.procedure import candidate_for
from .candidates import Candidate, Fold, fit_folds
from .comparison_results import Comparison, Result, SplitResult
from .default_methods import PARTS, RANK_BY, SPLITS, default_methods
from .folds import assign_folds, fold_masks, held_out_label
from .held_out import predict_at, scores_at
from .training_warnings import start_warnings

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
            it.changed({"seed": seed}) for it in default_methods(type(samples.supervised()[1]))
        ]
    if SMOOTH.checked(smooth) and not samples.are_cells:
        raise InputError("SMOOTH needs cells of rasters, not a table or mixtures.")
    labels, target = samples.supervised()
    target.narrowed_to(labels).fitted(labels)  # refuses one class, before the splits would
    masks = repeated_splits(samples, SPLITS.checked(splits), PARTS.checked(parts), seed, smooth)
    stack = samples.stack
    preview = Preview.of(stack, _PREVIEW_SIDE, progress.part(0, 0.03), smooth) if stack else None
    return rank_methods(methods, samples, preview, masks, progress.part(0.03, 1), smooth, rank_by)


def rank_methods(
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
    labels, target = samples.supervised()
    rank_by = target.measures[0] if rank_by == OVERALL else rank_by
    warnings, progress = start_warnings(samples, progress)
    if untested := target.absent_from(labels[np.any(splits, axis=0)]):
        progress.warn(f"Never held out, so not validated: {listed(untested)}.")
    results, skipped = [], []
    for index, method in enumerate(methods):
        step = progress.step(index, len(methods)).quiet()
        try:
            results.append(_try_method(Candidate(method, samples, smooth), preview, splits, step))
        except (MissingLibraryError, LimitError) as error:
            skipped.append(f"“{method.name}” is left out. {error}")
            progress.warn(skipped[-1])
        else:
            figures = results[-1].describe(target, rank_by)
            progress.log(f"{method.name}, {held_out_label(samples)}: {figures}.")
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
        masks = fold_masks(samples, folds, smooth)
        if not masks:
            noun, names = samples.group_noun, samples.supervised()[1].output_names
            raise InputError(
                f"Methods are compared on held-out {noun}s, so they need labels that differ, and a "
                f"second {noun} for some of {listed(names)}."
            )
        splits += [masks[at] for at in generator.permutation(len(masks))]
    return splits[:count]


def _split_result(fold: Fold) -> SplitResult:
    seen = fold.samples.subset(thinned(np.flatnonzero(fold.trained), _SCORED_TRAINING_SAMPLES))
    unseen = fold.samples.subset(fold.held_out)
    fitted, found = predict_at(fold.model, seen, fold.progress), fold.predict()
    labels, auc, threshold = unseen.supervised()[0], np.nan, np.nan
    if np.isfinite(found.probability).all() and np.ptp(labels):
        auc = area_under_roc(found.probability, labels == 1, unseen.weights)
        if (rule := fold.model.target.threshold_rule) != LIKELIEST:
            threshold = best_threshold(rule, found.probability, labels == 1, unseen.weights)
            for own in (fitted, found):
                rows = own.predicted < 2  # a rejected sample stays rejected
                own.predicted[rows] = own.probability[rows] >= threshold
    training = scores_at(seen, fitted.predicted).overall
    return SplitResult(training, scores_at(unseen, found.predicted), auc, fold.seconds, threshold)


def _try_method(
    given: Candidate, preview: Preview | None, splits: Sequence[np.ndarray], progress: Progress
) -> Result:
    method, share = given.method, len(splits) / (len(splits) + 2)
    candidate = candidate_for(given, "", progress.part(0, 0))[0]
    # Each split gets its own seed, so that the spread includes the luck of initialisation.
    folds = fit_folds(candidate, splits, progress.part(0, share), vary_seed=True)
    trials = list(map(_split_result, folds))
    if preview is None or not preview.cells.valid.any():
        return Result(method, trials)
    rest = progress.part(share, 1)
    best = candidate.chosen_for_all(rest.part(0, 0.3))
    model = best.fit_on(np.ones(len(best.samples), bool), rest.part(0.3, 1))
    model = model.deciding(threshold=Result(method, trials).threshold)
    if best.samples.stack and best is not given:  # it chose inputs and smoothing of its own
        stack = best.samples.stack.with_recipe(model.recipe)
        preview = preview.of_stack(stack, model.smooth, rest.part(1, 1))
    mapped = preview.predicted(model, progress)[0][preview.cells.valid]
    cells = preview.cells.table()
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
    if rank_by not in target.measures:
        raise InputError(
            f"Methods for {target.description} are ranked by {target.score_name}. "
            "Leave out RANK_BY."
        )
    if rank_by == AUC and len(target.output_names) != 2:
        raise InputError(f"AUC needs two classes, and these are {listed(target.output_names)}.")
