import numpy as np
import pytest
from scipy.spatial.distance import cdist

from terraglass.core.methods.prototypes.codebook import Codebook


def squared_distances(prototypes, relevances, cells):
    return cdist(prototypes, cells.T, "sqeuclidean", w=relevances.astype(float))


@pytest.mark.parametrize(
    ("count", "owner_count", "width", "offset"),
    [(190, 7, 6, 0), (300, 2, 3, 50), (100, 50, 200, 0), (600, 400, 4, 1000), (5, 9, 1, 0)],
)
def test_cells_on_a_boundary_get_the_owner_that_float64_gives(count, owner_count, width, offset):
    random = np.random.default_rng(count)
    prototypes = (random.normal(size=(count, width)) + offset).astype(np.float32)
    relevances = random.uniform(0.1, 2, width).astype(np.float32)
    owners = random.integers(owner_count, size=count)
    between = squared_distances(prototypes, relevances, prototypes.T)
    pairs = np.tile(between.argsort(axis=0)[:2], 10)
    jitter = random.normal(size=(width, pairs.shape[1])) * (1e-6 + offset * 1e-7)
    cells = (prototypes[pairs].mean(axis=0).T + jitter).astype(np.float32)

    codebook = Codebook(prototypes, relevances, owners, owner_count)
    exact = squared_distances(prototypes, relevances, cells)
    assert np.array_equal(codebook.winners(cells), owners[exact.argmin(axis=0)])
    assert np.array_equal(codebook.match(cells).excess.argmin(axis=0), codebook.winners(cells))


def test_a_match_holds_the_distance_to_each_owner():
    prototypes = np.array([[0, 0], [4, 0], [0, 3]], np.float32)
    codebook = Codebook(prototypes, np.array([1, 2]), np.array([0, 2, 2]), 3)
    squared, excess = codebook.match(np.array([[1], [1]], np.float32))

    assert squared.tolist() == [3]
    assert excess.ravel().tolist() == [0, np.inf, 6]


def test_of_equal_prototypes_the_first_wins():
    codebook = Codebook(np.array([[5], [1], [1]], np.float32))
    assert codebook.winners(np.array([[0, 3, 9]], np.float32)).tolist() == [1, 0, 0]


def test_nodes_are_the_winners_code_and_its_distance():
    codebook = Codebook(np.array([[0, 0], [10, 10]], np.float32))
    nodes = codebook.winner_nodes(np.array([[3, 10], [4, 10]], np.float32))
    assert nodes.tolist() == [[1, 2], [5, 0]]
