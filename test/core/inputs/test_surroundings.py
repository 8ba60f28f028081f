"""The cells around points equal those of a whole read, however the points lie."""

import numpy as np
import pytest

import terraglass.core as tg
from synthetic import write_raster
from terraglass.core.inputs.surroundings import cells_at, read_surroundings


@pytest.mark.parametrize("context", ["", "2"])
@pytest.mark.parametrize(("count", "margin"), [(1, 2), (40, 0), (40, 3), (3_000, 0), (3_000, 2)])
def test_each_point_has_its_own_square(tmp_path, context, count, margin):
    random = np.random.default_rng(count)
    values = random.integers(0, 50, (2, 300, 280)).astype(np.int16)
    stack = tg.Stack.open(write_raster(tmp_path / "a.tif", values, nodata=0), context=context)
    rows, columns = random.integers(0, [[300], [280]], (2, count))
    whole = stack.read(stack.grid.window.padded(margin))

    images = list(read_surroundings(stack, columns, rows, margin))

    assert sorted(np.concatenate([image.points for image in images])) == list(range(count))
    for down, across in np.ndindex(2 * margin + 1, 2 * margin + 1):
        moved = [
            it._replace(rows=it.rows + down - margin, columns=it.columns + across - margin)
            for it in images
        ]
        found, valid = cells_at(moved), whole.valid[rows + down, columns + across]
        expected = whole.values[:, rows + down, columns + across]
        assert np.array_equal(found.valid[0], valid)
        np.testing.assert_allclose(found.values[:, 0, valid], expected[:, valid], atol=1e-3)


def test_sparse_and_dense_points_give_images_that_are_little_larger_than_their_squares(tmp_path):
    stack = tg.Stack.open(write_raster(tmp_path / "a.tif", np.ones((1, 256, 2048), np.uint8)))
    random = np.random.default_rng(0)
    counts = [500, *[3_000] * 7]  # for each block of the scene
    rows, columns = random.integers(0, 256, (2, sum(counts)))
    columns += 256 * np.repeat(np.arange(8), counts)

    images = list(read_surroundings(stack, columns, rows, 4))

    cells = sum(it.cells.valid.size for it in images)
    assert cells < 1.5 * sum(np.count_nonzero(it.cells.valid) for it in images)
