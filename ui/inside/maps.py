"""Which maps are on the canvas, their opacity, and their values at a click."""

from __future__ import annotations

from qgis.gui import QgsOpacityWidget
from qgis.PyQt.QtCore import QSignalBlocker, Qt
from qgis.PyQt.QtWidgets import QLabel, QTreeWidget, QTreeWidgetItem, QWidget

from ...algorithms.resources import tr
from ...core.views.live_maps import LiveMap, MapKind, title_of
from ..live.input_scenes import derived_maps
from ..live.layer import LiveLayer
from ..services import Services
from ..state.lifetime import Soon
from ..widgets.basics import button, check_state, column, note, row, tip

_GROUPS = {
    MapKind.OUTPUT: "Output nodes",
    MapKind.HIDDEN: "Hidden nodes",
    MapKind.COPIED: "Nodes of the simple copy",
    MapKind.INPUT: "Derived inputs",
}


class MapsPanel(QWidget):
    def __init__(self, services: Services) -> None:
        super().__init__()
        self._services, self._workbench = services, services.workbench
        self._titles: dict[LiveMap, str] = {}
        self._items: dict[LiveMap, QTreeWidgetItem] = {}
        self._hint, self._values = note(), note(name="clicked_values")
        self._values.setTextFormat(Qt.TextFormat.RichText)
        self.list = QTreeWidget(objectName="map_list", headerHidden=True, uniformRowHeights=True)
        self.list.setIndentation(14)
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
        column(
            self,
            self._hint,
            self.list,
            row(QLabel(tr("Opacity")), self._opacity, wide=self._opacity),
            row(self._identify, None),
            self._values,
        )
        self._workbench.runs.snapshot_changed.connect(self._list_maps)
        self._workbench.sampler.changed.connect(self._list_maps)
        services.live.captions.changed.connect(self._list_maps)
        # Not at once: unticking a highlight would delete its entry in the middle of the click.
        self._relist = Soon(self, self._list_maps)
        self._workbench.maps.changed.connect(self._relist.request)
        self._workbench.maps.changed.connect(self._tick)
        services.readout.changed.connect(self._values.setText)
        self.list.itemChanged.connect(self._toggle)
        self.list.currentItemChanged.connect(self._show_current)
        self._opacity.opacityChanged.connect(self._fade)
        self._list_maps()
        self._tick()

    def select(self, live_map: LiveMap | None) -> None:
        if live_map in self._items:
            self.list.setCurrentItem(self._items[live_map])

    def _list_maps(self) -> None:
        workbench, scene = self._workbench, self._services.live.scene
        titles = scene.maps.titles if scene else {}
        lit = {m: title_of(m, titles) or "" for m in workbench.maps.shown if m.values and titles}
        if titles:
            hint = tr("Ticked maps are layers, which follow the view and the timeline.")
        elif workbench.runs.current:
            hint = tr("The model's rasters are not in the project.")
        else:
            hint = tr("Train or open a model, and its maps appear here.")
        self._hint.setText(hint)
        captions = self._services.live.captions.texts
        captioned = {
            m: f"{titles[m]}: {text}" for m, text in captions.items() if text and m in titles
        }
        plain = {entry: title for entry, title in titles.items() if entry not in captioned}
        derived = {entry: entry.name for entry in derived_maps(workbench)}
        if (listed := plain | captioned | lit | derived) != self._titles:
            self._fill(listed)

    def _fill(self, titles: dict[LiveMap, str]) -> None:
        current = self._current()
        opened = {it.parent().text(0) for it in self._items.values() if _is_in_open_group(it)}
        self._titles, self._items, groups = titles, {}, {"": self.list.invisibleRootItem()}
        with QSignalBlocker(self.list):
            self.list.clear()
            for live_map in sorted(titles, key=lambda entry: bool(_group_of(entry))):
                group = _group_of(live_map)
                if group not in groups:
                    groups[group] = QTreeWidgetItem(self.list, [group])
                self._items[live_map] = QTreeWidgetItem(groups[group], [titles[live_map]])
                self._items[live_map].setToolTip(0, tip(titles[live_map]))
            for group in opened & set(groups):
                groups[group].setExpanded(True)
            self.select(current if current in titles else next(iter(self._items), None))
        self._tick()

    def _tick(self) -> None:
        with QSignalBlocker(self.list):
            for live_map, item in self._items.items():
                item.setCheckState(0, check_state(live_map in self._workbench.maps.shown))
        self._show_current()

    def _toggle(self, item: QTreeWidgetItem) -> None:
        self.list.setCurrentItem(item)
        if live_map := self._current():
            self._workbench.maps.show(live_map, item.checkState(0) == Qt.CheckState.Checked)

    def _current(self) -> LiveMap | None:
        current = self.list.currentItem()
        return next((entry for entry, item in self._items.items() if item is current), None)

    def _layer(self) -> LiveLayer | None:
        current = self._current()
        return self._services.live.layer_of(current) if current else None

    def _show_current(self) -> None:
        layer = self._layer()
        self._opacity.setEnabled(layer is not None)
        with QSignalBlocker(self._opacity):
            self._opacity.setOpacity(layer.opacity() if layer else 1)
        self._identify.setEnabled(self._services.live.scene is not None)

    def _fade(self, opacity: float) -> None:
        if layer := self._layer():
            layer.setOpacity(opacity)
            layer.triggerRepaint()
            self._workbench.project.setDirty(True)


def _group_of(live_map: LiveMap) -> str:
    is_probability = (live_map.kind, live_map.name) == (MapKind.PRODUCT, "probabilities")
    return tr("Class probabilities" if is_probability else _GROUPS.get(live_map.kind, ""))


def _is_in_open_group(item: QTreeWidgetItem) -> bool:
    return item.parent() is not None and item.parent().isExpanded()
