"""Saying which samples were rejected and why, in the log and as a table."""

from __future__ import annotations

import numpy as np

from ..base.progress import Progress
from ..base.wording import counted, listed, tallied
from ..rasters.stack import Stack
from ..samples.extraction import Extraction, joined
from ..samples.table import Column, Table
from .cleaning import Fault, Verdicts

_MOST_LINES = 30


def rejected_table(extraction: Extraction, verdicts: Verdicts, stack: Stack) -> Table:
    """Cells where classes overlap come last, without values: they were never read."""
    rejected, overlaps = ~verdicts.kept, extraction.contested
    samples = extraction.samples.subset(rejected)
    reasons = np.array([fault.name.lower() for fault in Fault], dtype=object)
    rivals = np.array([*samples.labelled()[1].names, None], dtype=object)
    count = len(overlaps) if overlaps else 0
    extra: dict[str, Column] = {
        "reason": [*reasons[verdicts.faults[rejected]], *["overlap"] * count],
        "looks_like": [*rivals[verdicts.rivals[rejected]], *[None] * count],
        "score": np.append(verdicts.strengths[rejected].round(2), np.full(count, np.nan)),
    }
    return extraction.table(stack, joined(samples, overlaps) if overlaps else samples, extra)


def announce_verdicts(extraction: Extraction, verdicts: Verdicts, progress: Progress) -> None:
    samples = extraction.samples
    labels, legend = samples.labelled()
    wrong, in_areas = verdicts.faults == Fault.MISLABELLED, extraction.in_areas()
    rows, areas = np.flatnonzero(wrong & in_areas), extraction.names_of(samples)
    first = np.unique(samples.groups[rows] * len(legend) + labels[rows], return_index=True)[1]
    for row in rows[first][:_MOST_LINES]:
        progress.log(
            f"Area {areas[row]} is labelled “{legend.names[labels[row]]}”, but lies "
            f"{verdicts.strengths[row]:.1f} times nearer to “{legend.names[verdicts.rivals[row]]}”."
        )
    conflicts, outliers = verdicts.faults == Fault.CONFLICT, verdicts.faults == Fault.OUTLIER
    for note in tallied(
        (len(rows), "sample", f"in {counted(len(first), 'area')} that may be mislabelled."),
        (np.count_nonzero(wrong & ~in_areas), "sample", "that may be mislabelled."),
        (np.count_nonzero(conflicts), "sample", "with the same values as another class."),
        (np.count_nonzero(outliers), "sample", "far from the rest of the class."),
    ):
        progress.log(f"Rejected {note}")
    progress.log(f"Kept {np.count_nonzero(verdicts.kept):,} of {counted(len(samples), 'sample')}.")
    left = samples.subset(verdicts.kept).class_counts()
    lost = [name for name, count in zip(legend.names, left) if not count]
    if lost:
        progress.warn(f"No sample is left of {listed(lost)}.")
    if not verdicts.kept.all():
        progress.log(
            "Hard cases may have gone with the wrong ones, so accuracy that is measured on the "
            "kept samples is optimistic."
        )
