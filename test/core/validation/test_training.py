"""A whole training job."""

from dataclasses import replace

import numpy as np

from clouds import clouds, table_samples
from terraglass.core.methods import LVQ, MLP, SOM, Dataspaces
from terraglass.core.models.resuming import Resume
from terraglass.core.samples.from_rasters import sample_scene
from terraglass.core.validation.training import train


def without_crop(samples):
    return samples.subset(samples.labels > 0).without_empty_classes()


def test_a_resumed_model_does_not_get_an_accuracy_that_only_fresh_ones_reach(scene, caplog):
    """The maps of dataspaces stay as they are, so they have no units for a new class."""
    stack, samples = scene.stack(), scene.samples()
    method = Dataspaces(form="Winning units", map_size=4, epochs=2)
    earlier = train(method, stack, without_crop(samples), folds=0).model
    resumed = train(method.changed({"epochs": 4}), stack, samples, folds=2, resume=Resume(earlier))

    assert (resumed.model.predict_samples(samples.values) == resumed.samples.labels).mean() < 0.8
    assert resumed.accuracy is None
    assert "Train it afresh" in caplog.text


def test_resuming_without_some_classes_names_them(scene, caplog):
    earlier, samples = scene.model(LVQ(epochs=2)), without_crop(scene.samples())
    resumed = train(LVQ(epochs=4), scene.stack(), samples, folds=2, resume=Resume(earlier))
    assert resumed.accuracy == 1
    assert "no samples of “crop”" in caplog.text


def test_a_class_that_only_the_resumed_model_knows_counts_as_an_error(scene):
    """The crop's areas now say forest, and one more epoch does not teach the network that."""
    samples, earlier = scene.samples(), scene.model(MLP(hidden=16, epochs=20))
    merged = without_crop(replace(samples, labels=np.maximum(samples.labels, 1)))
    method = MLP(epochs=21, learning_rate=0.002)
    assert train(method, scene.stack(), merged, folds=2, resume=Resume(earlier)).accuracy is None


def test_a_search_that_lacks_labels_says_so(scene, caplog):
    stack = scene.stack()
    train(SOM(epochs=2), stack, sample_scene(stack, 200), search=True)
    assert "No search was made" in caplog.text


def test_a_search_passes_over_a_candidate_that_cannot_hold_the_classes(scene):
    """A map of 8 × 8 units is among the candidates."""
    samples = table_samples(*clouds(classes=65, inputs=4, size=3)[:2])
    search = train(SOM(epochs=1), scene.stack(), samples, folds=3, search=True).search
    assert "ROWS = 12, COLUMNS = 12" in search.titles
    assert "ROWS = 8, COLUMNS = 8" not in search.titles
