"""Matrix products that stay fast inside Debian's QGIS, and without threadpoolctl.

Debian's QGIS loads GSL's unoptimised CBLAS ahead of the system's, so numpy's products there take
many times as long. scipy calls BLAS by its Fortran names, which GSL lacks, and offers those
functions to C.
"""

from __future__ import annotations

import ctypes
import os
import sys
from functools import cache
from typing import Any

import numpy as np

from .parallel import blas_prefers_slices

_ONE_AND_ZERO = (ctypes.c_float * 2)(1, 0)
_UNTHREADED_WORK = 2**18  # multiplications: up to this many, OpenBLAS starts no threads


def matmul(a: np.ndarray, b: np.ndarray, out: np.ndarray | None = None) -> np.ndarray:
    """`np.matmul`, for the float32 matrices of a fast path. `out` must not overlap the others."""
    left, right = (_layout(a), _layout(b)) if _gsl_is_loaded() else (None, None)
    if left is None or right is None or len(b) != a.shape[1]:
        return _in_slices(a, b, out) if blas_prefers_slices() else np.matmul(a, b, out=out)
    shape = len(a), b.shape[1]
    out = np.empty(shape, dtype=np.float32) if out is None else out
    result = _layout(out)
    if result is None or result[0] != b"N" or out.shape != shape or not out.flags.writeable:
        return np.matmul(a, b, out=out)
    (turn_a, step_a), (turn_b, step_b), step_out = left, right, result[1]
    # Fortran sees each matrix transposed, so it is asked for bᵀaᵀ.
    sizes = (ctypes.c_int * 6)(b.shape[1], *a.shape, step_b, step_a, step_out)
    m, n, k, *steps = range(ctypes.addressof(sizes), ctypes.addressof(sizes) + 24, 4)
    one = ctypes.addressof(_ONE_AND_ZERO)
    operands = b.ctypes.data, steps[0], a.ctypes.data, steps[1], one + 4, out.ctypes.data, steps[2]
    _sgemm()(turn_b, turn_a, m, n, k, one, *operands)
    return out


def _in_slices(a: np.ndarray, b: np.ndarray, out: np.ndarray | None) -> np.ndarray:
    """Many small products in one call, each too small for BLAS to start threads or pack copies."""
    step = _UNTHREADED_WORK // max(a.size, 1) // 64 * 64
    if a.ndim != 2 or b.ndim != 2 or not 0 < step < b.shape[1]:
        return np.matmul(a, b, out=out)
    out = np.empty((len(a), b.shape[1]), np.result_type(a, b)) if out is None else out
    whole = b.shape[1] // step * step
    slices, results = (m[:, :whole].reshape(len(m), -1, step).swapaxes(0, 1) for m in (b, out))
    np.matmul(a, slices, out=results)
    np.matmul(a, b[:, whole:], out=out[:, whole:])
    return out


def _layout(matrix: np.ndarray) -> tuple[bytes, int] | None:
    """Whether it is stored by rows or by columns, and the step between those. None if neither."""
    if matrix.ndim == 2 and matrix.dtype == np.float32 and matrix.size and matrix.flags.aligned:
        for turn, outer, inner in ((b"N", 0, 1), (b"T", 1, 0)):
            step = matrix.strides[outer] // 4
            if matrix.strides[inner] == 4 and matrix.shape[inner] <= step < 2**31:
                return turn, step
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
def _sgemm() -> Any:
    """Called through ctypes, it leaves the interpreter to other threads."""
    from scipy.linalg import cython_blas

    capsule, api = cython_blas.__pyx_capi__["sgemm"], ctypes.pythonapi
    name_of = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)(("PyCapsule_GetName", api))
    opener = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
    address = opener(("PyCapsule_GetPointer", api))(capsule, name_of(capsule))
    return ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * 13)(address)
