"""Giving freed memory back to the system, for a QGIS that stays open for hours."""

from __future__ import annotations

import ctypes
import platform
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def memory_returned() -> Iterator[None]:
    """glibc keeps what each thread has freed: over a gigabyte, after a few reads of 200 bands."""
    try:
        yield
    finally:
        if platform.libc_ver()[0] == "glibc":
            ctypes.CDLL(None).malloc_trim(0)
