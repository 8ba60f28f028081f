from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from real_sets import REAL_SETS
from terraglass.core.base.defaults import RATIO
from terraglass.core.validation.cleaning import Fault, clean_samples, find_conflicts, isolation
from terraglass.core.validation.mislabelling import find_mislabelled


def wrong_areas(samples):
    verdicts = clean_samples(samples, samples.areas, outlier_factor=0)
    return set(samples.groups[verdicts.faults == Fault.MISLABELLED])


def test_most_wrong_labels_are_found_when_a_tenth_of_the_landsat_areas_have_them(real_data):
    samples, generator = REAL_SETS["landsat"].samples(real_data), np.random.default_rng(1)
    found = accused = 0
    for _ in range(50):
        shifts = np.zeros(36, dtype=int)
        shifts[generator.choice(36, 4, replace=False)] = generator.integers(1, 4, 4)
        areas = wrong_areas(replace(samples, labels=(samples.labels + shifts[samples.groups]) % 4))
        found += np.count_nonzero(shifts[list(areas)])
        accused += len(areas)
    assert found >= 0.9 * 200
    assert accused - found <= 2


@pytest.mark.parametrize("name", REAL_SETS)
def test_real_samples_lose_less_than_one_in_a_hundred(real_data, name):
    samples = REAL_SETS[name].samples(real_data)
    areas = samples.areas if samples.group_noun == "area" else None
    assert clean_samples(samples, areas).kept.mean() > 0.99


def test_wrong_areas_cannot_vouch_for_each_other():
    truth = np.repeat([0, 1, 2], 10)
    centres = 10 * np.eye(3)[truth] + np.random.default_rng(0).normal(size=(30, 3))
    labels = np.where(np.arange(30) < 2, 2, truth)
    found = find_mislabelled(centres, labels, RATIO)
    assert (list(np.flatnonzero(found.wrong)), list(found.rivals[:2])) == ([0, 1], [0, 0])


def test_a_class_never_loses_its_last_area_to_a_suspicion():
    centres = np.array([[0.0], [0.1], [0.2], [9], [9.1], [9.2], [0.15], [9.15], [0.05]])
    wrong = find_mislabelled(centres, np.array([0, 0, 0, 1, 1, 1, 2, 2, 3]), RATIO).wrong
    assert wrong[6:8].sum() <= 1
    assert not wrong[8]


def test_conflicts_agree_with_counting_by_hand():
    generator = np.random.default_rng(0)
    values, labels = generator.integers(-3, 4, (900, 3)) * 1.0, generator.integers(0, 3, 900)
    clashing, rivals = find_conflicts(values, labels)
    for row, label, clashes, rival in zip(values, labels, clashing, rivals):
        counts = Counter(labels[(values == row).all(axis=1)])
        assert clashes == (3 * counts[label] <= 2 * sum(counts.values()))
        if clashes:
            del counts[label]
            assert counts[rival] == max(counts.values())


def test_a_class_of_a_tight_and_a_loose_kind_loses_only_its_strays():
    generator = np.random.default_rng(0)
    tight, loose = generator.normal(0, 0.1, (3000, 4)), generator.normal(10, 1, (200, 4))
    features = np.vstack([tight, loose, np.full((3, 4), -3.0)]).astype(np.float32)
    assert list(np.flatnonzero(isolation(features) > 4)) == [3200, 3201, 3202]
