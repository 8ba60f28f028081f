"""Choosing settings or inputs by nested cross-validation, so that no fold chooses for itself."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from ..base.errors import InputError
from ..base.progress import SILENT, Progress
from ..base.settings import as_parameters
from ..inputs.stack import Stack
from ..methods.base import Method
from ..samples.samples import Samples
from .candidates import Candidate, fit_folds
from .folds import can_hold_out, fold_masks
from .held_out import scores_at

# Another input is taken if it gains this much accuracy or R², divided by √samples. That is about
# half a standard error, so that the best of many useless inputs seldom passes.
_LEAST_GAIN = 0.2


@dataclass(frozen=True, eq=False)
class Search:
    """What was tried and chosen. The scores are for choosing, and are not to be quoted."""

    titles: Sequence[str]  # of the settings that were tried, or of the inputs as they were added
    scores: np.ndarray
    choice: str  # the best, in words
    candidate: Candidate  # which chooses for each fold the best on the other folds


class _Trials:
    """Scores of candidates with one fold set aside, from models that leave out two folds.

    Such a model is scored on each of its two folds for the other's choice, which halves the fits.
    """

    def __init__(self, given: Candidate, folds: np.ndarray) -> None:
        self._folds, self._given = folds, given
        self.usable = [int(folds[it][0]) for it in fold_masks(given.samples, folds, given.smooth)]
        pairs = combinations(self.usable, 2) if len(self.usable) > 2 else ()
        self.pairs = [
            it for it in pairs if can_hold_out(given.samples, np.isin(folds, it), given.smooth)
        ]
        self._predicted: dict[tuple[object, tuple[int, int]], np.ndarray] = {}

    def score(
        self, key: object, candidate: Candidate, without: int | None, progress: Progress
    ) -> float:
        """Return the score on the folds other than `without`. `key` stands for the candidate."""
        masks = {it: np.isin(self._folds, it) for it in self.pairs if without in (None, *it)}
        if not masks:
            return 0.0
        new = [pair for pair in masks if (key, pair) not in self._predicted]
        for pair, fold in zip(new, fit_folds(candidate, [masks[it] for it in new], progress)):
            self._predicted[key, pair] = fold.predict().predicted
        rows = np.concatenate([np.flatnonzero(mask) for mask in masks.values()])
        predicted = np.concatenate([self._predicted[key, pair] for pair in masks])
        scored = self._folds[rows] != without
        return scores_at(self._given.samples.subset(rows[scored]), predicted[scored]).overall

    def choosing(self, choices: Mapping[int | None, Candidate]) -> Candidate:
        """Return the candidate that chooses by the held-out fold, or by None for all samples."""

        def choose(held_out: np.ndarray, progress: Progress) -> Candidate:
            return choices[int(self._folds[held_out][0]) if held_out.any() else None]

        return replace(self._given, choose=choose)


def search_settings(
    given: Candidate, folds: np.ndarray, progress: Progress = SILENT
) -> Search | None:
    """Try the method's other settings. None if it has none, or the folds are too few."""
    others, classes = given.method.candidates(), given.samples.class_count
    methods = [given.method, *(it for it in others if it.most_classes >= classes)]
    candidates, trials = [replace(given, method=it) for it in methods], _Trials(given, folds)
    if len(candidates) == 1 or not trials.pairs:
        return None

    plain = [replace(it, kriging=False) for it in candidates]

    def scores(without: int | None) -> np.ndarray:
        steps = [progress.step(index, len(methods)) for index in range(len(methods))]
        return np.array([trials.score(i, it, without, steps[i]) for i, it in enumerate(plain)])

    overall = scores(None)
    titles, best = [_changes(given.method, it) for it in methods], int(overall.argmax())
    choices = {it: candidates[int(scores(it).argmax())] for it in (None, *trials.usable)}
    return Search(titles, overall, titles[best], trials.choosing(choices))


def select_inputs(
    given: Candidate, folds: np.ndarray, progress: Progress = SILENT
) -> Search | None:
    """Add the input that helps most, until none helps. None if the folds are too few."""
    samples, trials = given.samples, _Trials(given, folds)
    if samples.stack and samples.stack.recipe.derivations:
        raise InputError(
            "Inputs cannot be selected among derived bands. Write those with Derive inputs "
            "(derive_inputs), and give its result as a raster."
        )
    if not trials.pairs:
        return None
    # Smoothing would have every trial read the rasters again.
    plain = replace(given, samples=replace(samples, stack=None), smooth=0, kriging=False)

    def forward(without: int | None, step: Progress) -> tuple[list[int], list[float]]:
        def score(columns: list[int]) -> float:
            candidate = replace(plain, samples=with_inputs(plain.samples, columns))
            return trials.score(frozenset(columns), candidate, without, step.part(0, 0))

        taken: list[int] = []
        scores = [-np.inf]
        while left := [column for column in range(len(samples.bands)) if column not in taken]:
            step.advance(1 - 0.7 ** len(taken))
            found = [score([*taken, column]) for column in left]
            # One input alone may say nothing that two say together, so a second is always taken.
            if len(taken) > 1 and max(found) < scores[-1] + _LEAST_GAIN / np.sqrt(len(samples)):
                break
            taken.append(left[int(np.argmax(found))])
            scores.append(max(found))
        return taken, scores[1:]

    asides: list[int | None] = [None, *trials.usable]
    paths = {it: forward(it, progress.step(index, len(asides))) for index, it in enumerate(asides)}
    choices = {it: replace(given, samples=with_inputs(samples, paths[it][0])) for it in asides}
    names = [samples.bands[column].name for column in paths[None][0]]
    titles = [f"+ {name}" for name in names]
    return Search(titles, np.array(paths[None][1]), ", ".join(names), trials.choosing(choices))


def with_inputs(samples: Samples, columns: Sequence[int]) -> Samples:
    """Return the samples with only these inputs, in the order that they had."""
    columns = sorted(columns)
    return replace(
        samples,
        bands=tuple(samples.bands[column] for column in columns),
        values=samples.values[:, columns],
        stack=samples.stack and Stack(samples.stack.rasters.subset(columns)),
    )


def _changes(given: Method, other: Method) -> str:
    own, found = given.checked_settings(), other.checked_settings()
    changed = {name: value for name, value in found.items() if value != own.get(name)}
    return as_parameters(changed) or "the settings as given"
