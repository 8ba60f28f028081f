"""The list of clusters, and the controls that name, colour and merge them."""

from __future__ import annotations

from typing import Callable

from qgis.core import QgsMapLayerProxyModel
from qgis.gui import QgsColorButton, QgsMapCanvas, QgsMapMouseEvent, QgsMapTool
from qgis.PyQt.QtCore import (
    QEvent,
    QItemSelectionModel,
    QObject,
    QSignalBlocker,
    QStringListModel,
    Qt,
)
from qgis.PyQt.QtGui import QColor, QHideEvent, QKeyEvent, QKeySequence, QShowEvent
from qgis.PyQt.QtWidgets import (
    QApplication,
    QCompleter,
    QHeaderView,
    QLayout,
    QLineEdit,
    QTreeWidget,
    QTreeWidgetItem,
    QWidget,
)

from ...algorithms.resources import tr
from ...core.base.wording import counted, percent
from ..services import Services
from ..state.class_list import likely_class_field
from ..state.lifetime import lend_tool, watch_events
from ..widgets.basics import button, column, note, row, swatch, tip, yielding
from ..widgets.job_view import JobView
from ..widgets.layer_boxes import LayerBox, field_box
from ..widgets.painting import RIGHT
from .naming import ClusterNaming

_NUMBER, _CLASS, _CODE, _SHARE = range(4)
_ADDING = Qt.KeyboardModifier.ShiftModifier | Qt.KeyboardModifier.ControlModifier


class _PickTool(QgsMapTool):
    """Picks a cluster. `QgsMapToolEmitPoint` does not tell whether Shift was held."""

    def __init__(self, canvas: QgsMapCanvas, naming: ClusterNaming) -> None:
        super().__init__(canvas)
        self._naming = naming
        self.setCursor(Qt.CursorShape.PointingHandCursor)

    def canvasReleaseEvent(self, event: QgsMapMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self._naming.pick(event.mapPoint(), add=bool(event.modifiers() & _ADDING))


class ClusterList(QTreeWidget):
    def __init__(self, naming: ClusterNaming) -> None:
        super().__init__(objectName="cluster_list", rootIsDecorated=False, uniformRowHeights=True)
        self._naming = naming
        yielding(self, lines=5)
        self.setSelectionMode(QTreeWidget.SelectionMode.ExtendedSelection)
        self.setHeaderLabels([tr("Cluster"), tr("Class"), tr("Code"), tr("Share")])
        self.headerItem().setToolTip(_CODE, tip(tr("What the saved map's cells hold.")))
        self.headerItem().setToolTip(_SHARE, tip(tr("Of the scene, in a random sample of cells.")))
        self.header().setStretchLastSection(False)
        self.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.header().setSectionResizeMode(_CLASS, QHeaderView.ResizeMode.Stretch)
        self.itemSelectionChanged.connect(self._select)
        naming.changed.connect(self._fill)
        naming.picked.connect(self._scroll)

    def _select(self) -> None:
        self._naming.select(map(self.indexOfTopLevelItem, self.selectedItems()))

    def _scroll(self) -> None:
        for item in self.selectedItems()[-1:]:
            self.setCurrentItem(item, 0, QItemSelectionModel.SelectionFlag.NoUpdate)
            self.scrollToItem(item)

    def _fill(self) -> None:
        naming, clusters = self._naming, self._naming.clusters
        names, shares = clusters.names if clusters else (), naming.survey.shares
        with QSignalBlocker(self):
            if self.topLevelItemCount() != len(names):
                self.clear()
                self.addTopLevelItems([_new_row(cluster) for cluster in range(len(names))])
            for cluster, entry in enumerate(names):
                item = self.topLevelItem(cluster)
                item.setText(_SHARE, percent(shares[cluster]) if shares else "")
                item.setSelected(cluster in naming.selected)
                if item.data(_NUMBER, Qt.ItemDataRole.UserRole) != repr(entry):
                    item.setData(_NUMBER, Qt.ItemDataRole.UserRole, repr(entry))
                    item.setIcon(_NUMBER, swatch(entry.colour))
                    item.setText(_CLASS, entry.name)
                    font, is_named = self.font(), bool(clusters and clusters.is_named(entry))
                    item.setText(_CODE, str(entry.code) if is_named else "")
                    font.setItalic(not is_named)
                    item.setFont(_CLASS, font)


class NamingPanel(QWidget):
    def __init__(self, services: Services, naming: ClusterNaming) -> None:
        super().__init__()
        self._naming, self._canvas = naming, services.canvas
        self._results = services.workbench.results
        self._tool, self._hint = _PickTool(services.canvas, naming), note(name="naming_hint")
        self.list, self._known = ClusterList(naming), QStringListModel(self)
        self._shown: object = None  # the clusters and the name that the field was filled from
        column(
            self,
            self._hint,
            self._tool_row(services),
            self.list,
            self._name_row(),
            self._reference_row(),
            JobView(naming.job, "naming"),
            margin=2,
        ).setStretchFactor(self.list, 1)
        for watched in (self.list, self._name, self._canvas):
            watch_events(self, watched)
        lend_tool(self, self._tool)
        self.list.clicked.connect(self._focus_name)
        naming.picked.connect(self._focus_name)
        naming.changed.connect(self._refresh)
        self._refresh()

    def showEvent(self, event: QShowEvent) -> None:
        if not event.spontaneous():
            self._canvas.setMapTool(self._tool)

    def hideEvent(self, event: QHideEvent) -> None:
        if not event.spontaneous():
            self._canvas.unsetMapTool(self._tool)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Take undo and redo, unless they are for QGIS or for typed text. Arrows go to the list."""
        if event.type() not in (QEvent.Type.KeyPress, QEvent.Type.ShortcutOverride):
            return False
        if watched is self._name and event.key() in (Qt.Key.Key_Up, Qt.Key.Key_Down):
            QApplication.sendEvent(self.list, event)
            self._name.selectAll()
            return True
        is_away = watched is self._canvas and self._canvas.mapTool() is not self._tool
        action = None if is_away or self._name.isModified() else self._key_action(event)
        if action:
            event.accept()
        if action and event.type() == QEvent.Type.KeyPress:
            action()
        return action is not None

    def _key_action(self, event: QKeyEvent) -> Callable[[], None] | None:
        if event.matches(QKeySequence.StandardKey.Undo):
            return self._naming.undo
        is_control = event.modifiers() == Qt.KeyboardModifier.ControlModifier
        is_y = is_control and event.key() == Qt.Key.Key_Y
        is_redo = is_y or event.matches(QKeySequence.StandardKey.Redo)
        return self._naming.redo if is_redo else None

    def _tool_row(self, services: Services) -> QLayout:
        naming, why = self._naming, tr("Click the map to select a cluster. Shift adds others.")
        pick = button("pick_cluster", "mActionSelect", why, self._use_tool, tr("Pick"))
        pick.setCheckable(True)
        self._tool.setButton(pick)
        why = tr("Light up the selected clusters")
        light = button("light_clusters", "", why, None, tr("Light up"))
        light.setCheckable(True)
        light.toggled.connect(naming.highlight)
        why, toggle = tr("Hide or show the map, to see the image"), services.arranger.toggle_maps
        hide = button("hide_clusters", "mActionShowAllLayers", why, toggle, tr("Hide map"))
        history = naming.history
        undo = button("undo_naming", "mActionUndo", tr("Undo (Ctrl+Z)"), naming.undo)
        redo = button("redo_naming", "mActionRedo", tr("Redo (Ctrl+Y)"), naming.redo)
        for step, signal in ((undo, history.canUndoChanged), (redo, history.canRedoChanged)):
            step.setEnabled(False)
            signal.connect(step.setEnabled)
        return row(pick, light, hide, None, undo, redo)

    def _name_row(self) -> QLayout:
        self._name = QLineEdit(objectName="cluster_name")
        self._name.setPlaceholderText(tr("Type a name, and press Enter"))
        why = "Clusters of one name are merged. An empty name takes them out of their class."
        self._name.setToolTip(tip(tr(why)))
        completer = QCompleter(self._known, self._name)
        completer.setCaseSensitivity(Qt.CaseSensitivity.CaseInsensitive)
        self._name.setCompleter(completer)
        self._name.returnPressed.connect(self._take_name)
        self._colour = QgsColorButton(self, tr("The class's colour"))
        self._colour.setObjectName("cluster_colour")
        self._colour.setFixedSize(48, self._name.sizeHint().height())
        self._colour.colorChanged.connect(lambda colour: self._naming.recolour(colour.name()))
        why = tr("Make one class of the selected clusters")
        self._merge = button("merge_clusters", "", why, self._naming.merge, tr("Merge"))
        return row(self._name, self._colour, self._merge, wide=self._name)

    def _reference_row(self) -> QLayout:
        self._chosen_id = ""
        self._layers = LayerBox(
            "naming_layer",
            QgsMapLayerProxyModel.Filter.HasGeometry,
            tr("Reference areas…"),
            lambda: self._chosen_id or self._results.ids.naming_areas,
        )
        self._fields = field_box("naming_field")
        why = tr("Give each cluster the commonest label of the areas in it")
        self._from_areas = button("name_from_areas", "", why, self._name_after, tr("Name all"))
        self._layers.activated.connect(lambda _: setattr(self, "_chosen_id", self._layers.layer_id))
        self._layers.layerChanged.connect(self._offer_fields)
        self._offer_fields()
        return row(self._layers, self._fields, self._from_areas, wide=self._layers)

    def _offer_fields(self) -> None:
        layer = self._layers.currentLayer()
        self._fields.setLayer(layer)
        self._fields.setField(likely_class_field(layer) if layer else "")
        self._fields.setVisible(layer is not None)
        self._from_areas.setEnabled(layer is not None)

    def _use_tool(self) -> None:
        self._canvas.setMapTool(self._tool)
        self._tool.button().setChecked(True)

    def _name_after(self) -> None:
        self._naming.name_after(self._layers.currentLayer(), self._fields.currentField())

    def _take_name(self) -> None:
        if self._name.text() or self._name.isModified():
            self._name.setModified(False)
            self._naming.name(self._name.text())
        self._name.selectAll()

    def _focus_name(self) -> None:
        self._name.activateWindow()
        self._name.setFocus()
        self._name.selectAll()

    def _refresh(self) -> None:
        naming, clusters = self._naming, self._naming.clusters
        if clusters is None:
            return
        named = list(filter(clusters.is_named, clusters.names))
        chosen = list(dict.fromkeys(clusters.names[it] for it in sorted(naming.selected)))
        self._hint.setText(_hint(len(named), len(clusters.names), len(set(named))))
        self._known.setStringList(sorted({entry.name for entry in named}))
        name = chosen[0].name if len(chosen) == 1 and chosen[0] in named else ""
        if self._shown != (naming.selected, name):
            self._shown = naming.selected, name
            self._name.setText(name)
        with QSignalBlocker(self._colour):
            self._colour.setColor(QColor(chosen[0].colour if chosen else "gray"))
        for widget in (self._name, self._colour):
            widget.setEnabled(bool(chosen))
        self._merge.setEnabled(len(chosen) > 1)


def _hint(named: int, clusters: int, classes: int) -> str:
    if not named:
        return tr("Click a cluster on the map, and type its name.")
    made = counted(classes, "class", "classes")
    return tr("{} of {} clusters are named, as {}.").format(named, clusters, made)


def _new_row(cluster: int) -> QTreeWidgetItem:
    item = QTreeWidgetItem([str(cluster + 1)])
    for section in (_CODE, _SHARE):
        item.setTextAlignment(section, RIGHT)
    return item
