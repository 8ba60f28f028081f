"""The bands that a model derives from its rasters, and how they are stored with it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ..base import limits
from ..base.errors import ModelFileError
from ..rasters.bands import Band
from .cell_size import CellSize
from .context import Context, Shares
from .derivation import Block, Derivation, require_stored
from .indices import Index
from .terrain import Terrain


@dataclass(frozen=True)
class Coordinates(Derivation):
    """Each cell's x and y, in the grid's CRS."""

    key = "coordinates"
    dtype = np.float64
    bands = (Band("", "x"), Band("", "y"))
    sources = ((), ())

    def compute(self, block: Block, out: np.ndarray) -> None:
        out[0], out[1] = block.grid.to_map(block.columns + 0.5, block.rows + 0.5)

    def describe(self, bands: Sequence[Band]) -> str:
        return "The coordinates x and y of each cell."


_DERIVATIONS = {kind.key: kind for kind in (Index, Context, Shares, Terrain, Coordinates)}


@dataclass(frozen=True)
class Recipe:
    """A model's derivations. Their bands follow those of the layers, in this order."""

    derivations: tuple[Derivation, ...] = ()
    cell_size: CellSize | None = None  # where a derivation looks at a cell's neighbours

    @cached_property
    def bands(self) -> tuple[Band, ...]:
        return tuple(band for derivation in self.derivations for band in derivation.bands)

    @property
    def sources(self) -> tuple[tuple[int, ...], ...]:
        return tuple(own for derivation in self.derivations for own in derivation.sources)

    @property
    def margin(self) -> int:
        return max((derivation.margin for derivation in self.derivations), default=0)

    def describe(self, bands: Sequence[Band]) -> list[str]:
        """Return a sentence for each derivation, given the layers' bands."""
        return [derivation.describe(bands) for derivation in self.derivations]

    def stored(self) -> dict[str, Any]:
        return {
            "derivations": [{"key": it.key, **it.stored()} for it in self.derivations],
            "cell_size": self.cell_size and self.cell_size.stored(),
        }

    @classmethod
    def from_stored(cls, stored: Mapping[str, Any], bands: Sequence[Band]) -> Recipe:
        """Rebuild it for the bands that the layers give."""
        entries, size = stored["derivations"], stored.get("cell_size")
        limits.INPUTS.check(len(entries), "It")
        if unknown := [entry["key"] for entry in entries if entry["key"] not in _DERIVATIONS]:
            raise ModelFileError(f"Its derived input “{unknown[0]}” is unknown to this version.")
        derivations = tuple(_DERIVATIONS[e["key"]].from_stored(e, bands) for e in entries)
        recipe = cls(derivations, None if size is None else CellSize.from_stored(size))
        require_stored(bool(recipe.margin) == bool(recipe.cell_size), "cell sizes")
        return recipe
