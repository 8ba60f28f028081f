"""The samples that cleaning rejected, and why: in the log and as a table."""

from __future__ import annotations

import numpy as np

from ..base.progress import Progress
from ..base.wording import counted, listed, tallied
from ..samples.extraction import Extraction
from ..samples.table import Column, Table
from ..validation.cleaning import Fault, Verdicts

_MOST_LINES = 30


def rejected_table(extraction: Extraction, verdicts: Verdicts) -> Table:
    """Return the rejected samples. Cells where classes overlap come last, without values."""
    rejected, overlaps = ~verdicts.kept, extraction.contested
    own, legend = extraction.subset(rejected), extraction.samples.legend
    reasons = np.array([fault.name.lower() for fault in Fault], dtype=object)
    rivals = np.array([*(legend.names if legend else ()), None], dtype=object)
    count = len(overlaps.samples) if overlaps else 0
    extra: dict[str, Column] = {
        "reason": [*reasons[verdicts.faults[rejected]], *["overlap"] * count],
        "looks_like": [*rivals[verdicts.rivals[rejected]], *[None] * count],
        "score": np.append(verdicts.strengths[rejected].round(2), np.full(count, np.nan)),
    }
    return (own.followed_by(overlaps) if overlaps else own).table(extraction.scene_name(), extra)


def announce_verdicts(extraction: Extraction, verdicts: Verdicts, progress: Progress) -> None:
    """Log the areas that look mislabelled, and the counts of rejected and kept samples."""
    samples, legend, origins = extraction.samples, extraction.samples.legend, extraction.origins
    labels, areas = samples.supervised()[0], origins.area_numbers()
    wrong, in_areas = verdicts.faults == Fault.MISLABELLED, areas >= 0
    rows = np.flatnonzero(wrong & in_areas)
    first = np.unique(np.column_stack([areas, labels])[rows], return_index=True, axis=0)[1]
    names = legend.names if legend else []
    for row in rows[first][:_MOST_LINES] if legend else ():
        own, rival = names[labels[row]], names[verdicts.rivals[row]]
        progress.log(
            f"Area {origins.areas[row]} is labelled “{own}”, but lies "
            f"{verdicts.strengths[row]:.1f} times nearer to “{rival}”."
        )
    conflicts, outliers = verdicts.faults == Fault.CONFLICT, verdicts.faults == Fault.OUTLIER
    for note in tallied(
        (len(rows), "sample", f"in {counted(len(first), 'area')} that may be mislabelled."),
        (np.count_nonzero(wrong & ~in_areas), "sample", "that may be mislabelled."),
        (np.count_nonzero(conflicts), "sample", "with the same values as another class."),
        (np.count_nonzero(outliers), "sample", "far from the others."),
    ):
        progress.log(f"Rejected {note}")
    progress.log(f"Kept {np.count_nonzero(verdicts.kept):,} of {counted(len(samples), 'sample')}.")
    if legend and len(lost := np.setdiff1d(labels, labels[verdicts.kept])):
        progress.warn(f"No sample is left of {listed(legend.subset(lost).names)}.")
    if not verdicts.kept.all():
        progress.log(
            "Hard cases may have gone with the wrong ones, so accuracy that is measured on the "
            "kept samples is optimistic. A trainer's CLEAN scores all samples."
        )
