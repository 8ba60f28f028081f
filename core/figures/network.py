"""The network figure of Laffan (1998): nodes as maps and links by weight, beside its map."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np

from ..base.defaults import MOST_NODES, READING_SECONDS
from ..base.progress import SILENT, Progress
from ..inputs.stack import Stack
from ..maps.evaluation import EncodedCells
from ..maps.products import output_stretch
from ..models.model import Model
from ..rasters.overview import resized
from ..rasters.styles import HIDDEN_RAMP, INPUT_RAMP, OUTPUT_RAMP
from .arrangement import Arrangement, PixelBox, map_size
from .diagram import NEGATIVE_COLOUR, POSITIVE_COLOUR, Diagram, NodeRole
from .node_labels import CaptionBlocks, class_colours
from .page import MUTED, TEXT_SIZE, Page, fitted, new_page, png_bytes
from .panels import (
    KEY_HEIGHT,
    LINE,
    CurvePanel,
    Inset,
    draw_key,
    draw_legend,
    fit_panel,
    legend_height,
)
from .thumbnails import MainMap, Thumbnails, drawn_cells

_MARGIN, _HEADER, _TITLES = 16, 46, 36  # the page's edge, its heading, and the layers' titles
_NETWORK_WIDTH, _SIDE_WIDTH = 740, 340
_NODE_WIDTH, _CAPTION_WIDTH = 76, 132  # the least room for a node, and for a hidden one
_PANEL_HEIGHT = 220
_NODATA = "#e9ecef"


@dataclass(frozen=True)
class FigureView:
    """What to show. `hidden` and `outputs` are positions; left out, the strongest are shown."""

    hidden: Sequence[int] | None = None
    outputs: Sequence[int] | None = None
    most: int = MOST_NODES
    fixed_colours: bool = True  # otherwise each frame is stretched by itself
    reading_seconds: float = READING_SECONDS


DEFAULT_VIEW = FigureView()


def network_png(
    model: Model,
    stack: Stack | None,
    epoch: float | None = None,
    view: FigureView = DEFAULT_VIEW,
    progress: Progress = SILENT,
) -> bytes:
    """Return the figure at one snapshot, at twice the screen's resolution.

    Without a stack, each node is drawn on a plot of the training samples.
    """
    from PIL import Image

    epoch = model.snapshot(epoch).epoch
    with network_figure(model, stack, [epoch], view, 2, progress) as figure:
        pixels = figure.frame(epoch)
    return png_bytes(Image.fromarray(pixels))


@contextmanager
def network_figure(
    model: Model,
    stack: Stack | None,
    epochs: Sequence[float],
    view: FigureView,
    scale: int,
    progress: Progress,
) -> Iterator[NetworkFigure]:
    """Open a figure. For several `epochs` it also has the learning curve and the samples' fit."""
    cells, aspect = drawn_cells(model, stack, _SIDE_WIDTH * scale, view.reading_seconds, progress)
    predictors, scene = [model.predictor(it) for it in epochs], EncodedCells(model.encoding, cells)
    diagram = Diagram.of(model, predictors, view.most, view.hidden, view.outputs, scene)
    diagrams = {epoch: diagram.at(it) for epoch, it in zip(epochs[:-1], predictors)}
    plan = _Plan.of(model, {**diagrams, epochs[-1]: diagram}, aspect)
    # Two cells each way are averaged into a pixel of a thumbnail, which calms the speckle.
    finest = np.multiply(plan.network.map_shape, 2 * scale)
    rows, columns = np.minimum(finest, cells.valid.shape).tolist()
    fixed = predictors if view.fixed_colours else ()
    thumbnails = Thumbnails(model, diagram, resized(cells, (rows, columns)), fixed, progress)
    with new_page(plan.width, plan.height, scale) as page:
        title = model.target.map_title if stack else "The samples, by their principal components"
        page.text(
            plan.main_map.left, plan.main_map.top - 11, fitted(title, _SIDE_WIDTH), color=MUTED
        )
        yield NetworkFigure(page, plan, model, thumbnails, MainMap(model, cells, stack), progress)


@dataclass(frozen=True)
class _Plan:
    """Where the parts of the page go."""

    network: Arrangement
    captions: Mapping[float, CaptionBlocks]  # by epoch
    main_map: PixelBox
    legend: PixelBox
    key: PixelBox
    panels: PixelBox | None

    @classmethod
    def of(cls, model: Model, diagrams: Mapping[float, Diagram], aspect: float) -> _Plan:
        diagram = diagrams[max(diagrams)]
        tiers = diagram.tiers
        needs = (len(it.places) * (_CAPTION_WIDTH if it.is_hidden else _NODE_WIDTH) for it in tiers)
        width = max(_NETWORK_WIDTH, *needs)
        labels = Arrangement.in_rows(diagram, width, aspect, LINE).labels
        captions = {at: CaptionBlocks(it, labels) for at, it in diagrams.items()}
        tallest = max(blocks.height for blocks in captions.values())
        breaks = max(_label(diagram.names[place], box).count("\n") for place, box in labels.items())
        line = LINE + 4 + breaks * (TEXT_SIZE + 2)
        network = Arrangement.in_rows(diagram, width, aspect, line, max(tallest - line, 0))
        left, side = _MARGIN + _TITLES + width + _MARGIN, _SIDE_WIDTH
        main_map = PixelBox(left, _HEADER + LINE + 2, *map_size(side, aspect))
        legend = PixelBox(left, main_map.bottom + 8, side, legend_height(model.target))
        top = _HEADER + network.height + _MARGIN
        key = PixelBox(_MARGIN + _TITLES, top, width, KEY_HEIGHT)
        if len(diagrams) == 1:
            return cls(network, captions, main_map, legend, key, None)
        bottom = max(key.bottom + _PANEL_HEIGHT - 30, legend.bottom + _MARGIN + _PANEL_HEIGHT)
        panels = PixelBox(_MARGIN, key.bottom + 8, left - 2 * _MARGIN, bottom - key.bottom)
        return cls(network, captions, main_map, legend, key, panels)

    @property
    def width(self) -> int:
        return self.legend.right + _MARGIN

    @property
    def height(self) -> int:
        return max(self.legend.bottom, (self.panels or self.key).bottom) + _MARGIN


class NetworkFigure:
    """Draws the figure at any epoch. What all frames share is drawn once, to keep frames cheap."""

    def __init__(
        self,
        page: Page,
        plan: _Plan,
        model: Model,
        thumbnails: Thumbnails,
        main_map: MainMap,
        progress: Progress,
    ) -> None:
        from matplotlib.collections import LineCollection

        self._page, self._plan, self._model, self._thumbnails = page, plan, model, thumbnails
        self._main_map, self._progress = main_map, progress
        self._links = page.changing(page.sheet.add_collection(LineCollection([]), autolim=False))
        page.text(_MARGIN, 24, model.method.name, size=18, weight="bold")
        self._epoch = page.changing(page.text(plan.main_map.left, 24, "", size=18, weight="bold"))
        page.fill(plan.main_map, _NODATA)
        self._draw_labels()
        self._keys = [*self._draw_keys(), *self._draw_legend()]
        self._curve, self._fit = None, None
        if plan.panels and len(model.curve) > 1:
            self._curve = CurvePanel(page, plan.panels, model)
        if plan.panels:
            top = plan.legend.bottom + _MARGIN
            box = PixelBox(
                plan.legend.left, top, _SIDE_WIDTH, min(plan.panels.bottom - top, _SIDE_WIDTH)
            )
            self._fit = fit_panel(page, box, model)

    def frame(self, epoch: float) -> np.ndarray:
        """Return RGB bytes, (rows, columns, 3)."""
        model, network = self._model, self._plan.network
        predictor = model.predictor(epoch)
        main_map = self._main_map.rgba(predictor, self._progress)
        pictures = [(self._plan.main_map, main_map), *self._keys]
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
        if self._fit:
            pictures += self._fit.show(epoch, self._progress)
        pictures += self._draw_captions(self._plan.captions[epoch])
        return self._page.render(pictures)

    def _draw_labels(self) -> None:
        page, network, colours = self._page, self._plan.network, class_colours(self._model.target)
        for tier in network.diagram.tiers:
            row = _placed(network.maps[tier.places[0]])
            caption = tier.caption.replace(" (", "\n(")
            page.text(_MARGIN + 13, row.centre[1], caption, color=MUTED, ha="center", rotation=90)
        for place, box in network.labels.items():
            frame, label = _placed(network.maps[place]), _placed(box)
            page.fill(frame, _NODATA)
            if place.role is not NodeRole.HIDDEN:
                name = network.diagram.names[place]
                colour = colours.get(name) if place.role is NodeRole.OUTPUT else None
                if colour:
                    page.fill(_bar_under(frame), colour)
                top = label.top + (8 if colour else 3)
                page.text(label.centre[0], top, _label(name, label), ha="center", va="top")

    def _draw_captions(self, blocks: CaptionBlocks) -> list[Inset]:
        """Write the hidden nodes' captions, and return a bar for each class that one finds."""
        from matplotlib.colors import to_rgba_array

        network, colours, bars = self._plan.network, class_colours(self._model.target), []
        for place, box in network.labels.items():
            if place.role is NodeRole.HIDDEN:
                blocks.draw(self._page, place, _placed(box))
                if colour := colours.get(blocks.captions[place.row].finds):
                    rgba = np.round(255 * to_rgba_array(colour)[None]).astype(np.uint8)
                    bars.append((_bar_under(_placed(network.maps[place])), rgba))
        return bars

    def _draw_legend(self) -> list[Inset]:
        box, target = self._plan.legend, self._model.target
        if target.legend:
            draw_legend(self._page, box, target.legend)
            return []
        stretch = output_stretch(target)
        ends = f"{stretch.low:,.4g}", f"{stretch.high:,.4g}"
        return [draw_key(self._page, box._replace(top=box.top - 10), "", stretch.ramp, ends)]

    def _draw_keys(self) -> list[Inset]:
        diagram, colours, box = self._plan.network.diagram, self._thumbnails.colours, self._plan.key
        ends = ("low", "high")
        keys: list[tuple[str, Sequence[str], Sequence[str]]] = [("Inputs", INPUT_RAMP, ends)]
        if len(diagram.tiers) > 2:
            noun = "Hidden nodes" if diagram.largest_weights else "Distances"
            keys.append((noun, HIDDEN_RAMP, ends))
        if self._model.target.legend:  # a quantity's key is that of the main map
            shared = (
                (f"{colours.output.low:.3g}", f"{colours.output.high:.3g}") if colours else ends
            )
            keys.append(("Outputs", OUTPUT_RAMP, shared))
        if diagram.largest_weights:
            signed = (NEGATIVE_COLOUR, "#f6f6f6", POSITIVE_COLOUR)
            keys.append(("Weights of the links", signed, ("− against", "+ for")))
        pitch = box.width // len(keys)
        return [
            draw_key(self._page, box._replace(left=box.left + i * pitch, width=160), *key)
            for i, key in enumerate(keys)
        ]


def _label(name: str, box: PixelBox) -> str:
    return fitted(name, box.width, most_lines=3)


def _bar_under(frame: PixelBox) -> PixelBox:
    return frame._replace(top=frame.bottom + 1, height=4)


def _placed(box: PixelBox) -> PixelBox:
    """Return a box of the network's arrangement, on the page."""
    return box._replace(left=box.left + _MARGIN + _TITLES, top=box.top + _HEADER)
