"""The samples in the plane of two inputs, where they can be lassoed, found and excluded."""

from __future__ import annotations

import numpy as np
from qgis.gui import QgisInterface
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtGui import QHideEvent, QKeyEvent, QShowEvent
from qgis.PyQt.QtWidgets import QLabel, QPushButton

from ...algorithms.resources import tr
from ...core.base.progress import Progress
from ...core.base.wording import short_names
from ...core.figures.feature_plane import WHOLE, Cloud, Plane, Regions, zoomed
from ...core.samples.exclusions import is_excluded
from ..state.workbench import Workbench
from ..state.worker import Worker
from ..widgets.basics import column, row
from ..widgets.lazy_view import Choices, LazyView, Memo
from ..widgets.painting import class_key, key_label
from .plot_widget import Plot, PlotWidget
from .sample_marks import SampleMarks

_NEARBY, _MEANS, _NO_REGIONS = range(3)


class FeatureSpaceView(LazyView):
    def __init__(self, workbench: Workbench, iface: QgisInterface) -> None:
        super().__init__(workbench)
        self.across, self.upward = Choices(tr("The input across")), Choices(tr("The input upward"))
        self.regions = Choices(
            tr("Decision regions: what the model's other inputs are taken to be")
        )
        self.regions.offer([tr("Regions: as nearby"), tr("Regions: at means"), tr("No regions")])
        self.figure, self.key, self.status = PlotWidget(), key_label(), key_label()
        self.find_button = QPushButton(tr("Find on map"), clicked=self._find)
        self.exclude_button = QPushButton(tr("Exclude"), clicked=self._exclude)
        self.restore_button = QPushButton(clicked=self._restore)
        self._marks, self._lassoing = SampleMarks(iface.mapCanvas()), Worker(self)
        self._source: object = None
        self._cloud: Cloud | None = None
        self.selected = self._excluded = np.empty(0, dtype=bool)
        self._zoom, self._memos = WHOLE, [Memo() for _ in range(4)]
        self._selections = self._exclusions = 0  # each rises with a change, as a key for the memos
        self._lay_out()

        for box in (self.across, self.upward):
            box.activated.connect(self._zoom_out)
        self.regions.activated.connect(self.request)
        self.figure.resized.connect(self.request)
        self.figure.lassoed.connect(self._lasso)
        self.figure.zoomed.connect(self._zoom_by)
        self.connections.add(workbench.areas.exclusions_changed, self._forget_exclusions)
        self.connections.add(iface.mapCanvas().destinationCrsChanged, self._mark)
        for signal in (workbench.sampler.changed, workbench.runs.snapshot_changed):
            self.connections.add(signal, self._check_source)
        self._check_source()

    def refresh(self) -> None:
        workbench, cloud = self.workbench, self._cloud
        model, predictor = workbench.runs.model, workbench.runs.predictor
        names = short_names([band.name for band in cloud.bands]) if cloud else []
        for box, position in zip((self.across, self.upward), _likely_red_and_infrared(len(names))):
            box.offer(names, position)
        is_modelled = bool(cloud and model and model.encoding.bands == tuple(cloud.bands))
        self.regions.setEnabled(is_modelled)
        self._describe()
        if cloud is None:
            advice = tr("Tick rasters and draw training areas to see their cells here.")
            return self.figure.set_plot(None, advice)

        area, mode = self.figure.area, self.regions.currentIndex()
        size = max(int(area.width()), 20), max(int(area.height()), 20)
        shape = (self.across.currentIndex(), self.upward.currentIndex()), size, self._zoom
        samples, cells = workbench.sampler.samples, workbench.areas.excluded_cells
        selected, selections, exclusions = self.selected, self._selections, self._exclusions
        masks, planes, clouds, regions = self._memos

        def work(progress: Progress) -> Plot:
            excluded = masks.get(
                exclusions,
                lambda: is_excluded(samples, cells) if samples else np.zeros_like(selected),
            )
            plane = planes.get(shape, lambda: Plane(cloud, *shape))
            dots, histograms = clouds.get(
                (plane, selections, exclusions),
                lambda: (plane.dots(excluded, selected), plane.histograms(excluded)),
            )
            below = above = None
            if is_modelled and model and predictor:
                above = plane.prototypes(model, predictor)
                if mode != _NO_REGIONS:
                    below = regions.get(
                        (plane, mode, model.encoding, model.target),
                        lambda: Regions(plane, model, mode == _MEANS, progress),
                    ).at(predictor, progress)
            pictures = [it for it in (below, dots, above) if it is not None]
            return Plot(plane, histograms, pictures, excluded)

        self.worker.submit(work, self._show)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Delete, Qt.Key.Key_Backspace):
            self.exclude_button.click()
        elif event.key() == Qt.Key.Key_Escape:
            self._lasso([], adding=False)
        elif event.key() == Qt.Key.Key_Home:
            self._zoom_out()
        else:
            event.ignore()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._mark()

    def hideEvent(self, event: QHideEvent) -> None:
        super().hideEvent(event)
        self._marks.clear()

    def _lay_out(self) -> None:
        choices = row(QLabel("x"), self.across, QLabel("y"), self.upward)
        footer = row(self.status, self.regions)
        for line, wide in ((choices, self.across), (choices, self.upward), (footer, self.status)):
            line.setStretchFactor(wide, 1)
        footer.setStretchFactor(self.regions, 1)
        buttons = row(self.find_button, self.exclude_button, self.restore_button)
        layout = column(self, choices, self.figure, self.key, footer, buttons, margin=4)
        layout.setStretchFactor(self.figure, 1)

    @property
    def _is_editable(self) -> bool:
        return self._cloud is not None and self._source is self.workbench.sampler.samples

    def _check_source(self) -> None:
        """Show the samples under the areas or, without those, the ones that a model keeps."""
        samples, model = self.workbench.sampler.samples, self.workbench.runs.model
        kept = model.samples if model else None
        source = samples or kept
        if source is not self._source:
            self._source, self._cloud = source, None
            if samples:
                self._cloud = Cloud.of(samples)
            elif model and kept:
                self._cloud = Cloud.of_model(model)
            self._excluded = np.zeros(len(source.values) if source else 0, dtype=bool)
            self._memos = [Memo() for _ in self._memos]
            self.worker.cancel()
            self._lassoing.cancel()
            self.key.setText(class_key(self._cloud.legend if self._cloud else None))
            self._select(self._excluded)
        self.request()

    def _forget_exclusions(self) -> None:
        self._exclusions += 1
        self.request()

    def _show(self, plot: Plot) -> None:
        self._excluded = plot.excluded
        self.figure.set_plot(plot)
        self._describe()

    def _describe(self) -> None:
        count, left_out = np.count_nonzero(self.selected), np.count_nonzero(self._excluded)
        taken_back = np.count_nonzero(self.selected & self._excluded)
        if count:
            text = tr("{:,} marked on the map.").format(count)
        elif self._is_editable:
            text = tr("Drag round samples to select.")
        else:
            text = tr("The model's own samples.") if self._cloud else ""
        self.status.setText(text)
        self.find_button.setEnabled(bool(count))
        self.exclude_button.setEnabled(bool(count > taken_back))
        self.restore_button.setEnabled(bool(left_out))
        restorable = f"{taken_back or left_out:,}" if left_out else ""
        self.restore_button.setText(f"{tr('Restore')} {restorable}".strip())

    def _lasso(self, ring: list[tuple[float, float]], adding: bool) -> None:
        plot, before = self.figure.plot, self.selected & adding
        self._lassoing.cancel()
        if not ring:
            self._select(before)
        elif self._is_editable and plot and plot.plane.cloud is self._cloud:
            self._lassoing.submit(lambda progress: before | plot.plane.within(ring), self._select)

    def _select(self, selected: np.ndarray) -> None:
        self.selected = selected
        self._selections += 1
        self._mark()
        self.request()

    def _mark(self) -> None:
        samples, stack = self.workbench.sampler.samples, self.workbench.sampler.stack
        self._marks.clear()
        if samples and stack and self.isVisible() and self.selected.any():
            self._marks.show(samples.places[self.selected], stack.grid)

    def _find(self) -> None:
        samples, stack = self.workbench.sampler.samples, self.workbench.sampler.stack
        if samples and stack and self.selected.any():
            self._marks.zoom_to(samples.places[self.selected], stack.grid)

    def _exclude(self) -> None:
        self.workbench.sampler.exclude(self.selected)
        self._lasso([], adding=False)

    def _restore(self) -> None:
        """Take back the excluded samples in the selection or, if it has none, all of them."""
        if (self.selected & self._excluded).any():
            self.workbench.sampler.exclude(self.selected, excluded=False)
        else:
            self.workbench.areas.set_excluded_cells([])

    def _zoom_by(self, x: float, y: float, factor: float) -> None:
        self._zoom = zoomed(self._zoom, x, y, factor)
        self.request()

    def _zoom_out(self) -> None:
        self._zoom = WHOLE
        self.request()


def _likely_red_and_infrared(count: int) -> tuple[int, int]:
    """Return the positions of the two inputs to show first, among this many.

    They are the third and the fourth of a satellite's bands. A spectrometer's lie farther apart.
    """
    return (max(2, count // 8), max(3, count // 4)) if count > 3 else (0, min(1, count - 1))
