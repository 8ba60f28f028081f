"""The frame of a map in a report: its coordinates and its scale bar."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np

from ..figures.page import MUTED
from ..rasters.grid import Grid, crs_name
from ..rasters.ground import local_scale

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_BAR_SHARE = 0.3  # of the map's width, at most
_TEXT_SIZE = 6.5


class MapFrame:
    """Axes in the grid's own coordinates. A rotated grid is drawn upright, and shows none."""

    def __init__(self, grid: Grid) -> None:
        self._grid, self._is_upright = grid, not (grid.transform[2] or grid.transform[4])
        west, south, east, north = grid.bounds
        middle = np.array([[west + east, south + north]]) / 2
        self._metres = np.nan_to_num(local_scale(middle, grid.crs), nan=1)  # in a unit of x and y
        if not self._is_upright:
            west, south, (east, north) = 0, 0, np.multiply(grid.cell_size, grid.window[2:])
        self._extent = west, east, south, north
        self.aspect = float((east - west) * self._metres[0] / ((north - south) * self._metres[1]))

    @property
    def description(self) -> str:
        """Return a sentence for the caption that names the CRS, if coordinates are shown in one."""
        if not (self._grid.crs and self._is_upright):
            return ""
        return f"Coordinates are in {crs_name(self._grid.crs)}."

    def placed(self, positions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return points (points, 2) in the coordinates of the axes."""
        if self._is_upright:
            return positions[:, 0], positions[:, 1]
        (across, down), (columns, rows) = self._grid.cell_size, self._grid.to_cells(*positions.T)
        return columns * across, self._extent[3] - rows * down

    def draw(self, axes: Axes, image: np.ndarray, is_first: bool = True) -> None:
        """Draw an image, north up. Of several maps in one picture, the first has the marks."""
        aspect = self._metres[1] / self._metres[0]
        axes.imshow(image, interpolation="nearest", extent=self._extent, aspect=aspect)
        for spine in axes.spines.values():
            spine.set(linewidth=0.4, color=MUTED)
        if is_first and self._is_upright:
            self._draw_coordinates(axes)
        else:
            axes.set(xticks=[], yticks=[])
        if is_first:
            self._draw_scale_bar(axes)

    def _draw_coordinates(self, axes: Axes) -> None:
        unit = "°" if self._grid.is_in_degrees else ""
        inches = axes.get_position().size * axes.figure.get_size_inches()
        side = min(inches[0] / self.aspect, inches[1])
        for axis, length in ((axes.xaxis, side * self.aspect), (axes.yaxis, side)):
            axis.get_major_locator().set_params(
                nbins=max(int(length), 1), steps=[1, 2, 5, 10], min_n_ticks=1
            )
            axis.set_major_formatter(f"{{x:,.10g}}{unit}")
        axes.tick_params(labelsize=_TEXT_SIZE, length=2, width=0.4, pad=1.5, colors=MUTED)
        for label in axes.get_yticklabels():
            label.set(rotation=90, verticalalignment="center")

    def _draw_scale_bar(self, axes: Axes) -> None:
        """Draw a round length that is true in the middle of the map."""
        from matplotlib.font_manager import FontProperties
        from mpl_toolkits.axes_grid1.anchored_artists import AnchoredSizeBar

        west, east, south, north = self._extent
        most = _BAR_SHARE * (east - west) * self._metres[0]
        power = 10.0 ** math.floor(math.log10(most))
        length = max(step * power for step in (1, 2, 5) if step * power <= most)
        text = f"{length / 1000:,g} km" if length >= 1000 else f"{length:g} m"
        bar = AnchoredSizeBar(
            axes.transData,
            length / self._metres[0],
            text if self._grid.crs else f"{length:,g} map units",
            "lower left",
            pad=0.35,
            borderpad=0.5,
            size_vertical=(north - south) * min(self.aspect, 1) / 120,
            fontproperties=FontProperties(size=_TEXT_SIZE),
        )
        bar.patch.set(alpha=0.8, linewidth=0)
        axes.add_artist(bar)
