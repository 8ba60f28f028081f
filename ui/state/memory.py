"""Giving freed memory back to the system, for a session that lasts hours."""

from __future__ import annotations

import ctypes
import platform
from typing import Callable

from ...core.parallel import BorrowedSetting

_TRIM_THRESHOLD, _MMAP_THRESHOLD = -1, -3  # the options of mallopt(3)
_LARGE = 8 * 2**20
_USUAL = 32 * 2**20  # glibc cannot be asked for its threshold, which it raises to this by itself


def _free_at_once() -> Callable[[], object]:
    if platform.libc_ver()[0] != "glibc":
        return lambda: None
    library = ctypes.CDLL(None)
    library.mallopt(_MMAP_THRESHOLD, _LARGE)
    library.mallopt(_TRIM_THRESHOLD, _LARGE)

    def restore() -> None:
        library.malloc_trim(0)
        library.mallopt(_MMAP_THRESHOLD, _USUAL)
        library.mallopt(_TRIM_THRESHOLD, 2 * _USUAL)

    return restore


# glibc keeps what each thread has freed: over a gigabyte, after a few reads of 200 bands.
THRIFTY_MEMORY = BorrowedSetting(_free_at_once)
