"""A whole training job: an optional search, a fit on all samples, and cross-validation."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ..base.defaults import DEFAULT_FOLDS, SMOOTH
from ..base.errors import InputError
from ..base.progress import SILENT, Progress
from ..methods.base import Method
from ..models.fitting import Resume, fit_stepwise, require_target
from ..models.model import KeptSamples, Model
from ..rasters.gaps import describe_gaps
from ..rasters.stack import Stack
from ..samples.reservoir import Reservoir
from ..samples.samples import Samples
from ..targets.ranking import LIKELIEST, THRESHOLD_RULE
from ..targets.target import Classes, Quantity
from .announcing import (
    announce_search,
    announce_validation,
    falls_short,
    warn_of_missing_classes,
    warn_of_unseen_categories,
)
from .cross_validation import Validation, cross_validate
from .folds import Candidate, assign_folds, with_sources
from .importance import HeldOutImportance
from .search import Search, search_settings, select_inputs
from .thresholds import tuned_threshold

_KEPT_SAMPLES = 5_000


@dataclass(frozen=True, eq=False)
class Training:
    """What a training job gives."""

    model: Model
    samples: Samples  # with the model's inputs, under its legend
    validation: Validation | None = None
    search: Search | None = None
    resumed_from: float | None = None  # an epoch
    warnings: tuple[str, ...] = ()

    @property
    def stack(self) -> Stack | None:
        """Return the stack of the model's inputs; None for a table."""
        return self.samples.stack

    @property
    def accuracy(self) -> float | None:
        """Return the held-out overall accuracy, or R² for a quantity or fractions."""
        return self.validation.scores.overall if self.validation else None


@dataclass(eq=False)
class TrainingRun:
    """An iterable of the model so far, at each snapshot. When it ends, `result` is set.

    Every model that it yields is complete and can be saved, and the last is the result's.
    `folds` of 0 skips validation. Folds never start from a resumed model, which has seen them.
    With `importance` the folds also measure what each input is worth, for the report.
    """

    method: Method
    samples: Samples
    folds: int = DEFAULT_FOLDS
    search: bool = False
    select_inputs: bool = False
    resume: Resume | None = None
    smooth: int = 0
    threshold: float | None = None
    threshold_rule: str = LIKELIEST
    importance: bool = False
    progress: Progress = SILENT

    validating: bool = field(default=False, init=False)
    result: Training = field(init=False)

    def __iter__(self) -> Iterator[Model]:
        self._check()
        stack = self.samples.stack
        warnings = [*(stack.warnings if stack else ()), *self.samples.warnings]
        progress = self.progress.recording(warnings)
        for warning in describe_gaps(stack) if stack else ():
            progress.warn(warning)
        method = self.resume.settled(self.method) if self.resume else self.method
        given = Candidate(method, self.samples.without_empty_classes(), self.smooth)
        labelled = given.samples.labels is not None
        split = (
            assign_folds(given.samples, self.folds or DEFAULT_FOLDS, method.seed)
            if labelled
            else None
        )
        searching, fitting, checking = self._stages(given, progress)

        search = self._search(given, split, searching)
        best = search.best if search else given
        # The final fit goes first, so that a refusal comes before the long part.
        for model in self._fit(best, fitting):
            yield model
        warn_of_unseen_categories(model, best.samples.stack, fitting)

        validation = None
        if self.folds and split is not None:
            self.validating = True
            validation = self._validate(given, split, search, model, checking)
        if (
            validation
            and (finished := self._calibrated(model, given.samples, validation, progress))[0]
            is not model
        ):
            model, validation = finished
            yield model
        if self.validating and (validation or not self.resume):
            announce_validation(validation, given.samples, self.smooth, progress)
        epoch = self.resume.model.snapshot(self.resume.epoch).epoch if self.resume else None
        samples = self.resume.relabelled(best.samples) if self.resume else best.samples
        self.result = Training(
            model, samples, validation, search, epoch, tuple(dict.fromkeys(warnings))
        )

    def _check(self) -> None:
        require_target(self.method, self.samples.target)
        self.method.checked_settings()
        if self.folds == 1 or self.folds < 0:
            raise InputError(f"FOLDS must be 0 for no validation, or at least 2, not {self.folds}.")
        if self.search + self.select_inputs + bool(self.resume) > 1:
            raise InputError("Only one of SEARCH, SELECT_INPUTS and RESUME can be used at a time.")
        if SMOOTH.checked(self.smooth) and self.samples.stack is None:
            raise InputError(
                "SMOOTH needs samples from rasters, so that the held-out accuracy can include it. "
                "Train on the table without it, and set it when you make the map."
            )
        if THRESHOLD_RULE.checked(self.threshold_rule) != LIKELIEST:
            is_pair = (
                isinstance(self.samples.target, Classes) and len(self.samples.target.legend) == 2
            )
            if not (is_pair and self.folds) or self.threshold is not None:
                raise InputError(
                    "THRESHOLD_RULE needs two classes, FOLDS of 2 or more, and no THRESHOLD."
                )

    def _stages(self, given: Candidate, progress: Progress) -> list[Progress]:
        """Return the progress of the search, the fit and the validation, sized by their fits."""
        tried = self.search * len(given.method.candidates()) + self.select_inputs * 4 * len(
            given.samples.bands
        )
        ends = np.cumsum([0, 8 * tried, 1, self.folds * (given.samples.labels is not None)])
        return list(map(progress.part, ends[:-1] / ends[-1], ends[1:] / ends[-1]))

    def _search(
        self, given: Candidate, split: np.ndarray | None, progress: Progress
    ) -> Search | None:
        if not (self.search or self.select_inputs):
            return None
        if self.select_inputs:
            progress.log("Selecting inputs trains many models, and may take minutes.")
        seek = select_inputs if self.select_inputs else search_settings
        search = None if split is None else seek(given, split, progress)
        announce_search(search, progress)
        return search

    def _fit(self, candidate: Candidate, progress: Progress) -> Iterator[Model]:
        method, samples, resume = candidate.method, candidate.samples, self.resume
        if resume and samples.legend and isinstance(resume.model.target, Classes):
            warn_of_missing_classes(resume.model.legend, samples.legend, progress)
        kept = None
        for model in fit_stepwise(method, samples, progress, resume):
            kept = kept or _kept_samples(samples, model)
            if resume:  # a resumed model goes by the names of the rasters that it last saw
                inputs = tuple(
                    replace(e, band=b) for e, b in zip(model.encoding.inputs, samples.bands)
                )
                model = replace(model, encoding=replace(model.encoding, inputs=inputs))
            model = replace(with_sources(model, samples), samples=kept)
            yield model.deciding(self.smooth, self.threshold)

    def _validate(
        self,
        given: Candidate,
        split: np.ndarray,
        search: Search | None,
        final: Model,
        progress: Progress,
    ) -> Validation | None:
        # After a selection the folds have other inputs, whose importance cannot be added up.
        gathered = (
            HeldOutImportance(final, given.samples)
            if self.importance and not self.select_inputs
            else None
        )
        chosen = search.chosen_without if search else None
        validation = cross_validate(
            given, split, progress, chosen_without=chosen, final=final, importance=gathered
        )
        if self.resume and validation and falls_short(final, given.samples, validation, progress):
            return None
        return validation

    def _calibrated(
        self, model: Model, samples: Samples, validation: Validation, progress: Progress
    ) -> tuple[Model, Validation]:
        """Return the model with what its held-out predictions teach: intervals or a threshold."""
        target, kept, held_out = model.target, model.samples, validation.held_out
        if THRESHOLD_RULE.checked(self.threshold_rule) != LIKELIEST:
            threshold, validation = tuned_threshold(self.threshold_rule, samples, validation)
            progress.log(
                f"“{model.legend.names[1]}” is given from a probability of {threshold:.3f}."
            )
            return model.deciding(threshold=threshold), validation
        if isinstance(target, Quantity) and kept and held_out:
            rows = _kept_rows(samples, samples.strata(), model.method.seed)
            pairs = np.column_stack([samples.supervised()[0], held_out.predicted])[rows]
            return replace(model, samples=kept._replace(held_out=target.encode(pairs))), validation
        return model, validation


def train(
    method: Method, stack: Stack | Samples, samples: Samples | None = None, **options: Any
) -> Training:
    """Train and validate a model, as `train(method, samples)` or `train(method, stack, samples)`.

    The options are those of `TrainingRun`.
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


def _kept_samples(samples: Samples, model: Model) -> KeptSamples:
    if samples.labels is None:
        strata, folds = np.full(len(samples), -1), samples.groups % DEFAULT_FOLDS
    else:
        own = samples.with_legend(model.legend) if isinstance(samples.target, Classes) else samples
        strata, folds = own.strata(), assign_folds(samples, DEFAULT_FOLDS, model.method.seed)
    rows = _kept_rows(samples, strata, model.method.seed)
    return KeptSamples(samples.values[rows], strata[rows], folds[rows])


def _kept_rows(samples: Samples, strata: np.ndarray, seed: int) -> np.ndarray:
    count = len(samples)
    cap = count if count <= _KEPT_SAMPLES else _KEPT_SAMPLES // len(np.unique(strata))
    return np.sort(Reservoir(cap, seed).contenders(np.arange(count), strata))
