import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.special import expit

from terraglass.core.base.progress import SILENT
from terraglass.core.methods.prototypes.job import TrainingJob
from terraglass.core.methods.prototypes.placement import label_units, place, quotas
from terraglass.core.methods.prototypes.rules import (
    Tuning,
    labelled_state,
    margin_gradients,
    optimised_moves,
)


def job_of(features, labels):
    features, labels = np.array(features, np.float32).reshape(len(labels), -1), np.array(labels)
    return TrainingJob(features, labels, 3, np.ones(len(labels), np.float32), {}, SILENT)


def test_olvq1_slows_after_a_right_move_and_speeds_up_to_its_start_after_a_wrong_one():
    rates, alpha = np.ones(1), 0.3
    for right in (True, True, True, False, True, False, False, False, False):
        moves = optimised_moves(rates, 0.3, np.array([0]), np.array([1 if right else -1]))
        assert moves.item() == pytest.approx(alpha if right else -alpha)
        alpha = alpha / (1 + alpha) if right else min(alpha / (1 - alpha), 0.3)


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        ("LVQ1", [[1, -1, -1, 1, -1]]),
        ("LVQ2.1", [[1, -1, 0, 0, 0], [-1, 1, 0, 0, 0]]),
        ("LVQ3", [[1, -1, 0, 0.1, 0], [-1, 1, 0, 0.1, 0]]),
    ],
)
def test_kohonens_rules_move_the_prototypes_that_he_names(rule, expected):
    signs = np.array([[1, -1, -1, 1, -1], [-1, 1, 1, 1, -1]])
    # The window of 0.3 admits ratios above 0.7 / 1.3 = 0.538.
    distances = np.array([[0.9, 0.54, 0.53, 0.2, 0.9], [1, 1, 1, 1, 1]])
    assert np.allclose(Tuning(rule, 1).directions(signs, distances**2), expected)


def test_lvq1_on_one_sample_follows_the_rule_step_by_step():
    state = labelled_state(np.array([[0], [9]], np.float32), np.array([0, 1]), np.ones(1))
    moved = Tuning("LVQ1", 1).advance(state, job_of([1], [0]), 1, np.random.default_rng(0))

    position = 0
    for step in range(32):
        position += 0.03 * (1 - step / 32) * (1 - position)
    assert moved["prototypes"].ravel() == pytest.approx([position, 9])
    assert state["prototypes"].ravel().tolist() == [0, 9]


def test_the_margins_gradients_match_finite_differences():
    random = np.random.default_rng(0)
    samples, weights = random.normal(size=(20, 3)), random.uniform(0.5, 2, 20)
    own = random.integers(2, size=(20, 1)) == np.array([0, 0, 1, 1])
    values = np.vstack([random.normal(size=(4, 3)), random.uniform(0.5, 1.5, 3)])

    def cost(values):
        squared = cdist(samples, values[:4], "sqeuclidean", w=values[4] ** 2)
        right, wrong = (np.where(mask, squared, np.inf).min(axis=1) for mask in (own, ~own))
        return weights @ expit(10 * (right - wrong) / (right + wrong))

    nudges = 1e-6 * np.eye(15).reshape(15, 5, 3)
    expected = [(cost(values + nudge) - cost(values - nudge)) / 2e-6 for nudge in nudges]
    found = margin_gradients(samples, weights, np.array([~own, own]) * 1e30, values[:4], values[4])
    assert np.vstack(found).ravel() == pytest.approx(expected, rel=1e-4, abs=1e-6)


@pytest.mark.parametrize(
    ("allocation", "total", "expected"),
    [
        ("Equal", 31, [15, 15, 1, 0]),
        ("Proportional", 31, [27, 3, 1, 0]),
        ("Square root", 41, [30, 10, 1, 0]),
        ("Equal", 2, [1, 1, 1, 0]),
        ("Equal", 5000, [900, 100, 1, 0]),
    ],
)
def test_every_class_gets_a_prototype_and_none_more_than_its_samples(allocation, total, expected):
    assert quotas(np.array([900, 100, 1, 0]), total, allocation).tolist() == expected


def test_the_knn_start_passes_over_mislabelled_samples():
    job = job_of([*range(10), 103.5, *range(100, 110)], [0] * 11 + [1] * 10)
    prototypes, labels = place(job, np.array([10, 1, 0]), "k-NN", np.random.default_rng(0))
    assert sorted(prototypes[labels == 0].ravel()) == list(range(10))


def test_units_take_the_majority_class_yet_no_class_goes_without():
    job = job_of([0, 0, 0, 10, 10, 10, 20, 20], [0, 0, 0, 0, 0, 2, 1, 1])
    codebook = np.array([[0], [10], [20], [24]], np.float32)
    assert label_units(job, codebook, np.ones(1)).tolist() == [0, 2, 1, 1]
