"""A whole training job: an optional search, cross-validation, and a final fit on everything."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from ..base.defaults import DEFAULT_FOLDS
from ..base.errors import InputError
from ..base.progress import SILENT, Progress
from ..base.settings import as_parameters
from ..base.wording import counted, listed, percent
from ..inputs.stack import recipe_of
from ..methods.base import Method
from ..models.fitting import Resume, classify_under, fit_stepwise
from ..models.model import KeptSamples, Model
from ..rasters.stack import Stack
from ..samples.reservoir import Reservoir
from ..samples.samples import Samples
from ..targets.legend import Legend
from ..targets.matrix import ErrorMatrix
from .cross_validation import Search, Validation, assign_folds, cross_validate, search_settings
from .importance import HeldOutImportance

_KEPT_SAMPLES = 5_000
_SHORTFALL = 0.05  # in accuracy, up to which fresh folds may stand for a resumed model


@dataclass(frozen=True, eq=False)
class Training:
    model: Model
    samples: Samples  # under the model's legend, if they are labelled
    stack: Stack
    validation: Validation | None = None
    search: Search | None = None
    resumed_from: int | None = None  # an epoch

    @property
    def accuracy(self) -> float | None:
        """The held-out overall accuracy."""
        return self.validation.matrix.overall if self.validation else None


def train(
    classifier: Method,
    stack: Stack,
    samples: Samples,
    *,
    folds: int = DEFAULT_FOLDS,
    search: bool = False,
    resume: Resume | None = None,
    importance: bool = False,
    progress: Progress = SILENT,
) -> Training:
    """`folds` of 0 skips validation. Folds never start from a resumed model: it saw them.

    With `importance` the folds also measure what each input is worth, for the report.
    """
    if folds == 1 or folds < 0:
        raise InputError(f"FOLDS must be 0 for no validation, or at least 2, not {folds}.")
    if search and resume:
        raise InputError("A search starts afresh, so it cannot be combined with RESUME.")
    classifier = resume.settled(classifier) if resume else classifier
    classifier.checked_settings()
    labelled = samples.labels is not None
    split = assign_folds(samples, folds or DEFAULT_FOLDS, classifier.seed) if labelled else None
    search_fits = len(classifier.candidates()) * 8 if search and labelled else 0
    fits = search_fits + 1 + (folds if labelled else 0)

    found = None
    if search and split is not None:
        found = search_settings(classifier, samples, split, progress.part(0, search_fits / fits))
    if search:
        _announce_search(found, progress)
    # The final fit goes first, so that a refusal comes before the long part.
    fitting = progress.part(search_fits / fits, (search_fits + 1) / fits)
    chosen = classifier.changed(found.best) if found else classifier
    model = deque(train_stepwise(chosen, stack, samples, fitting, resume), maxlen=1)[0]

    validation = None
    if folds and split is not None:
        checking = progress.part((search_fits + 1) / fits, 1)
        gathered = HeldOutImportance(model, samples) if importance else None
        validation = cross_validate(classifier, samples, split, checking, found, gathered)
        if resume and falls_short(model, samples, validation, progress):
            validation = None
        else:
            _announce_validation(validation, samples.group_noun, progress)
    samples = samples.with_legend(model.legend) if labelled else samples
    epoch = resume.model.snapshot(resume.epoch).epoch if resume else None
    return Training(model, samples, stack, validation, found, epoch)


def train_stepwise(
    classifier: Method,
    stack: Stack,
    samples: Samples,
    progress: Progress = SILENT,
    resume: Resume | None = None,
) -> Iterator[Model]:
    """The final fit alone: at each snapshot, a model that is complete and can be saved."""
    kept = None
    if resume and samples.legend:
        _warn_of_missing_classes(resume.model.legend, samples.legend, progress)
    for model in fit_stepwise(classifier, samples, progress, resume):
        kept = kept or _keep_samples(samples, model, classifier.seed)
        # A resumed model goes by the names of the rasters that it last saw.
        inputs = tuple(replace(e, band=band) for e, band in zip(model.encoding.inputs, stack.bands))
        yield replace(
            model,
            encoding=replace(model.encoding, inputs=inputs) if resume else model.encoding,
            samples=kept,
            offered=stack.offered,
            chosen=stack.chosen,
            grid_band=stack.grid_band,
            recipe=recipe_of(stack),
        )


def falls_short(
    resumed: Model, samples: Samples, validation: Validation | None, progress: Progress
) -> bool:
    """Whether it does worse on its own samples than the fresh folds on unseen ones, and if so warn.

    The folds' accuracy is then not this model's, and must not be given for it.
    """
    if validation is None:
        return False
    (labels, legend), folds = samples.labelled(), validation.matrix
    tested = folds.reference_totals[labels] > 0
    mapped = classify_under(legend, resumed, samples.values[tested], progress)
    own = ErrorMatrix.of(legend, mapped, labels[tested])
    if max(folds.overall - own.overall, folds.balanced - own.balanced) <= _SHORTFALL:
        return False
    progress.warn(
        f"The continued model gets only {percent(own.overall)} of its own samples right "
        f"({percent(own.balanced)} balanced), and new models {percent(folds.overall)} of held-out "
        f"ones ({percent(folds.balanced)}). So its accuracy is unknown. Train it afresh."
    )
    return True


def _warn_of_missing_classes(known: Legend, sampled: Legend, progress: Progress) -> None:
    missing = np.flatnonzero(sampled.positions(known.labels) < 0)
    if len(missing) and known.textual == sampled.textual:
        progress.warn(
            f"There are no samples of {listed(known.subset(missing).names)}, so the model may "
            "forget them, and its accuracy leaves them out. Give it the earlier samples too."
        )


def _keep_samples(samples: Samples, model: Model, seed: int) -> KeptSamples:
    if samples.labels is None:
        labels, folds = np.full(len(samples), -1), samples.groups % DEFAULT_FOLDS
    else:
        labels = samples.with_legend(model.legend).labelled()[0]
        folds = assign_folds(samples, DEFAULT_FOLDS, seed)
    cap = len(samples) if len(samples) <= _KEPT_SAMPLES else _KEPT_SAMPLES // len(np.unique(labels))
    kept = np.sort(Reservoir(cap, seed).contenders(np.arange(len(samples)), labels))
    return KeptSamples(samples.values[kept], labels[kept], folds[kept])


def _announce_search(search: Search | None, progress: Progress) -> None:
    if search is None:
        progress.warn("No search was made: it needs labels, settings to try, and three folds.")
    else:
        choice = as_parameters(search.best)
        tried = counted(len(search.candidates), "candidate")
        progress.log(f"Of {tried} the search chose {choice or 'the settings as given'}.")


def _announce_validation(validation: Validation | None, noun: str, progress: Progress) -> None:
    if validation is None:
        progress.warn(f"Accuracy cannot be measured: no class has a second {noun} to hold out.")
        return
    if validation.not_held_out:
        progress.warn(
            f"Not validated, for want of a second {noun}: {listed(validation.not_held_out)}."
        )
    matrix = validation.matrix
    progress.log(
        f"Accuracy on held-out {noun}s: {percent(matrix.overall)} overall, "
        f"{percent(matrix.balanced)} balanced, in {len(validation.fold_accuracies)} folds."
    )
    if validation.auc is not None:
        progress.log(f"The area under their ROC curve (AUC) is {validation.auc:.3f}.")
