"""Looking inside models of every kind: quantities, fractions, merged, smoothed and derived."""

import io
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

import terraglass.core as tg
from synthetic import Scene, read_raster, write_raster
from terraglass.core.figures.animation import Animation
from terraglass.core.figures.network import network_png
from terraglass.core.maps.combined import Frames, LastChange
from terraglass.core.maps.contributions import input_contributions
from terraglass.core.maps.probing import explain_cell
from terraglass.core.samples.areas import read_areas
from terraglass.core.targets.classes import Classes
from terraglass.core.targets.quantity import Quantity

KINDS = ("quantity", "fractions", "merged", "threshold", "smoothed context")


@pytest.fixture(scope="module")
def scene(tmp_path_factory):
    return Scene(tmp_path_factory.mktemp("scene"))


@pytest.fixture(scope="module", params=KINDS)
def fitted(request, scene):
    kind, network = request.param, {"hidden": "4", "epochs": 4}
    stack = tg.Stack.open([scene.raster], context="1" if "context" in kind else "")
    samples = tg.sample_areas(stack, read_areas(scene.areas, "class", stack.grid.crs))
    if kind == "quantity":
        height = write_raster(scene.folder / "height.tif", 3 * scene.values[1].astype(np.float32))
        samples = tg.sample_quantity(stack, height, 300)
        return tg.train(tg.MLPRegressor(**network), samples, folds=2).model, stack
    samples = tg.mix_samples(samples) if kind == "fractions" else samples
    if kind == "threshold":
        samples = samples.subset(samples.labels > 0)
    model = tg.train(tg.MLP(**network), samples, folds=0).model
    if kind == "merged":
        kept = model.samples._replace(labels=np.take([0, 0, 1], model.samples.labels))
        model = replace(
            model.with_legend(model.legend.subset([0, 2])), merged=(0, 0, 1), samples=kept
        )
    return model.deciding(2 * ("smoothed" in kind), 0.9 if kind == "threshold" else None), stack


def main_map(model, stack, path, **options):
    (tg.classify if isinstance(model.target, Classes) else tg.predict)(
        model, stack, path, **options
    )
    return read_raster(path)


def test_the_figure_and_the_animation_are_drawn_with_and_without_rasters(fitted):
    model, stack = fitted
    assert np.asarray(Image.open(io.BytesIO(network_png(model, None)))).std() > 10
    first, last = Animation.of(model, stack, most_frames=2).frames
    assert np.mean(np.asarray(first) != np.asarray(last)) > 0.01


def test_frames_and_last_change_follow_the_maps_of_the_snapshots(fitted, tmp_path):
    model, stack = fitted
    model = replace(model, snapshots=(*model.snapshots[:3], model.snapshots[-1]))
    maps = np.array(
        [main_map(model, stack, tmp_path / "m.tif", snapshot=it) for it in model.epochs]
    )
    Frames(model).write(stack, tmp_path / "frames.tif")
    LastChange(model).write(stack, tmp_path / "last.tif")
    frames = maps.argmax(axis=1) + 1 if maps.ndim == 4 else maps
    assert (read_raster(tmp_path / "frames.tif") == frames).all()

    reach = 0.05 * np.ptp(getattr(model.target, "usual_range", (0, 1)))
    differs = np.abs(maps - maps[-1].astype(float)) > reach
    differs = differs.any(axis=1) if maps.ndim == 4 else differs
    settled = (differs * np.arange(1, len(maps) + 1)[:, None, None]).max(axis=0)
    assert np.mean(read_raster(tmp_path / "last.tif") == np.float32(model.epochs)[settled]) > 0.999


def test_output_nodes_contributions_and_one_cell_agree(fitted, tmp_path):
    (model, stack), (why, nodes) = fitted, (tmp_path / "why.tif", tmp_path / "nodes.tif")
    x, y = stack.grid.to_map(np.array(70.5), np.array(30.5))
    reasons = explain_cell(model, stack, x, y)[0]
    name = "" if isinstance(model.target, Quantity) else reasons.output
    baseline, _ = input_contributions(model, stack, why, name, rounds=2)
    tg.node_layers(model, stack, tmp_path / "hidden.tif", nodes, classes=name)
    outputs = read_raster(nodes)
    np.testing.assert_allclose(baseline + read_raster(why).sum(axis=0), outputs, 1e-3, 1e-3)
    assert reasons.value == pytest.approx(outputs[30, 70], rel=1e-3)
    assert set(reasons.nodes) <= {"H1", "H2", "H3", "H4"}
    assert len(reasons.inputs) == len(stack.bands)
