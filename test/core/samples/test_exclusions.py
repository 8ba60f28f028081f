"""Samples are excluded by their places, so exclusions outlast a new reading."""

from dataclasses import replace

import numpy as np
import pytest

from clouds import table_samples
from terraglass.core.base.errors import InputError
from terraglass.core.samples.exclusions import Fingerprint, carried_exclusions, used_samples

SAMPLES = table_samples(np.arange(4.0)[:, None], np.array([1, 1, 2, 2]))  # at (0, 0) to (3, 3)


def test_a_class_leaves_the_legend_with_its_last_sample():
    used = used_samples(SAMPLES, np.array([0, 1 + 1j]))
    assert (used.values[:, 0].tolist(), used.legend.codes.tolist()) == ([2, 3], [2])
    with pytest.raises(InputError, match="Every sample"):
        used_samples(SAMPLES, np.arange(4) * (1 + 1j))


def test_only_a_wholly_excluded_area_stays_out_on_another_grid():
    earlier = replace(SAMPLES, areas=np.array([0, 0, 1, 1]))
    moved = replace(SAMPLES, areas=np.array([1, 1, 0, 0]), positions=SAMPLES.positions + 10)
    cells = carried_exclusions(np.array([0, 1 + 1j, 2 + 2j]), earlier, "ab", moved, "ba")
    assert cells.real.tolist() == [0, 1, 2, 10, 11]


def test_excluding_a_sample_gives_the_fingerprint_of_never_having_drawn_it():
    excluded = Fingerprint.of(SAMPLES, np.array([3 + 3j]), [])
    assert excluded == Fingerprint.of(SAMPLES.subset(np.arange(3)), np.empty(0), [])
    assert excluded != Fingerprint.of(SAMPLES, np.empty(0), [])
