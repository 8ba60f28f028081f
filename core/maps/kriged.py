"""Mapping with a model's kriged surface."""

from __future__ import annotations

import numpy as np

from ..base.progress import Progress
from ..base.rows import thinned
from ..methods.predictor import Predictor
from ..models.surface import FADE, GAIN, OFFSET, SPREAD, Surface
from ..rasters.geotiff import Layout
from ..rasters.grid import Grid
from ..rasters.styles import SIGNED_RAMP, Stretch
from ..rasters.windows import Places
from ..targets.quantity import Quantity
from .evaluation import Chunk, EncodedCells, Step

_PROBED_SIDE = 200
_COLOURED_SHARE = 0.3  # of the quantity's usual range, to each side


class Kriged(Step):
    """A predictor of a quantity, with the surface added wherever the cells' places are known."""

    cell_bytes = 32

    def __init__(self, surface: Surface, plain: Predictor) -> None:
        self.plain, self.spread, self._surface = plain, Spread(surface), surface
        self.chunk, self.class_count, self.epoch = plain.chunk, 1, plain.epoch
        if isinstance(plain, Step):
            self.margin, self.cell_bytes = plain.margin, self.cell_bytes + plain.cell_bytes

    def scores(self, features: np.ndarray) -> np.ndarray:
        return self.plain.scores(features)

    def run(self, cells: EncodedCells, progress: Progress) -> tuple[np.ndarray, np.ndarray]:
        run = self.plain.run if isinstance(self.plain, Step) else super().run
        classes, results = run(cells, progress)
        if cells.places:
            gain, offset = cells.gathered(self._surface.at(cells.places, slice(GAIN, OFFSET + 1)))
            results += gain * results + offset
        return classes, results


class Spread(Step):
    """The factor by which kriging narrows a cell's interval."""

    def __init__(self, surface: Surface) -> None:
        self._surface = surface

    def run(self, cells: EncodedCells, progress: Progress) -> tuple[np.ndarray, np.ndarray]:
        factors = np.ones((1, cells.padded_count), np.float32)
        if cells.places:
            factors += cells.gathered(self._surface.at(cells.places, slice(SPREAD, SPREAD + 1)))
        return np.empty(0), factors


class AddedByKriging:
    """The result with kriging less that without, in the quantity's own units; 0 without any."""

    def __init__(self, predictor: Predictor, quantity: Quantity) -> None:
        plain = predictor.plain if isinstance(predictor, Kriged) else predictor
        self.predictor, self.precomputed, self._quantity = predictor, (plain,), quantity
        reach = _COLOURED_SHARE * float(np.ptp(quantity.usual_range))
        self.colouring = Stretch.linear(-reach, reach, SIGNED_RAMP)
        name = f"{quantity.name}, added by kriging"
        self.layout = Layout.of_values([name], self.colouring.style())

    def compute(self, chunk: Chunk) -> np.ndarray:
        kriged, plain = (chunk.answers(it).scores for it in (self.predictor, *self.precomputed))
        return self._quantity.decode(kriged) - self._quantity.decode(plain)


def describe_kriging(surface: Surface, grid: Grid) -> str:
    """Return the log's sentence on whether the surface reaches a map on this grid."""
    reach = surface.describe_range()
    # Either grid may be so small that it falls between the other's probes.
    probed = grid.cropped(grid.window, grid.window.shape_within(_PROBED_SIDE))
    rows, columns = (thinned(it, _PROBED_SIDE) for it in np.nonzero(surface.planes[FADE]))
    nodes = surface.grid.cells_in(grid, surface.columns[columns] + 0.5, surface.rows[rows] + 0.5)
    if not (
        grid.holds(*nodes).any() or surface.at(Places.of_grid(probed), slice(FADE, None)).any()
    ):
        return f"Kriging adds nothing, because the rasters lie more than {reach} from the samples."
    return (
        f"Kriged residuals are added within {reach} of the training samples. They describe the "
        "time of sampling. To leave them out, turn KRIGING off."
    )
