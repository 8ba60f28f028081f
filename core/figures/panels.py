"""The parts around the network: the legend, the key, the learning curve and the error matrix."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..base.progress import Progress
from ..base.rows import thinned
from ..base.wording import counted, percent
from ..models.model import KeptSamples, Model
from ..rasters.styles import ramp_colours
from ..targets.legend import Legend
from ..targets.matrix import ErrorMatrix
from ..targets.scores import QuantityScores
from ..targets.target import Target
from .arrangement import PixelBox
from .page import INK, MUTED, RULE, TEXT_SIZE, Page, fitted
from .plots import TRAINING_COLOUR, draw_learning_curve, tidy_axes

Inset = tuple[PixelBox, np.ndarray]

LINE, KEY_HEIGHT = 18, 48
_LEGEND_ENTRIES = 16
_NUMBERED_CLASSES = 12
_MOST_DOTS = 1_500
RIGHT_RAMP, WRONG_RAMP = ("#ffffff", "#6dbb83"), ("#ffffff", "#e8847e")


def legend_height(target: Target) -> int:
    if target.legend is None:
        return KEY_HEIGHT
    return LINE * ((min(len(target.legend), _LEGEND_ENTRIES) + 1) // 2)


def draw_legend(page: Page, box: PixelBox, legend: Legend) -> None:
    """Draw the classes in two columns."""
    entries = [(entry.name, entry.colour) for entry in legend.classes]
    if len(entries) > _LEGEND_ENTRIES:
        entries[_LEGEND_ENTRIES - 1 :] = [
            (f"and {len(entries) - _LEGEND_ENTRIES + 1:,} more", "none")
        ]
    for number, (name, colour) in enumerate(entries):
        column, row = divmod(number, box.height // LINE)
        left, top = box.left + column * box.width // 2, box.top + row * LINE
        page.fill(PixelBox(left, top + 3, 12, 12), colour)
        page.text(left + 18, top + LINE / 2, fitted(name, box.width / 2 - 22))


def draw_key(
    page: Page, box: PixelBox, title: str, ramp: Sequence[str], ends: Sequence[str]
) -> Inset:
    """Draw a ramp under its title, between the words for its two ends."""
    page.text(box.left, box.top + 7, title)
    page.text(box.left, box.top + 36, ends[0], color=MUTED)
    page.text(box.right, box.top + 36, ends[1], color=MUTED, ha="right")
    colours = ramp_colours(ramp, np.linspace(0, 1, 64)[None])
    return PixelBox(box.left, box.top + 17, box.width, 10), _opaque(colours)


class CurvePanel:
    """The learning curve, with a line at the frame's epoch."""

    def __init__(self, page: Page, box: PixelBox, model: Model) -> None:
        axes = page.axes(PixelBox(box.left + 52, box.top + 6, box.width - 52, box.height - 44))
        draw_learning_curve(axes, model.curve, model.method.error_name)
        axes.legend(frameon=False, loc="upper center", ncol=2)
        axes.tick_params(labelsize=TEXT_SIZE - 1, colors=MUTED)
        for label in (axes.xaxis.label, axes.yaxis.label, *axes.get_legend().get_texts()):
            label.set(size=TEXT_SIZE, color=INK)
        self._marker = page.changing(axes.axvline(model.epochs[0], color=INK, linewidth=1.2))

    def show(self, epoch: float) -> None:
        self._marker.set_xdata([epoch, epoch])


class MatrixPanel:
    """The error matrix, shaded by each cell's share of its reference class."""

    def __init__(self, page: Page, box: PixelBox, model: Model, samples: KeptSamples) -> None:
        self._model, self._samples, legend = model, samples, model.legend
        count = len(legend)
        numbered = count <= _NUMBERED_CLASSES
        grid = PixelBox(box.left + 32, box.top + 54, box.width - 32, box.height - 54)
        self._grid, across, down = grid, grid.width / count, grid.height / count
        self._title = page.changing(page.text(box.left, box.top + 8, "", weight="bold"))
        page.text(grid.centre[0], box.top + 30, "Reference class", color=MUTED, ha="center")
        page.text(box.left + 6, grid.centre[1], "Mapped as", color=MUTED, ha="center", rotation=90)
        page.fill(PixelBox(grid.left - 1, grid.top - 1, grid.width + 2, grid.height + 2), RULE)
        swatches = _opaque(legend.rgb[None])
        self._swatches = [
            (PixelBox(grid.left, grid.top - 12, grid.width, 9), swatches),
            (PixelBox(grid.left - 12, grid.top, 9, grid.height), swatches.transpose(1, 0, 2)),
        ]
        self._page, self._size = page, min(TEXT_SIZE - 1, across / 2.9)
        self._middles = [
            (grid.left + across * (x + 0.5), grid.top + down * (y + 0.55))
            for y, x in np.ndindex(count * numbered, count)
        ]

    def show(self, epoch: float, progress: Progress) -> list[Inset]:
        mapped = self._model.predict_samples(self._samples.values, epoch, progress)
        matrix = ErrorMatrix.of(self._model.legend, mapped, self._samples.labels)
        samples = _rows(self._model, int(matrix.total))
        self._title.set_text(f"{percent(matrix.overall)} right of {samples}")
        for middle, count in zip(self._middles, matrix.counts.ravel().tolist()):
            self._page.stamp(*middle, str(count or ""), ha="center", size=self._size)
        shares = np.sqrt(matrix.counts / np.maximum(matrix.reference_totals, 1))
        diagonal = np.eye(len(shares), dtype=bool)[..., None]
        shades = np.where(
            diagonal, ramp_colours(RIGHT_RAMP, shares), ramp_colours(WRONG_RAMP, shares)
        )
        return [*self._swatches, (self._grid, _opaque(shades))]


class ScatterPanel:
    """A quantity's observed values against its predicted ones."""

    def __init__(
        self, page: Page, box: PixelBox, model: Model, values: np.ndarray, observed: np.ndarray
    ) -> None:
        self._model = model
        self._values, self._observed = thinned(values, _MOST_DOTS), thinned(observed, _MOST_DOTS)
        self._title = page.changing(page.text(box.left, box.top + 8, "", weight="bold"))
        axes = page.axes(PixelBox(box.left + 56, box.top + 24, box.width - 60, box.height - 70))
        ends = observed.min(), observed.max()
        axes.plot(ends, ends, color=RULE, linewidth=1)
        axes.set_xlabel("Observed", size=TEXT_SIZE, color=INK)
        axes.set_ylabel("Predicted", size=TEXT_SIZE, color=INK)
        axes.tick_params(labelsize=TEXT_SIZE - 1, colors=MUTED)
        tidy_axes(axes)
        self._dots = page.changing(axes.plot([], [], ".", color=TRAINING_COLOUR, markersize=5)[0])

    def show(self, epoch: float, progress: Progress) -> list[Inset]:
        predicted = self._model.predict_samples(self._values, epoch, progress)
        self._dots.set_data(self._observed, predicted)
        r2 = QuantityScores.of(predicted, self._observed).r2
        self._title.set_text(f"R² {r2:.2f} on {_rows(self._model, len(predicted))}")
        return []


def fit_panel(page: Page, box: PixelBox, model: Model) -> MatrixPanel | ScatterPanel | None:
    """Return the panel that shows how well the samples are fitted, if the model knows that."""
    samples, target = model.samples, model.target
    if samples is None:
        return None
    if target.class_count and samples.labels.min() >= 0:
        return MatrixPanel(page, box, model, samples)
    if target.main_product == "values" and samples.held_out is not None:
        known = np.isfinite(samples.held_out[:, 0])
        observed = target.decode(samples.held_out[known, 0])
        return ScatterPanel(page, box, model, samples.values[known], observed)
    return None


def _rows(model: Model, count: int) -> str:
    """Return a count of the rows that a model keeps, which in older files are single samples."""
    are_means = model.samples and model.samples.widening is not None
    return counted(count, "training mean" if are_means else "training sample")


def _opaque(rgb: np.ndarray) -> np.ndarray:
    return np.insert(rgb, 3, 255, axis=-1)
