"""The classes' spectral signatures in the bands' own units, and the pairs that overlap."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from qgis.PyQt.QtCore import QLineF, QPointF, QRectF, QSignalBlocker, QSizeF, Qt
from qgis.PyQt.QtGui import QColor, QImage, QPainter, QPaintEvent, QPen, QPolygonF
from qgis.PyQt.QtWidgets import QListWidget, QWidget

from ...algorithms.resources import tr
from ...core.advice.exploration import Exploration, Signature
from ...core.base.parallel import SINGLE_THREADED_BLAS
from ...core.base.progress import Progress
from ...core.base.wording import percent
from ...core.figures.feature_plane import Axis
from ...core.rasters.bands import Band, band_groups, telling_names
from ...core.samples.exclusions import used_samples
from ..state.workbench import Workbench
from ..state.worker import Worker
from ..widgets.basics import column, small_text
from ..widgets.lazy_view import Choices, LazyView
from ..widgets.painting import (
    class_key,
    draw_advice,
    draw_axes,
    faded,
    key_label,
    label_width,
    points_in,
    small_font,
)

_MOST_PAIRS, _MOST_WITH_BARS = 20, 14


class SignaturePlot(QWidget):
    """Each class's mean, with one standard deviation on either side."""

    def __init__(self) -> None:
        super().__init__()
        self.setFont(small_font(self))
        self.setMinimumHeight(120)
        self.setToolTip(tr("Each class's mean, with one standard deviation on either side"))
        self._worker, self._picture = Worker(self), QImage()
        self.show_signatures([], [])

    def show_signatures(
        self, labels: Sequence[str], signatures: Sequence[Signature], advice: str = ""
    ) -> None:
        self.labels, self.signatures, self.advice = labels, signatures, advice
        lines = np.array([signature.lines for signature in signatures] or [np.zeros(1)])
        self._axis = Axis.spanning(Band(""), lines)
        self._draw_curves()
        self.update()

    def resizeEvent(self, event: object) -> None:
        self._draw_curves()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), self.palette().base())
            if not self.signatures:
                return draw_advice(painter, self, self.advice)
            across = [((at + 0.5) / len(self.labels), it) for at, it in enumerate(self.labels)]
            draw_axes(painter, self, self._area(), across, self._axis.ticks())
            painter.drawImage(self._area(), self._picture)

    def _area(self) -> QRectF:
        left, below = label_width(self, self._axis.ticks()), self.fontMetrics().height() + 4
        return QRectF(self.rect()).adjusted(left, 8, -6, -below)

    def _draw_curves(self) -> None:
        """Draw them on a thread, since 50 classes in 200 bands would stall each repaint."""
        self._worker.cancel()
        if self.signatures:
            shown = self.signatures, self._axis, self._area().size(), self.devicePixelRatioF()
            self._worker.submit(lambda progress: _picture_of(*shown), self._take)

    def _take(self, picture: QImage) -> None:
        self._picture = picture
        self.update()


class SignatureView(LazyView):
    def __init__(self, workbench: Workbench) -> None:
        super().__init__(workbench)
        self.bands = Choices(tr("The bands to show"))
        self.figure, self.key = SignaturePlot(), key_label()
        self.pairs = small_text(QListWidget(objectName="confused_pairs"))
        self.pairs.setFixedHeight(4 * self.fontMetrics().height() + 8)
        self.pairs.setToolTip(tr("Click a pair to see only those two classes."))
        self.pairs.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._found: Exploration | None = None
        self._pairs: list[tuple[int, int]] = []
        layout = column(self, self.bands, self.figure, self.key, self.pairs, margin=4)
        layout.setStretchFactor(self.figure, 1)
        self.bands.activated.connect(self._draw)
        self.pairs.currentRowChanged.connect(self._draw)
        self.connections.add(workbench.sampler.fingerprint_changed, self.request)

    def refresh(self) -> None:
        samples, excluded = self.workbench.sampler.samples, self.workbench.areas.excluded_cells
        if samples is None or not samples.class_count:
            self.worker.cancel()
            return self._take(None)

        def explore(progress: Progress) -> Exploration:
            with SINGLE_THREADED_BLAS:
                return Exploration(used_samples(samples, excluded), progress, separability=False)

        self.worker.submit(explore, self._take, lambda trouble: self._take(None))

    def _take(self, found: Exploration | None) -> None:
        self._found, self._pairs = found, found.confusable_pairs()[:_MOST_PAIRS] if found else []
        with QSignalBlocker(self.pairs):
            self.pairs.clear()
            if found:
                verdict = tr("Likely to be confused:") if self._pairs else tr("No pair overlaps.")
                text, names = tr("{} and {}: {} mixed up"), found.legend.names
                self.pairs.addItem(f"{tr('All classes.')} {verdict}")
                for first, second in self._pairs:
                    share = percent(found.confusion[first, second], 0)
                    self.pairs.addItem(text.format(names[first], names[second], share))
                self.pairs.setCurrentRow(0)
        self.bands.offer(list(band_groups(found.samples.bands)) if found else [])
        self.bands.setVisible(self.bands.count() > 1)
        self.pairs.setVisible(found is not None)
        self.key.setText("")
        self._draw()

    def _draw(self) -> None:
        found, row = self._found, self.pairs.currentRow()
        if found is None or not self.bands.count():
            advice = tr("Draw areas of classes on rasters of values to see their signatures.")
            return self.figure.show_signatures([], [], advice)
        bands = band_groups(found.samples.bands)[self.bands.currentText()]
        classes = self._pairs[row - 1] if row > 0 else range(len(found.legend))
        self.key.setText(class_key(found.legend.subset(classes)))
        self.figure.show_signatures(telling_names(bands), found.signatures(classes, bands))


def _picture_of(
    signatures: Sequence[Signature], axis: Axis, size: QSizeF, density: float
) -> QImage:
    picture = QImage((size * density).toSize(), QImage.Format.Format_ARGB32_Premultiplied)
    picture.setDevicePixelRatio(density)
    picture.fill(0)
    area, classes, count = QRectF(QPointF(), size), len(signatures), len(signatures[0].means)
    # Side by side within a band, so that no class's bar hides another's.
    shifts = ((np.arange(classes) + 0.5) / classes - 0.5) * 0.4
    places = (np.arange(count) + 0.5 + shifts[:, None]) / count
    curves = [
        (it.entry.colour, [points_in(area, x, y) for y in axis.positions(it.lines)])
        for it, x in zip(signatures, places)
    ]
    with QPainter(picture) as painter:
        # Smoothed, a ribbon's pieces would show seams. Qt takes 0.1 s to join those of one line.
        for colour, (low, _, high) in curves:
            _draw_spread(painter, colour, low, high, min(0.5 / classes, 0.22))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for colour, (_, middle, _) in curves:
            painter.setPen(QPen(QColor(colour), 1.8))
            painter.drawLines(list(map(QLineF, middle, list(middle)[1:])))
            if count <= _MOST_WITH_BARS:
                painter.setPen(QPen(QColor(colour), 6, cap=Qt.PenCapStyle.RoundCap))
                painter.drawPoints(middle)
    return picture


def _draw_spread(
    painter: QPainter, colour: str, low: QPolygonF, high: QPolygonF, opacity: float
) -> None:
    """Draw a bar at each of a few bands, or else a ribbon of this opacity."""
    if len(low) > _MOST_WITH_BARS:
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(faded(colour, opacity))
        # As one polygon, a jagged ribbon would take long, and no other Python runs meanwhile.
        for at in range(1, len(low)):
            painter.drawConvexPolygon(low[at - 1], low[at], high[at], high[at - 1])
    else:
        painter.setPen(QPen(faded(colour, 0.55), 4, cap=Qt.PenCapStyle.FlatCap))
        for bottom, top in zip(low, high):
            painter.drawLine(bottom, top)
