"""A view on a workbench that the test fills by hand, and a user's mouse."""

from types import SimpleNamespace

from qgis.core import QgsCoordinateReferenceSystem, QgsRectangle
from qgis.gui import QgsMapCanvas
from qgis.PyQt import sip
from qgis.PyQt.QtCore import QEvent, QPointF, Qt
from qgis.PyQt.QtGui import QMouseEvent
from qgis.PyQt.QtTest import QTest
from qgis.PyQt.QtWidgets import QApplication

from dock_user import LEFT, PLAIN, deliver_events, wait_until
from synthetic import UTM
from terraglass.core.rasters.overview import Overview
from terraglass.core.validation.training import train
from terraglass.ui.state.lifetime import end_work
from terraglass.ui.state.records import Run
from terraglass.ui.state.workbench import Workbench


class ViewBench:
    def __init__(self, kind, scene):
        self.scene, self.workbench, self.canvas = scene, Workbench(), QgsMapCanvas()
        self.stack, self.samples = scene.stack(), scene.samples()
        self.canvas.setDestinationCrs(QgsCoordinateReferenceSystem(f"EPSG:{UTM}"))
        self.canvas.resize(450, 300)
        self.canvas.show()
        self.canvas.setExtent(QgsRectangle(*self.stack.grid.bounds))
        self.view = kind(self.workbench, SimpleNamespace(mapCanvas=lambda: self.canvas))
        self.view.resize(370, 430)
        self.view.show()
        self.settle()

    def train(self, classifier):
        model = train(classifier, self.stack, self.samples, folds=0).model
        self.workbench.sampler.set_samples(self.stack, self.samples)
        self.workbench.runs.add(Run("run", model, stack=self.stack, samples=self.samples))
        self.workbench.maps.set_view(Overview(self.stack.grid, self.stack.read()))
        self.settle()
        return model

    def settle(self):
        # Painting also lays the view out, and a new size asks for a new figure.
        for _ in range(2):
            deliver_events()
            wait_until(lambda: not self.view.busy)
            self.view.grab()

    def click(self, widget, point=None, button=LEFT, modifier=PLAIN):
        QTest.mouseClick(widget, button, modifier, point or widget.rect().center())
        self.settle()

    def press(self, widget, *keys):
        for key in keys:
            QTest.keyClick(widget, key)
        self.settle()

    def move(self, widget, point, buttons=Qt.MouseButton.NoButton):
        """QTest's own move needs a real pointer."""
        none = Qt.MouseButton.NoButton
        event = QMouseEvent(QEvent.Type.MouseMove, QPointF(point), none, buttons, PLAIN)
        QApplication.sendEvent(widget, event)

    def drag(self, widget, points, modifier=PLAIN):
        QTest.mousePress(widget, LEFT, modifier, points[0])
        for point in points[1:]:
            self.move(widget, point, LEFT)
        QTest.mouseRelease(widget, LEFT, modifier, points[-1])
        self.settle()

    def close(self):
        end_work(self.view)
        end_work(self.workbench)
        for widget in (self.view, self.canvas):
            sip.delete(widget)
        self.stack.close()
