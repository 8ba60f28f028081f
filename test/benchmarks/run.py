"""Time Terraglass beside its peers. Only ratios from one run can be compared."""

from __future__ import annotations

import argparse
import os
import platform
import sys
import textwrap
from collections.abc import Iterator

from qgis.core import Qgis

from automatic import AUTOMATIC_JOBS
from jobs import FLOOR, OURS, UNCOMPILED, Job, Start
from jobs import JOBS as MAP_JOBS
from kriging import KRIGING_JOBS
from product import PRODUCT_JOBS, Product
from results import RESULT_JOBS
from series import SERIES_JOBS, Series
from timing import ContenderError, Timing

JOBS = MAP_JOBS | AUTOMATIC_JOBS | SERIES_JOBS | PRODUCT_JOBS | KRIGING_JOBS | RESULT_JOBS


def run_job(job: Job | Series | Product, size: int | None, alone: bool) -> bool:
    """Print a row as each contender finishes, and return whether all of them ran."""
    print(f"\n== {job.title}")
    timings: dict[str, Timing] = {}
    all_ran = True
    for index, (name, measure) in enumerate(job.entries(size)):
        if index == 0:
            print(f"{'':16}{'Best s':>9}{'First s':>9}{'Peak MB':>9}  {job.quality}")
        if alone and name not in (OURS, FLOOR, UNCOMPILED):
            continue
        try:
            timings[name] = measure()
            print(row(name, timings[name]), flush=True)
        except ContenderError as error:
            last_lines = "\n".join(str(error).strip().splitlines()[-6:])
            print(f"{name:16}   failed\n{textwrap.indent(last_lines, '    ')}", flush=True)
            all_ran = False
    if OURS in timings:
        print(*verdicts(job, timings), sep="\n")
    return all_ran


def row(name: str, timing: Timing) -> str:
    megabytes = "" if timing.megabytes is None else f"{timing.megabytes:.0f}"
    quality = "" if timing.quality is None else f"{timing.quality:.3f}"
    return f"{name:16}{timing.seconds:9.3f}{timing.runs[0]:9.3f}{megabytes:>9}  {quality}".rstrip()


def verdicts(job: Job | Series | Product, timings: dict[str, Timing]) -> Iterator[str]:
    ours = timings[OURS]
    if isinstance(job, Start):
        met = "met" if ours.seconds < job.seconds else "MISSED"
        yield f"  {1000 * ours.seconds:.0f} ms (limit {1000 * job.seconds:g}: {met})"
        return
    for name, timing in timings.items():
        if name == FLOOR:
            yield f"  {ours.seconds / timing.seconds:.1f}× the read-and-write floor"
        elif name != OURS:
            ratio = timing.seconds / ours.seconds
            met = "met" if ratio >= job.speedup else "MISSED"
            if job.speedup < 1:
                yield f"  {1 / ratio:.1f}× the time of {name} (limit {1 / job.speedup:g}×: {met})"
            else:
                yield f"  {ratio:.1f}× as fast as {name} (target {job.speedup:g}×: {met})"
    if job.megabytes:
        met = "met" if ours.megabytes <= job.megabytes else "MISSED"
        yield f"  {ours.megabytes:.0f} MB above idle QGIS (limit {job.megabytes:g}: {met})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="*", metavar="JOB", help=f"any of: {', '.join(JOBS)}")
    parser.add_argument("--size", type=int, help="the scene's side in cells, 512 or more")
    parser.add_argument("--no-peers", action="store_true", help="time Terraglass alone")
    arguments = parser.parse_args()
    if unknown := set(arguments.jobs) - set(JOBS):
        parser.error(f"no job named {', '.join(unknown)}; choose from {', '.join(JOBS)}")

    print(f"QGIS {Qgis.version()}, {os.cpu_count()} cores, {platform.machine()}")
    print("Peak memory is above idle QGIS for Terraglass, and the whole process for a peer.")
    ran = [
        run_job(JOBS[name], arguments.size, arguments.no_peers) for name in arguments.jobs or JOBS
    ]
    sys.exit(not all(ran))


if __name__ == "__main__":
    main()
