"""Time the dock in the desktop: a 1280 × 800 canvas, a Sentinel-2 tile, a network of 8-32-9."""

from __future__ import annotations

import argparse
import statistics
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from osgeo import gdal

from in_desktop import call_in_desktop
from scenes import CLASS_FIELD, Scene
from timing import resident_megabytes

CANVAS, LARGE_CANVAS = (1280, 800), (1800, 1000)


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
    from qgis.PyQt.QtCore import QEventLoop, QTimer

    loop, begun = QEventLoop(), []
    starting = user.canvas.renderStarting.connect(lambda: begun.append(is_new()))
    ending = user.canvas.mapCanvasRefreshed.connect(lambda: any(begun) and loop.quit())
    start = time.perf_counter()
    deadline = QTimer(timeout=lambda: loop.exit(1))
    deadline.start(60_000)
    action()
    if loop.exec():
        raise TimeoutError("The canvas was not drawn.")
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
    user.workbench.areas.use(areas, CLASS_FIELD)
    user.canvas.zoomToFullExtent()
    user.settle()
    # The polygons have seven classes.
    user.click("circle_tool")
    for share in (0.3, 0.6):
        user.services.editor.add_class()
        user.drag(*stroke(user, share))
        user.settle()
    user.iface.messageBar().clearWidgets()
    user.open_tab("Maps")
    # Zoomed in until the scene fills the canvas, so that every pixel is classified.
    user.canvas.zoomByFactor(0.55)
    pause(50)
    user.settle()


def stroke(user, share: float) -> list[tuple[float, float]]:
    extent = user.canvas.extent()
    x, y = extent.center().x(), extent.yMinimum() + share * extent.height()
    return [(x, y), (x + 2 * user.canvas.mapUnitsPerPixel(), y)]


def steps(user, count: int) -> list[float]:
    from qgis.PyQt.QtWidgets import QSlider

    slider = user.plugin.dock.findChild(QSlider, "snapshot_slider")  # without leaving the page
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
    user.services.playback.set_speed(60)
    counting = user.canvas.mapCanvasRefreshed.connect(lambda: drawn.append(time.perf_counter()))
    while len(intervals) < 45:
        user.services.playback.play(1)
        wait_until(lambda: not user.services.playback.direction)
        intervals += np.diff(drawn).tolist()
        user.settle()
        drawn.clear()
    user.canvas.mapCanvasRefreshed.disconnect(counting)
    return 1 / statistics.mean(intervals)


def answers_to_strokes(user) -> list[float]:
    times, (layer,) = [], user.services.live.layers
    user.click("circle_tool")  # drawing ended when its tab was left
    for share in (0.2, 0.45, 0.8):
        earlier, ends = layer.scene.maps, stroke(user, share)
        times.append(
            until_drawn(
                user, lambda e=ends: user.drag(*e), lambda m=earlier: layer.scene.maps is not m
            )
        )
        user.settle()
    return times


def pans(user, count: int = 3) -> list[float]:
    from qgis.core import QgsVector

    def pan() -> None:
        extent = user.canvas.extent()
        user.canvas.setExtent(extent + QgsVector(extent.width() / 50, 0))
        user.canvas.refresh()

    return [until_drawn(user, pan) for _ in range(count)]


def measure(user, raster: str, polygons: str, step_count: int) -> list[tuple[str, float, str]]:
    prepare(user, raster, polygons)
    model, heart, rows = user.workbench.runs.model, Heartbeat(), []
    if (len(model.encoding.inputs), model.method.hidden, len(model.legend)) != (8, "32", 9):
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
    for tab in ("Network", "Scatter plot"):
        user.open_tab(tab)
        user.settle()
        record(f"Timeline step with {tab} open", steps(user, 30))
        record(f"Playback with {tab} open", [frames_a_second(user)], "frames a second")
    user.open_tab("Maps")
    steps(user, 20)
    before = resident_megabytes(peak=False)
    steps(user, step_count)
    record(
        f"Memory gained in {step_count:,} steps", [resident_megabytes(peak=False) - before], "MB"
    )
    return rows


def measure_wide(user, folder: str) -> list[tuple[str, float, str]]:
    """200 bands, and 20,000 points of 50 classes."""
    user.canvas.setFixedSize(CANVAS[0] + 2, CANVAS[1] + 2)
    user.iface.mainWindow().resize(1920, 1100)
    user.add_raster(f"{folder}/wide.tif", "wide")
    points = user.add_vector(f"{folder}/points.gpkg", "points")
    user.project.layerTreeRoot().findLayer(points.id()).setItemVisibilityChecked(False)
    until_drawn(user, user.canvas.zoomToFullExtent)
    idle, heart, rows = resident_megabytes(peak=False), Heartbeat(), []

    def record(name: str, action) -> None:
        start = time.perf_counter()
        action()
        user.settle()
        held, most = (resident_megabytes(peak=peak) - idle for peak in (False, True))
        note = f"ms; longest stall {heart.take():.0f} ms; {held:.0f} MB held, {most:.0f} at most"
        rows.append((name, 1000 * (time.perf_counter() - start), note))

    record("Opening the dock", user.open_dock)
    user.workbench.choice.set_retrain(False)
    user.workbench.choice.choose("mlp", {"epochs": 4})
    record("Sampling", lambda: user.workbench.areas.use(points, "class"))
    record("Training", lambda: user.click("train"))
    user.open_tab("Maps")
    for _ in range(2):
        record("Timeline step", lambda: steps(user, 1))
    record("Pan", lambda: pans(user, 1))
    for title in user.page_titles():
        record(f"Opening {title}, and a step", lambda title=title: look_at(user, title))
    user.open_tab("Classes")
    user.click("point_tool")
    for name in ("First edit, which copies the points", "Second edit"):
        record(name, lambda: user.click_map(user.canvas.center()))
    record("Renaming a class", lambda: user.services.editor.rename_class(3, "renamed"))
    record("Saving the project", lambda: user.project.write(f"{folder}/wide.qgz"))
    return rows


def look_at(user, title: str) -> None:
    user.open_tab(title)
    user.wait_for_views()
    steps(user, 1)
    user.wait_for_views()


def measure_actions(user, raster: str, polygons: str) -> list[tuple[str, float, str]]:
    """The stall of each action from the first opening on, and maps that look at neighbours."""
    user.canvas.setFixedSize(LARGE_CANVAS[0] + 2, LARGE_CANVAS[1] + 2)
    user.iface.mainWindow().resize(2500, 1250)
    user.add_raster(raster, "scene")
    areas = user.add_vector(polygons, "polygons")
    until_drawn(user, user.canvas.zoomToFullExtent)
    until_drawn(user, lambda: user.canvas.zoomByFactor(0.55))
    heart, rows = Heartbeat(), []

    def stall(name: str, action) -> None:
        heart.take()
        action()
        user.settle()
        rows.append((name, heart.take(), "ms of stall"))

    def time_pan(name: str) -> None:
        start = time.perf_counter()
        first = pans(user, 1)[0]
        user.settle()
        rows.append((name, first, f"ms; refined after {time.perf_counter() - start:.1f} s"))

    stall("First opening", user.open_dock)
    user.workbench.choice.choose("mlp", {"hidden": "32", "epochs": 10})
    stall("Choosing the areas", lambda: user.workbench.areas.use(areas, CLASS_FIELD))
    user.open_tab("Maps")
    rows.append(("Timeline step", statistics.median(steps(user, 20)), "ms"))
    for title in user.page_titles():
        stall(f"Opening {title}", lambda title=title: user.open_tab(title))
    for name in ("hide_map", "hide_map", "brush_tool"):
        stall(f"Clicking {name}", lambda name=name: user.click(name))
    for name in ("First stroke, which copies the areas", "Second stroke"):
        stall(name, lambda: user.drag(*stroke(user, 0.1 + len(rows) / 40)))
    stall("Unfolding the single areas", lambda: user.widget("area_list"))
    stall("Renaming a class", lambda: user.services.editor.rename_class(0, "renamed"))
    stall("Ticking the neighbourhood", lambda: user.click("use_context"))
    time_pan("First picture with CONTEXT=1,3,7")
    stall("Smoothing", lambda: user.widget("smooth").setValue(2))
    time_pan("First picture with SMOOTH=2 too")
    stall("Classify scene", lambda: (user.trigger("classify"), pause_for_dialog(user)))
    return rows


def pause_for_dialog(user) -> None:
    from dock_user import wait_until

    wait_until(lambda: user.services.handoff.dialogs)


def run_wide() -> list[tuple[str, float, str]]:
    sys.path.append(str(Path(__file__).parents[1] / "support"))
    from synthetic import point, write_areas, write_raster

    random, shape = np.random.default_rng(0), (200, 700, 700)
    values = random.integers(0, 300, shape, np.uint16)
    values += random.integers(200, 3000, (200, 1, 50), np.uint16).repeat(14, axis=2)
    places = random.integers(0, 700, (20_000, 2)).tolist()
    with tempfile.TemporaryDirectory() as folder:
        write_raster(f"{folder}/wide.tif", values, options=["TILED=YES"])
        write_areas(f"{folder}/points.gpkg", [(point(x, y), f"k{x // 14}") for x, y in places])
        return call_in_desktop(__file__, "measure_wide", folder)


def run_tile(size: int, function: str, *arguments: int) -> list[tuple[str, float, str]]:
    scene = Scene(size, bands=8)
    scene.build()
    if not Path(f"{scene.raster}.ovr").exists():
        gdal.Open(str(scene.raster)).BuildOverviews("NEAREST", [2, 4, 8, 16, 32])
    return call_in_desktop(__file__, function, str(scene.raster), str(scene.polygons), *arguments)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=10_980, help="the scene's side, in cells")
    parser.add_argument("--steps", type=int, default=1_000, help="over which to watch the memory")
    parser.add_argument("--wide", action="store_true", help="200 bands and 50 classes instead")
    parser.add_argument("--actions", action="store_true", help="each action's stall instead")
    options = parser.parse_args()
    job = ["measure_actions"] if options.actions else ["measure", options.steps]
    for name, value, unit in run_wide() if options.wide else run_tile(options.size, *job):
        print(f"{name:<40}{value:>8.1f} {unit}")
