"""Streaming a model's products over a whole stack into GeoTIFFs."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Callable

import numpy as np

from ..base.errors import InputError
from ..base.progress import SILENT, Progress
from ..base.staging import Staging, refuse_overwriting, staged
from ..base.wording import counted, percent
from ..inputs.encoding import Encoding
from ..inputs.stack import Stack
from ..rasters.bands import Kind
from ..rasters.gaps import describe_gaps
from ..rasters.grid import Window
from ..rasters.windows import NO_CELLS, Cells, map_windows
from ..rasters.writing import WindowResult, WindowStream, write_windows
from .evaluation import Product, Tallied, evaluate_window, steps_of

NOTABLE_SHARE = 0.03  # of a map; a smaller loss is only logged


@dataclass(frozen=True)
class WindowJob:
    """Computes the products of one window. It can be sent to another process."""

    stack: Stack
    encoding: Encoding
    products: Sequence[Product]

    @property
    def result_bytes(self) -> int:
        """Return the memory that one cell's products take, with that of their steps."""
        steps = sum(step.cell_bytes for step in steps_of(self.products))
        return steps + sum(product.layout.cell_bytes for product in self.products)

    def __call__(self, window: Window, progress: Progress = SILENT) -> WindowResult:
        """Return the products, and counts of valid cells, neutral cells by input, and tallies."""
        results, cells = evaluate_window(self.products, self.encoding, self.stack, window, progress)
        counts: Counter = neutral_counts(self.encoding, cells)
        counts["valid"] = int(np.count_nonzero(cells.valid))
        for index, (product, result) in enumerate(zip(self.products, results)):
            if isinstance(product, Tallied):
                own = result if counts["valid"] == cells.valid.size else result[:, cells.valid]
                counts[f"tally {index}"] = int(product.tally(own))
        return results, counts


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
    windows = stack.in_reading_order(stack.grid.window.tiles(*size))
    outputs = [(path, replace(it.layout, cautions=stack.cautions)) for path, it in products.items()]
    with staged(staging) as files, closing(stack):
        totals = write_windows(runner(job, windows, progress), outputs, stack.grid, size, files)
        _report(totals, job, progress)


def _report(totals: Counter, job: WindowJob, progress: Progress) -> None:
    if not totals["valid"]:
        causes = " ".join(describe_gaps(job.stack.rasters))
        raise InputError(f"{NO_CELLS} {causes}".strip())
    warnings, notes = neutral_notes(job.encoding, totals, totals["valid"])
    skipped = job.stack.grid.width * job.stack.grid.height - totals["valid"]
    gaps = describe_gaps(job.stack.rasters) if skipped > NOTABLE_SHARE * totals["valid"] else []
    for warning in (*gaps, *warnings):
        progress.warn(warning)
    progress.log(f"Mapped {counted(totals['valid'], 'cell')}; {skipped:,} are nodata or masked.")
    for index, product in enumerate(job.products):
        if isinstance(product, Tallied) and totals[f"tally {index}"]:
            progress.log(product.tally_sentence(totals[f"tally {index}"]))
    for note in notes:
        progress.log(note)


def neutral_counts(encoding: Encoding, cells: Cells) -> Counter[int]:
    """Return, by input, the valid cells on flat ground or in a category not seen in training."""
    return Counter(
        {
            position: int(np.count_nonzero(entry.is_neutral(cells.values[position]) & cells.valid))
            for position, entry in enumerate(encoding.inputs[: len(cells.values)])
            if entry.band.kind is not Kind.CONTINUOUS
        }
    )


def neutral_notes(encoding: Encoding, counts: Counter, valid: int) -> tuple[list[str], list[str]]:
    """Return the warnings and the lesser notes on `neutral_counts` among so many valid cells."""
    warnings, notes = [], []
    for position, band in enumerate(encoding.bands):
        count, is_angle = counts[position], band.kind is Kind.ANGLE
        if count > NOTABLE_SHARE * valid and not is_angle:
            warnings.append(
                f"In {percent(count / valid, 0)} of the map, “{band.name}” holds a category unseen "
                "in training. The model must do without that input there. Add samples in those "
                "categories."
            )
        elif count:
            cause = "is flat" if is_angle else "holds a category unseen in training"
            cells = counted(count, "cell")
            notes.append(f"“{band.name}” {cause} in {cells}, and counts as neutral there.")
    return warnings, notes
