"""Which of the project's rasters are inputs, of which kind, and in which dataspace."""

from __future__ import annotations

import re

from qgis.core import QgsRasterLayer
from qgis.PyQt.QtCore import QModelIndex, Qt
from qgis.PyQt.QtWidgets import (
    QComboBox,
    QHeaderView,
    QTreeWidget,
    QTreeWidgetItem,
    QWidget,
)

from ...algorithms.resources import tr
from ...core.base.wording import counted
from ...core.rasters.bands import Kind
from ..state.connections import Connections, Soon
from ..state.project_layers import likely_inputs, likely_kind, raster_layers
from ..state.records import Input
from ..state.workbench import Workbench
from .widgets import column, note, tip

_KINDS = {Kind.CONTINUOUS: "Values", Kind.CATEGORICAL: "Categories", Kind.ANGLE: "Angles"}
_ID = Qt.ItemDataRole.UserRole


class InputsPanel(QWidget):
    def __init__(self, workbench: Workbench) -> None:
        super().__init__()
        self._workbench = workbench
        self.tree = QTreeWidget()
        self.tree.setObjectName("input_list")
        self.tree.setRootIsDecorated(False)
        self.tree.setEditTriggers(QTreeWidget.EditTrigger.NoEditTriggers)
        self.tree.setHeaderLabels([tr("Raster"), tr("Holds"), tr("Dataspace")])
        hint = tr("Rasters with the same name here form a group for the dataspaces method.")
        self.tree.headerItem().setToolTip(2, tip(hint))
        header = self.tree.header()
        header.setStretchLastSection(False)
        header.setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        for section in (1, 2):
            header.resizeSection(section, self.fontMetrics().horizontalAdvance("Categories") + 32)
        self._summary = note()
        column(self, self.tree, self._summary)

        self._rebuild = Soon(self, self._fill)
        self._offer = Soon(self, self.tick_likely)
        self._project, project = Connections(), workbench.project
        self._project.add(project.layersAdded, self._offer.request)
        for signal in (
            project.layersAdded,
            project.layersRemoved,
            project.layerTreeRoot().nameChanged,
        ):
            self._project.add(signal, self._rebuild.request)
        workbench.inputs_changed.connect(self._follow)
        workbench.samples_changed.connect(self._summarise)
        self.tree.itemChanged.connect(self._take)
        self.tree.clicked.connect(self._edit)
        self._fill()

    def tick_likely(self) -> None:
        """So that a newcomer with an image open can start to draw at once."""
        workbench = self._workbench
        if self.parentWidget().isVisible() and not workbench.inputs and not workbench.runs:
            workbench.set_inputs(likely_inputs(workbench.project))

    def shut_down(self) -> None:
        self._project.clear()
        self._rebuild.stop()
        self._offer.stop()

    def _follow(self) -> None:
        if set(self._ticked()) != set(self._workbench.inputs):
            self._rebuild.request()

    def _fill(self) -> None:
        inputs = {entry.layer_id: entry for entry in self._workbench.inputs}
        self.tree.blockSignals(True)
        self.tree.clear()
        for layer in raster_layers(self._workbench.project):
            self._add_row(layer, inputs.get(layer.id()))
        self.tree.blockSignals(False)
        self._summarise()

    def _add_row(self, layer: QgsRasterLayer, entry: Input | None) -> None:
        item = QTreeWidgetItem(self.tree, [layer.name(), "", entry.dataspace if entry else ""])
        item.setData(0, _ID, layer.id())
        item.setFlags(item.flags() | Qt.ItemFlag.ItemIsEditable)
        item.setCheckState(0, Qt.CheckState.Checked if entry else Qt.CheckState.Unchecked)
        item.setToolTip(0, tip(f"{layer.name()}: {counted(layer.bandCount(), 'band')}"))
        item.setToolTip(2, tip(tr("Click to name a group, such as “spectral” or “terrain”.")))
        kinds = QComboBox()
        kinds.addItems(map(tr, _KINDS.values()))
        kinds.setToolTip(tip(tr("Categories are such as geology, and angles such as aspect.")))
        kinds.setCurrentIndex(list(_KINDS).index(entry.kind if entry else likely_kind(layer)))
        kinds.currentIndexChanged.connect(self._take)
        self.tree.setItemWidget(item, 1, kinds)

    def _edit(self, index: QModelIndex) -> None:
        if index.column() == 2:
            self.tree.editItem(self.tree.topLevelItem(index.row()), 2)

    def _ticked(self) -> list[Input]:
        items = map(self.tree.topLevelItem, range(self.tree.topLevelItemCount()))
        return [
            Input(
                item.data(0, _ID),
                list(_KINDS)[self.tree.itemWidget(item, 1).currentIndex()],
                " ".join(re.sub("[;=]", " ", item.text(2)).split()),
            )
            for item in items
            if item.checkState(0) == Qt.CheckState.Checked
        ]

    def _take(self, *changed: object) -> None:
        """In the order of ticking, since the first raster gives the grid."""
        workbench = self._workbench
        order = dict.fromkeys(workbench.input_ids)
        ticked = order | {entry.layer_id: entry for entry in self._ticked()}
        workbench.set_inputs(
            e for e in ticked.values() if e and workbench.project.mapLayer(e.layer_id)
        )

    def _summarise(self) -> None:
        stack = self._workbench.stack
        if stack is not None:
            text = tr("{}, on the grid of “{}”: {}.").format(
                counted(len(stack.bands), "band"), stack.base.name, stack.grid.describe()
            )
        elif self.tree.topLevelItemCount():
            text = self._workbench.trouble or tr("Tick the rasters to classify from.")
        else:
            text = tr("Add a raster to the project, or try the sample project above.")
        self._summary.setText(text)
