"""PyKrige's and GSTools' side of the kriging job, run in the peers' environment.

They would take many minutes. So each interpolates a strip, and its time is scaled to all cells.
"""

from __future__ import annotations

import sys

import gstools
import numpy as np
import pykrige

from timing import Timing, time_calls

CELLS = {"PyKrige": 30_000, "GSTools": 300}


def timed(peer: str, count: int, size: int) -> Timing:
    generator = np.random.default_rng(0)
    (x, y), values = generator.uniform(0, size, (2, count)), generator.normal(size=count)
    columns, rows = np.linspace(0, size, CELLS[peer] // 10), size / 2 + np.arange(10)
    if peer == "PyKrige":
        model = pykrige.OrdinaryKriging(x, y, values, "exponential", [1.1, size / 4, 0.1])
        options = {"backend": "C", "n_closest_points": 40}
        timing = time_calls(lambda: model.execute("grid", columns, rows, **options))
    else:
        variogram = gstools.Exponential(dim=2, var=1, len_scale=size / 12, nugget=0.1)
        model = gstools.krige.Ordinary(variogram, (x, y), values)
        timing = time_calls(lambda: model.structured([columns, rows], return_var=False))
    return Timing([seconds * size**2 / CELLS[peer] for seconds in timing.runs])


if __name__ == "__main__":
    timed(sys.argv[1], *map(int, sys.argv[2:])).send()
