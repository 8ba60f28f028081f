"""Held-out accuracy is honest."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from terraglass.core.base.errors import InputError
from terraglass.core.methods import MLP
from terraglass.core.rasters.bands import Band
from terraglass.core.reports.training import training_report
from terraglass.core.samples.samples import Samples
from terraglass.core.targets.classes import Classes
from terraglass.core.targets.legend import numbered_legend
from terraglass.core.validation.candidates import Candidate
from terraglass.core.validation.cross_validation import cross_validate
from terraglass.core.validation.folds import assign_folds
from terraglass.core.validation.held_out import HeldOut
from terraglass.core.validation.search import search_settings
from terraglass.core.validation.training import train


def meaningless_areas():
    """Cells of an area are alike, and its class is a toss of a coin: nothing can be learned."""
    random, groups = np.random.default_rng(0), np.repeat(np.arange(200), 4)
    values = random.normal(size=(200, 6))[groups] + random.normal(0, 0.01, (800, 6))
    bands = tuple(Band(str(number)) for number in range(6))
    return Samples(
        bands, values, groups % 2, Classes(numbered_legend([0, 1])), groups, values[:, :2], groups
    )


def test_holding_out_areas_shows_what_holding_out_cells_hides():
    def accuracy(samples):
        folds = assign_folds(samples, 5, 0)
        return cross_validate(Candidate(MLP(epochs=80), samples), folds).matrix.overall

    samples = meaningless_areas()
    assert accuracy(samples) < 0.6
    assert accuracy(replace(samples, groups=np.arange(800))) > 0.9


def test_a_folds_settings_are_chosen_without_it(monkeypatch):
    """One candidate is perfect on fold 0 alone, and no other fold may profit or suffer unfairly."""
    samples = meaningless_areas()
    folds = assign_folds(samples, 5, 0)

    def fit(candidate, *rest):
        return SimpleNamespace(method=candidate.method, recipe=None)

    def predict(model, unseen, *rest):
        in_fold_0 = np.isin(unseen.groups, samples.groups[folds == 0])
        right = in_fold_0 if model.method.hidden == "10" else unseen.groups % 10 == 0
        found = HeldOut.blank(unseen)
        found.predicted[:] = np.where(right, unseen.labels, 1 - unseen.labels)
        return found

    monkeypatch.setattr(Candidate, "fit_on", fit)
    monkeypatch.setattr("terraglass.core.validation.candidates.predict_at", predict)
    given = Candidate(MLP(), samples)
    searching = search_settings(given, folds).candidate
    assert searching.chosen_for_all().method.hidden == "10"
    assert searching.chosen_without(folds == 0).method is given.method
    assert cross_validate(searching, folds).matrix.overall < 0.1


def test_a_class_with_one_area_trains_and_is_named_as_not_validated(scene):
    samples = scene.samples()
    one_water_area = samples.subset((samples.labels < 2) | (samples.areas == 8))
    training = train(MLP(), scene.stack(), one_water_area)

    assert training.model.legend.names == ["crop", "forest", "water"]
    assert training.validation.matrix.reference_totals.tolist() == [120, 120, 0]
    assert "“water” could not be held out" in training_report(training)


def test_with_one_area_a_class_there_is_no_accuracy(scene):
    samples = scene.samples()
    training = train(MLP(), scene.stack(), samples.subset(samples.areas % 4 == 0))
    assert training.accuracy is None
    assert "accuracy of the map is unknown" in training_report(training)


def test_one_class_is_refused(scene):
    samples = scene.samples()
    with pytest.raises(InputError, match="one class, “crop”"):
        train(MLP(), scene.stack(), samples.subset(samples.labels == 0))
