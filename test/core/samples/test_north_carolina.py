"""Fractions and capped label rasters, from samples to a model's error, on real data."""

import numpy as np
import pytest

from coarse_scene import NORTH_CAROLINA, CoarseScene
from terraglass.core import MLP, sample_labels, train
from terraglass.core.samples.fractions import sample_fractions


def test_fractions_from_finer_labels_are_near_the_land_cover_maps(real_data, tmp_path):
    scene = CoarseScene(real_data, tmp_path)
    assert scene.error(sample_fractions(scene.stack, scene.labels)) <= 20


def test_fractions_from_mixed_polygon_cells_are_near_them_too(real_data, tmp_path):
    scene = CoarseScene(real_data, tmp_path)
    assert scene.error(sample_fractions(NORTH_CAROLINA.stack(real_data), scene.polygons)) <= 23
    # On the coarse grid, the polygons hold only 137 cells. Guessing the mean would give 25.9.
    assert scene.error(sample_fractions(scene.stack, scene.polygons)) <= 24


def test_a_cap_changes_neither_the_areas_nor_the_reported_accuracy(real_data):
    stack, path = NORTH_CAROLINA.stack(real_data), real_data / "nc_landsat/strata.tif"
    training = train(MLP(), sample_labels(stack, path, cap=1_000), folds=3)
    every = sample_labels(stack, path, cap=0)
    mapped = training.model.predict_samples(every.values)
    assert np.mean(mapped == every.labels) > 0.645
    assert training.accuracy == pytest.approx(np.mean(mapped == every.labels), abs=0.02)
    assert (np.bincount(mapped, minlength=7) < 1.5 * every.class_counts()).all()
