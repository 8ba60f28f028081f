"""Time every algorithm at a usual size and at ten times it, on inputs of many kinds."""

from __future__ import annotations

import argparse
import multiprocessing
import os
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from typing import Any

from qgis.core import Qgis, QgsProcessingContext, QgsProcessingException

from jobs import MEGABYTES
from qgis_profile import Profile, temporary_profile
from terraglass_side import load_plugin, start_qgis
from timing import ContenderError, resident_megabytes, time_calls
from wide_cases import CLASS_GROUPS, Case, Parameters
from wide_workflows import WORKFLOW_GROUPS

SCALES = (1, 10)
GROUPS = CLASS_GROUPS | WORKFLOW_GROUPS
CASES = {f"{group}/{case.name}": case for group, (_, cases) in GROUPS.items() for case in cases}


def apart(function: Callable[..., Any], *arguments: Any) -> Any:
    """In a copy of this idle QGIS, so that no case inherits another's memory or imports."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
        return pool.submit(with_plain_errors, function, *arguments).result()


def with_plain_errors(function: Callable[..., Any], *arguments: Any) -> Any:
    """QGIS's own cannot be sent to another process."""
    try:
        return function(*arguments)
    except QgsProcessingException as error:
        raise ContenderError(str(error)) from None


def prepare(name: str) -> list[Parameters]:
    return [CASES[name].parameters(scale) for scale in SCALES]


def measure(name: str, runs: list[Parameters], cpu: bool) -> tuple[list[float], float]:
    """The seconds of each run, and the peak memory above idle."""
    case, clock = CASES[name], time.process_time if cpu else time.perf_counter
    if case.missing:
        sys.modules[case.missing] = None
    idle, seconds = resident_megabytes(peak=False), []
    for parameters in runs:
        start = clock()
        run(case, parameters)
        seconds.append(clock() - start)
    return seconds, resident_megabytes(peak=True) - idle


def run(case: Case, parameters: Parameters) -> None:
    from qgis import processing

    context = QgsProcessingContext()
    if case.threads:
        # QGIS allows no more threads than cores, so a larger machine has to be feigned.
        os.cpu_count = lambda: case.threads
        if hasattr(context, "setMaximumThreads"):
            context.setMaximumThreads(case.threads)
    processing.run(f"terraglass:{case.algorithm}", dict(parameters), context=context)


def run_case(name: str, cpu: bool) -> bool:
    title = CASES[name].name
    try:
        usual, large = apart(prepare, name)
        # The first run pays for imports, which would hide growth.
        seconds, megabytes = apart(measure, name, [usual, usual, large], cpu)
    except ContenderError as error:
        print(f"{title:44} failed: {error}", flush=True)
        return False
    growth = seconds[2] / seconds[1]
    missed = "  MISSED" * (growth > 1.25 * SCALES[1] or megabytes > MEGABYTES)
    times = "".join(f"{value:9.2f}" for value in seconds)
    print(f"{title:44}{times}{growth:8.1f}×{megabytes:9.0f}{missed}", flush=True)
    return True


def time_qgis_process(profile: Profile) -> None:
    """On so small a scene, nearly all of the time is QGIS's own start."""
    parameters = apart(prepare, "inputs/100 × 100")[0]
    ours = time_calls(lambda: profile.run("terraglass:classify", parameters))
    idle = time_calls(lambda: profile.run("native:raisewarning", {"MESSAGE": "none"}))
    print("\n== process: qgis_process, from start to end")
    print(f"Classify 100 × 100: {ours.seconds:.2f} s. Do nothing: {idle.seconds:.2f} s.")


def run_chosen(patterns: list[str], cpu: bool, profile: Profile) -> bool:
    def chosen(name: str) -> bool:
        return not patterns or any(pattern in name for pattern in patterns)

    ran = []
    for group, (title, _) in GROUPS.items():
        names = [name for name in CASES if name.startswith(f"{group}/") and chosen(name)]
        if names:
            columns = ("First s", "Usual s", "10× s", "Growth", "Peak MB")
            print(f"\n== {group}: {title}\n{'':44}" + "".join(f"{c:>9}" for c in columns))
        ran += [run_case(name, cpu) for name in names]
    if chosen("process/"):
        time_qgis_process(profile)
    return all(ran)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    groups = ", ".join(f"{group}/" for group in [*GROUPS, "process"])
    parser.add_argument("cases", nargs="*", metavar="CASE", help=f"part of a name, or {groups}")
    parser.add_argument("--cpu", action="store_true", help="count CPU time, on a busy machine")
    arguments = parser.parse_args()
    print(f"QGIS {Qgis.version()}, {os.cpu_count()} cores. Peak memory is above idle QGIS.")
    with temporary_profile() as profile, tempfile.TemporaryDirectory() as folder:
        # Statistics that QGIS stored beside an input would flatter every run after the first.
        os.environ.update(profile.environment, GDAL_PAM_ENABLED="NO")
        os.chdir(folder)
        application, _plugin = start_qgis(), load_plugin()
        # QGIS's own threads are idle, and the copies do not need them.
        warnings.filterwarnings("ignore", ".*use of fork")
        succeeded = run_chosen(arguments.cases, arguments.cpu, profile)
        application.exitQgis()
    sys.exit(not succeeded)


if __name__ == "__main__":
    main()
