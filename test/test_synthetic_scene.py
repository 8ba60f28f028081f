"""The scene that most tests map must show a map that is flipped or shifted."""

import numpy as np
import pytest

from synthetic import true_classes

TRUTH = true_classes()


@pytest.mark.parametrize("axes", [0, 1, (0, 1)])
def test_a_flip_changes_more_than_one_cell_in_twenty(axes):
    assert np.mean(np.flip(TRUTH, axes) != TRUTH) > 0.05


@pytest.mark.parametrize("cells", range(1, 31))
def test_every_shift_changes_the_part_that_overlaps(cells):
    assert not np.array_equal(TRUTH[cells:], TRUTH[:-cells])
    assert not np.array_equal(TRUTH[:, cells:], TRUTH[:, :-cells])


def test_the_classes_are_equally_large():
    assert np.bincount(TRUTH.ravel()).tolist() == [0, 1800, 1800, 1800]
