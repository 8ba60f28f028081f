"""Time the dock in the desktop: a 1280 × 800 canvas, a Sentinel-2 tile, a network of 8-32-9."""

from __future__ import annotations

import argparse
import statistics
import time
from pathlib import Path

import numpy as np
from osgeo import gdal

from in_desktop import call_in_desktop
from scenes import CLASS_FIELD, Scene
from timing import resident_megabytes

CANVAS = (1280, 800)


class Heartbeat:
    """The longest time for which the main thread has not answered a timer."""

    def __init__(self) -> None:
        from qgis.PyQt.QtCore import Qt, QTimer

        self._timer = QTimer()
        self._timer.setTimerType(Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._beat)
        self._timer.start(5)
        self._last, self._longest = time.perf_counter(), 0.0

    def take(self) -> float:
        """In milliseconds, since the last call."""
        self._beat()
        longest, self._longest = self._longest, 0.0
        return 1000 * longest

    def _beat(self) -> None:
        now = time.perf_counter()
        self._longest, self._last = max(self._longest, now - self._last), now


def until_drawn(user, action, is_new=lambda: True) -> float:
    """Milliseconds from an action to the end of the first drawing begun once `is_new` holds."""
    from qgis.PyQt.QtCore import QEventLoop

    loop, begun = QEventLoop(), []
    starting = user.canvas.renderStarting.connect(lambda: begun.append(is_new()))
    ending = user.canvas.mapCanvasRefreshed.connect(lambda: any(begun) and loop.quit())
    start = time.perf_counter()
    action()
    loop.exec()
    user.canvas.viewport().repaint()
    elapsed = time.perf_counter() - start
    user.canvas.renderStarting.disconnect(starting)
    user.canvas.mapCanvasRefreshed.disconnect(ending)
    return 1000 * elapsed


def prepare(user, raster: str, polygons: str) -> None:
    from dock_user import pause

    user.canvas.setFixedSize(CANVAS[0] + 2, CANVAS[1] + 2)
    user.iface.mainWindow().resize(1920, 1100)
    user.add_raster(raster, "scene")
    areas = user.add_vector(polygons, "polygons")
    user.open_dock()
    user.type_into("setting_hidden", "32")
    user.click("train")
    user.workbench.use_areas(areas, CLASS_FIELD)
    user.canvas.zoomToFullExtent()
    user.settle()
    # The polygons have seven classes.
    user.click("circle_tool")
    for share in (0.3, 0.6):
        user.services.editor.add_class()
        user.drag(*stroke(user, share))
        user.settle()
    user.iface.messageBar().clearWidgets()
    user.open_tab("Train")
    # Zoomed in until the scene fills the canvas, so that every pixel is classified.
    user.canvas.zoomByFactor(0.55)
    pause(50)
    user.settle()


def stroke(user, share: float) -> list[tuple[float, float]]:
    extent = user.canvas.extent()
    x, y = extent.center().x(), extent.yMinimum() + share * extent.height()
    return [(x, y), (x + 2 * user.canvas.mapUnitsPerPixel(), y)]


def steps(user, count: int) -> list[float]:
    slider = user.widget("snapshot_slider")
    return [
        until_drawn(user, lambda: slider.setValue((slider.value() + 1) % (slider.maximum() + 1)))
        for _ in range(count)
    ]


def plain_repaints(user) -> list[float]:
    from qgis.core import QgsRasterLayer, QgsSingleBandPseudoColorRenderer, QgsStyle

    extent, pixel = user.canvas.extent(), user.canvas.mapUnitsPerPixel()
    path = "/vsimem/plain.tif"
    raster = gdal.GetDriverByName("GTiff").Create(path, *CANVAS, 1, gdal.GDT_Float32)
    raster.SetGeoTransform((extent.xMinimum(), pixel, 0, extent.yMaximum(), 0, -pixel))
    raster.SetProjection(user.canvas.mapSettings().destinationCrs().toWkt())
    raster.WriteArray(np.random.default_rng(0).random(CANVAS[::-1], dtype=np.float32))
    del raster
    layer = QgsRasterLayer(path, "plain")
    renderer = QgsSingleBandPseudoColorRenderer(layer.dataProvider(), 1)
    renderer.setClassificationMin(0)
    renderer.setClassificationMax(1)
    renderer.createShader(QgsStyle.defaultStyle().colorRamp("Viridis"))
    layer.setRenderer(renderer)
    user.project.addMapLayer(layer)
    user.settle()
    times = [until_drawn(user, layer.triggerRepaint) for _ in range(15)]
    user.project.removeMapLayer(layer)
    user.settle()
    return times


def frames_a_second(user) -> float:
    from dock_user import wait_until

    intervals: list[float] = []
    drawn: list[float] = []
    user.choose("speed", "60")
    counting = user.canvas.mapCanvasRefreshed.connect(lambda: drawn.append(time.perf_counter()))
    while len(intervals) < 45:
        user.click("play")
        wait_until(lambda: not user.services.playback.direction)
        intervals += np.diff(drawn).tolist()
        user.settle()
        drawn.clear()
    user.canvas.mapCanvasRefreshed.disconnect(counting)
    return 1 / statistics.mean(intervals)


def answers_to_strokes(user) -> list[float]:
    times, (layer,) = [], user.services.live.layers
    for share in (0.2, 0.45, 0.8):
        earlier, ends = layer.scene.maps, stroke(user, share)
        times.append(
            until_drawn(
                user, lambda e=ends: user.drag(*e), lambda m=earlier: layer.scene.maps is not m
            )
        )
        user.settle()
    return times


def pans(user) -> list[float]:
    from qgis.core import QgsVector

    def pan() -> None:
        extent = user.canvas.extent()
        user.canvas.setExtent(extent + QgsVector(extent.width() / 50, 0))
        user.canvas.refresh()

    return [until_drawn(user, pan) for _ in range(3)]


def measure(user, raster: str, polygons: str, step_count: int) -> list[tuple[str, float, str]]:
    prepare(user, raster, polygons)
    model, heart, rows = user.workbench.model, Heartbeat(), []
    if (len(model.encoding.inputs), model.classifier.hidden, len(model.legend)) != (8, "32", 9):
        raise RuntimeError("The network is not 8-32-9.")

    def record(name: str, values: list[float], unit: str = "ms") -> None:
        rows.append(
            (name, statistics.median(values), f"{unit}; longest stall {heart.take():.0f} ms")
        )

    record("Timeline step", steps(user, 30))
    record("Repaint of a plain in-memory raster", plain_repaints(user))
    record("Playback", [frames_a_second(user)], "frames a second")
    record("From a stroke to the changed map", answers_to_strokes(user))
    record("Pan, with the scene's own layer", pans(user))
    for tab in ("Network", "Features"):
        user.open_tab(tab)
        user.settle()
        record(f"Playback with the {tab} tab open", [frames_a_second(user)], "frames a second")
    user.open_tab("Train")
    steps(user, 20)
    before = resident_megabytes(peak=False)
    steps(user, step_count)
    record(
        f"Memory gained in {step_count:,} steps", [resident_megabytes(peak=False) - before], "MB"
    )
    return rows


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=10_980, help="the scene's side, in cells")
    parser.add_argument("--steps", type=int, default=1_000, help="over which to watch the memory")
    options = parser.parse_args()
    scene = Scene(options.size, bands=8)
    scene.build()
    if not Path(f"{scene.raster}.ovr").exists():
        gdal.Open(str(scene.raster)).BuildOverviews("NEAREST", [2, 4, 8, 16, 32])
    files = str(scene.raster), str(scene.polygons)
    for name, value, unit in call_in_desktop(__file__, "measure", *files, options.steps):
        print(f"{name:<40}{value:>8.1f} {unit}")
