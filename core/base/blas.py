"""Matrix products that stay fast inside Debian's QGIS, and without threadpoolctl.

Debian's QGIS loads GSL's unoptimised CBLAS ahead of the system's, so numpy's products there take
many times as long. scipy calls BLAS by its Fortran names, which GSL lacks, and offers those
functions to C.
"""

from __future__ import annotations

import ctypes
import os
import sys
from functools import cache, lru_cache
from typing import Any, Callable, NamedTuple

import numpy as np

from .parallel import blas_prefers_slices

_UNTHREADED_WORK = 2**18  # multiplications: up to this many, OpenBLAS starts no threads
_BY_ROWS, _BY_COLUMNS = b"N", b"T"  # BLAS's "not transposed" and "transposed"
_FLOAT_BYTES = 4
_ONE, _ZERO = (ctypes.byref(ctypes.c_float(value)) for value in (1, 0))
_SGEMM_ARGUMENTS = 13


class _Storage(NamedTuple):
    """How a matrix lies in memory."""

    order: bytes
    step: int  # values from one row, or column, to the next: BLAS's leading dimension


def matmul(a: np.ndarray, b: np.ndarray, out: np.ndarray | None = None) -> np.ndarray:
    """Return `a @ b`, quickly for float32 matrices. `out` must not overlap the others."""
    sgemm = _sgemm() if _gsl_is_loaded() else None
    product = None if sgemm is None else _by_sgemm(sgemm, a, b, out)
    if product is not None:
        return product
    return _in_slices(a, b, out) if blas_prefers_slices() else np.matmul(a, b, out=out)


def _by_sgemm(
    sgemm: Callable[..., None], a: np.ndarray, b: np.ndarray, out: np.ndarray | None
) -> np.ndarray | None:
    """Return the product, or None if BLAS cannot take the matrices as they are stored."""
    left, right = _storage(a), _storage(b)
    if left is None or right is None or len(b) != a.shape[1]:
        return None
    (rows, inner), columns = a.shape, b.shape[1]
    out = np.empty((rows, columns), dtype=np.float32) if out is None else out
    result = _storage(out) if out.shape == (rows, columns) and out.flags.writeable else None
    if result is None or result.order != _BY_ROWS:
        return None
    # Fortran sees each matrix transposed, so it is asked for outᵀ = 1 × bᵀaᵀ + 0 × outᵀ.
    sgemm(
        *(right.order, left.order, _pointer(columns), _pointer(rows), _pointer(inner)),
        *(_ONE, b.ctypes.data, _pointer(right.step), a.ctypes.data, _pointer(left.step)),
        *(_ZERO, out.ctypes.data, _pointer(result.step)),
    )
    return out


@lru_cache(maxsize=1_024)
def _pointer(number: int) -> Any:
    """Return a pointer to a whole number, which is how Fortran takes it."""
    return ctypes.byref(ctypes.c_int(number))


def _in_slices(a: np.ndarray, b: np.ndarray, out: np.ndarray | None) -> np.ndarray:
    """Return the product from slices too small for BLAS to start threads or to pack copies."""
    step = _UNTHREADED_WORK // max(a.size, 1) // 64 * 64
    if a.ndim != 2 or b.ndim != 2 or not 0 < step < b.shape[1]:
        return np.matmul(a, b, out=out)
    out = np.empty((len(a), b.shape[1]), np.result_type(a, b)) if out is None else out
    whole = b.shape[1] // step * step
    slices, results = (m[:, :whole].reshape(len(m), -1, step).swapaxes(0, 1) for m in (b, out))
    np.matmul(a, slices, out=results)
    np.matmul(a, b[:, whole:], out=out[:, whole:])
    return out


def _storage(matrix: np.ndarray) -> _Storage | None:
    """Return how a float32 matrix is stored, or None if neither by rows nor by columns."""
    if matrix.ndim == 2 and matrix.dtype == np.float32 and matrix.size and matrix.flags.aligned:
        for order, outer, inner in ((_BY_ROWS, 0, 1), (_BY_COLUMNS, 1, 0)):
            step = matrix.strides[outer] // _FLOAT_BYTES
            if matrix.strides[inner] == _FLOAT_BYTES and matrix.shape[inner] <= step < 2**31:
                return _Storage(order, step)
    return None


@cache
def _gsl_is_loaded() -> bool:
    if sys.platform != "linux":
        return False
    try:
        library = ctypes.CDLL("libgslcblas.so.0", os.RTLD_NOLOAD)
    except OSError:
        return False
    return not hasattr(library, "sgemm_")  # conda gives GSL's name to a full BLAS


@cache
def _sgemm() -> Callable[..., None] | None:
    """Return scipy's matrix product, or None if it cannot be reached or gives a wrong answer."""
    a = np.arange(6, dtype=np.float32).reshape(2, 3)
    try:
        sgemm = _scipy_sgemm()
        product = _by_sgemm(sgemm, a, a.T, None)
    except Exception:  # this reaches into scipy, which may change in any way
        return None
    return sgemm if product is not None and np.array_equal(product, a @ a.T) else None


def _scipy_sgemm() -> Callable[..., None]:
    """Return it as a ctypes function, which leaves the interpreter to other threads."""
    from scipy.linalg import cython_blas

    capsule, api = cython_blas.__pyx_capi__["sgemm"], ctypes.pythonapi
    name_of = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)(("PyCapsule_GetName", api))
    signature = name_of(capsule)
    # With wider integers, or other arguments, the call would read memory that is not its own.
    if not signature.startswith(b"void (char *, char *, int *, int *, int *,"):
        raise TypeError(signature)
    opener = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
    address = opener(("PyCapsule_GetPointer", api))(capsule, signature)
    return ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * _SGEMM_ARGUMENTS)(address)
