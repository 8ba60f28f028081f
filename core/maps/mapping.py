"""Streaming a model's products over a whole stack into GeoTIFFs."""

from __future__ import annotations

from collections import Counter
from collections.abc import Generator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Callable

import numpy as np

from ..base.errors import InputError
from ..base.progress import SILENT, Progress
from ..base.staging import Staging, refuse_overwriting
from ..base.wording import counted
from ..inputs.encoding import Encoding
from ..inputs.stack import in_reading_order
from ..rasters.gaps import describe_gaps
from ..rasters.grid import Window
from ..rasters.stack import Stack, map_windows
from ..rasters.writing import raster_writer
from .evaluation import Product, Tallied, evaluate_window, steps_of
from .losses import NOTABLE_SHARE, neutral_counts, neutral_notes

WindowResult = tuple[list[np.ndarray], Counter]


@dataclass(frozen=True)
class WindowJob:
    """Everything that one window needs, and nothing that ties it to this process."""

    stack: Stack
    encoding: Encoding
    products: Sequence[Product]

    @property
    def result_bytes(self) -> int:
        """Return the memory that one cell's products take, with that of their steps."""
        steps = sum(step.cell_bytes for step in steps_of(self.products))
        return steps + sum(product.layout.cell_bytes for product in self.products)

    def __call__(self, window: Window, progress: Progress = SILENT) -> WindowResult:
        """The products, and counts: of valid cells, of neutral ones by input, and the tallies."""
        results, cells = evaluate_window(self.products, self.encoding, self.stack, window, progress)
        counts: Counter = neutral_counts(self.encoding, cells)
        counts["valid"] = int(np.count_nonzero(cells.valid))
        for index, (product, result) in enumerate(zip(self.products, results)):
            if isinstance(product, Tallied):
                own = result if counts["valid"] == cells.valid.size else result[:, cells.valid]
                counts[f"tally {index}"] = int(product.tally(own))
        return results, counts


WindowStream = Generator[tuple[Window, WindowResult], None, None]
WindowRunner = Callable[[WindowJob, Sequence[Window], Progress], WindowStream]


def run_locally(job: WindowJob, windows: Sequence[Window], progress: Progress) -> WindowStream:
    thread_bytes = job.stack.thread_bytes(windows[0], job.result_bytes)
    return map_windows(partial(job, progress=progress), windows, progress, thread_bytes)


def write_products(
    stack: Stack,
    encoding: Encoding,
    products: Mapping[str, Product] | Mapping[Path, Product],
    progress: Progress = SILENT,
    staging: Staging | None = None,
    runner: WindowRunner = run_locally,
) -> None:
    """Read the stack once, and write each product to its path."""
    refuse_overwriting(products, stack.files)
    if [band.kind for band in stack.bands] != [band.kind for band in encoding.bands]:
        raise InputError("This stack does not hold the model's inputs. Open it with open_inputs.")
    job = WindowJob(stack, encoding, list(products.values()))
    size = stack.window_size(job.result_bytes, progress.threads)
    windows = in_reading_order(stack, stack.grid.window.tiles(*size))
    totals: Counter = Counter()
    targets = [(path, product.layout) for path, product in products.items()]
    with raster_writer(targets, stack.grid, size, staging) as write, closing(stack):
        with closing(runner(job, windows, progress)) as stream:
            for window, (results, counts) in stream:
                totals.update(counts)
                write(window, results)
        _report(totals, job, progress)


def _report(totals: Counter, job: WindowJob, progress: Progress) -> None:
    if not totals["valid"]:
        causes = " ".join(describe_gaps(job.stack))
        raise InputError(f"No cell has a value in every raster, outside the mask. {causes}".strip())
    warnings, notes = neutral_notes(job.encoding, totals, totals["valid"])
    skipped = job.stack.grid.width * job.stack.grid.height - totals["valid"]
    gaps = describe_gaps(job.stack) if skipped > NOTABLE_SHARE * totals["valid"] else []
    for warning in (*gaps, *warnings):
        progress.warn(warning)
    progress.log(f"Mapped {counted(totals['valid'], 'cell')}; {skipped:,} are nodata or masked.")
    for index, product in enumerate(job.products):
        if isinstance(product, Tallied) and totals[f"tally {index}"]:
            progress.log(product.tally_sentence(totals[f"tally {index}"]))
    for note in notes:
        progress.log(note)
