"""What all ways of sampling share: reading labelled cells, capping them, and keeping the tally."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from contextlib import closing
from typing import Callable, NamedTuple

import numpy as np

from ..base.progress import Progress
from ..base.wording import counted, listed
from ..rasters.grid import Window
from ..rasters.stack import Stack, map_windows
from ..targets.legend import Legend
from ..targets.target import Classes
from .folds import spatial_blocks
from .reservoir import Drawn, Reservoir
from .samples import Samples


class Labelled(NamedTuple):
    """Cells of one window that are to be read."""

    columns: np.ndarray
    rows: np.ndarray
    classes: np.ndarray  # any whole numbers
    features: np.ndarray  # -1 where no feature stands behind a cell


class Draw(NamedTuple):
    drawn: Drawn
    available: Counter[int]  # by class, before the cap
    on_nodata: Counter[int]


def draw_cells(
    stack: Stack,
    windows: Sequence[Window],
    find: Callable[[Window], Labelled],
    cap: int,
    seed: int,
    progress: Progress,
) -> Draw:
    """Read the cells that `find` gives for each window, and no more of the rasters than that."""
    reservoir = Reservoir(cap, seed)

    def read(window: Window) -> tuple[Drawn, Counter[int], Counter[int]]:
        columns, rows, classes, features = find(window)
        if not len(rows):
            nothing = np.empty((0, len(stack.bands)), stack.dtype)
            return Drawn(rows, classes, features, nothing), Counter(), Counter()
        box = Window.around(columns, rows)
        cells = stack.read(box)
        inside = (rows - box.row) * box.width + columns - box.column
        valid = cells.valid.ravel()[inside]
        numbers = rows * stack.grid.width + columns
        kept = np.flatnonzero(valid)[reservoir.contenders(numbers[valid], classes[valid])]
        values = cells.values.reshape(len(stack.bands), -1)[:, inside[kept]].T
        drawn = Drawn(numbers[kept], classes[kept], features[kept], values)
        return drawn, _tally(classes[valid]), _tally(classes[~valid])

    on_nodata: Counter[int] = Counter()
    thread_bytes = stack.thread_bytes(Window(0, 0, *stack.window_size(64)), 32)
    with closing(stack):
        for _, (drawn, seen, lost) in map_windows(read, windows, progress, thread_bytes):
            reservoir.add(drawn, seen)
            on_nodata.update(lost)
    return Draw(reservoir.result(), reservoir.seen, on_nodata)


def samples_in_blocks(
    stack: Stack, drawn: Drawn, labels: np.ndarray | None, legend: Legend | None
) -> Samples:
    rows, columns = np.divmod(drawn.cells, stack.grid.width)
    return Samples(
        stack.bands,
        drawn.values.astype(np.float64),
        labels,
        None if legend is None else Classes(legend),
        spatial_blocks(columns, rows),
        np.column_stack(stack.grid.to_map(columns + 0.5, rows + 0.5)),
        drawn.features,
        "block",
        crs=stack.grid.crs,
        stack=stack,
    )


def cell_notes(draw: Draw, names: dict[int, str], cap: int) -> list[str]:
    """What was lost to nodata and to the cap. `names` has every class that was labelled."""
    notes = []
    if draw.on_nodata:
        cells = counted(sum(draw.on_nodata.values()), "labelled cell")
        notes.append(f"{cells} on nodata or under the mask.")
    for label, count in sorted(draw.available.items()):
        if cap and count > cap:
            notes.append(
                f"{count - cap:,} of the {count:,} cells of “{names[label]}”: "
                f"{cap:,} were drawn at random, the most for one class."
            )
    lost = [name for label, name in names.items() if not draw.available[label]]
    if lost:
        notes.append(f"Every sample of {listed(lost)}, which therefore cannot appear in the map.")
    return notes


def announce(samples: Samples, progress: Progress) -> Samples:
    for note in samples.notes:
        (progress.warn if note.startswith("Every sample") else progress.log)(f"Left out: {note}")
    groups = counted(len(np.unique(samples.groups)), samples.group_noun)
    classes = f" of {counted(len(samples.legend), 'class', 'classes')}" if samples.legend else ""
    progress.log(f"Took {counted(len(samples), 'sample')}{classes} from {groups}.")
    return samples


def _tally(classes: np.ndarray) -> Counter[int]:
    return Counter(dict(zip(*(array.tolist() for array in np.unique(classes, return_counts=True)))))
