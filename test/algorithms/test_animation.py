"""The network figure and its animation, run as a script runs them."""

import base64
import io
import re

import numpy as np
import pytest
from PIL import Image, ImageSequence
from qgis.core import (
    Qgis,
    QgsDateTimeRange,
    QgsMapRendererSequentialJob,
    QgsMapSettings,
    QgsProcessingException,
)
from qgis.PyQt.QtCore import QDateTime, QSize, Qt

from loaded_layers import loaded_result
from made_networks import model_of, random_layers
from processing_runs import Recorder
from synthetic import CELL, NORTH, UTM, WEST, read_raster, write_areas, write_raster
from terraglass.core.models.model_file import load_model, save_model

SHORT = {"HIDDEN": "3", "EPOCHS": 6, "SNAPSHOT_EVERY": 2, "FOLDS": 0}


@pytest.fixture
def animate(run, scene, tmp_path):
    def train_and_animate(training, method="mlp", **parameters):
        model = run(f"train_{method}", **training)["MODEL"]
        parameters = {"MODEL": model, "RASTERS": [scene.raster], **parameters}
        return model, run("animate_training", OUTPUT=tmp_path / "a.gif", **parameters)

    return train_and_animate


def frames_of(path):
    with Image.open(path) as gif:
        return [np.asarray(frame.convert("RGB")) for frame in ImageSequence.Iterator(gif)]


def class_shares(picture, legend):
    """Of the classification, which is at the top right, the share in each class's colour."""
    corner = picture[66:280, -356:-16].reshape(-1, 1, 3).astype(int)
    return (np.abs(corner - legend.rgb).max(axis=2) < 6).mean(axis=0)


def test_the_gif_the_viewer_and_the_raster_show_each_snapshots_classes(
    run, animate, scene, tmp_path
):
    viewer, raster = tmp_path / "a.html", tmp_path / "frames.tif"
    model, results = animate(scene.training(**SHORT), VIEWER=viewer, FRAMES=raster)
    frames, legend = frames_of(results["OUTPUT"]), load_model(model).legend
    shown = re.findall(r'alt="Epoch (\d+)".*base64,([^"]+)', viewer.read_text(encoding="utf-8"))
    assert len(frames) == len(shown) == len(read_raster(raster)) == 4
    for frame, (epoch, png), band in zip(frames, shown, read_raster(raster)):
        inputs = {"MODEL": model, "RASTERS": [scene.raster], "SNAPSHOT": int(epoch)}
        classes = read_raster(run("classify", **inputs, OUTPUT=tmp_path / "c.tif")["OUTPUT"])
        assert (band == classes).all()
        expected = np.bincount(classes.ravel(), minlength=4)[1:] / classes.size
        np.testing.assert_allclose(class_shares(frame, legend), expected, atol=0.02)
        assert (
            np.asarray(Image.open(io.BytesIO(base64.b64decode(png))).convert("RGB")) == frame
        ).all()


@pytest.mark.skipif(Qgis.QGIS_VERSION_INT < 33800, reason="needs a time range for each band")
def test_the_temporal_controller_shows_a_snapshot_an_hour(run, scene, tmp_path):
    model = run("train_mlp", **scene.training(**SHORT))["MODEL"]
    inputs = {"MODEL": model, "RASTERS": [scene.raster], "OUTPUT": str(tmp_path / "a.gif")}
    layer = loaded_result("animate_training", inputs, "FRAMES", tmp_path / "frames.tif")
    bands = read_raster(tmp_path / "frames.tif")
    settings = QgsMapSettings()
    settings.setLayers([layer])
    settings.setOutputSize(QSize(90, 60))
    settings.setExtent(layer.extent())
    settings.setIsTemporal(True)
    start = QDateTime.fromString("2000-01-01T00:00:00Z", Qt.DateFormat.ISODate)
    colours = load_model(model).legend.colours
    assert (bands[0] != bands[-1]).mean() > 0.1
    for hour, band in enumerate(bands):
        begin = start.addSecs(3600 * hour)
        settings.setTemporalRange(QgsDateTimeRange(begin, begin.addSecs(3600), True, False))
        job = QgsMapRendererSequentialJob(settings)
        job.start()
        job.waitForFinished()
        drawn = [job.renderedImage().pixelColor(column, 30).name() for column in range(90)]
        assert drawn == [colours[code - 1] for code in band[30]]


def test_an_extent_is_drawn_alone_and_many_snapshots_are_thinned(animate, scene):
    extent = f"{WEST + 60 * CELL},{WEST + 90 * CELL},{NORTH - 20 * CELL},{NORTH}"
    training = scene.training(**{**SHORT, "EPOCHS": 60})
    model, results = animate(training, EXTENT=extent, MAX_FRAMES=3, STRETCH_EACH=True)
    frames = frames_of(results["OUTPUT"])
    assert len(frames) == 3
    assert class_shares(frames[-1], load_model(model).legend).tolist() == [0, 0, 1]


@pytest.mark.parametrize("method", ["som", "lvq", "dataspaces", "clusters"])
def test_prototype_methods_animate_too(animate, scene, method):
    training = scene.training(FOLDS=0)
    if method == "clusters":
        method, training = "som", {**training, "TRAINING": None, "CLASS_FIELD": None}
    _, results = animate(training, method, MAX_FRAMES=2)
    first, last = frames_of(results["OUTPUT"])
    assert (first[60:550, :900] != last[60:550, :900]).any()


def test_a_method_that_fits_in_one_step_is_refused(animate, scene, tmp_path):
    with pytest.raises(QgsProcessingException, match="fitted in one step"):
        animate(scene.training(FOLDS=0), "classical")
    assert not (tmp_path / "a.gif").exists()


def test_a_cancelled_animation_keeps_the_earlier_file(animate, scene, tmp_path):
    (tmp_path / "a.gif").write_bytes(b"earlier")
    feedback = Recorder()
    feedback.progressChanged.connect(lambda percent: percent > 50 and feedback.cancel())
    with pytest.raises(QgsProcessingException, match="Cancelled"):
        animate(scene.training(**SHORT), feedback=feedback)
    assert (tmp_path / "a.gif").read_bytes() == b"earlier"


@pytest.mark.parametrize(
    ("sizes", "skips"), [((4, 3), False), ((4, 5, 2, 3), True), ((100, 100, 50), False)]
)
def test_networks_of_any_shape_are_drawn_with_links_of_both_signs(run, tmp_path, sizes, skips):
    values = np.random.default_rng(0).normal(size=(sizes[0], 20, 30)).astype(np.float32)
    raster, path = write_raster(tmp_path / "x.tif", values), tmp_path / "m.tgmodel"
    save_model(model_of(random_layers(*sizes, skips=skips)), path)
    run("network_figure", MODEL=path, RASTERS=[raster], OUTPUT=tmp_path / "figure.png")
    picture = np.asarray(Image.open(tmp_path / "figure.png")).astype(int)
    assert picture.shape[1] < 3600
    # The inputs are grey, so the first colour below them is that of their links.
    redness = picture[:, :1800, 0] - picture[:, :1800, 2]
    redness = redness[np.flatnonzero(np.abs(redness).max(axis=1) > 40)[0] :][:60]
    assert redness.min() < -30 < 30 < redness.max()


def test_the_report_of_a_network_draws_it_whatever_its_classes_are_called(run, scene, tmp_path):
    odd = dict(zip(scene.names, ("<script>", r"$\frac$", "_=1+1")))
    areas = write_areas(tmp_path / "odd.gpkg", [(wkt, odd[name]) for wkt, name in scene.features])
    settings = {**SHORT, "FOLDS": 2, "TRAINING": areas, "REPORT": tmp_path / "report.html"}
    run("train_mlp", **scene.training(**settings))
    report = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "Each node is drawn as the map of its values" in report
    assert "Measured on held-out training areas" in report
    assert "<script>" not in report


@pytest.mark.parametrize("epsg", [UTM, None])
def test_a_raster_stored_from_the_south_up_is_drawn_with_north_at_the_top(run, tmp_path, epsg):
    values = np.random.default_rng(0).normal(size=(2, 20, 30)).astype(np.float32)
    south_up = (WEST, CELL, 0, NORTH - 20 * CELL, 0, CELL)
    rasters = [
        write_raster(tmp_path / "north.tif", values, epsg=epsg),
        write_raster(tmp_path / "south.tif", values[:, ::-1].copy(), south_up, epsg),
    ]
    save_model(model_of(random_layers(2, 2)), tmp_path / "m.tgmodel")
    for raster in rasters:
        run(
            "network_figure", MODEL=tmp_path / "m.tgmodel", RASTERS=[raster], OUTPUT=f"{raster}.png"
        )
    north, south = (np.asarray(Image.open(f"{raster}.png")) for raster in rasters)
    assert (north == south).all()
