import numpy as np
import pytest
from scipy.spatial.distance import cdist

from clouds import clouds
from terraglass.core.base.errors import InputError
from terraglass.core.base.progress import SILENT
from terraglass.core.methods import SOM
from terraglass.core.methods.prototypes.geometry import principal_plane
from terraglass.core.methods.prototypes.lattice import Lattice, Ordering, UnitMap


@pytest.mark.parametrize("hexagonal", [True, False])
@pytest.mark.parametrize("shape", [(5, 6), (1, 4), (4, 1), (3, 2)])
def test_edges_join_exactly_the_units_that_lie_one_apart(shape, hexagonal):
    lattice = Lattice(*shape, hexagonal)
    apart = np.triu(np.isclose(cdist(lattice.positions, lattice.positions), 1))
    assert sorted(lattice.edges.tolist()) == np.argwhere(apart).tolist()


@pytest.mark.parametrize(("hexagonal", "neighbours"), [(True, 6), (False, 4)])
def test_an_inner_unit_has_six_or_four_neighbours(hexagonal, neighbours):
    assert np.count_nonzero(Lattice(5, 5, hexagonal).edges == 12) == neighbours


@pytest.mark.parametrize("side", [10, 64])
def test_units_have_colours_of_their_own_and_neighbours_look_alike(side):
    lattice = Lattice(side, side, True)
    rgb = lattice.legend.rgb.astype(int)
    assert len(set(lattice.legend.colours)) == len(lattice)
    assert np.abs(np.subtract(*rgb[lattice.edges.T])).max() < 400 / side


def test_the_u_matrix_and_the_errors_of_a_twisted_row_of_units():
    codebook = np.array([[0.0], [10], [4]])
    unit_map = UnitMap("", Lattice(1, 3, False), codebook, np.array([1]), np.ones(1), 0)
    fit = unit_map.fit_to(np.array([[99, 1], [99, 8], [99, 10], [99, 6.0]]))

    assert unit_map.u_matrix.tolist() == [10, 8, 6]
    assert fit.hits.tolist() == [1, 2, 1]
    assert (fit.quantisation_error, fit.topographic_error) == (1.25, 0.25)


@pytest.mark.parametrize(
    ("neighbourhood", "kernel"),
    [("Gaussian", lambda apart: np.exp(-(apart**2) / 2 / 0.8**2)), ("Bubble", lambda a: a <= 1.6)],
)
def test_an_epoch_moves_each_unit_to_its_neighbourhoods_mean(neighbourhood, kernel):
    random, lattice = np.random.default_rng(0), Lattice(4, 5, True)
    samples, codebook = (random.normal(size=(n, 3)).astype(np.float32) for n in (200, 20))
    winners = cdist(samples, codebook).argmin(axis=1)
    weights = kernel(cdist(lattice.positions, lattice.positions[winners]))

    moved = Ordering(lattice, 10, neighbourhood, 0.8).advance(codebook, samples, 1, SILENT)
    assert np.allclose(moved, weights @ samples / weights.sum(axis=1)[:, None], atol=1e-5)


def test_the_principal_plane_is_that_of_the_singular_values():
    samples = np.random.default_rng(0).normal(size=(300, 12)) * 0.6 ** np.arange(12)
    _, spreads, axes = np.linalg.svd(samples - samples.mean(axis=0))
    expected = spreads[:2, None] * axes[:2] / 300**0.5
    assert np.allclose(np.abs(principal_plane(samples)), np.abs(expected), atol=1e-4)


@pytest.mark.parametrize("topology", ["Hexagonal", "Rectangular"])
def test_a_map_unfolds_over_a_sheet(topology):
    sheet = np.random.default_rng(0).uniform(size=(3000, 2)) * [2, 1]
    som = SOM(rows=6, columns=12, topology=topology, scaling="None", final_radius=0.7).fit(sheet)
    (unit_map,) = som.predictor_.unit_maps

    for axis in (0, 1):
        along = np.corrcoef(unit_map.lattice.positions[:, axis], som.prototypes_[:, axis])
        assert abs(along[0, 1]) > 0.98
    assert unit_map.fit_to(som.encoding_.encode_rows(sheet)).topographic_error < 0.05


def test_without_labels_a_cell_gets_its_nearest_unit_and_the_curve_is_the_mean_distance():
    values = clouds()[0]
    som = SOM(scaling="None").fit(values)
    distances = cdist(values, som.prototypes_)

    assert np.array_equal(som.predict(values), distances.argmin(axis=1) + 1)
    assert som.snapshots_[-1].curve[-1, 1] == pytest.approx(distances.min(axis=1).mean(), 1e-4)


def test_the_map_quantises_about_as_well_as_k_means():
    cluster = pytest.importorskip("sklearn.cluster")
    values = clouds(size=400)[0]
    centres = cluster.KMeans(100, n_init=1, random_state=0).fit(values).cluster_centers_
    units = SOM(scaling="None").fit(values).prototypes_
    ours, theirs = (cdist(values, found).min(axis=1).mean() for found in (units, centres))
    assert ours < 1.03 * theirs


def test_merged_units_recover_separate_clusters():
    values, labels, _, _ = clouds(apart=15)
    found = SOM(clusters=4).fit(values).predict(values)
    assert sorted(set(found)) == [1, 2, 3, 4]
    assert len(set(zip(found, labels))) == 4


def test_a_scene_of_one_value_is_one_cluster():
    assert set(SOM(clusters=3).fit(np.ones((50, 2))).predict(np.ones((5, 2)))) == {1}


def test_a_map_too_small_for_its_classes_or_clusters_is_refused():
    values, labels, _, _ = clouds(classes=5)
    with pytest.raises(InputError, match="2 × 2 has 4 units, too few for 5 classes"):
        SOM(rows=2).fit(values, labels)
    with pytest.raises(InputError, match="too few for 9 clusters"):
        SOM(rows=2, clusters=9).fit(values)
