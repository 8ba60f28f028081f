"""Live maps: what each shows, and what a model's are called, computed by and coloured with."""

from __future__ import annotations

import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from enum import Enum
from typing import Any, Protocol

import numpy as np

from ..base.defaults import LEVEL
from ..base.progress import Progress
from ..base.wording import percent
from ..inputs.encoding import Encoding
from ..inputs.stack import Stack
from ..maps.applicability import Applicability
from ..maps.captions import node_captions
from ..maps.evaluation import Chunk, EncodedCells, Product
from ..maps.nodes import HiddenNodes, NodeColours, OutputNodes, node_colours
from ..maps.outputs import ProductMaker, outputs_of
from ..maps.products import MappedClasses
from ..methods.predictor import Predictor
from ..models.model import Model
from ..rasters.geotiff import Layout
from ..rasters.styles import Categories, Colouring
from ..targets.colours import MARK_COLOUR
from ..targets.legend import Legend, MapClass
from ..validation.simple_copy import SimpleCopy

_OVERVIEW_SIDE, _STRETCHED_SNAPSHOTS = 128, 24


class MapKind(str, Enum):
    PRODUCT = "product"  # one of `outputs_of(model)`
    HIDDEN = "hidden"
    COPIED = "copied"  # a hidden node of the model's simple copy
    OUTPUT = "output"
    HIGHLIGHT = "highlight"
    INPUT = "input"  # a band of the ticked inputs
    IMAGE = "image"  # a picture of them to draw on


_VERSION_1_PRODUCTS = {
    "classes": "output",
    "confidence": "confidence",
    "runner-up": "runner_up",
    "applicability": "applicability",
}


@dataclass(frozen=True)
class LiveMap:
    """What a live layer shows."""

    kind: MapKind
    index: int = 0  # a node's position among the hidden or output nodes, or a product's band
    values: tuple[float, ...] = ()  # for a highlight: those of the hidden node that light up
    name: str = ""  # a product's key, an input's name, or the kind of image

    @classmethod
    def product(cls, key: str, band: int = 0) -> LiveMap:
        return cls(MapKind.PRODUCT, band, name=key)

    @classmethod
    def from_list(cls, fields: Sequence[Any]) -> LiveMap:
        """Return the map that `astuple` described, after a trip through JSON."""
        kind, index, values, *name = fields
        if kind in _VERSION_1_PRODUCTS:
            return cls.product(_VERSION_1_PRODUCTS[kind])
        return cls(MapKind(kind), abs(int(index)), tuple(map(float, values)), *map(str, name))

    @property
    def is_of_model(self) -> bool:
        return self.kind not in (MapKind.INPUT, MapKind.IMAGE)


MAIN_MAP, APPLICABILITY_MAP = LiveMap.product("output"), LiveMap.product("applicability")


class Maps(Protocol):
    """Some maps of one stack, which a `Scene` paints."""

    titles: dict[LiveMap, str]
    encoding: Encoding

    def colouring(self, live_map: LiveMap) -> Colouring | None:
        """Return the colours for a legend, if they are known yet."""

    def painted(
        self, wanted: Sequence[LiveMap], predictor: Predictor, progress: Progress, draft: bool
    ) -> Sequence[Product]:
        """Return products whose values are pixels. Those of a `draft` are not smoothed."""


def available_maps(model: Model, predictor: Predictor) -> dict[LiveMap, str]:
    """Return every map that this model can show, with its title."""
    target, names, maps = model.target, model.target.output_names, dict[LiveMap, str]()
    for key, output in outputs_of(model).items():
        if (target.main_product if key == MAIN_MAP.name else key) == "probabilities":
            for band, name in enumerate(names):
                maps[LiveMap.product(key, band)] = f"{target.output_title} of {name}"
        elif key in ("lower", "upper"):
            maps[LiveMap.product(key)] = f"{output.title}, {percent(LEVEL.default, 0)}"
        else:
            maps[LiveMap.product(key)] = output.title
    for index, name in enumerate(names):
        maps[LiveMap(MapKind.OUTPUT, index)] = f"Output: {name}"
    for index, node in enumerate(predictor.hidden_nodes()):
        maps[LiveMap(MapKind.HIDDEN, index)] = node.name
    return maps


def captions_at(model: Model, copy: SimpleCopy | None, epoch: float) -> dict[LiveMap, str]:
    """Return the captions of a model's hidden nodes and of its copy's, each by importance."""
    captions = {MapKind.HIDDEN: node_captions(model, epoch)}
    if copy:
        captions[MapKind.COPIED] = node_captions(copy.model, copy.epoch_for(epoch))
    return {LiveMap(kind, it.position): it.text for kind, own in captions.items() for it in own}


def title_of(live_map: LiveMap, titles: Mapping[LiveMap, str]) -> str | None:
    """Return a map's title, or None if the model lacks that map."""
    if live_map.kind is not MapKind.HIGHLIGHT:
        return titles.get(live_map)
    node = titles.get(LiveMap(MapKind.HIDDEN, live_map.index))
    values = ", ".join(f"{value:g}" for value in live_map.values[:5])
    return node and f"{node}: {values}{'…' if len(live_map.values) > 5 else ''}"


class ModelMaps:
    """What the snapshots of one model share. The costly parts are made when first needed."""

    def __init__(
        self, model: Model, stack: Stack, predictor: Predictor, copy: SimpleCopy | None = None
    ) -> None:
        self.model, self.stack, self.encoding, self.copy = model, stack, model.encoding, copy
        self.titles = available_maps(model, predictor)
        for index, node in enumerate(copy.model.predictor().hidden_nodes() if copy else ()):
            self.titles[LiveMap(MapKind.COPIED, index)] = f"{node.name} of the simple copy"
        self._maker = ProductMaker(model)
        self._draft_maker = ProductMaker(replace(model, smooth=0)) if model.smooth else self._maker
        self._colourings: dict[str, Colouring] = {}  # by product
        self._node_colours: NodeColours | None = None
        self._copied_colours: NodeColours | None = None
        self._colouring, self._making = threading.Lock(), threading.Lock()

    def products(
        self, wanted: Sequence[LiveMap], predictor: Predictor, draft: bool = False
    ) -> list[tuple[Product, int]]:
        """Return the product that holds each map, and the map's band in it."""
        plain = [self._plain(entry) for entry in wanted]
        keys = [entry.name for entry in plain if entry.kind is MapKind.PRODUCT]
        is_smoothed = not draft and keys != [APPLICABILITY_MAP.name]
        with self._making:
            maker = self._maker if is_smoothed else self._draft_maker
            made = dict(zip(keys, maker.products(keys, predictor)))
        self._colourings.update((key, product.colouring) for key, product in made.items())
        return [
            (made[entry.name], entry.index)
            if entry.kind is MapKind.PRODUCT
            else (self._node(entry, predictor), 0)
            for entry in plain
        ]

    def applicability(self) -> Applicability:
        with self._making:
            return self._draft_maker.applicability

    def colouring(self, live_map: LiveMap) -> Colouring | None:
        live_map, nodes = self._plain(live_map), self._node_colours
        if live_map.kind is MapKind.HIDDEN:
            return nodes and nodes.hidden[live_map.index]
        if live_map.kind is MapKind.COPIED:
            return self._copied_colours and self._copied_colours.hidden[live_map.index]
        if live_map.kind is MapKind.OUTPUT:
            return nodes and nodes.output
        if live_map.kind is MapKind.HIGHLIGHT:
            return _lit(live_map.values)
        return self._colourings.get(live_map.name)

    def painted(
        self, wanted: Sequence[LiveMap], predictor: Predictor, progress: Progress, draft: bool
    ) -> list[Painted]:
        products = self.products(wanted, predictor, draft)
        if not all(map(self.colouring, wanted)):
            self._stretch_nodes(progress)
        colourings = filter(None, map(self.colouring, wanted))
        return [Painted(*product, colouring) for product, colouring in zip(products, colourings)]

    def _plain(self, live_map: LiveMap) -> LiveMap:
        """Return the map to paint: a quantity's output node is shown as its main map."""
        is_value = live_map.kind is MapKind.OUTPUT and self.model.target.legend is None
        return MAIN_MAP if is_value else live_map

    def _node(self, live_map: LiveMap, predictor: Predictor) -> Product:
        if live_map.kind is MapKind.OUTPUT:
            return OutputNodes(predictor, self.model.target, [live_map.index])
        if self.copy and live_map.kind is MapKind.COPIED:
            predictor = self.copy.predictor(predictor.epoch)
        return HiddenNodes(predictor, [live_map.index])

    def _stretch_nodes(self, progress: Progress) -> None:
        """Set colours over the whole scene and run, so that they hold under pan, zoom and play."""
        with self._colouring:
            if self._node_colours is None:
                model, cells = self.model, self.stack.glance(_OVERVIEW_SIDE)
                predictors = model.spread_predictors(_STRETCHED_SNAPSHOTS)
                features = EncodedCells(model.encoding, cells)
                if self.copy:
                    copied = self.copy.model.spread_predictors(_STRETCHED_SNAPSHOTS)
                    self._copied_colours = node_colours(copied, features, progress)
                self._node_colours = node_colours(predictors, features, progress, model.target)


class Painted:
    """A product whose values are Qt's premultiplied ARGB pixels, coloured while in the cache."""

    layout = Layout(["Colour"], np.dtype(np.uint32), 0)

    def __init__(self, product: Product, band: int, colouring: Colouring) -> None:
        self.predictor, self._product, self._band = product.predictor, product, band
        self._colouring, self._pixels = colouring, pixels_of(colouring)

    def compute(self, chunk: Chunk) -> np.ndarray:
        product = self._product
        if isinstance(product, MappedClasses):
            return self._pixels.take(product.positions(chunk))
        values = np.atleast_2d(product.compute(chunk))[self._band]
        return self._pixels.take(self._colouring.indices(values))


def pixels_of(colouring: Colouring) -> np.ndarray:
    """Return a palette as Qt's pixels."""
    red, green, blue, alpha = colouring.palette.astype(np.uint32).T
    return alpha << 24 | red << 16 | green << 8 | blue


def _lit(values: Sequence[float]) -> Categories:
    classes = (MapClass(round(value), f"{value:g}", MARK_COLOUR) for value in values)
    return Categories(Legend(tuple(classes)))
