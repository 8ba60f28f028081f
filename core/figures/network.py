"""The network figure of Laffan (1998): nodes as maps and links by weight, beside the classes."""

from __future__ import annotations

import io
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np

from ..base.defaults import MOST_NODES, READING_SECONDS
from ..base.errors import InputError
from ..base.progress import SILENT, Progress
from ..maps.evaluation import EncodedCells, evaluate
from ..maps.products import MappedClasses
from ..models.model import Model
from ..rasters.sketch import resized, sketch
from ..rasters.stack import Cells, Stack
from ..rasters.stretches import HIDDEN_RAMP, INPUT_RAMP, OUTPUT_RAMP, Categories
from ..targets.matrix import ErrorMatrix
from .arrangement import Arrangement, Box, map_size
from .diagram import NEGATIVE_COLOUR, POSITIVE_COLOUR, Diagram, Role
from .page import MUTED, TEXT_SIZE, Page, fitted, new_page
from .panels import LINE, CurvePanel, MatrixPanel, Picture, draw_key, draw_legend, legend_height
from .thumbnails import Thumbnails

_MARGIN, _HEADER, _TITLES = 16, 46, 36  # the page's edge, its heading, and the layers' titles
_NETWORK_WIDTH, _NODE_WIDTH, _SIDE_WIDTH = 900, 76, 340
_KEY_HEIGHT, _PANEL_HEIGHT = 48, 220
_NODATA = "#e9ecef"


@dataclass(frozen=True)
class View:
    """What to show. `hidden` and `outputs` are positions; left out, the strongest are shown."""

    hidden: Sequence[int] | None = None
    outputs: Sequence[int] | None = None
    most: int = MOST_NODES
    fixed_colours: bool = True  # otherwise each frame is stretched by itself
    reading_seconds: float = READING_SECONDS


WHOLE = View()


def network_png(
    model: Model,
    stack: Stack,
    epoch: float | None = None,
    view: View = WHOLE,
    progress: Progress = SILENT,
) -> bytes:
    """The figure at one snapshot, at twice the screen's resolution."""
    from PIL import Image

    epoch = model.snapshot(epoch).epoch
    with network_figure(model, stack, [epoch], view, 2, progress) as figure:
        pixels = figure.frame(epoch)
    png = io.BytesIO()
    Image.fromarray(pixels).save(png, "PNG", compress_level=3)
    return png.getvalue()


@contextmanager
def network_figure(
    model: Model, stack: Stack, epochs: Sequence[int], view: View, scale: int, progress: Progress
) -> Iterator[NetworkFigure]:
    """For several `epochs`, the figure also has the learning curve and the error matrix."""
    encoded_bytes = 4 * len(model.encoding.feature_names)
    cells = sketch(stack, _SIDE_WIDTH * scale, view.reading_seconds, progress, encoded_bytes)
    if not cells.valid.any():
        raise InputError(
            "None of the cells that would be drawn has a value in every raster, outside the mask. "
            "Choose an extent that holds data."
        )
    if stack.grid.crs and stack.grid.transform[5] > 0:  # stored from the south up
        cells = Cells(cells.values[:, ::-1], cells.valid[::-1])
    predictors = [model.predictor(epoch) for epoch in epochs]
    diagram = Diagram.of(model, predictors, view.most, view.hidden, view.outputs)
    across, down = stack.grid.cell_size
    plan = _Plan.of(model, diagram, stack.grid.width * across / (stack.grid.height * down), epochs)
    # Two cells each way are averaged into a pixel of a thumbnail, which calms the speckle.
    finest = np.multiply(plan.network.map_shape, 2 * scale)
    rows, columns = np.minimum(finest, cells.valid.shape).tolist()
    fixed = predictors if view.fixed_colours else ()
    thumbnails = Thumbnails(model, diagram, resized(cells, (rows, columns)), fixed, progress)
    with new_page(plan.width, plan.height, scale) as page:
        yield NetworkFigure(page, plan, model, thumbnails, cells, progress)


@dataclass(frozen=True)
class _Plan:
    """Where the parts of the page go."""

    network: Arrangement
    classes: Box
    legend: Box
    key: Box
    panels: Box | None

    @classmethod
    def of(cls, model: Model, diagram: Diagram, aspect: float, epochs: Sequence[int]) -> _Plan:
        width = max(_NETWORK_WIDTH, _NODE_WIDTH * max(len(tier.places) for tier in diagram.tiers))
        network = Arrangement.in_rows(diagram, width, aspect, LINE)
        labels = network.labels.items()
        breaks = max(_label(diagram.names[place], box).count("\n") for place, box in labels)
        network = Arrangement.in_rows(diagram, width, aspect, LINE + breaks * (TEXT_SIZE + 2))
        left, side = _MARGIN + _TITLES + width + _MARGIN, _SIDE_WIDTH
        classes = Box(left, _HEADER + LINE + 2, *map_size(side, aspect))
        legend = Box(left, classes.bottom + 8, side, legend_height(model.legend))
        top = _HEADER + network.height + _MARGIN
        key = Box(_MARGIN + _TITLES, top, width, _KEY_HEIGHT)
        if len(epochs) == 1:
            return cls(network, classes, legend, key, None)
        bottom = max(key.bottom + _PANEL_HEIGHT - 30, legend.bottom + _MARGIN + _PANEL_HEIGHT)
        panels = Box(_MARGIN, key.bottom + 8, left - 2 * _MARGIN, bottom - key.bottom)
        return cls(network, classes, legend, key, panels)

    @property
    def width(self) -> int:
        return self.legend.right + _MARGIN

    @property
    def height(self) -> int:
        return max(self.legend.bottom, (self.panels or self.key).bottom) + _MARGIN


class NetworkFigure:
    """What all frames share is drawn once, so that a frame costs little more than its links."""

    def __init__(
        self,
        page: Page,
        plan: _Plan,
        model: Model,
        thumbnails: Thumbnails,
        cells: Cells,
        progress: Progress,
    ) -> None:
        from matplotlib.collections import LineCollection

        self._page, self._plan, self._model, self._thumbnails = page, plan, model, thumbnails
        self._features, self._progress = EncodedCells(model.encoding, cells), progress
        self._links = page.changing(page.sheet.add_collection(LineCollection([]), autolim=False))
        page.text(_MARGIN, 24, model.method.name, size=18, weight="bold")
        self._epoch = page.changing(page.text(plan.classes.left, 24, "", size=18, weight="bold"))
        page.text(plan.classes.left, plan.classes.top - 11, "Classification", color=MUTED)
        page.fill(plan.classes, _NODATA)
        draw_legend(page, plan.legend, model.legend)
        self._draw_labels()
        self._keys = self._draw_keys()
        self._curve, self._matrix = None, None
        if plan.panels and len(model.curve) > 1:
            self._curve = CurvePanel(page, plan.panels, model)
        if plan.panels and model.samples is not None and model.samples.labels.min() >= 0:
            top = plan.legend.bottom + _MARGIN
            box = Box(
                plan.legend.left, top, _SIDE_WIDTH, min(plan.panels.bottom - top, _SIDE_WIDTH)
            )
            self._matrix = MatrixPanel(page, box, model.legend)

    def frame(self, epoch: int) -> np.ndarray:
        """RGB bytes, (rows, columns, 3)."""
        model, network = self._model, self._plan.network
        predictor = model.predictor(epoch)
        (codes,) = evaluate(
            [MappedClasses(predictor, model.legend)], self._features, self._progress
        )
        pictures = [(self._plan.classes, Categories(model.legend).rgba(codes[0])), *self._keys]
        for place, rgba in self._thumbnails.at(predictor).items():
            pictures.append((_placed(network.maps[place]), rgba))
        links = network.diagram.links(predictor)
        origin = (_MARGIN + _TITLES, _HEADER)
        self._links.set_segments([np.add(network.route(link), origin) for link in links])
        self._links.set_color([f"{it.colour}{round(255 * it.opacity):02x}" for it in links])
        self._links.set_linewidth([link.width for link in links] or 0)
        self._epoch.set_text(f"Epoch {epoch:,}" if len(model.snapshots) > 1 else "")
        if self._curve:
            self._curve.show(epoch)
        if self._matrix and model.samples is not None:
            mapped = model.predict_samples(model.samples.values, epoch, self._progress)
            pictures += self._matrix.show(
                ErrorMatrix.of(model.legend, mapped, model.samples.labels)
            )
        return self._page.render(pictures)

    def _draw_labels(self) -> None:
        page, network = self._page, self._plan.network
        for tier in network.diagram.tiers:
            row = _placed(network.maps[tier.places[0]])
            caption = tier.caption.replace(" (", "\n(")
            page.text(_MARGIN + 13, row.centre[1], caption, color=MUTED, ha="center", rotation=90)
        for place, box in network.labels.items():
            frame, label = _placed(network.maps[place]), _placed(box)
            page.fill(frame, _NODATA)
            if place.role is Role.OUTPUT:
                colour = self._model.legend.classes[place.row].colour
                page.fill(frame._replace(top=frame.bottom + 1, height=4), colour)
            name = _label(network.diagram.names[place], label)
            drop = 8 if place.role is Role.OUTPUT else 3
            page.text(label.centre[0], label.top + drop, name, ha="center", va="top")

    def _draw_keys(self) -> list[Picture]:
        diagram, colours, box = self._plan.network.diagram, self._thumbnails.colours, self._plan.key
        ends = ("low", "high")
        output_ends = (
            (f"{colours.output.low:.3g}", f"{colours.output.high:.3g}") if colours else ends
        )
        keys: list[tuple[str, Sequence[str], Sequence[str]]] = [
            ("Inputs: equal areas, each", INPUT_RAMP, ends),
            (f"{diagram.tiers[-1].title}: one scale", OUTPUT_RAMP, output_ends),
        ]
        if len(diagram.tiers) > 2:
            noun = "Hidden nodes" if diagram.largest_weights else "Distances"
            keys.insert(1, (f"{noun}: equal areas, each", HIDDEN_RAMP, ends))
        if diagram.largest_weights:
            signed = (NEGATIVE_COLOUR, "#f6f6f6", POSITIVE_COLOUR)
            keys.append(("Weights: log scale, by layer", signed, ("negative", "positive")))
        pitch = box.width // len(keys)
        return [
            draw_key(self._page, box._replace(left=box.left + i * pitch, width=200), *key)
            for i, key in enumerate(keys)
        ]


def _label(name: str, box: Box) -> str:
    return fitted(name, box.width, most_lines=3)


def _placed(box: Box) -> Box:
    """A box of the network's arrangement, on the page."""
    return box._replace(left=box.left + _MARGIN + _TITLES, top=box.top + _HEADER)
