"""What all sampling of rasters shares: reading labelled cells, capping them, and counting."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import closing
from typing import Callable, NamedTuple

import numpy as np

from ..base.progress import Progress
from ..base.wording import percent
from ..inputs.stack import Stack
from ..inputs.surroundings import ScatteredCells
from ..rasters.grid import Window
from ..rasters.windows import map_windows
from ..targets.target import Target
from .notes import Losses, nodata_cause
from .reservoir import Drawn, Reservoir, capped_weights, cell_numbers
from .samples import Samples

_KEPT_LOSSES = 40  # cells of each class, to find the input that lacks them
_MOST_NAMED = 5


class Labelled(NamedTuple):
    """Cells of one window that are to be read."""

    columns: np.ndarray
    rows: np.ndarray
    classes: np.ndarray  # any whole numbers; the cap applies to each
    parts: np.ndarray  # of the footprint; -1 where no feature stands behind a cell
    targets: np.ndarray  # (cells, any)

    @classmethod
    def where(
        cls,
        window: Window,
        chosen: np.ndarray,
        classes: np.ndarray | None = None,
        targets: np.ndarray | None = None,
    ) -> Labelled:
        """Return the cells that a mask picks. `classes` and `targets` have a row for each."""
        rows, columns = np.nonzero(chosen)
        return cls(
            columns + window.column,
            rows + window.row,
            np.zeros(len(rows), np.int8) if classes is None else classes,
            np.full(len(rows), -1, np.int8),
            np.empty((len(rows), 0)) if targets is None else targets,
        )

    def unread(self) -> Drawn:
        """Return the cells without their values."""
        numbers = cell_numbers(self.columns, self.rows)
        return Drawn(numbers, *self[2:], np.empty((len(numbers), 0)))


class Draw(NamedTuple):
    """The cells that were kept, and the counts by class of all that were labelled."""

    drawn: Drawn
    available: Counter[int]  # before the cap
    on_nodata: Counter[int]
    lost: Drawn  # a few of those on nodata

    @property
    def labelled_count(self) -> int:
        """Return the number of labelled cells, before the cap and with those on nodata."""
        return sum((self.available + self.on_nodata).values())

    def samples(self, stack: Stack, labels: np.ndarray | None, target: Target | None) -> Samples:
        """Return the kept cells as samples in one group, weighted to make up for the cap."""
        present, classes = np.unique(self.drawn.classes, return_inverse=True)
        totals = np.array([self.available[label] for label in present.tolist()])
        return Samples(
            stack.bands,
            self.drawn.values.astype(np.float64),
            labels,
            target,
            np.zeros(len(classes), np.intp),
            np.column_stack(stack.grid.to_map(*(self.drawn.cells.T + 0.5))),
            np.full(len(classes), -1),
            weights=capped_weights(classes, np.ones(len(classes)), totals),
            crs=stack.grid.crs,
            stack=stack,
        )


def draw_cells(
    stack: Stack,
    windows: Sequence[Window],
    find: Callable[[Window], Labelled],
    cap: int,
    seed: int,
    progress: Progress,
) -> Draw:
    """Read the cells that `find` gives for each window, and no more of the rasters than that."""
    kept, lost = Reservoir(cap, seed), Reservoir(_KEPT_LOSSES, seed)

    def offer(reservoir: Reservoir, found: Drawn, mask: np.ndarray) -> np.ndarray:
        return np.flatnonzero(mask)[reservoir.contenders(found.numbers[mask], found.classes[mask])]

    def read(window: Window) -> list[tuple[Drawn, Counter[int]]]:
        labelled = find(window)
        found, (columns, rows) = labelled.unread(), labelled[:2]
        if not len(rows):
            nothing = np.empty((0, len(stack.bands)), stack.dtype)
            return [(found._replace(values=nothing), Counter()), (found, Counter())]
        cells = ScatteredCells(stack, columns, rows)
        valid = cells.valid
        chosen = offer(kept, found, valid)
        values = cells.values(chosen)
        return [
            (found.take(chosen)._replace(values=values), _count(found.classes[valid])),
            (found.take(offer(lost, found, ~valid)), _count(found.classes[~valid])),
        ]

    thread_bytes = stack.thread_bytes(Window(0, 0, *stack.window_size(64)), 32)
    with closing(stack):
        for _, (read_cells, lost_cells) in map_windows(read, windows, progress, thread_bytes):
            kept.add(*read_cells)
            lost.add(*lost_cells)
    return Draw(kept.result(), kept.seen, lost.seen, lost.result())


def count_lost_cells(losses: Losses, stack: Stack, draw: Draw, names: Mapping[int, str]) -> None:
    """Note the cells lost to nodata and the cap. `names` has every labelled class, if any."""
    if lost := sum(draw.on_nodata.values()):
        losses.count(lost, draw.labelled_count, "labelled cell", nodata_cause(stack, draw.lost))

    def cause(labels: list[int]) -> str:
        return nodata_cause(stack, draw.lost.take(np.isin(draw.lost.classes, labels)))

    halved = [label for label in names if 0 < draw.available[label] < draw.on_nodata[label]]
    for label in halved[:_MOST_NAMED]:
        share = percent(draw.on_nodata[label] / (draw.on_nodata[label] + draw.available[label]), 0)
        losses.serious.append(f"{share} of the cells of “{names[label]}”, {cause([label])}.")
    gone = [label for label in names if not draw.available[label]]
    covered = [label for label in gone if draw.on_nodata[label]]
    losses.lose_classes([names[label] for label in gone if label not in covered])
    if covered:
        losses.lose_classes([names[label] for label in covered], f"They lie {cause(covered)}.")
    count_capped(losses, draw.available, _count(draw.drawn.classes), names, "cells")


def count_capped(
    losses: Losses, available: Counter[int], kept: Counter[int], names: Mapping[int, str], noun: str
) -> None:
    """Note each class that the cap thinned."""
    for label, count in sorted(available.items()):
        if count > kept[label]:
            owner = f" of “{names[label]}”" if names else ""
            losses.minor.append(
                f"{count - kept[label]:,} of the {count:,} {noun}{owner}: {kept[label]:,} were "
                "drawn at random, and are weighted to stand for all."
            )


def _count(classes: np.ndarray) -> Counter[int]:
    return Counter(dict(zip(*(array.tolist() for array in np.unique(classes, return_counts=True)))))
