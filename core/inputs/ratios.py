"""Ratios between bands, which need no band roles: the centred log-ratios of Aitchison (1986)."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..base.errors import InputError
from ..base.wording import counted
from ..rasters.bands import Band, Kind
from .derivation import (
    Block,
    Derivation,
    require_stored,
    stored_names,
    stored_numbers,
    stored_position,
)

MOST_RATIOS = 12
_FLOOR = 0.01  # of a band's mean; it keeps the noise of the darkest cells from ruling the ratio


@dataclass(frozen=True)
class Ratios(Derivation):
    """Each band's logarithm, less the mean of all their logarithms. Shade changes them little."""

    key = "ratios"

    positions: tuple[int, ...]
    names: tuple[str, ...]
    floors: tuple[float, ...]  # added to each band, whose negative values count as 0

    @classmethod
    def fit(cls, bands: Sequence[Band], table: np.ndarray) -> Ratios:
        """Return the ratios of the continuous bands that are positive in a table (cells, bands)."""
        means = table.mean(axis=0, dtype=float)
        suits = (means > 0) & (table.min(axis=0) >= 0)
        own = [at for at, band in enumerate(bands) if band.kind is Kind.CONTINUOUS and suits[at]]
        if not 2 <= len(own) <= MOST_RATIOS:
            raise InputError(
                f"RATIOS needs 2 to {MOST_RATIOS} bands without negative values, and there are "
                f"{len(own):,}. For single ratios, write formulas in INDICES."
            )
        floors = (_FLOOR * means[own]).astype(np.float32).tolist()
        return cls(tuple(own), tuple(bands[at].name for at in own), tuple(floors))

    @property
    def bands(self) -> tuple[Band, ...]:
        return tuple(Band("", f"{name} ratio") for name in self.names)

    @property
    def sources(self) -> tuple[tuple[int, ...], ...]:
        return (self.positions,) * len(self.positions)

    def compute(self, block: Block, out: np.ndarray) -> None:
        logarithms = block.values[list(self.positions)].astype(np.float32, copy=False)
        np.maximum(logarithms, 0, out=logarithms)
        logarithms += np.array(self.floors, np.float32)[:, None, None]
        np.log(logarithms, out=logarithms)
        np.subtract(logarithms, sum(logarithms) / np.float32(len(logarithms)), out=out)

    def describe(self, bands: Sequence[Band]) -> str:
        count = counted(len(self.positions), "band")
        return f"The logarithm of the ratio of each of {count} to their geometric mean."

    def stored(self) -> dict[str, Any]:
        return {name: list(own) for name, own in vars(self).items()}

    @classmethod
    def from_stored(cls, entry: Mapping[str, Any], bands: Sequence[Band]) -> Derivation:
        positions = tuple(stored_position(p, bands, Kind.CONTINUOUS) for p in entry["positions"])
        require_stored(2 <= len(positions) <= MOST_RATIOS, "sources")
        floors = stored_numbers(entry["floors"], len(positions))
        require_stored(min(floors) > 0, "numbers")
        return cls(positions, stored_names(entry["names"], len(positions)), floors)
