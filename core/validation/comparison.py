"""Several methods on the same repeated splits, and what each makes of the scene."""

from __future__ import annotations

import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..base.defaults import DEFAULT_PARTS, DEFAULT_SPLITS
from ..base.errors import InputError, LimitError, MissingLibraryError
from ..base.progress import SILENT, Progress
from ..base.wording import listed, percent
from ..methods.base import Method
from ..models.fitting import classify_under, fit
from ..samples.samples import Samples
from ..targets.matrix import ErrorMatrix, ratio
from ..targets.target import Classes
from .folds import assign_folds, usable_folds
from .separation import training_mask

_SCORED_TRAINING_SAMPLES = 3_000


class Trial(NamedTuple):
    """One method on one split."""

    training: float
    matrix: ErrorMatrix  # of the held-out samples
    seconds: float  # to train


@dataclass(frozen=True, eq=False)
class Result:
    classifier: Method
    trials: Sequence[Trial]
    mapped: np.ndarray  # the scene's cells, by a model of all samples: positions in the legend
    seconds_a_million: float  # cells classified, on one thread

    @property
    def training(self) -> np.ndarray:
        return np.array([trial.training for trial in self.trials])

    @property
    def validation(self) -> np.ndarray:
        return np.array([trial.matrix.overall for trial in self.trials])

    @property
    def seconds(self) -> float:
        """The median, which the first split's imports do not inflate."""
        return float(np.median([trial.seconds for trial in self.trials]))

    @property
    def matrix(self) -> ErrorMatrix:
        """Pooled over the splits."""
        matrices = [trial.matrix for trial in self.trials]
        counts = np.sum([matrix.counts for matrix in matrices], axis=0)
        rejected = np.sum([matrix.rejected for matrix in matrices], axis=0)
        return ErrorMatrix(matrices[0].legend, counts, rejected)

    @property
    def users(self) -> np.ndarray:
        """Unknown for a class that was never held out, since it had no chance to be right."""
        matrix = self.matrix
        return np.where(matrix.reference_totals > 0, matrix.users, np.nan)

    @property
    def shares(self) -> np.ndarray:
        """Each class's share of the map. Rejected cells make up the rest."""
        count = len(self.trials[0].matrix.legend)
        return ratio(np.bincount(self.mapped, minlength=count)[:count], len(self.mapped))


@dataclass(frozen=True, eq=False)
class Comparison:
    samples: Samples
    splits: Sequence[np.ndarray]  # masks of the held-out samples
    results: Sequence[Result]  # the most accurate first
    skipped: Sequence[str]  # why some methods could not run

    @property
    def held_out_share(self) -> float:
        return float(np.mean(self.splits))

    def is_clearly_worse(self, result: Result) -> bool:
        """Whether it trails the best at the 5 % level, by Nadeau and Bengio's corrected t-test.

        The splits share samples, so the plain paired test would see differences in noise.
        """
        from scipy.special import stdtrit

        gaps = self.results[0].validation - result.validation
        if len(gaps) < 2:
            return False
        overlap = self.held_out_share / (1 - self.held_out_share)
        error = deviation(gaps) * np.sqrt(1 / len(gaps) + overlap)
        return bool(gaps.mean() > stdtrit(len(gaps) - 1, 0.975) * error)


def compare(
    classifiers: Sequence[Method],
    samples: Samples,
    scene: np.ndarray,
    splits: Sequence[np.ndarray],
    progress: Progress = SILENT,
) -> Comparison:
    """`scene` holds cells from all over the rasters, as a table (cells, bands)."""
    if not classifiers:
        raise InputError("Choose at least one method to compare.")
    for classifier in classifiers:
        classifier.checked_settings()
    samples = samples.without_empty_classes()
    labels, legend = samples.labelled()
    untested = np.setdiff1d(labels, labels[np.any(splits, axis=0)])
    if len(untested):
        progress.warn(f"Never held out, so not validated: {listed(legend.subset(untested).names)}.")
    results, skipped = [], []
    for index, classifier in enumerate(classifiers):
        step = progress.step(index, len(classifiers)).quiet()
        try:
            result = _try_method(classifier, samples, scene, splits, step)
        except (MissingLibraryError, LimitError) as error:
            skipped.append(f"“{classifier.name}” is left out. {error}")
            progress.warn(skipped[-1])
            continue
        results.append(result)
        progress.log(
            f"{classifier.name}: {percent(result.validation.mean())} on held-out "
            f"{samples.group_noun}s, {percent(result.training.mean())} on the training samples."
        )
    if not results:
        raise InputError(" ".join(skipped))
    results.sort(key=lambda result: -result.validation.mean())
    return Comparison(samples, splits, results, skipped)


def repeated_splits(
    samples: Samples, count: int = DEFAULT_SPLITS, parts: int = DEFAULT_PARTS, seed: int = 0
) -> list[np.ndarray]:
    """Masks that each hold out one part of the areas. The parts take turns, then are redrawn."""
    generator = np.random.default_rng(seed)
    splits: list[np.ndarray] = []
    while len(splits) < count:
        folds = assign_folds(samples, parts, int(generator.integers(2**31)))
        usable = usable_folds(samples, folds)
        if not usable:
            raise InputError(
                f"Methods are compared on held-out {samples.group_noun}s, so at least two classes "
                f"are needed, and a second {samples.group_noun} for some of "
                f"{listed(samples.labelled()[1].names)}."
            )
        splits += [folds == fold for fold in generator.permutation(usable)]
    return splits[:count]


def try_split(
    classifier: Method, samples: Samples, held_out: np.ndarray, progress: Progress = SILENT
) -> Trial:
    labels, legend = samples.labelled()
    start = time.perf_counter()
    trained = training_mask(samples, held_out)
    model = fit(classifier, samples.subset(trained), progress)
    seconds = time.perf_counter() - start
    seen = np.flatnonzero(trained)
    seen = seen[:: len(seen) // _SCORED_TRAINING_SAMPLES + 1]
    fitted, mapped = (
        classify_under(legend, model, samples.values[rows], progress) for rows in (seen, held_out)
    )
    matrix = Classes(legend).score(mapped, labels[held_out], samples.weights[held_out])
    return Trial(
        float(np.average(fitted == labels[seen], weights=samples.weights[seen])), matrix, seconds
    )


def deviation(values: np.ndarray) -> float:
    """The standard deviation over splits; NaN for a single one."""
    return float(values.std(ddof=1)) if len(values) > 1 else float("nan")


def _try_method(
    classifier: Method,
    samples: Samples,
    scene: np.ndarray,
    splits: Sequence[np.ndarray],
    progress: Progress,
) -> Result:
    steps = len(splits) + 2
    trials = []
    for index, held_out in enumerate(splits):
        # Each split gets its own seed, so that the spread includes the luck of initialisation.
        seeded = classifier.changed({"seed": (classifier.seed + index) % 2**31})
        trials.append(try_split(seeded, samples, held_out, progress.step(index, steps)))
    model = fit(classifier, samples, progress.step(len(splits), steps))
    legend = samples.labelled()[1]
    start = time.perf_counter()
    # A scene that is nearly all nodata may have no valid cell in its overview.
    mapped = classify_under(legend, model, scene, progress) if len(scene) else np.zeros(0, np.intp)
    seconds = time.perf_counter() - start
    progress.advance(1)
    return Result(classifier, trials, mapped, 1e6 * seconds / (len(scene) or np.nan))
