"""A classified raster from any source, with its legend and the size of each class."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass, replace

import numpy as np

from ..base import limits
from ..base.errors import InputError
from ..base.progress import SILENT, Progress
from ..base.wording import listed
from ..targets.legend import LARGEST_CODE, Legend, label_key, numbered_legend
from .aligned import AlignedRasters, RasterLike
from .bands import Kind
from .grid import Grid, Window
from .ground import CellAreas
from .source import Raster, Source
from .stored_legend import stored_styles
from .undeclared import with_marks
from .windows import map_windows

Styles = Mapping[object, tuple[str, str]]
_TABLE_SPAN = 2**17  # codes that lie this close together are looked up; others are searched for


@dataclass(frozen=True, eq=False)
class ClassMap:
    """A raster of classes. Its legend is in order of code, and may name classes without cells."""

    stack: AlignedRasters
    legend: Legend
    cells: np.ndarray  # by class
    hectares: np.ndarray  # by class
    cell_areas: CellAreas

    @classmethod
    def open(
        cls,
        raster: RasterLike,
        styles: Styles | None = None,
        progress: Progress = SILENT,
        *,
        measured: bool = False,
    ) -> ClassMap:
        """Count the cells of each class. A layer's `styles` override the file's legend.

        Hectares are those on the ground only if the map is `measured`.
        """
        raster = Raster.of(raster)
        source = inspect_map(raster, progress)
        subject = f"The map “{source.name}”"
        if len(source.bands) > 1:
            raise InputError(f"{subject} has {len(source.bands)} bands; a map of classes has one.")
        stack = AlignedRasters([source], {0: Kind.CATEGORICAL})
        areas = CellAreas(stack.grid if measured else replace(stack.grid, crs=""))
        cells, hectares = _survey(stack, areas, subject, progress)
        legend = _legend(set(cells), source, stored_styles(raster), styles or {})
        codes = legend.codes.tolist()
        sizes = np.array([hectares[code] for code in codes], dtype=float)
        return cls(stack, legend, np.array([cells[code] for code in codes]), sizes, areas)

    @property
    def name(self) -> str:
        return self.stack.base.name

    @property
    def grid(self) -> Grid:
        return self.stack.grid

    @property
    def shares(self) -> np.ndarray:
        return self.hectares / self.hectares.sum()

    def positions(self, window: Window) -> np.ndarray:
        """Return each cell's position in the legend: `len(legend)` at nodata and off the map."""
        cells = self.stack.read(window)
        return self.look_up(cells.values[0], cells.valid)

    def look_up(self, values: np.ndarray, valid: np.ndarray) -> np.ndarray:
        """Return the positions of codes in the legend, and `len(legend)` where not `valid`."""
        codes, blank = self.legend.codes, len(self.legend)
        dtype = np.min_scalar_type(blank)
        if values.dtype.kind == "f":
            values = np.where(valid, values, 0)
        if codes[-1] - codes[0] > _TABLE_SPAN:
            positions = np.searchsorted(codes, values).astype(dtype)
        else:
            table = np.zeros(codes[-1] - codes[0] + 1, dtype)
            table[codes - codes[0]] = np.arange(len(codes))
            offsets = np.subtract(values, codes[0], dtype=np.intp, casting="unsafe")
            positions = table.take(offsets, mode="clip")
        positions[~valid] = blank
        return positions

    def bands_by_class(self, probabilities: Source, progress: Progress) -> dict[int, int]:
        """Return each class's band: by name if all mapped classes have one, else by order."""
        legend, name = self.legend, probabilities.name
        bands = {label_key(band.label): index for index, band in enumerate(probabilities.bands)}
        for labels in (legend.names, legend.codes.tolist()):
            found = {p: bands[key] for p, key in enumerate(map(label_key, labels)) if key in bands}
            if all(position in found for position in np.flatnonzero(self.cells)):
                return found
        if len(probabilities.bands) != len(legend):
            raise InputError(
                f"“{name}” has {len(probabilities.bands)} bands, and “{self.name}” has the classes "
                f"{listed(legend.names)}. Give a band for each class, or a single band."
            )
        progress.log(f"The bands of “{name}” are taken as {listed(legend.names)}, in order.")
        return {position: position for position in range(len(legend))}

    def close(self) -> None:
        self.stack.close()


def inspect_map(raster: RasterLike, progress: Progress = SILENT) -> Source:
    """Inspect a finished map. An undeclared fill such as -9999 is nodata, but 0 never is."""
    source = with_marks(Source.inspect(replace(Raster.of(raster), kind=Kind.CATEGORICAL)))
    for fill in source.fills.met:
        progress.log(f"“{source.name}” holds {fill:.10g}, which is taken as nodata.")
    return source


def class_map_of(raster: RasterLike | ClassMap, progress: Progress) -> ClassMap:
    """Open a path as a map of classes. A map that is already open is returned as it is."""
    if isinstance(raster, ClassMap):
        return raster
    return ClassMap.open(raster, progress=progress)


def _survey(
    stack: AlignedRasters, areas: CellAreas, subject: str, progress: Progress
) -> tuple[Counter[int], Counter[int]]:
    """Return the cells and the hectares of each code."""

    def count(window: Window) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        read = stack.read(window)
        chosen = ... if read.valid.all() else read.valid
        codes, bins = _binned(read.values[0][chosen].ravel(), subject)
        counts = np.bincount(bins, minlength=len(codes))
        sizes: np.ndarray
        if areas.uniform is None:
            sizes = np.bincount(bins, areas.of(window)[chosen].ravel(), len(codes))
        else:
            sizes = counts * areas.uniform
        return codes[counts > 0], counts[counts > 0], sizes[counts > 0]

    cells: Counter[int] = Counter()
    hectares: Counter[int] = Counter()
    with closing(stack), closing(map_windows(count, stack.windows(24), progress)) as stream:
        for _, (codes, counts, sizes) in stream:
            cells.update(dict(zip(codes.tolist(), counts.tolist())))
            hectares.update(dict(zip(codes.tolist(), sizes.tolist())))
            limits.CLASSES.check(len(cells), subject)
    if not cells:
        raise InputError(f"{subject} has no classified cells: all are nodata.")
    return cells, hectares


def _binned(values: np.ndarray, subject: str) -> tuple[np.ndarray, np.ndarray]:
    """Return the codes that may occur, and each value's position among them."""
    if not len(values):
        return np.empty(0, np.int64), np.empty(0, np.intp)
    if values.dtype.kind == "f" and np.any(values != np.round(values)):
        raise InputError(
            f"{subject} holds decimal numbers, which look like measurements. Classes are whole "
            "numbers. For a map of a quantity, assess with Assess a regression (assess_quantity), "
            "and smooth with SMOOTH in Predict."
        )
    low, high = int(values.min()), int(values.max())
    if max(-low, high) > LARGEST_CODE:
        raise InputError(
            f"{subject} holds {low if -low > high else high:,}, which is too large for a class. "
            "If it stands for no data, say so in the layer's properties."
        )
    if high - low > _TABLE_SPAN:
        codes, bins = np.unique(values, return_inverse=True)
        return codes.astype(np.int64), bins
    return np.arange(low, high + 1), np.subtract(values, low, dtype=np.intp, casting="unsafe")


def _legend(present: set[int], source: Source, stored: Styles, shown: Styles) -> Legend:
    named = {label_key(code) for code, (name, _) in stored.items() if name}
    # QGIS labels every entry of a bare colour table with its number, which names nothing.
    named |= {
        label_key(code) for code, (name, _) in shown.items() if label_key(name) not in (None, code)
    }
    nodata = source.bands[0].nodata
    listed_codes = {
        code
        for code in named
        if isinstance(code, int) and not any(low <= code <= high for low, high in nodata)
    }
    codes = present | listed_codes
    codes = codes if len(codes) <= limits.CLASSES.most else present
    return numbered_legend(sorted(codes)).styled(stored).styled(shown)
