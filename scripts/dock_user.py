"""Works the dock with mouse and key events, for the tests, the timings and the screenshots."""

from __future__ import annotations

import subprocess
import time
from collections.abc import Callable
from typing import Any

from qgis.core import QgsPointXY, QgsProject, QgsRasterLayer, QgsVectorLayer
from qgis.gui import QgsCollapsibleGroupBoxBasic
from qgis.PyQt import sip
from qgis.PyQt.QtCore import QEvent, QEventLoop, QPoint, QPointF, Qt, QTimer
from qgis.PyQt.QtGui import QImage, QMouseEvent
from qgis.PyQt.QtTest import QTest
from qgis.PyQt.QtWidgets import QAction, QApplication, QComboBox, QTabWidget, QWidget

LEFT, RIGHT = Qt.MouseButton.LeftButton, Qt.MouseButton.RightButton
PLAIN, CONTROL = Qt.KeyboardModifier.NoModifier, Qt.KeyboardModifier.ControlModifier
Place = tuple[float, float]  # in the canvas's CRS


def pause(milliseconds: int) -> None:
    """Unlike `QTest.qWait`, this leaves the interpreter to other threads while it waits."""
    loop = QEventLoop()
    QTimer.singleShot(milliseconds, Qt.TimerType.PreciseTimer, loop.quit)
    loop.exec()


def deliver_events() -> None:
    """Handle the events that are waiting, and the timers without a delay."""
    pause(0)


def wait_until(condition: Callable[[], object], seconds: float = 60) -> None:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"Waited in vain for {condition}")
        pause(2)


class User:
    def __init__(self, iface: Any, plugin: Any) -> None:
        self.iface, self.plugin = iface, plugin
        self.canvas, self.project = iface.mapCanvas(), QgsProject.instance()

    @property
    def services(self) -> Any:
        return self.plugin.dock.services

    @property
    def workbench(self) -> Any:
        return self.plugin.dock.workbench

    def add_raster(self, path: object, name: str) -> QgsRasterLayer:
        layer = self.project.addMapLayer(QgsRasterLayer(str(path), name))
        self.catch_up()
        return layer

    def add_vector(self, path: object, name: str) -> QgsVectorLayer:
        layer = self.project.addMapLayer(QgsVectorLayer(str(path), name), False)
        self.project.layerTreeRoot().insertLayer(0, layer)
        return layer

    def open_dock(self) -> None:
        self.plugin.action.trigger()
        wait_until(self.plugin.dock.isVisible)
        self.settle()

    def settle(self) -> None:
        """Wait until nothing is being sampled, trained or drawn."""
        services, calm = self.services, 0
        while calm < 3:
            wait_until(lambda: not self._is_busy(services))
            pause(8)  # QGIS has no signal for a redraw that it has only scheduled
            self.catch_up()
            calm = 0 if self._is_busy(services) else calm + 1

    def catch_up(self, milliseconds: int = 1) -> None:
        """Wait for the work that the dock or the canvas has put off by at most so long."""
        deliver_events()
        timers = [
            it
            for owner in (self.plugin and self.plugin.dock, self.canvas)
            if owner
            for it in owner.findChildren(QTimer)
        ]
        timers = [it for it in timers if it.isSingleShot() and it.interval() <= milliseconds]
        wait_until(lambda: not any(not sip.isdeleted(it) and it.isActive() for it in timers))

    def _is_busy(self, services: Any) -> bool:
        training = services.trainer.phase.name in ("TRAINING", "VALIDATING")
        drawing = self.canvas.isDrawing() or not services.live.is_final()
        return (
            training
            or drawing
            or services.workbench.sampler.busy
            or services.input_guess.worker.busy
        )

    def widget(self, name: str) -> Any:
        """By its object name, with its tabs brought to the front and its group unfolded."""
        found = self.plugin.dock.findChildren(QWidget, name)
        self._bring_forward(found[0])
        for group in self.plugin.dock.findChildren(QgsCollapsibleGroupBoxBasic):
            if group.isCollapsed() and any(map(group.isAncestorOf, found)):
                group.setCollapsed(False)
                deliver_events()
        return next((widget for widget in found if widget.isVisible()), found[0])

    def open_tab(self, title: str) -> QWidget:
        """Open a tab, or a page inside one, and return it."""
        every = self.plugin.dock.findChildren(QTabWidget)
        (page,) = (
            it.widget(n) for it in every for n in range(it.count()) if it.tabText(n) == title
        )
        self._bring_forward(page)
        return page

    def page_titles(self) -> list[str]:
        """Return the titles of the tabs and of the pages inside them."""
        every = self.plugin.dock.findChildren(QTabWidget)
        return [tabs.tabText(index) for tabs in every for index in range(tabs.count())]

    def _bring_forward(self, widget: QWidget) -> None:
        for tabs in self.plugin.dock.findChildren(QTabWidget):
            for index in range(tabs.count()):
                if tabs.widget(index).isAncestorOf(widget):
                    bar = tabs.tabBar()
                    QTest.mouseClick(bar, LEFT, PLAIN, bar.tabRect(index).center())
                    deliver_events()

    def wait_for_views(self) -> None:
        views = self.plugin.dock.findChildren(QWidget)
        wait_until(
            lambda: not any(not sip.isdeleted(it) and getattr(it, "busy", 0) for it in views)
        )

    def click(self, name: str) -> None:
        widget = self.widget(name)
        QTest.mouseClick(widget, LEFT, PLAIN, QPoint(8, widget.height() // 2))

    def stop_training(self) -> None:
        if self.widget("train").text() == "Stop":
            self.click("train")

    def click_on_screen(self, widget: QWidget) -> None:
        """Click with the X server's own pointer, and wait until the button has been released."""
        released: list[bool] = []
        widget.released.connect(lambda: released.append(True))
        centre = widget.mapToGlobal(widget.rect().center())
        command = ["xdotool", "mousemove", str(centre.x()), str(centre.y()), "click", "1"]
        subprocess.run(command, check=True)
        wait_until(lambda: released, 20)

    def trigger(self, name: str) -> None:
        self.plugin.dock.findChild(QAction, name).trigger()

    def type_into(self, name: str, text: str) -> None:
        field = self.widget(name)
        QTest.keyClick(field, Qt.Key.Key_A, CONTROL)
        QTest.keyClick(field, Qt.Key.Key_Delete)
        QTest.keyClicks(field, text)

    def choose(self, name: str | QComboBox, text: str) -> None:
        """From the opened list, since the arrow keys would choose every entry on the way."""
        combo = self.widget(name) if isinstance(name, str) else name
        position = combo.findText(text, Qt.MatchFlag.MatchContains)
        if position < 0:
            raise LookupError(f"{combo.objectName()} offers no “{text}”")
        combo.showPopup()
        combo.view().setCurrentIndex(combo.model().index(position, 0))
        QTest.keyClick(combo.view(), Qt.Key.Key_Return)
        deliver_events()

    def enter(self, name: str, text: str) -> None:
        self.type_into(name, text)
        QTest.keyClick(self.widget(name), Qt.Key.Key_Return)

    def tick(self, name: str, text: str) -> None:
        """Click the check box of a list's entry. A node's name will do without its caption."""
        self.catch_up()
        view = self.widget(name)
        starting = view.findItems(text, Qt.MatchFlag.MatchStartsWith | Qt.MatchFlag.MatchRecursive)
        (item,) = [it for it in starting if text in (it.text(0), it.text(0).partition(":")[0])]
        view.scrollToItem(item)
        box = view.visualItemRect(item)
        QTest.mouseClick(view.viewport(), LEFT, PLAIN, QPoint(box.left() + 9, box.center().y()))

    def recode_class(self, position: int, code: str) -> None:
        self.rename_class(position, code, column=4)

    def live_layer(self, title: str) -> Any:
        (layer,) = [
            it for it in self.services.live.layers if it.name().startswith(f"{title} (live)")
        ]
        return layer

    def rename_class(self, position: int, name: str, column: int = 1) -> None:
        view = self.widget("class_list")
        centre = view.visualRect(view.model().index(position, column)).center()
        QTest.mouseClick(view.viewport(), LEFT, PLAIN, centre)
        QTest.mouseDClick(view.viewport(), LEFT, PLAIN, centre)
        editor = view.viewport().focusWidget()
        editor.selectAll()
        QTest.keyClicks(editor, name)
        QTest.keyClick(editor, Qt.Key.Key_Return)
        deliver_events()

    def press(self, key: object, modifiers: object = PLAIN) -> None:
        """A key, over the map."""
        QTest.keyClick(self.canvas, key, modifiers)

    def pixel(self, place: Place) -> QPoint:
        point = self.canvas.getCoordinateTransform().transform(QgsPointXY(*place))
        return QPoint(int(point.x()), int(point.y()))

    def click_map(self, place: Place, button: object = LEFT) -> None:
        self._move(place, Qt.MouseButton.NoButton)
        QTest.mouseClick(self.canvas.viewport(), button, PLAIN, self.pixel(place))

    def drag(self, *places: Place) -> None:
        QTest.mousePress(self.canvas.viewport(), LEFT, PLAIN, self.pixel(places[0]))
        for place in places[1:]:
            self._move(place, LEFT)
        QTest.mouseRelease(self.canvas.viewport(), LEFT, PLAIN, self.pixel(places[-1]))

    def draw_polygon(self, *corners: Place) -> None:
        for corner in corners:
            self.click_map(corner)
        self.click_map(corners[-1], RIGHT)

    def picture(self) -> Any:
        """What the canvas shows, as RGB bytes (rows, columns, 3)."""
        return rgb_of(self.canvas.viewport().grab().toImage())

    def _move(self, place: Place, held: object) -> None:
        # QTest's own move only warps the pointer, and forgets the buttons that are held.
        position, none = QPointF(self.pixel(place)), Qt.MouseButton.NoButton
        event = QMouseEvent(QEvent.Type.MouseMove, position, none, held, PLAIN)
        QApplication.sendEvent(self.canvas.viewport(), event)


def rgb_of(image: QImage) -> Any:
    import numpy as np

    image = image.convertToFormat(QImage.Format.Format_RGBA8888)
    pixels = np.frombuffer(image.constBits().asstring(image.sizeInBytes()), np.uint8)
    return pixels.reshape(image.height(), image.width(), 4)[..., :3]
