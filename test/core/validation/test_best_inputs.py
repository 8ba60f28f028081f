import numpy as np
import pytest

from terraglass.core.validation.best_inputs import forward_selection


@pytest.mark.parametrize("seed", range(5))
def test_it_picks_what_refitting_by_least_squares_would_pick(seed):
    generator = np.random.default_rng(seed)
    features = generator.normal(size=(500, 12)) @ (np.eye(12) + generator.random((12, 12)) / 3)
    answers = features @ generator.normal(size=(12, 3)) + generator.normal(size=(500, 3))
    weights = generator.uniform(0.5, 2, 500)

    def error(columns):
        design = np.column_stack([np.ones(500), features[:, columns]])
        roots = np.sqrt(weights)[:, None]
        return np.linalg.lstsq(design * roots, answers * roots, rcond=None)[1].sum()

    expected = [0, 1]
    for _ in range(4):
        expected.append(min(set(range(12)) - set(expected), key=lambda it: error([*expected, it])))

    assert forward_selection(features, answers, weights, 2, 4) == expected


def test_a_copy_and_a_constant_come_after_what_is_new():
    signal, other = np.random.default_rng(0).normal(size=(2, 300))
    features = np.column_stack([signal, 2 * signal, np.ones(300), other])

    assert forward_selection(features, (signal + other)[:, None], np.ones(300), 1, 1) == [0, 3]
