"""What each kind of live map is called, is computed by, and is coloured with."""

from __future__ import annotations

import threading
from collections.abc import Sequence

import numpy as np

from ...algorithms.resources import tr
from ...core.base.progress import Progress
from ...core.maps.applicability import Applicability
from ...core.maps.evaluation import Chunk, EncodedCells, Product
from ...core.maps.nodes import HiddenNodes, NodeColours, OutputNodes, node_colours
from ...core.maps.products import Confidence, MappedClasses, RunnerUp
from ...core.methods.predictor import Predictor
from ...core.models.model import Model
from ...core.rasters.geotiff import Layout
from ...core.rasters.qml import SEQUENTIAL
from ...core.rasters.stack import Stack
from ...core.rasters.stretches import Categories, Colouring, Stretch
from ...core.targets.colours import MARK_COLOUR
from ...core.targets.legend import Legend, MapClass
from ..state.records import LiveMap, MapKind

_CONFIDENCE = Stretch.linear(0, 1, SEQUENTIAL)
_OVERVIEW_SIDE, _STRETCHED_SNAPSHOTS = 128, 24


def available_maps(model: Model, predictor: Predictor) -> dict[LiveMap, str]:
    """Every map that this model can show, with its title."""
    maps = {
        LiveMap(MapKind.CLASSES): tr("Classification"),
        LiveMap(MapKind.CONFIDENCE): tr("Confidence"),
        LiveMap(MapKind.RUNNER_UP): tr("Runner-up class"),
    }
    if model.samples is not None:
        maps[LiveMap(MapKind.APPLICABILITY)] = tr("Unlike the training samples")
    for index, name in enumerate(model.legend.names):
        maps[LiveMap(MapKind.OUTPUT, index)] = tr("Output: {}").format(name)
    for index, node in enumerate(predictor.hidden_nodes()):
        maps[LiveMap(MapKind.HIDDEN, index)] = node.name
    return maps


def title_of(live_map: LiveMap, titles: dict[LiveMap, str]) -> str | None:
    """None for a map that the model lacks."""
    if live_map.kind is not MapKind.HIGHLIGHT:
        return titles.get(live_map)
    node = titles.get(LiveMap(MapKind.HIDDEN, live_map.index))
    values = ", ".join(f"{value:g}" for value in live_map.values[:5])
    return node and f"{node}: {values}{'…' if len(live_map.values) > 5 else ''}"


class ModelMaps:
    """What the snapshots of one model share. The costly parts are made when first needed."""

    def __init__(self, model: Model, stack: Stack, predictor: Predictor) -> None:
        self.model, self.stack = model, stack
        self.titles = available_maps(model, predictor)
        self._classes = Categories(model.legend)
        self._node_colours: NodeColours | None = None
        self._applicability: Applicability | None = None
        self._colouring, self._measuring = threading.Lock(), threading.Lock()

    def product(self, live_map: LiveMap, predictor: Predictor, progress: Progress) -> Product:
        kind, legend = live_map.kind, self.model.legend
        if kind in (MapKind.CLASSES, MapKind.RUNNER_UP):
            return (MappedClasses if kind is MapKind.CLASSES else RunnerUp)(predictor, legend)
        if kind is MapKind.CONFIDENCE:
            return Confidence(predictor)
        if kind is MapKind.APPLICABILITY:
            return self.applicability(progress)
        if kind is MapKind.OUTPUT:
            return OutputNodes(predictor, legend, [live_map.index])
        return HiddenNodes(predictor, [live_map.index])

    def applicability(self, progress: Progress) -> Applicability:
        with self._measuring:
            self._applicability = self._applicability or Applicability(self.model, progress)
            return self._applicability

    def colouring(self, live_map: LiveMap) -> Colouring | None:
        """None for a node until `stretch_nodes` has run."""
        kind, nodes = live_map.kind, self._node_colours
        if kind is MapKind.HIDDEN:
            return nodes and nodes.hidden[live_map.index]
        if kind is MapKind.OUTPUT:
            return nodes and nodes.output
        if kind is MapKind.HIGHLIGHT:
            return _lit(live_map.values)
        others = {MapKind.CONFIDENCE: _CONFIDENCE, MapKind.APPLICABILITY: Applicability.colouring}
        return others.get(kind, self._classes)

    def painted(self, live_map: LiveMap, predictor: Predictor, progress: Progress) -> Painted:
        colouring = self.colouring(live_map)
        if colouring is None:
            self.stretch_nodes(progress)
            return self.painted(live_map, predictor, progress)
        return Painted(self.product(live_map, predictor, progress), colouring)

    def stretch_nodes(self, progress: Progress) -> None:
        """Over the whole scene and run, so a colour keeps its meaning under pan, zoom and play."""
        with self._colouring:
            if self._node_colours is None:
                model = self.model
                predictors = model.spread_predictors(_STRETCHED_SNAPSHOTS)
                features = EncodedCells(model.encoding, self.stack.overview(_OVERVIEW_SIDE)[1])
                self._node_colours = node_colours(predictors, features, progress)


class Painted:
    """A product whose values are Qt's premultiplied ARGB pixels, coloured while in the cache."""

    layout = Layout(["Colour"], np.dtype(np.uint32), 0)

    def __init__(self, product: Product, colouring: Colouring) -> None:
        self.predictor, self._product, self._colouring = product.predictor, product, colouring
        red, green, blue, alpha = colouring.palette.astype(np.uint32).T
        self._pixels = alpha << 24 | red << 16 | green << 8 | blue

    def compute(self, chunk: Chunk) -> np.ndarray:
        product = self._product
        if isinstance(product, MappedClasses):
            return self._pixels.take(product.positions(chunk))
        return self._pixels.take(self._colouring.indices(product.compute(chunk)))


def _lit(values: Sequence[float]) -> Categories:
    classes = (MapClass(round(value), f"{value:g}", MARK_COLOUR) for value in values)
    return Categories(Legend(tuple(classes)))
