from dataclasses import replace

import numpy as np
import pytest
from qgis.gui import QgsRubberBand
from qgis.PyQt.QtCore import QPoint, QPointF, Qt
from qgis.PyQt.QtGui import QTextDocumentFragment, QWheelEvent
from qgis.PyQt.QtWidgets import QApplication

from synthetic import write_raster
from terraglass.core.methods.classical.method import Classical
from terraglass.core.methods.prototypes.lvq import LVQ
from terraglass.core.targets.classes import Classes
from terraglass.ui.draw.feature_space import FeatureSpaceView
from view_bench import PLAIN, ViewBench

CROP, WATER = 0, 2


@pytest.fixture
def bench(qgis_app, scene):
    bench = ViewBench(FeatureSpaceView, scene)
    assert "draw training areas" in bench.view.figure.advice
    bench.train(Classical())
    yield bench
    bench.close()


def lasso(bench, label, modifier=PLAIN):
    figure, shown = (
        bench.view.figure,
        bench.workbench.sampler.samples or bench.workbench.runs.model.samples,
    )
    area, points = figure.area, figure.plot.plane.points[shown.labels == label]
    (left, bottom), (right, top) = points.min(axis=0) - 0.02, points.max(axis=0) + 0.02
    ring = [
        QPoint(int(area.left() + x * area.width()), int(area.bottom() - y * area.height()))
        for x, y in ((left, bottom), (right, bottom), (right, top), (left, top))
    ]
    bench.drag(figure, ring, modifier)


def marks(bench):
    bands = [it for it in bench.canvas.scene().items() if isinstance(it, QgsRubberBand)]
    return sum(band.numberOfVertices() for band in bands)


def test_lassoed_samples_are_marked_and_found_on_the_map(bench):
    lasso(bench, WATER)
    assert (bench.view.selected == (bench.samples.labels == WATER)).all()
    assert marks(bench) == 120
    bench.click(bench.view.find_button)
    assert bench.canvas.center().x() == pytest.approx(bench.stack.grid.bounds[0] + 745)
    lasso(bench, CROP, Qt.KeyboardModifier.ShiftModifier)
    assert marks(bench) == 240
    bench.view.hide()
    assert marks(bench) == 0
    bench.view.show()
    bench.press(bench.view.figure, Qt.Key.Key_Escape)
    assert (marks(bench), bench.view.selected.any()) == (0, False)


def test_excluded_samples_can_be_restored_in_part_or_all(bench):
    lasso(bench, WATER)
    bench.click(bench.view.exclude_button)
    lasso(bench, CROP)
    bench.press(bench.view.figure, Qt.Key.Key_Delete)
    assert (bench.workbench.sampler.excluded == (bench.samples.labels != 1)).all()
    assert len(bench.view.figure.plot.histograms) == 1
    lasso(bench, CROP)
    bench.click(bench.view.restore_button)
    assert (bench.workbench.sampler.excluded == (bench.samples.labels == WATER)).all()
    bench.click(bench.view.restore_button)
    assert not bench.workbench.sampler.excluded.any()


def test_any_two_inputs_are_shown_with_regions_and_prototypes(bench):
    bench.train(LVQ())
    bench.press(bench.view.across, Qt.Key.Key_Home)
    plot = bench.view.figure.plot
    assert ([axis.band.label for axis in plot.plane.axes], len(plot.pictures)) == (
        ["band 1", "band 4"],
        3,
    )
    bench.press(bench.view.regions, Qt.Key.Key_End)
    assert len(bench.view.figure.plot.pictures) == 2


def test_a_spectrometer_is_first_shown_in_red_and_near_infrared(qgis_app, scene):
    scene.raster = write_raster(scene.folder / "spectra.tif", scene.values.repeat(50, axis=0))
    bench, nanometres = ViewBench(FeatureSpaceView, scene), np.linspace(400, 2500, 200)
    bench.train(LVQ())
    red, infrared = nanometres[[bench.view.across.currentIndex(), bench.view.upward.currentIndex()]]
    bench.close()
    assert 620 < red < 690
    assert 770 < infrared < 1000


def test_the_wheel_zooms_about_the_pointer_and_home_goes_back(bench):
    figure = bench.view.figure
    whole, at = figure.plot.plane.axes[0], figure.area.center()
    buttons, phase = Qt.MouseButton.NoButton, Qt.ScrollPhase.NoScrollPhase
    turn = QWheelEvent(at, QPointF(), QPoint(), QPoint(0, 120), buttons, PLAIN, phase, False)
    QApplication.sendEvent(figure, turn)
    bench.settle()
    expected = whole.values(np.array([0.125, 0.875]))
    assert figure.plot.plane.axes[0].values(np.array([0, 1])) == pytest.approx(expected)
    bench.press(figure, Qt.Key.Key_Home)
    assert figure.plot.plane.axes[0].low == whole.low


def test_an_opened_model_shows_the_samples_that_it_keeps_but_cannot_lose_them(bench):
    lasso(bench, WATER)
    bench.workbench.sampler.set_samples(None, None)
    bench.settle()
    assert len(bench.view.figure.plot.plane.points) == len(
        bench.workbench.runs.model.samples.values
    )
    lasso(bench, WATER)
    assert (marks(bench), bench.view.exclude_button.isEnabled()) == (0, False)


def test_samples_of_other_inputs_get_no_regions_and_class_names_stay_text(bench):
    samples = bench.samples
    legend = replace(
        samples.legend, classes=tuple(replace(it, name="<b>x") for it in samples.legend.classes)
    )
    other = replace(
        samples, bands=samples.bands[:1], values=samples.values[:, :1], target=Classes(legend)
    )
    bench.workbench.sampler.set_samples(bench.stack, other)
    bench.settle()
    assert len(bench.view.figure.plot.pictures) == 1
    assert "<b>x" in QTextDocumentFragment.fromHtml(bench.view.key.text()).toPlainText()
