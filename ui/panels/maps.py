"""Which of the model's maps are on the canvas, their opacity, and their values at a click."""

from __future__ import annotations

from qgis.gui import QgsOpacityWidget
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtWidgets import QLabel, QListWidget, QListWidgetItem, QWidget

from ...algorithms.resources import tr
from ..live.layer import LiveLayer
from ..live.maps import title_of
from ..services import Services
from ..state.connections import Soon
from ..state.records import LiveMap
from .widgets import button, column, note, row


class MapsPanel(QWidget):
    def __init__(self, services: Services) -> None:
        super().__init__()
        self._services, self._workbench = services, services.workbench
        self._titles: dict[LiveMap, str] = {}
        self._hint, self._values = note(), note()
        self._values.setObjectName("clicked_values")
        self._values.setTextFormat(Qt.TextFormat.RichText)
        self.list = QListWidget()
        self.list.setObjectName("map_list")
        self.list.setUniformItemSizes(True)
        self._opacity = QgsOpacityWidget()
        self._opacity.setObjectName("map_opacity")
        self._identify = button(
            "identify_tool",
            "mActionIdentify",
            tr("Click the map to read the values there"),
            lambda: services.canvas.setMapTool(services.readout.tool),
            tr("Values at a click"),
        )
        services.readout.tool.setButton(self._identify)
        self._identify.setCheckable(True)
        self._save = button(
            "save_as_raster",
            "mActionFileSaveAs",
            tr("Write this map for the whole scene, at full resolution"),
            lambda: services.handoff.save_as_raster(list(self._titles)[self.list.currentRow()]),
            tr("Save as raster…"),
        )
        column(
            self,
            self._hint,
            self.list,
            row(QLabel(tr("Opacity")), self._opacity, wide=self._opacity),
            row(self._identify, None, self._save),
            self._values,
        )
        self._workbench.snapshot_changed.connect(self._list_maps)
        # Not at once: unticking a highlight would delete its entry in the middle of the click.
        self._relist = Soon(self, self._list_maps)
        self._workbench.shown_changed.connect(self._relist.request)
        self._workbench.shown_changed.connect(self._tick)
        services.readout.changed.connect(self._values.setText)
        self.list.itemChanged.connect(self._toggle)
        self.list.currentRowChanged.connect(self._show_current)
        self._opacity.opacityChanged.connect(self._fade)
        self._list_maps()
        self._tick()

    def select(self, live_map: LiveMap) -> None:
        if live_map in self._titles:
            self.list.setCurrentRow(list(self._titles).index(live_map))

    def _list_maps(self) -> None:
        scene = self._services.live.scene
        titles = scene.maps.titles if scene else {}
        lit = {m: title_of(m, titles) or "" for m in self._workbench.shown if m.values and titles}
        if titles:
            hint = tr("Ticked maps are layers, which follow the view and the timeline.")
        elif self._workbench.run:
            hint = tr("The model's rasters are not in the project.")
        else:
            hint = tr("Train or open a model, and its maps appear here.")
        self._hint.setText(hint)
        if titles | lit != self._titles:
            self._titles, current = titles | lit, self.list.currentRow()
            self.list.blockSignals(True)
            self.list.clear()
            self.list.addItems(self._titles.values())
            self.list.setCurrentRow(min(max(current, 0), len(self._titles) - 1))
            self._tick()

    def _tick(self) -> None:
        self.list.blockSignals(True)
        for position, live_map in enumerate(self._titles):
            shown = live_map in self._workbench.shown
            state = Qt.CheckState.Checked if shown else Qt.CheckState.Unchecked
            self.list.item(position).setCheckState(state)
        self.list.blockSignals(False)
        self._show_current()

    def _toggle(self, item: QListWidgetItem) -> None:
        self.list.setCurrentItem(item)
        live_map = list(self._titles)[self.list.row(item)]
        self._workbench.show(live_map, item.checkState() == Qt.CheckState.Checked)

    def _layer(self) -> LiveLayer | None:
        position = self.list.currentRow()
        return None if position < 0 else self._services.live.layer_of(list(self._titles)[position])

    def _show_current(self) -> None:
        layer = self._layer()
        self._opacity.setEnabled(layer is not None)
        self._opacity.blockSignals(True)
        self._opacity.setOpacity(layer.opacity() if layer else 1)
        self._opacity.blockSignals(False)
        self._save.setEnabled(self.list.currentRow() >= 0)
        self._identify.setEnabled(bool(self._titles))

    def _fade(self, opacity: float) -> None:
        if layer := self._layer():
            layer.setOpacity(opacity)
            layer.triggerRepaint()
            self._workbench.project.setDirty(True)
