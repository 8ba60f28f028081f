"""What every kind of derived band provides, and the cells that it is computed from."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, ClassVar, cast

import numpy as np

from ..base.errors import InputError, ModelFileError
from ..base.limits import Limit
from ..base.parsing import split_words
from ..rasters.bands import Band

if TYPE_CHECKING:  # the methods load this module as QGIS starts, and GDAL can wait
    from ..rasters.grid import Grid

RADII = Limit("radii", 6)
RADIUS = Limit("cells as a radius", 50)


@dataclass(frozen=True, eq=False)
class Block:
    """Cells of the layers' bands, with their places on the rasters' whole grid."""

    values: np.ndarray  # (bands, rows, columns)
    valid: np.ndarray  # (rows, columns)
    columns: np.ndarray  # broadcasts to (rows, columns)
    rows: np.ndarray
    grid: Grid

    @classmethod
    def unplaced(cls, values: np.ndarray, valid: np.ndarray) -> Block:
        """Return cells for a derivation that does not ask where they lie."""
        return cls(values, valid, np.zeros((1, 1)), np.zeros((1, 1)), cast("Grid", None))

    def part(self, rows: slice, columns: slice) -> Block:
        def cut(plane: np.ndarray) -> np.ndarray:
            down, across = (length > 1 for length in plane.shape[-2:])
            return plane[..., rows if down else slice(None), columns if across else slice(None)]

        return Block(
            cut(self.values), cut(self.valid), cut(self.columns), cut(self.rows), self.grid
        )

    def trimmed(self, margin: int) -> Block:
        inner = slice(margin, -margin or None)
        return self.part(inner, inner)

    def taken(self, rows: np.ndarray, columns: np.ndarray) -> Block:
        """Return the cells at two index arrays that broadcast to the shape of the result."""
        cells = rows * self.valid.shape[1] + columns
        return replace(
            self,
            values=self.values.reshape(len(self.values), -1).take(cells, axis=1),
            valid=self.valid.take(cells),
            columns=self.columns.take(columns),
            rows=self.rows.take(rows),
        )


class Derivation:
    """Some bands that are computed from the layers' bands."""

    key: ClassVar[str]  # in model files
    dtype: ClassVar[type] = np.float32  # the narrowest type that holds its bands

    @property
    def margin(self) -> int:
        """Return the number of cells that it needs on every side of a cell."""
        return 0

    @property
    def bands(self) -> tuple[Band, ...]:
        raise NotImplementedError

    @property
    def sources(self) -> tuple[tuple[int, ...], ...]:
        """Return, for each band, the positions of the layers' bands that it is computed from."""
        raise NotImplementedError

    def compute(self, block: Block, out: np.ndarray) -> None:
        """Fill `out` (bands, rows, columns) from a block that is larger by the margin.

        A valid cell gets a finite value, which depends only on the cells within the margin.
        """
        raise NotImplementedError

    def thinned(self, across: float, down: float) -> Derivation:
        """Return a derivation that estimates these bands from cells that lie this far apart."""
        return self

    def only(self, kept: Sequence[bool]) -> list[Derivation]:
        """Return derivations of the bands that are kept, and of any that come with them."""
        return [self] * any(kept)

    def describe(self, bands: Sequence[Band]) -> str:
        """Return a sentence for logs and reports, given the layers' bands."""
        raise NotImplementedError

    def stored(self) -> dict[str, Any]:
        """Return what `from_stored` needs, as JSON."""
        return {}

    @classmethod
    def from_stored(cls, entry: Mapping[str, Any], bands: Sequence[Band]) -> Derivation:
        """Rebuild it for these layers' bands. A model file is not trusted."""
        return cls()


def lines_within(lines: np.ndarray, margin: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the rows or columns within `margin` of these, and the places of these among them."""
    kept = np.unique(np.add.outer(np.unique(lines), np.arange(-margin, margin + 1)))
    return kept, np.searchsorted(kept, lines)


def parse_radii(radii: str | int | Sequence[int], name: str) -> tuple[int, ...]:
    """Return the distinct radii in a text such as `1,3,7`, in ascending order. 0 adds none."""
    text = ",".join(map(str, radii)) if isinstance(radii, (list, tuple)) else str(radii or "")
    items = split_words(text)
    if not all(re.fullmatch("[0-9]{1,9}", item) for item in items):
        raise InputError(f"{name} must be radii in whole cells, such as 1,3,7, not “{text}”.")
    found = tuple(sorted(set(map(int, items)) - {0}))
    RADII.check(len(found), name)
    RADIUS.check(max(found, default=0), name)
    return found


def window_name(radius: int) -> str:
    return f"{2 * radius + 1}x{2 * radius + 1}"


def window_radius(band: Band) -> int:
    """Return the radius in a band's name, in a stack or in its table; 0 for a cell's own band."""
    found = re.search(r"(?<![0-9])([0-9]{1,3})x\1$", band.name)
    return int(found[1]) // 2 if found else 0


def require_stored(condition: object, subject: str) -> None:
    if not condition:
        raise ModelFileError(f"The model is damaged: its derived inputs have bad {subject}.")


def stored_radii(radii: Any) -> tuple[int, ...]:
    whole = isinstance(radii, list) and all(type(radius) is int for radius in radii)
    require_stored(whole and radii and list(parse_radii(radii, "It")) == radii, "radii")
    return tuple(radii)


def stored_position(position: Any, bands: Sequence[Band], *kinds: object) -> int:
    inside = type(position) is int and 0 <= position < len(bands)
    require_stored(inside and bands[position].kind in kinds, "sources")
    return position


def stored_numbers(numbers: Any, count: int | None = None) -> tuple[float, ...]:
    real = isinstance(numbers, list) and all(type(number) in (int, float) for number in numbers)
    fitting = real and count in (None, len(numbers))
    require_stored(fitting and all(abs(number) < 1e19 for number in numbers), "numbers")
    return tuple(map(float, numbers))


def stored_names(names: Any, count: int) -> tuple[str, ...]:
    texts = isinstance(names, list) and all(isinstance(name, str) for name in names)
    require_stored(texts and len(names) == count, "names")
    return tuple(names)
