"""A whole training job: an optional search, a fit on all samples, and cross-validation."""

from __future__ import annotations

from collections import deque
from collections.abc import Generator, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, cast

import numpy as np

from ..base.defaults import DEFAULT_FOLDS
from ..base.errors import InputError
from ..base.progress import SILENT, Progress
from ..inputs.stack import Stack
from ..methods.base import Method
from ..methods.committee.automatic import AutomaticMethod
from ..models.adaptation import with_training_scene
from ..models.fitting import require_target
from ..models.model import Model
from ..models.resuming import Resume
from ..samples.samples import Samples
from ..targets.quantity import Quantity, ValidRange
from .automatic.account import describe, kriging_line
from .automatic.procedure import candidate_for
from .automatic.rivals import Contest
from .calibration import calibrated, calibrated_without_validation
from .candidates import Candidate
from .cleaning import cleaned_rows
from .cross_validation import HeldOutImportance, Validation, cross_validate, log_validation
from .folds import assign_folds
from .options import TrainingOptions
from .search import Search, search_settings, select_inputs
from .training_warnings import (
    falls_short,
    start_warnings,
    warn_of_losses_in_resuming,
    warn_of_unmapped_classes,
    warn_of_unseen_categories,
)


@dataclass(frozen=True, eq=False)
class Training:
    """What a training job gives."""

    model: Model
    samples: Samples  # with the model's inputs, under its legend
    validation: Validation | None = None
    search: Search | None = None
    resumed_from: float | None = None  # an epoch
    warnings: tuple[str, ...] = ()
    choices: tuple[str, ...] = ()  # lines on what the automatic method chose, and what it gained
    is_cleaned: bool = False  # whether each model left out the samples that look wrong

    @property
    def stack(self) -> Stack | None:
        """Return the stack of the model's inputs; None for a table."""
        return self.samples.stack

    @property
    def accuracy(self) -> float | None:
        """Return the held-out overall accuracy, or R² for a quantity or fractions."""
        return self.validation.scores.overall if self.validation else None


class TrainingRun:
    """An iterable of the model so far, at each snapshot. When it ends, `result` is set.

    Every model that it yields is complete and can be saved, and the last is the result's.
    """

    result: Training

    def __init__(
        self,
        method: Method,
        samples: Samples,
        *,
        resume: Resume | None = None,
        importance: bool = False,
        progress: Progress = SILENT,
        **options: Any,
    ) -> None:
        """The arguments are those of `train`."""
        self._given = {name: value for name, value in options.items() if value is not None}
        self._options = TrainingOptions(**self._given)
        self._method, self._samples, self._resume = method, samples, resume
        self._wants_importance, self._progress = importance, progress
        self.validating = False

    def __iter__(self) -> Iterator[Model]:
        options, resume = self._options, self._resume
        warnings, progress = start_warnings(self._samples, self._progress)
        given = self._given_candidate(progress)
        folds = None
        if given.samples.labels is not None:
            folds = assign_folds(given.samples, options.folds or DEFAULT_FOLDS, given.method.seed)
        searching, fitting, checking = self._stages(given, progress)

        search = self._search(given, folds, searching)
        candidate, procedure = candidate_for(
            search.candidate if search else given, options.band_roles, searching
        )
        share, contest = 0.8 if procedure else 1, None
        model, samples, validation = yield from self._trained(
            candidate, folds, fitting, checking.part(0, share)
        )
        if procedure and validation:
            contest = Contest(given, candidate, model, validation, checking.part(share, 1))
        if contest and contest.winner:
            candidate, rest = contest.winner.candidate, checking.part(1, 1)
            model, samples, validation = yield from self._trained(candidate, folds, rest, rest)
        choices = describe(procedure, model, contest) if procedure else []
        if model.surface and not procedure:
            progress.log(kriging_line(model))
        for line in choices:
            progress.log(line)
        if self.validating and (validation or not resume):
            log_validation(validation, candidate.samples, candidate.smooth, progress)
        warn_of_unmapped_classes(given.method, model, samples, validation, progress)
        self.result = Training(
            model,
            resume.relabelled(samples) if resume else samples,
            validation,
            search,
            resume.model.snapshot(resume.epoch).epoch if resume else None,
            tuple(dict.fromkeys(warnings)),
            tuple(choices),
            options.clean,
        )

    def _trained(
        self, candidate: Candidate, folds: np.ndarray | None, fitting: Progress, checking: Progress
    ) -> Generator[Model, None, tuple[Model, Samples, Validation | None]]:
        """Yield each state of the model of all samples. Return it, its samples and its figures."""
        best = candidate.chosen_for_all(fitting.part(0, 0))
        # The final fit goes first, so that a refusal comes before the long part.
        for fitted in best.fit_final(fitting, self._resume):
            yield fitted
        samples = best.samples.with_recipe(fitted.recipe)
        warn_of_unseen_categories(fitted, samples.stack, fitting)
        if samples.stack:
            yield (fitted := with_training_scene(fitted, samples.stack, fitting.part(1, 1)))
        if folds is None:
            return fitted, samples, None
        model, validation = self._validated(fitted, candidate, best, folds, checking)
        if model is not fitted:
            yield model
        return model, samples, validation

    def _given_candidate(self, progress: Progress) -> Candidate:
        """Return what was asked for, checked. A resumed model supplies what was left out."""
        method, samples, options, resume = self._method, self._samples, self._options, self._resume
        require_target(method, samples.target)
        method.checked_settings()
        options.check(method, samples, bool(resume))
        smooth, threshold, earlier = options.smooth, options.threshold, None
        kriging = options.kriging if "kriging" in self._given else None
        if options.valid_range:
            ends = ValidRange.parse(options.valid_range)
            target = replace(cast(Quantity, samples.target), valid_range=ends)
            samples = replace(samples, target=target.limited_to(samples.supervised()[0]))
        if resume:
            method = resume.settled(method)
            samples = resume.conformed(samples)
            earlier = resume.model
            smooth = smooth if "smooth" in self._given else earlier.smooth * samples.are_cells
            if threshold is None and samples.class_count == 2:
                threshold = earlier.threshold
            if kriging is None and earlier.surface:
                kriging = samples.positions is not None
        method.refuse_idle_settings(samples.labels is not None, earlier.method if earlier else None)
        samples = samples.without_empty_classes()
        if earlier:
            warn_of_losses_in_resuming(earlier, samples, smooth, progress)
        clean = partial(cleaned_rows, samples) if options.clean else None
        return Candidate(method, samples, smooth, threshold, clean, kriging=kriging)

    def _stages(self, given: Candidate, progress: Progress) -> list[Progress]:
        """Return the progress of the search, the fit and the validation, sized by their fits."""
        options, method, samples = self._options, given.method, given.samples
        tried = options.search * len(method.candidates())
        tried += options.select_inputs * 4 * len(samples.bands)
        searching = 0.5 if isinstance(method, AutomaticMethod) else 8 * tried
        ends = np.cumsum([0, searching, 1, options.folds * (samples.labels is not None)])
        return list(map(progress.part, ends[:-1] / ends[-1], ends[1:] / ends[-1]))

    def _search(
        self, given: Candidate, folds: np.ndarray | None, progress: Progress
    ) -> Search | None:
        if not (self._options.search or self._options.select_inputs):
            return None
        seek = search_settings
        if self._options.select_inputs:
            seek = select_inputs
            progress.log("Selecting inputs trains many models, and may take minutes.")
        search = None if folds is None else seek(given, folds, progress)
        if search is None:
            progress.warn("No search was made: it needs labels, settings to try, and three folds.")
        else:
            progress.log(f"The search chose {search.choice}.")
        return search

    def _validated(
        self,
        model: Model,
        candidate: Candidate,
        best: Candidate,
        folds: np.ndarray,
        progress: Progress,
    ) -> tuple[Model, Validation | None]:
        """Return the model with what held-out samples teach it, and its figures if it has any."""
        samples, validation = candidate.samples, None
        rule = self._options.rule_for(samples)
        if self._options.folds:
            self.validating = True
            own = best.samples.with_recipe(model.recipe)
            importance = HeldOutImportance(model, own) if self._wants_importance else None
            validation = cross_validate(
                candidate, folds, progress, final=model, importance=importance
            )
        # Folds never start from a resumed model, which has seen them. So they may overstate it.
        if not validation or (self._resume and falls_short(model, samples, validation, progress)):
            return calibrated_without_validation(model, best, rule, progress), None
        return calibrated(model, samples, validation, rule, progress)


def train(
    method: Method, stack: Stack | Samples, samples: Samples | None = None, **options: Any
) -> Training:
    """Train and validate a model, as `train(method, samples)` or `train(method, stack, samples)`.

    The options are the trainers' parameters in lower case: `folds`, `search`, `select_inputs`,
    `smooth`, `threshold`, `threshold_rule`, `band_roles`, `clean`, `kriging` and `valid_range`.
    With `resume`, a model goes on, and keeps its own options unless they are given. With
    `importance`, the folds also measure what each input is worth, for the report. The automatic
    method adds inputs, which the result's `stack` holds.
    """
    if isinstance(stack, Samples):
        samples = stack
    elif isinstance(stack, Stack) and isinstance(samples, Samples):
        samples = replace(samples, stack=stack)
    else:
        raise InputError("Training needs samples, such as those from sample_areas or read_samples.")
    run = TrainingRun(method, samples, **options)
    deque(run, maxlen=0)
    return run.result
