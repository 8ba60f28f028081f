"""Ways to make a model, and the one loop that fits them without each fold in turn."""

from __future__ import annotations

import time
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Callable, NamedTuple, cast

import numpy as np

from ..base.defaults import FEWEST_KRIGED
from ..base.progress import SILENT, Progress
from ..base.wording import counted
from ..methods.base import Method
from ..models.fitting import fit, fit_stepwise
from ..models.model import KeptSamples, Model
from ..models.residuals import Residuals
from ..models.resuming import Resume
from ..samples.samples import Samples
from ..targets.quantity import Quantity
from .folds import training_mask
from .held_out import HeldOut, predict_at
from .kept_samples import kept_samples

_PARTS, _FITTING_SHARE = 3, 0.35  # in kriging


@dataclass(frozen=True, eq=False)
class Candidate:
    """A method with its inputs and smoothing, and any steps before and after its fit.

    A search is a candidate that can `choose` another for each fold. The automatic method is one
    that must `finish`, and its finished models may take only some of the derived inputs.
    """

    method: Method
    samples: Samples
    smooth: int = 0
    threshold: float | None = None
    # Takes the mask of the samples that may train, and returns those that do.
    clean: Callable[[np.ndarray], np.ndarray] | None = None
    # Takes the mask of the held-out samples, which must have no part in the choice.
    choose: Callable[[np.ndarray, Progress], Candidate] | None = None
    # Yields the models that follow the fitted one, as in distilling. The flag marks the final fit.
    finish: Callable[[Model, Progress, bool], Iterator[Model]] | None = None
    kriging: bool | None = None  # None leaves it to the method, and only the automatic one kriges
    least_kriging_gain: float = -np.inf  # the share of the squared error that it must remove

    def chosen_without(self, held_out: np.ndarray, progress: Progress = SILENT) -> Candidate:
        return self.choose(held_out, progress) if self.choose else self

    def chosen_for_all(self, progress: Progress = SILENT) -> Candidate:
        return self.chosen_without(np.zeros(len(self.samples), bool), progress)

    def fit_on(self, rows: np.ndarray, progress: Progress = SILENT) -> Model:
        """Return a model for scoring, trained on the samples of the mask `rows`."""
        if self.kriging:
            model = replace(self, kriging=False).fit_on(rows, progress.part(0, _FITTING_SHARE))
            return self._kriged(model, rows, progress.part(_FITTING_SHARE, 1))
        samples, share = self._training_samples(rows), 0.5 if self.finish else 1
        model = fit(self.method, samples, progress.part(0, share).quiet())
        # Smoothing takes its guide from the inputs' values, and needs no labels.
        unknown = np.full(len(samples), -1)
        kept = KeptSamples(samples.values, unknown, unknown)
        model = replace(_with_sources(model, samples), samples=kept, smooth=self.smooth)
        if self.finish:
            model = deque(self.finish(model, progress.part(share, 1), False), maxlen=1)[0]
        return model

    def fit_final(self, progress: Progress, resume: Resume | None = None) -> Iterator[Model]:
        """Yield the model of all samples at each snapshot. Every one is complete."""
        if self.kriging:
            plain = replace(self, kriging=False)
            for model in plain.fit_final(progress.part(0, _FITTING_SHARE), resume):
                yield model
            rows = np.ones(len(self.samples), bool)
            yield self._kriged(model, rows, progress.part(_FITTING_SHARE, 1))
            return
        if self.finish:
            *_, fitted = replace(self, finish=None).fit_final(progress.part(0, 0.3), resume)
            yield from self.finish(fitted, progress.part(0.3, 1), True)
            return
        samples, kept = self.samples, None
        used = self._training_samples(np.ones(len(samples), bool))
        if self.clean:
            progress.log(
                f"Cleaning left {len(samples) - len(used):,} of {counted(len(samples), 'sample')} "
                "out of the saved model."
            )
        for model in fit_stepwise(self.method, used, progress, resume):
            kept = kept or kept_samples(samples, model)
            model = replace(_with_sources(model, samples), samples=kept)
            yield model.deciding(self.smooth, self.threshold)

    def _kriged(self, model: Model, rows: np.ndarray, progress: Progress) -> Model:
        """Return the model with the kriged residuals of the samples that it learned from.

        A model fits its own samples too well, so their residuals come from models of random parts.
        """
        samples = self._training_samples(rows)
        if len(samples) < FEWEST_KRIGED // 3:  # a fold may have fewer than the whole job needs
            return model
        plain = Candidate(self.method, samples, self.smooth)
        units = np.unique(samples.areas, return_inverse=True)[1]
        units = units if units.max() >= _PARTS and samples.fill_areas else np.arange(len(units))
        parts = np.random.default_rng(self.method.seed).permutation(units.max() + 1)[units] % _PARTS
        results = np.empty(len(samples))
        for part in range(_PARTS):
            step, own = progress.part(0, 0.7).step(part, _PARTS), parts == part
            results[own] = predict_at(plain.fit_on(~own, step), samples.subset(own)).predicted
        # Results on a log scale hold their correction, and measured values need none.
        target = cast(Quantity, model.target)
        observed = replace(target, correction=1.0).encode(samples.supervised()[0])
        residuals = Residuals(samples, observed, target.encode(results), progress.part(0.7, 0.75))
        least = self.least_kriging_gain
        if np.isfinite(least) and residuals.gain(progress.part(0.75, 0.8)) < least:
            return model
        held_out = None if rows.all() else self.samples.places[~rows]
        return replace(model, surface=residuals.surface(progress.part(0.8, 1), held_out))

    def _training_samples(self, rows: np.ndarray) -> Samples:
        rows = self.clean(rows) if self.clean else rows
        return self.samples if rows.all() else self.samples.subset(rows)


class Fold(NamedTuple):
    """A model that was fitted without some samples."""

    model: Model
    samples: Samples  # all of them, with the model's inputs
    held_out: np.ndarray  # a mask
    trained: np.ndarray  # a mask, without the buffer around the held-out samples
    seconds: float
    progress: Progress  # for the work that follows the fit

    def predict(self) -> HeldOut:
        """Return the model's predictions at the held-out samples."""
        return predict_at(self.model, self.samples.subset(self.held_out), self.progress)


def fit_folds(
    candidate: Candidate,
    masks: Sequence[np.ndarray],
    progress: Progress = SILENT,
    vary_seed: bool = False,
) -> Iterator[Fold]:
    """Yield a model for each mask of held-out samples. With `vary_seed`, each has its own seed."""
    for index, held_out in enumerate(masks):
        step, share = progress.step(index, len(masks)), 0.45 if candidate.choose else 0
        start = time.perf_counter()
        own = candidate.chosen_without(held_out, step.part(0, share))
        if vary_seed:
            own = replace(
                own, method=own.method.changed({"seed": (own.method.seed + index) % 2**31})
            )
        trained = training_mask(own.samples, held_out, own.smooth)
        model = own.fit_on(trained, step.part(share, 1))
        seconds = time.perf_counter() - start
        samples = own.samples.with_recipe(model.recipe)
        yield Fold(model, samples, held_out, trained, seconds, step.part(1, 1))


def _with_sources(model: Model, samples: Samples) -> Model:
    """Return the model with the record of the rasters and the recipe behind its samples."""
    # A resumed model goes by the names of the inputs that it last saw.
    inputs = tuple(replace(it, band=band) for it, band in zip(model.encoding.inputs, samples.bands))
    model, stack = replace(model, encoding=replace(model.encoding, inputs=inputs)), samples.stack
    if stack is None:
        return model
    files = [file for source in stack.rasters.sources for file in source.parts]
    return replace(
        model,
        offered=stack.rasters.offered,
        chosen=stack.rasters.chosen,
        grid_band=stack.rasters.grid_band,
        recipe=stack.recipe,
        was_packed=any(band.is_packed for file in files for band in file.bands),
        had_fills=any(file.fills.met or file.fills.in_all_bands is not None for file in files),
    )
