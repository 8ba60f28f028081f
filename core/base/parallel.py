"""Running windows on threads, and the process-wide settings that this borrows."""

from __future__ import annotations

import ctypes
import gc
import platform
import threading
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import ContextDecorator, contextmanager
from functools import cache
from typing import Any, Callable, TypeVar

from .progress import Progress

Item = TypeVar("Item")
Result = TypeVar("Result")


class BorrowedSetting(ContextDecorator):
    """A process-wide setting that the first user changes and the last user puts back.

    Runs may overlap and end in any order, so each cannot simply restore what it found.
    `change` makes the change and returns the function that undoes it.
    """

    def __init__(self, change: Callable[[], Callable[[], object]]) -> None:
        self._change = change
        self._lock = threading.Lock()
        self._users = 0

    def __enter__(self) -> None:
        with self._lock:
            if self._users == 0:
                self._restore = self._change()
            self._users += 1

    def __exit__(self, *error: object) -> None:
        with self._lock:
            self._users -= 1
            if self._users == 0:
                self._restore()


@cache
def _blas_controller() -> Any:
    try:
        from threadpoolctl import ThreadpoolController
    except ImportError:
        return None
    return ThreadpoolController().select(user_api="blas")


@cache
def blas_prefers_slices() -> bool:
    """Return whether BLAS's threads cannot be limited, or it has AVX-512 small-matrix kernels."""
    controller = _blas_controller()
    return controller is None or any(
        library.get("architecture") in ("SkylakeX", "Cooperlake", "SapphireRapids")
        for library in controller.info()
    )


def _limit_blas() -> Callable[[], object]:
    controller = _blas_controller()
    return controller.limit(limits=1).restore_original_limits if controller else lambda: None


# Our matrices are small. BLAS's own threads only fight with ours for the cores, and go on spinning
# for a tenth of a second after each product.
SINGLE_THREADED_BLAS = BorrowedSetting(_limit_blas)


def _pause_collection() -> Callable[[], object]:
    was_enabled = gc.isenabled()
    gc.disable()
    return gc.enable if was_enabled else lambda: None


# Thousands of short-lived shapes set off full collections, and each stops all of QGIS for 0.1 s.
PAUSED_COLLECTION = BorrowedSetting(_pause_collection)


def ordered_map(
    function: Callable[[Item], Result], items: Iterable[Item], threads: int
) -> Generator[Result, None, None]:
    """Yield the results in order, from threads. Few wait at a time, so memory stays bounded."""
    pending: deque[Future[Result]] = deque()
    with SINGLE_THREADED_BLAS, ThreadPoolExecutor(threads, "terraglass") as pool:
        try:
            for item in items:
                pending.append(pool.submit(function, item))
                if len(pending) > threads + 1:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        finally:
            for future in pending:
                future.cancel()


def cancellable(
    work: Callable[[], Result], progress: Progress, meanwhile: Callable[[], object] = lambda: None
) -> Result:
    """Run an uninterruptible call on a thread. On cancel it runs on, and its result is dropped."""
    progress.check()
    future: Future[Result] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=run, name="terraglass-call", daemon=True).start()
    while not wait([future], timeout=0.2).done:
        progress.check()
        meanwhile()
    return future.result()


@contextmanager
def memory_returned() -> Iterator[None]:
    """Give the memory that a block frees back to the system.

    glibc keeps what each thread has freed: over a gigabyte, after a few reads of 200 bands.
    """
    try:
        yield
    finally:
        if platform.libc_ver()[0] == "glibc":
            ctypes.CDLL(None).malloc_trim(0)
