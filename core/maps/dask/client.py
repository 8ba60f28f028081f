"""Sending windows to a scheduler, a few at a time, and taking their results in order."""

from __future__ import annotations

import importlib
import time
from collections import Counter, deque
from collections.abc import Generator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from ...base.errors import ClusterError, TerraglassError
from ...base.libraries import DISTRIBUTED
from ...base.parallel import cancellable
from ...base.progress import Progress
from ...base.wording import counted
from ...rasters.grid import Window
from ...rasters.writing import WindowResult
from ..mapping import WindowJob
from .tasks import Answer, RunWindow

CONNECT_SECONDS = 10
WORKER_SECONDS = 60  # how long a cluster may be without any worker
MOST_IN_FLIGHT = 256


@dataclass(frozen=True)
class DaskRunner:
    """A `WindowRunner` for `write_products`. `order` comes from `write_order`."""

    address: str
    order: tuple[bytes, str]

    def __call__(
        self, job: WindowJob, windows: Sequence[Window], progress: Progress
    ) -> Generator[tuple[Window, WindowResult], None, None]:
        with self._connect(progress) as client:
            in_flight = min(2 * self._ready_threads(client, progress), MOST_IN_FLIGHT)
            content, description = self.order
            # A task rather than scattered data, so that it outlives the worker that holds it.
            model = client.submit(bytes, content)
            pending: deque[Any] = deque()
            for index, window in enumerate(windows):
                for ahead in windows[index + len(pending) : index + in_flight]:
                    pending.append(
                        client.submit(RunWindow(), model, description, list(ahead), pure=False)
                    )
                arrays, counts = self._answer(client, pending.popleft(), progress)
                results = [
                    np.frombuffer(array, product.layout.dtype).reshape(-1, *window.shape)
                    for array, product in zip(arrays, job.products)
                ]
                progress.advance((index + 1) / len(windows))
                yield window, (results, Counter(counts))

    def _connect(self, progress: Progress) -> Any:
        distributed = DISTRIBUTED.load("distributed", "Classifying on a cluster")

        def connect() -> Any:
            return distributed.Client(self.address, timeout=CONNECT_SECONDS, set_as_default=False)

        try:
            return cancellable(connect, progress)
        except (OSError, ValueError) as error:
            raise ClusterError(
                f"The Dask scheduler at “{self.address}” cannot be reached: {error}"
            ) from error

    def _ready_threads(self, client: Any, progress: Progress) -> int:
        self._wait_for_workers(client, progress)
        module = "terraglass.core.maps.dask.tasks"
        try:
            for run in (client.run, client.run_on_scheduler):
                cancellable(partial(run, importlib.import_module, module), progress)
        except ImportError as error:
            raise ClusterError(
                f"The scheduler and its workers need Terraglass's wheel and GDAL: {error}."
            ) from error
        threads = client.nthreads()
        progress.log(f"Sending windows to {counted(len(threads), 'worker')} at {self.address}.")
        return max(sum(threads.values()), 1)

    def _wait_for_workers(self, client: Any, progress: Progress) -> None:
        deadline = time.monotonic() + WORKER_SECONDS
        while not cancellable(client.nthreads, progress):
            if time.monotonic() > deadline:
                raise ClusterError(f"The Dask scheduler at “{self.address}” has no workers.")
            time.sleep(0.2)

    def _answer(self, client: Any, future: Any, progress: Progress) -> Answer:
        try:
            answer = cancellable(
                future.result, progress, lambda: self._wait_for_workers(client, progress)
            )
        except TerraglassError:
            raise
        except Exception as error:  # dask raises whatever befell the task, a worker or the link
            raise ClusterError(f"The cluster at “{self.address}” failed: {error!r}") from error
        if isinstance(answer, str):
            raise ClusterError(
                f"A worker could not do its part. {answer} Every worker must find the rasters at "
                "the same paths as this machine."
            )
        return answer
