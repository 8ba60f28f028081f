"""A whole training job: an optional search, a fit on all samples, and cross-validation."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from ..base.defaults import DEFAULT_FOLDS, SMOOTH
from ..base.errors import InputError
from ..base.progress import SILENT, Progress
from ..methods.base import Method
from ..methods.committee.automatic import AutomaticMethod
from ..models.fitting import Resume, fit_stepwise, require_target
from ..models.model import Model
from ..models.resumed_samples import conformed
from ..rasters.gaps import describe_gaps
from ..rasters.stack import Stack
from ..samples.samples import Samples
from ..targets.ranking import LIKELIEST, THRESHOLD_RULE
from ..targets.suitability import Suitability
from ..targets.target import CLASSES, QUANTITY, Classes
from .announcing import (
    announce_cleaning,
    announce_search,
    announce_validation,
    falls_short,
    warn_of_missing_classes,
    warn_of_unseen_categories,
)
from .automatic.account import describe_choices, describe_gain
from .automatic.procedure import Procedure
from .cleaning import cleaned_rows
from .cross_validation import Validation, cross_validate
from .folds import Candidate, assign_folds, with_sources
from .importance import HeldOutImportance
from .kept_samples import corrected_without_validation, kept_samples, with_held_out_errors
from .rare_classes import warn_of_unmapped_classes
from .search import Search, search_settings, select_inputs
from .thresholds import tuned_threshold, usual_rule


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


@dataclass(eq=False)
class TrainingRun:
    """An iterable of the model so far, at each snapshot. When it ends, `result` is set.

    Every model that it yields is complete and can be saved, and the last is the result's.
    `folds` of 0 skips validation. Folds never start from a resumed model, which has seen them.
    With `importance` the folds also measure what each input is worth, for the report.
    With `clean`, every model leaves out what looks wrong among its own training samples, and all
    held-out samples are scored.
    A resumed model keeps its `smooth` and `threshold` unless they are given.
    The automatic method adds inputs, which `result.stack` holds. It uses `band_roles` to find the
    indices that the bands allow.
    """

    method: Method
    samples: Samples
    folds: int = DEFAULT_FOLDS
    search: bool = False
    select_inputs: bool = False
    resume: Resume | None = None
    smooth: int | None = None
    threshold: float | None = None
    threshold_rule: str = LIKELIEST
    importance: bool = False
    band_roles: str = ""
    clean: bool = False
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
        smooth = self._smoothing(progress)
        samples = conformed(self.samples, self.resume.model) if self.resume else self.samples
        samples = samples.without_empty_classes()
        clean = partial(cleaned_rows, samples) if self.clean else None
        given = Candidate(method, samples, smooth, clean=clean)
        labelled = given.samples.labels is not None
        split = (
            assign_folds(given.samples, self.folds or DEFAULT_FOLDS, method.seed)
            if labelled
            else None
        )
        searching, fitting, checking = self._stages(given, progress)

        procedure, search = None, self._search(given, split, searching)
        best = search.best if search else given
        if isinstance(method, AutomaticMethod):
            preparing, choosing = searching.part(0, 0.2), searching.part(0.2, 1)
            procedure = Procedure(method, given.samples, smooth, self.band_roles, preparing, clean)
            given, best = procedure.widest, procedure.choose_for_all(choosing)
        # The final fit goes first, so that a refusal comes before the long part.
        for model in self._fit(best, procedure, fitting):
            yield model
        warn_of_unseen_categories(model, best.samples.stack, fitting)

        validation, choices = None, describe_choices(procedure) if procedure else []
        if self.folds and split is not None:
            self.validating = True
            if procedure:
                validation = procedure.validate(
                    split, model, self.importance, checking.part(0, 0.95)
                )
            else:
                validation = self._validate(given, split, search, model, checking)
        if validation and split is not None:
            calibrated, validation = self._calibrated(model, given.samples, validation, progress)
            if calibrated is not model:
                yield (model := calibrated)
            if procedure:
                choices += describe_gain(
                    procedure, split, model, validation, checking.part(0.95, 1)
                )
        # Even where no figures are wanted, only held-out samples can set a threshold.
        elif (
            split is not None
            and self._rule != LIKELIEST
            and (trial := cross_validate(best, split, checking, final=model))
        ):
            yield (model := self._calibrated(model, best.samples, trial, progress)[0])
        elif (corrected := corrected_without_validation(model, best, checking)) is not model:
            yield (model := corrected)
        for line in choices:
            progress.log(line)
        if self.validating and (validation or not self.resume):
            announce_validation(validation, given.samples, given.smooth, progress)
        warn_of_unmapped_classes(method, model, best.samples, validation, progress)
        epoch = self.resume.model.snapshot(self.resume.epoch).epoch if self.resume else None
        samples = self.resume.relabelled(best.samples) if self.resume else best.samples
        self.result = Training(
            model,
            samples,
            validation,
            search,
            epoch,
            tuple(dict.fromkeys(warnings)),
            tuple(choices),
            self.clean,
        )

    def _check(self) -> None:
        require_target(self.method, self.samples.target)
        self.method.checked_settings()
        method = self.resume.settled(self.method) if self.resume else self.method
        earlier = self.resume.model.method if self.resume else None
        method.refuse_idle_settings(self.samples.labels is not None, earlier)
        if self.folds == 1 or self.folds < 0:
            raise InputError(f"FOLDS must be 0 for no validation, or at least 2, not {self.folds}.")
        if self.search + self.select_inputs + bool(self.resume) > 1:
            raise InputError("Only one of SEARCH, SELECT_INPUTS and RESUME can be used at a time.")
        if isinstance(self.method, AutomaticMethod):
            self.samples.supervised()
            if self.search or self.select_inputs:
                raise InputError(
                    "The automatic method chooses for itself: leave out SEARCH and SELECT_INPUTS."
                )
        if self.clean and not (
            self.samples.target and self.samples.target.kind in (CLASSES, QUANTITY)
        ):
            raise InputError("CLEAN needs samples of classes or of a quantity.")
        if self.clean and isinstance(self.samples.target, Suitability):
            raise InputError("CLEAN cannot judge background points, which are no labels.")
        if SMOOTH.checked(self.smooth or 0) and not self.samples.are_cells:
            raise InputError(
                "SMOOTH needs samples from rasters, so that the held-out accuracy can include it. "
                "For a table, or for mixtures of pure cells, train without it and set it when "
                "you make the map."
            )
        if THRESHOLD_RULE.checked(self.threshold_rule) != LIKELIEST:
            is_pair = (
                isinstance(self.samples.target, Classes) and len(self.samples.target.legend) == 2
            )
            if not (is_pair and self.folds) or self.threshold is not None:
                raise InputError(
                    "THRESHOLD_RULE needs two classes, FOLDS of 2 or more, and no THRESHOLD."
                )

    def _smoothing(self, progress: Progress) -> int:
        earlier = self.resume.model.smooth if self.resume else 0
        smooth = earlier * self.samples.are_cells if self.smooth is None else self.smooth
        if earlier and not smooth:
            progress.warn(
                f"The model was smoothed (SMOOTH = {earlier}), and the continued one is not."
            )
        return smooth

    @property
    def _rule(self) -> str:
        given = THRESHOLD_RULE.checked(self.threshold_rule)
        return usual_rule(self.samples) if given == LIKELIEST and self.threshold is None else given

    def _threshold(self, model: Model) -> float | None:
        if self.threshold is None and self.resume and len(model.target.output_names) == 2:
            return self.resume.model.threshold
        return self.threshold

    def _stages(self, given: Candidate, progress: Progress) -> list[Progress]:
        """Return the progress of the search, the fit and the validation, sized by their fits."""
        tried = self.search * len(given.method.candidates()) + self.select_inputs * 4 * len(
            given.samples.bands
        )
        searching, fold = (1, 1.7) if isinstance(given.method, AutomaticMethod) else (8 * tried, 1)
        ends = np.cumsum([0, searching, 1, fold * self.folds * (given.samples.labels is not None)])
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

    def _fit(
        self, candidate: Candidate, procedure: Procedure | None, progress: Progress
    ) -> Iterator[Model]:
        if procedure:
            *_, committee = self._fit(candidate, None, progress.part(0, 0.3))
            yield from procedure.finish(committee, progress.part(0.3, 1))
            return
        method, samples, resume = candidate.method, candidate.samples, self.resume
        if resume and samples.legend and isinstance(resume.model.target, Classes):
            warn_of_missing_classes(resume.model.legend, samples.legend, progress)
        kept, used = (
            None,
            candidate.training_samples(np.ones(len(samples), bool)) if candidate.clean else samples,
        )
        if candidate.clean:
            announce_cleaning(len(samples) - len(used), len(samples), progress)
        for model in fit_stepwise(method, used, progress, resume):
            kept = kept or kept_samples(samples, model)
            if resume:  # a resumed model goes by the names of the rasters that it last saw
                inputs = tuple(
                    replace(e, band=b) for e, b in zip(model.encoding.inputs, samples.bands)
                )
                model = replace(model, encoding=replace(model.encoding, inputs=inputs))
            model = replace(with_sources(model, samples), samples=kept)
            yield model.deciding(candidate.smooth, self._threshold(model))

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
        if self._rule != LIKELIEST:
            threshold, validation = tuned_threshold(self._rule, samples, validation)
            progress.log(
                f"“{model.legend.names[1]}” is given from a probability of {threshold:.3f} "
                f"({self._rule.lower()})."
            )
            return model.deciding(threshold=threshold), validation
        return with_held_out_errors(model, samples, validation)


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
