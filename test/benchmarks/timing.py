"""One rule for timing every contender, and the way a result leaves the process that made it."""

from __future__ import annotations

import json
import subprocess
import time
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass
from pathlib import Path

MOST_RUNS = 3
ENOUGH_SECONDS = 10


@dataclass
class Timing:
    runs: list[float]
    megabytes: float | None = None
    quality: float | None = None

    @property
    def seconds(self) -> float:
        return min(self.runs)

    def send(self) -> None:
        print(json.dumps(asdict(self)))

    @classmethod
    def receive(cls, output: str) -> Timing:
        return cls(**json.loads(output.splitlines()[-1]))


class ContenderError(Exception):
    """A timed program failed."""


def time_calls(work: Callable[[], object]) -> Timing:
    """Repeat short work, whose time a moment's noise would distort."""
    runs: list[float] = []
    while len(runs) < MOST_RUNS and sum(runs) < ENOUGH_SECONDS:
        start = time.perf_counter()
        work()
        runs.append(time.perf_counter() - start)
    return Timing(runs)


def resident_megabytes(*, peak: bool) -> float:
    """This process's memory. Unlike `getrusage`, /proc does not count the parent's peak."""
    status = Path("/proc/self/status").read_text()
    return int(status.split("VmHWM:" if peak else "VmRSS:")[1].split()[0]) / 1024


def execute(*command: object, environment: Mapping[str, str]) -> str:
    """Run a program and return what it printed."""
    arguments = [str(part) for part in command]
    finished = subprocess.run(arguments, env=environment, capture_output=True, text=True)
    if finished.returncode:
        raise ContenderError((finished.stdout + finished.stderr).strip())
    return finished.stdout
