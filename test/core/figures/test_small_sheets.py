"""A small network fits the dock of a small screen, whole."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest

import terraglass.core as tg
from synthetic import write_raster
from terraglass.core.figures.diagram import NodeRole
from terraglass.core.figures.sheet import Room, network_sheets
from terraglass.core.methods.mlp.network import Network
from terraglass.core.targets.legend import Legend, MapClass


def with_classes(model, count):
    hidden, output = model.predictor().layers
    weights = np.random.default_rng(0).normal(size=(count, hidden.size + 1)).astype("f4")
    legend = Legend(tuple(MapClass(it + 1, f"class {it}", "#808080") for it in range(count)))
    snapshot = Network((hidden, replace(output, weights=weights))).snapshot()
    return replace(model.with_legend(legend), snapshots=(snapshot,), samples=None)


@pytest.mark.parametrize("height", [240, 380])
@pytest.mark.parametrize(("nodes", "classes"), [(1, 2), (2, 4), (5, 13)])
def test_every_node_and_class_fits_without_overlap(scene, nodes, classes, height):
    model = with_classes(scene.model(tg.MLP(hidden=str(nodes), epochs=3)), classes)
    sheets = network_sheets(model, scene.stack().read(), Room(350, 13, height), 8, None)
    sheet = sheets.at(model.predictor())
    assert len(sheet.tiles) == 4 + nodes + classes and sheet.height <= height
    boxes = [box for tile in sheet.tiles for box in (tile.box, tile.label)]
    assert all(it.right <= 350 and it.bottom <= height for it in boxes)
    for a, b in combinations(boxes, 2):
        assert a.right <= b.left or b.right <= a.left or a.bottom <= b.top or b.bottom <= a.top
    for tile in (it for it in sheet.tiles if it.place.role is NodeRole.HIDDEN):
        assert 13 * (len(tile.lines) + 1) <= tile.label.height
        assert tile.lines or "no effect" in tile.caption


def test_band_files_are_drawn_and_captioned_by_their_short_names(scene):
    paths = [
        write_raster(scene.folder / f"LT52240631988227CUB02_B{number}.tif", band)
        for number, band in enumerate(scene.values, start=1)
    ]
    stack = tg.Stack.open(paths)
    samples = tg.sample_areas(stack, tg.read_areas(scene.areas, "class", stack.grid.crs))
    model = tg.train(tg.MLP(hidden="2", epochs=3), stack, samples, folds=0).model
    sheet = network_sheets(model, stack.read(), Room(350, 13, 380), 8, None).at(model.predictor())
    names = {tile.name for tile in sheet.tiles if tile.place.role is NodeRole.INPUT}
    assert names == {"B1", "B2", "B3", "B4"}
    named = {condition.input for caption in sheet.captions for condition in caption.conditions}
    assert named and named <= names
