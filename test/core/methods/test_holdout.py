import numpy as np
import pytest

from clouds import clouds, table_samples
from sample_coast import sample_coast
from terraglass.core.base import progress as progress_module
from terraglass.core.base.progress import Progress
from terraglass.core.inputs.encoding import Encoding
from terraglass.core.methods import LVQ, Forest
from terraglass.core.methods.holdout import HoldOut, probe_of
from terraglass.core.methods.training_data import TrainingData
from terraglass.core.models.fitting import fit
from terraglass.core.targets.classes import Classes
from terraglass.core.targets.legend import numbered_legend
from terraglass.core.validation.training import train


def data_of(labels, groups, weights=1.0):
    """Each sample's one feature is its number."""
    features = np.arange(len(labels), dtype=np.float32)[:, None]
    target = Classes(numbered_legend(range(1, labels.max() + 2)))
    weights = np.ones(len(labels)) * weights
    return TrainingData(features, labels, groups, target, Encoding(()), weights)


def test_few_areas_are_each_held_out_once_and_whole():
    areas = np.arange(600) // 30
    splits = HoldOut(data_of(areas % 2, areas), 5, 0)
    assert splits.keeps_groups
    assert sorted(np.concatenate([it.held_out.features[:, 0] for it in splits])) == [*range(600)]
    assert all(set(it.training.groups).isdisjoint(it.held_out.groups) for it in splits)


def test_one_fold_of_many_groups_is_enough():
    rows = np.arange(10_000)
    (split,) = HoldOut(data_of(rows % 3, rows), 5, 0)
    assert len(split.held_out) == pytest.approx(2_000, abs=10)


def test_classes_of_one_area_are_split_by_samples_and_get_no_held_out_curve():
    values, labels, _, _ = clouds(size=30)
    splits = HoldOut(data_of(labels, labels), 5, 0)
    assert (len(splits), splits.keeps_groups) == (5, False)
    assert np.isnan(LVQ(epochs=1).fit(values, labels, labels).snapshots_[-1].curve[:, 2]).all()


def test_a_probe_keeps_each_classs_weight_and_its_rare_classes():
    labels = np.repeat([0, 1, 2], [5_000, 5_000, 8])
    data = data_of(labels, np.arange(len(labels)), np.array([9, 1, 1])[labels])
    probe = probe_of(data, 100, 0)
    assert np.bincount(probe.labels).tolist() == [90, 10, 5]
    assert probe.class_totals == pytest.approx([45_000, 5_000, 8])


@pytest.mark.slow
def test_lvqs_held_out_curve_ends_at_the_validated_error():
    training = train(LVQ(), sample_coast()[0])
    error = 1 - training.validation.matrix.overall
    assert training.model.curve[-1, 2] == pytest.approx(error, abs=0.05)


@pytest.mark.parametrize(("seconds_a_tree", "expected"), [(0.1, 0), (3, 1)])
def test_a_long_job_says_so_at_its_start(monkeypatch, seconds_a_tree, expected):
    shown, told = [], []
    monkeypatch.setattr(progress_module, "monotonic", lambda: seconds_a_tree * len(shown))
    progress = Progress(show=shown.append, warn=lambda text: told.append((len(shown), text)))
    fit(Forest(trees=40), table_samples(*clouds(size=10)[:2]), progress)
    assert len(told) == expected
    for trees, text in told:
        assert trees < 5
        assert "about 2 minutes" in text
        assert "TREES" in text
