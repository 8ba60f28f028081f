"""A seeded random draw of at most so many cells a class, from a stream of any length."""

from __future__ import annotations

from collections import Counter
from typing import NamedTuple

import numpy as np

_ROW_STEP = 10**9


def cell_numbers(columns: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Return a number for each cell, in row order, that does not depend on the grid's width."""
    return rows.astype(np.int64) * _ROW_STEP + columns


class Drawn(NamedTuple):
    """Cells that were read."""

    numbers: np.ndarray  # see `cell_numbers`
    classes: np.ndarray
    parts: np.ndarray
    targets: np.ndarray  # (cells, any): what is to be learned, if that is not the class
    values: np.ndarray  # (cells, bands)

    @property
    def cells(self) -> np.ndarray:
        """Return each cell's column and row."""
        return np.column_stack(np.divmod(self.numbers, _ROW_STEP)[::-1])

    def take(self, chosen: np.ndarray) -> Drawn:
        return Drawn(*(array[chosen] for array in self))


class Reservoir:
    """A random draw that does not depend on windows, threads or the order of the cells.

    Each cell gets a ticket from its number and the seed, and a class keeps its lowest tickets.
    """

    def __init__(self, cap: int, seed: int) -> None:
        """Start a draw of `cap` cells for each class. A cap of 0 keeps every cell."""
        self._cap, self._seed = cap, seed
        self._parts: list[Drawn] = []
        self._held = self._after_thinning = 0
        self.seen: Counter[int] = Counter()

    def contenders(self, cells: np.ndarray, classes: np.ndarray) -> np.ndarray:
        """Return the positions of the cells that could be kept. Any thread may call it."""
        if not self._cap or len(cells) <= self._cap:
            return np.arange(len(cells))
        tickets = lottery_tickets(cells, self._seed)
        kept = []
        for label in np.unique(classes):
            members = np.flatnonzero(classes == label)
            if len(members) > self._cap:
                members = members[np.argpartition(tickets[members], self._cap)[: self._cap]]
            kept.append(members)
        return np.concatenate(kept)

    def add(self, drawn: Drawn, seen: Counter[int]) -> None:
        self.seen.update(seen)
        self._parts.append(drawn)
        self._held += len(drawn.numbers)
        if self._cap and self._held > 2 * self._after_thinning + self._cap:
            self._parts = [self.result()]
            self._held = self._after_thinning = len(self._parts[0].numbers)

    def result(self) -> Drawn:
        """Return the kept cells in row order. At least one part must have been added."""
        drawn = Drawn(*map(np.concatenate, zip(*self._parts)))
        kept = self.contenders(drawn.numbers, drawn.classes)
        return drawn.take(kept[np.argsort(drawn.numbers[kept])])


def lottery_tickets(numbers: np.ndarray, seed: int) -> np.ndarray:
    """Return a distinct random-looking uint64 for each number, by SplitMix64's output function."""
    tickets = (numbers.astype(np.uint64) + np.uint64(seed << 32)) * np.uint64(0x9E3779B97F4A7C15)
    for shift, multiplier in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        tickets ^= tickets >> np.uint64(shift)
        tickets *= np.uint64(multiplier)
    return tickets ^ (tickets >> np.uint64(31))


def capped_weights(classes: np.ndarray, weights: np.ndarray, totals: np.ndarray) -> np.ndarray:
    """Return the kept samples' weights, raised so that each class has its total before the cap."""
    raised = weights * totals[classes] / np.bincount(classes, weights)[classes]
    # Rounded, so that weights are the same whether or not they went through a table.
    return raised.astype(np.float32).astype(np.float64)
