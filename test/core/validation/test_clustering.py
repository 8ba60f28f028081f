"""K-means, and the number of clusters that is chosen."""

import numpy as np
import pytest
from sklearn import cluster as peer
from sklearn.metrics import adjusted_rand_score

from real_sets import REAL_SETS
from synthetic import read_raster, write_raster
from terraglass.core.accuracy.naming import Evidence
from terraglass.core.base.errors import InputError
from terraglass.core.methods import MLP, SOM, KMeans
from terraglass.core.methods.kmeans import useful_cluster_count
from terraglass.core.reports.clusters import cluster_report
from terraglass.core.validation.clustering import cluster


def test_the_clusters_are_as_tight_as_scikit_learns():
    values = np.random.default_rng(0).gamma(2, size=(3000, 5))
    values = (values - values.mean(axis=0)) / values.std(axis=0)
    labels = KMeans(clusters=12).fit(values).predict(values)

    inertia = sum(values[labels == k].var(axis=0).sum() * np.sum(labels == k) for k in range(1, 13))
    assert inertia < 1.02 * peer.KMeans(12, n_init=4, random_state=0).fit(values).inertia_


@pytest.mark.parametrize("groups", [2, 3, 7, 14])
def test_clear_groups_are_counted(groups):
    generator = np.random.default_rng(groups)
    values = generator.normal(0, 30, (groups, 6)).repeat(200, axis=0)
    values += generator.normal(size=values.shape)
    assert useful_cluster_count(np.float32(values)) == groups


@pytest.mark.parametrize("inputs", [1, 3, 60])
def test_a_scene_without_groups_gets_enough_to_name(inputs):
    values = np.float32(np.random.default_rng(0).normal(size=(3000, inputs)))
    assert 10 <= useful_cluster_count(values) <= 20


@pytest.mark.parametrize("method", [KMeans(), SOM(epochs=8)])
def test_both_methods_find_the_scenes_classes_and_give_a_legend(scene, tmp_path, method):
    training = cluster(scene.raster, tmp_path / "clusters.tif", method)

    assert training.model.legend.names == ["Cluster 1", "Cluster 2", "Cluster 3"]
    assert (
        adjusted_rand_score(scene.truth.ravel(), read_raster(tmp_path / "clusters.tif").ravel())
        == 1
    )
    assert "33.3\xa0%" in cluster_report(training)


def test_scenes_with_too_few_values(tmp_path):
    two = write_raster(tmp_path / "two.tif", np.uint8([[1, 1, 9, 9]]))
    training = cluster(two, method=KMeans(clusters=5))
    assert len(training.model.legend) == 2
    assert "only 2 different values" in training.warnings[-1]
    with pytest.raises(InputError, match="nothing to cluster"):
        cluster(write_raster(tmp_path / "flat.tif", np.ones((4, 4))))
    with pytest.raises(InputError, match="needs labels"):
        cluster(two, method=MLP())


@pytest.mark.parametrize(("name", "least"), [("sentinel", 0.9), ("landsat", 0.9)])
def test_automatic_clusters_separate_the_classes_of_real_scenes(real_data, name, least):
    scene = REAL_SETS[name]
    model = cluster(scene.stack(real_data)).model
    counts = Evidence.of_model(model, scene.samples(real_data)).counts
    assert 10 <= len(model.legend) <= 20
    assert counts.max(axis=1).sum() / counts.sum() > least
