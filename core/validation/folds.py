"""Splitting samples into folds, and training a model without some of them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Callable, NamedTuple

import numpy as np

from ..base.defaults import on_held_out
from ..base.progress import SILENT, Progress
from ..inputs.stack import recipe_of
from ..methods.base import Method
from ..models.fitting import fit
from ..models.model import KeptSamples, Model
from ..samples.folds import ALWAYS_TRAIN, grouped_folds
from ..samples.samples import Samples
from ..targets.target import Classes
from .separation import training_mask


class Candidate(NamedTuple):
    """One way to make a model: a method, the samples with the inputs to use, and smoothing."""

    method: Method
    samples: Samples
    smooth: int = 0
    finish: Callable[[Model, Progress], Model] | None = None  # a last step, such as distilling
    # A first step. It takes a mask of the samples that may train, and returns those that do.
    clean: Callable[[np.ndarray], np.ndarray] | None = None

    def training_samples(self, rows: np.ndarray) -> Samples:
        """Return the samples of the mask `rows` that a model learns from."""
        return self.samples.subset(self.clean(rows) if self.clean else rows)

    def fit_on(self, rows: np.ndarray, progress: Progress = SILENT) -> Model:
        """Return a model for scoring, trained on the samples of the mask `rows`."""
        samples = self.training_samples(rows)
        share = 0.5 if self.finish else 1
        model = fit(self.method, samples, progress.part(0, share).quiet())
        # Smoothing takes its guide from the inputs' values, and needs no labels.
        unknown = np.full(len(samples), -1)
        kept = KeptSamples(samples.values, unknown, unknown)
        model = replace(with_sources(model, samples), samples=kept, smooth=self.smooth)
        return self.finish(model, progress.part(share, 1)) if self.finish else model


def with_sources(model: Model, samples: Samples) -> Model:
    """Return the model with the record of the rasters and the recipe behind its samples."""
    stack = samples.stack
    if stack is None:
        return model
    files = [file for source in stack.sources for file in source.parts]
    return replace(
        model,
        offered=stack.offered,
        chosen=stack.chosen,
        grid_band=stack.grid_band,
        recipe=recipe_of(stack),
        was_packed=any(band.is_packed for file in files for band in file.bands),
        had_fills=any(file.fills.met or file.fills.in_all_bands is not None for file in files),
    )


def is_drawn(samples: Samples) -> bool:
    """Return whether the samples are cells of areas, which people draw where a class is clear."""
    cells = np.bincount(samples.areas[samples.areas >= 0], minlength=1)
    is_spread = samples.group_noun == "area" or cells.max() > 1
    return isinstance(samples.target, Classes) and bool(is_spread)


def held_out_label(samples: Samples | None) -> str:
    """Return the words that follow a held-out figure, such as "on held-out training areas"."""
    if samples is None or (samples.areas < 0).all() or not samples.are_cells:
        return on_held_out()
    is_spread = samples.group_noun == "area" or np.bincount(samples.areas.clip(0)).max() > 1
    return on_held_out("areas" if is_spread else "points")


def assign_folds(samples: Samples, count: int, seed: int) -> np.ndarray:
    """Return each sample's fold. Groups stay whole, and every stratum is spread over the folds."""
    return grouped_folds(samples.strata(), samples.groups, count, seed)


def usable_folds(samples: Samples, folds: np.ndarray, smooth: int = 0) -> list[int]:
    """Return the folds that hold samples, and leave enough to train on."""
    return [it for it in np.unique(folds).tolist() if can_hold_out(samples, folds, [it], smooth)]


def can_hold_out(samples: Samples, folds: np.ndarray, chosen: Sequence[int], smooth: int) -> bool:
    """Return whether the samples outside these folds still have two different labels."""
    if ALWAYS_TRAIN in chosen:
        return False
    rest = samples.supervised()[0][training_mask(samples, np.isin(folds, chosen), smooth)]
    return bool((rest != rest[:1]).any())
