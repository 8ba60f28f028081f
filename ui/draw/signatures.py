"""The classes' spectral signatures in the bands' own units, and the pairs that overlap."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from qgis.PyQt.QtCore import QPointF, QRectF, Qt
from qgis.PyQt.QtGui import QColor, QPainter, QPaintEvent, QPen, QPolygonF
from qgis.PyQt.QtWidgets import QListWidget, QWidget

from ...algorithms.resources import tr
from ...core.advice.exploration import Exploration
from ...core.base.progress import Progress
from ...core.base.wording import percent
from ...core.figures.feature_plane import Axis
from ...core.rasters.bands import Band, Kind
from ...core.samples.exclusions import used_samples
from ...core.targets.legend import MapClass
from ..state.workbench import Workbench
from ..widgets.basics import column, small_text
from ..widgets.lazy_view import Choices, LazyView
from ..widgets.painting import (
    class_key,
    draw_advice,
    draw_axes,
    faded,
    key_label,
    label_width,
    point_at,
    small_font,
)

_MOST_PAIRS, _MOST_WITH_BARS = 20, 14


class Signature(NamedTuple):
    entry: MapClass
    means: np.ndarray
    deviations: np.ndarray


class SignaturePlot(QWidget):
    """Each class's mean, with one standard deviation on either side."""

    def __init__(self) -> None:
        super().__init__()
        self.setFont(small_font(self))
        self.setMinimumHeight(120)
        self.setToolTip(tr("Each class's mean, with one standard deviation on either side"))
        self.show_signatures([], [])

    def show_signatures(
        self, labels: Sequence[str], signatures: Sequence[Signature], advice: str = ""
    ) -> None:
        self.labels, self.signatures, self.advice = labels, signatures, advice
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), self.palette().base())
            if not self.signatures:
                return draw_advice(painter, self, self.advice)
            ends = [it.means + side * it.deviations for it in self.signatures for side in (-1, 1)]
            axis, count = Axis.spanning(Band(""), np.array(ends)), len(self.labels)
            ticks, places = axis.ticks(), (np.arange(count) + 0.5) / count
            below = self.fontMetrics().height() + 4
            area = QRectF(self.rect()).adjusted(label_width(self, ticks), 8, -6, -below)
            draw_axes(painter, self, area, list(zip(places.tolist(), self.labels)), ticks)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            classes = len(self.signatures)
            # Side by side within a band, so that no class's bar hides another's.
            shifts = ((np.arange(classes) + 0.5) / classes - 0.5) * 0.4 / count
            curves = [
                (it.entry.colour, _curves(area, axis, places + shift, it))
                for it, shift in zip(self.signatures, shifts)
            ]
            for colour, (low, _, high) in curves:
                _draw_spread(painter, colour, low, high, min(0.5 / classes, 0.22))
            for colour, (_, middle, _) in curves:
                painter.setPen(QPen(QColor(colour), 1.8))
                painter.drawPolyline(QPolygonF(middle))
                if count <= _MOST_WITH_BARS:
                    painter.setPen(QPen(QColor(colour), 6, cap=Qt.PenCapStyle.RoundCap))
                    painter.drawPoints(QPolygonF(middle))


class SignatureView(LazyView):
    def __init__(self, workbench: Workbench) -> None:
        super().__init__(workbench)
        self.bands, self.figure, self.key = (
            Choices(tr("The bands to show")),
            SignaturePlot(),
            key_label(),
        )
        self.pairs = small_text(QListWidget(objectName="confused_pairs"))
        self.pairs.setFixedHeight(4 * self.fontMetrics().height() + 8)
        self.pairs.setToolTip(tr("Click a pair to see only those two classes."))
        self.pairs.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._found: Exploration | None = None
        self._pairs: list[tuple[int, int]] = []
        column(self, self.bands, self.figure, self.key, self.pairs, margin=4).setStretchFactor(
            self.figure, 1
        )
        self.bands.activated.connect(self._draw)
        self.pairs.currentRowChanged.connect(self._draw)
        self.connections.add(workbench.sampler.fingerprint_changed, self.request)

    def refresh(self) -> None:
        samples, excluded = self.workbench.sampler.samples, self.workbench.areas.excluded_cells
        if samples is None or not samples.class_count:
            self.worker.cancel()
            return self._take(None)

        def explore(progress: Progress) -> Exploration | None:
            used = used_samples(samples, excluded)
            return Exploration(used.without_empty_classes(), progress) if len(used) else None

        self.worker.submit(explore, self._take, lambda trouble: self._take(None))

    def _take(self, found: Exploration | None) -> None:
        self._found, self._pairs = found, found.confusable_pairs()[:_MOST_PAIRS] if found else []
        self.pairs.blockSignals(True)
        self.pairs.clear()
        if found:
            opening = (
                "All classes. Likely to be confused:"
                if self._pairs
                else "All classes. No pair overlaps."
            )
            text, names = tr("{} and {}: {} mixed up"), found.legend.names
            self.pairs.addItem(tr(opening))
            for first, second in self._pairs:
                share = percent(found.confusion[first, second], 0)
                self.pairs.addItem(text.format(names[first], names[second], share))
            self.pairs.setCurrentRow(0)
        self.pairs.blockSignals(False)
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
        columns = [found.names.index(band.name) for band in bands]
        means, deviations = found.in_units(found.means), found.deviations_in_units
        classes = self._pairs[row - 1] if row > 0 else range(len(found.legend))
        self.key.setText(class_key(found.legend.subset(classes)))
        self.figure.show_signatures(
            _short_names(bands),
            [
                Signature(found.legend.classes[at], means[at, columns], deviations[at, columns])
                for at in classes
            ],
        )


def band_groups(bands: Sequence[Band]) -> dict[str, list[Band]]:
    """Return bands that can share an axis: those of one raster, or of rasters that are numbered."""
    groups: dict[str, list[Band]] = {}
    for band in bands:
        if band.kind is Kind.CONTINUOUS:
            key = (band.layer or band.label) if band.label else re.sub(r"\d+[aA]?", "#", band.layer)
            groups.setdefault(key, []).append(band)
    return {_group_title(members): members for members in groups.values()}


def _group_title(bands: Sequence[Band]) -> str:
    first, last = bands[0], bands[-1]
    return (
        (first.layer or first.label)
        if first.layer == last.layer
        else f"{first.layer} … {last.layer}"
    )


def _short_names(bands: Sequence[Band]) -> list[str]:
    """Return the bands' names without the words that all of them share."""
    words = [re.split(r"[\s_]+", band.name) for band in bands]
    shared = set(words[0]).intersection(*words) if words[1:] else set()
    return [
        " ".join(it for it in own if it not in shared) or band.name
        for own, band in zip(words, bands)
    ]


def _curves(
    area: QRectF, axis: Axis, places: np.ndarray, signature: Signature
) -> list[list[QPointF]]:
    """Return the points one deviation below the means, on them, and one above."""
    heights = (axis.positions(signature.means + side * signature.deviations) for side in (-1, 0, 1))
    return [[point_at(area, x, y) for x, y in zip(places, own)] for own in heights]


def _draw_spread(
    painter: QPainter, colour: str, low: list[QPointF], high: list[QPointF], opacity: float
) -> None:
    """Draw a bar at each of a few bands, or else a ribbon of this opacity."""
    if len(low) > _MOST_WITH_BARS:
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(faded(colour, opacity))
        painter.drawPolygon(QPolygonF([*low, *high[::-1]]))
    else:
        painter.setPen(QPen(faded(colour, 0.55), 4, cap=Qt.PenCapStyle.FlatCap))
        for bottom, top in zip(low, high):
            painter.drawLine(bottom, top)
