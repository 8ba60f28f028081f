"""The bands that a model derives from its rasters, and how they are stored with it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from ..base.errors import ModelFileError
from ..rasters.bands import Band

if TYPE_CHECKING:
    from ..rasters.grid import Grid
    from ..rasters.stack import Cells


class Derivation:
    """Some bands that are computed from the layers' bands."""

    key: ClassVar[str]  # in model files
    margin = 0  # the cells that it needs on every side

    @property
    def bands(self) -> tuple[Band, ...]:
        raise NotImplementedError

    @property
    def sources(self) -> tuple[tuple[int, ...], ...]:
        """Return, for each band, the positions of the layers' bands that it is computed from."""
        raise NotImplementedError

    def compute(self, cells: Cells, grid: Grid) -> np.ndarray:
        """Return (bands, rows, columns) for the cells on `grid`, less the margin on every side."""
        raise NotImplementedError

    def stored(self) -> dict[str, Any]:
        """Return what `from_stored` needs, as JSON."""
        return {}

    @classmethod
    def from_stored(cls, entry: Mapping[str, Any], bands: Sequence[Band]) -> Derivation:
        """Rebuild it for these layers' bands. A model file is not trusted."""
        return cls()


@dataclass(frozen=True)
class Coordinates(Derivation):
    """Each cell's x and y, in the grid's CRS."""

    key = "coordinates"
    bands = (Band("", "x"), Band("", "y"))
    sources = ((), ())

    def compute(self, cells: Cells, grid: Grid) -> np.ndarray:
        rows, columns = np.ogrid[: grid.height, : grid.width]
        return np.array(grid.to_map(columns + 0.5, rows + 0.5))


_DERIVATIONS: dict[str, type[Derivation]] = {Coordinates.key: Coordinates}


@dataclass(frozen=True)
class Recipe:
    """A model's derivations. Their bands follow those of the layers, in this order."""

    derivations: tuple[Derivation, ...] = ()

    @property
    def bands(self) -> tuple[Band, ...]:
        return tuple(band for derivation in self.derivations for band in derivation.bands)

    @property
    def sources(self) -> tuple[tuple[int, ...], ...]:
        return tuple(own for derivation in self.derivations for own in derivation.sources)

    @property
    def margin(self) -> int:
        return max((derivation.margin for derivation in self.derivations), default=0)

    def stored(self) -> dict[str, Any]:
        return {"derivations": [{"key": it.key, **it.stored()} for it in self.derivations]}

    @classmethod
    def from_stored(cls, stored: Mapping[str, Any], bands: Sequence[Band]) -> Recipe:
        """Rebuild it for the bands that the layers give."""
        entries = stored["derivations"]
        if unknown := [entry["key"] for entry in entries if entry["key"] not in _DERIVATIONS]:
            raise ModelFileError(f"Its derived input “{unknown[0]}” is unknown to this version.")
        return cls(tuple(_DERIVATIONS[e["key"]].from_stored(e, bands) for e in entries))
