"""A whole training job."""

from terraglass.core.classifiers import SOM
from terraglass.core.models.training import train
from terraglass.core.samples.from_rasters import sample_scene


def test_a_search_that_lacks_labels_says_so(scene, caplog):
    stack = scene.stack()
    train(SOM(epochs=2), stack, sample_scene(stack, 200), search=True)
    assert "No search was made" in caplog.text
