"""Whatever shows or counts a model's map gets it with the model's smoothing and threshold."""

import re
from dataclasses import replace

import numpy as np
import pytest

import terraglass.core as tg
from synthetic import read_raster, write_raster
from terraglass.core.maps.evaluation import evaluate_window
from terraglass.core.maps.outputs import make_products
from terraglass.core.maps.preview import Preview
from terraglass.core.rasters.thinning import nearest_cells
from terraglass.core.reports.clusters import cluster_report
from terraglass.core.reports.explanation import explanation_sections
from terraglass.core.targets.classes import Classes, Fractions


def speckled(folder, shape):
    """A stack of noise, and a model whose rare second class smoothing nearly removes."""
    values = np.random.default_rng(0).normal(size=(4, *shape)).astype(np.float32)
    values[:, 10:14, 20:30] = np.nan
    stack = tg.Stack.open(write_raster(folder / "noise.tif", values))
    labels = write_raster(folder / "labels.tif", np.uint8(1 + (values[0] - values[1] > 0.7)))
    return stack, tg.train(tg.Classical(), tg.sample_labels(stack, labels), folds=0).model


def whole_map(model, stack, key="output"):
    products = make_products(model, None, [key])
    return evaluate_window(products, model.encoding, stack, stack.grid.window)[0][0]


@pytest.mark.parametrize(("target", "key"), [(Fractions, "output"), (Classes, "probabilities")])
def test_the_smoothed_shares_of_merged_classes_are_the_summed_shares(scene, target, key):
    model, stack = replace(scene.model(tg.Classical()), smooth=2), scene.stack()
    model, last = replace(model, target=target(model.legend)), len(model.legend) - 1
    merged = replace(model.with_legend(model.legend.subset([0, last])), merged=(0,) * last + (1,))
    shares = whole_map(model, stack, key)
    expected = [shares[:-1].sum(axis=0), shares[-1]]
    np.testing.assert_allclose(whole_map(merged, stack, key), expected, rtol=0, atol=1e-6)


@pytest.mark.parametrize("side", [50, 100])  # a lattice of neighbourhoods, and the whole scene
def test_a_preview_for_counting_holds_cells_of_the_smoothed_map(tmp_path, side):
    stack, model = speckled(tmp_path, (300, 380))
    model = model.deciding(smooth=1, threshold=0.4)
    preview, expected = Preview.of(stack, side, smooth=1), whole_map(model, stack)[0]
    picks = np.ix_(*map(nearest_cells, expected.shape, preview.cells.valid.shape))
    assert preview.is_thinned
    np.testing.assert_array_equal(preview.cells.valid, expected[picks] > 0)
    np.testing.assert_array_equal(preview.labels(model) + 1, expected[picks][preview.cells.valid])


def test_an_explanation_gives_the_shares_of_the_smoothed_map(tmp_path):
    stack, model = speckled(tmp_path, (150, 160))
    plain, smooth = (whole_map(model.deciding(it), stack) for it in (0, 2))
    table = explanation_sections(model.deciding(2), stack)[3].blocks[1]
    share = float(re.match(r"[\d.]+", table.rows[1][-1])[0]) / 100
    assert np.mean(plain == 2) > 0.2
    assert share == pytest.approx(np.mean(smooth == 2), abs=0.01)


def test_a_cluster_report_gives_the_shares_of_the_smoothed_map(tmp_path):
    stack, path = speckled(tmp_path, (60, 90))[0], tmp_path / "clusters.tif"
    training = tg.cluster(stack, path, tg.KMeans(clusters=6), smooth=2)
    mapped, plain = read_raster(path), whole_map(training.model.deciding(0), stack)
    shares, unsmoothed = (
        100 * np.bincount(it[it > 0])[1:] / np.sum(it > 0) for it in (mapped, plain)
    )
    table = cluster_report(training).partition("Mean values</h2>")[2].partition("</table>")[0]
    assert np.abs(shares - unsmoothed).max() > 3
    found = [float(it) for it in re.findall(r">([\d.]+)\s%<", table)]
    np.testing.assert_allclose(found, shares, atol=0.051)
