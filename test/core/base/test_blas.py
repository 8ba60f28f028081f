import numpy as np
import pytest

from terraglass.core.base import blas


@pytest.fixture(autouse=True)
def _as_in_debians_qgis(monkeypatch):
    monkeypatch.setattr(blas, "_gsl_is_loaded", lambda: True)


def test_products_equal_numpys_however_the_matrices_are_stored():
    generator = np.random.default_rng(0)

    def stored(rows, columns):
        room = generator.normal(size=(2 * rows + 1, 2 * columns + 1)).astype(np.float32)
        ways = (room, np.asfortranarray(room), room[::2], room[:, ::2], room.astype(float))
        return ways[generator.integers(len(ways))][:rows, :columns]

    for rows, inner, columns in generator.integers(1, 9, (500, 3)):
        a, b, out = stored(rows, inner), stored(inner, columns), stored(rows, columns)
        assert np.allclose(blas.matmul(a, b), a @ b, atol=1e-5)
        assert blas.matmul(a, b, out) is out
        assert np.allclose(out, a @ b, atol=1e-5)


def test_shapes_that_do_not_fit_are_refused():
    square = np.ones((3, 3), dtype=np.float32)
    with pytest.raises(ValueError, match="mismatch"):
        blas.matmul(square, square[:2])
    with pytest.raises(ValueError, match="mismatch"):
        blas.matmul(square, square, square[:2].copy())


@pytest.mark.parametrize("columns", [64, 1152, 2304, 5000])
def test_without_threadpoolctl_products_in_slices_equal_numpys(monkeypatch, columns):
    monkeypatch.setattr(blas, "_gsl_is_loaded", lambda: False)
    monkeypatch.setattr(blas, "blas_prefers_slices", lambda: True)
    generator = np.random.default_rng(0)
    a, b, room = (generator.random(s, np.float32) for s in ((32, 7), (7, columns), (33, 6000)))
    out = room[:-1, 100 : 100 + columns]
    assert np.allclose(blas.matmul(a, b), a @ b)
    assert blas.matmul(a, b, out) is out
    assert np.allclose(out, a @ b)


def test_scipys_product_is_reached():
    assert blas._sgemm() is not None


@pytest.mark.parametrize("surprise", [lambda: {}["sgemm"], lambda: lambda *arguments: None])
def test_any_surprise_in_scipy_falls_back_to_numpy(monkeypatch, surprise):
    monkeypatch.setattr(blas, "_scipy_sgemm", surprise)
    monkeypatch.setattr(blas, "_sgemm", blas._sgemm.__wrapped__)
    a = np.arange(12, dtype=np.float32).reshape(3, 4)
    assert np.array_equal(blas.matmul(a, a.T), a @ a.T)
