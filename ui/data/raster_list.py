"""The project's rasters and their bands, with ticks for those that are inputs."""

from __future__ import annotations

import re

from qgis.core import QgsRasterLayer
from qgis.PyQt.QtCore import QModelIndex, QSignalBlocker, Qt
from qgis.PyQt.QtWidgets import QComboBox, QHeaderView, QTreeWidget, QTreeWidgetItem

from ...algorithms.resources import tr
from ...core.base.wording import counted, short_names
from ...core.rasters.bands import Kind
from ..state.lifetime import Connections, Soon
from ..state.project_layers import raster_layers
from ..state.records import Input
from ..state.workbench import Workbench
from ..widgets.basics import check_state, tip, yielding

_KINDS = {
    None: "Automatic",
    Kind.CONTINUOUS: "Values",
    Kind.CATEGORICAL: "Categories",
    Kind.ANGLE: "Angles",
}
_KIND_HINT = (
    "Categories are such as geology, and angles such as aspect. Automatic means values, unless the "
    "raster names its categories. Where that is unclear, you are asked."
)
_ID, _UNTICKED = Qt.ItemDataRole.UserRole, Qt.CheckState.Unchecked


class RasterList(QTreeWidget):
    def __init__(self, workbench: Workbench) -> None:
        super().__init__()
        self._workbench = workbench
        self.setObjectName("input_list")
        self.setIndentation(14)
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)  # a band is named at the end
        yielding(self, 4)
        self.setEditTriggers(QTreeWidget.EditTrigger.NoEditTriggers)
        self.setHeaderLabels([tr("Raster"), tr("Type"), tr("Dataspace")])
        hint = tr("Rasters with the same name here form a group for the dataspaces method.")
        self.headerItem().setToolTip(2, tip(hint))
        header = self.header()
        header.setStretchLastSection(False)
        header.setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        header.resizeSection(1, self.fontMetrics().horizontalAdvance(tr("Categories")) + 40)
        header.resizeSection(2, self.fontMetrics().horizontalAdvance(tr("Dataspace")) + 18)

        # Ticking a raster ticks each of its bands in turn, and only the end of that counts.
        self._rebuild, self._taking = Soon(self, self._fill), Soon(self, self._take)
        self._project, project = Connections(self), workbench.project
        for signal in (
            project.layersAdded,
            project.layersRemoved,
            project.layerTreeRoot().nameChanged,
        ):
            self._project.add(signal, self._rebuild.request)
        workbench.inputs.changed.connect(self._follow)
        self.itemChanged.connect(self._taking.request)
        self.clicked.connect(self._edit)
        workbench.choice.changed.connect(self._offer_dataspaces)
        self._offer_dataspaces()
        self._fill()

    def _offer_dataspaces(self) -> None:
        self.setColumnHidden(2, not hasattr(self._workbench.choice.method, "dataspaces"))

    def _follow(self) -> None:
        if set(self._ticked()) != set(self._workbench.inputs.ticked):
            self._rebuild.request()

    def _fill(self) -> None:
        inputs = {entry.layer_id: entry for entry in self._workbench.inputs.ticked}
        opened = {item.data(0, _ID) for item in self._rows() if item.isExpanded()}
        with QSignalBlocker(self):
            self.clear()
            layers = raster_layers(self._workbench.project)
            for layer, name in zip(layers, short_names([layer.name() for layer in layers])):
                self._add_row(layer, name, inputs.get(layer.id())).setExpanded(layer.id() in opened)

    def _add_row(self, layer: QgsRasterLayer, name: str, entry: Input | None) -> QTreeWidgetItem:
        item = QTreeWidgetItem([name, "", entry.dataspace if entry else ""])
        item.setData(0, _ID, layer.id())
        item.setCheckState(0, check_state(entry is not None))
        item.setToolTip(0, tip(f"{layer.name()}: {counted(layer.bandCount(), 'band')}"))
        item.setToolTip(2, tip(tr("Click to name a group, such as “spectral” or “terrain”.")))
        for number in range(1, layer.bandCount() + 1) if layer.bandCount() > 1 else ():
            band = QTreeWidgetItem(item, [layer.bandName(number)])
            band.setCheckState(0, check_state(entry is not None and number not in entry.skipped))
        item.setFlags(item.flags() | Qt.ItemFlag.ItemIsEditable | Qt.ItemFlag.ItemIsAutoTristate)
        self.addTopLevelItem(item)
        kinds = QComboBox()
        kinds.addItems(map(tr, _KINDS.values()))
        kinds.setToolTip(tip(tr(_KIND_HINT)))
        kinds.setCurrentIndex(list(_KINDS).index(entry.kind if entry else None))
        kinds.currentIndexChanged.connect(self._taking.request)
        self.setItemWidget(item, 1, kinds)
        return item

    def _edit(self, index: QModelIndex) -> None:
        if index.column() == 2 and not index.parent().isValid():
            self.editItem(self.topLevelItem(index.row()), 2)

    def _rows(self) -> list[QTreeWidgetItem]:
        return list(map(self.topLevelItem, range(self.topLevelItemCount())))

    def _ticked(self) -> list[Input]:
        return [self._input_of(item) for item in self._rows() if item.checkState(0) != _UNTICKED]

    def _input_of(self, item: QTreeWidgetItem) -> Input:
        kind = list(_KINDS)[self.itemWidget(item, 1).currentIndex()]
        dataspace = " ".join(re.sub("[;=]", " ", item.text(2)).split())
        bands = enumerate(map(item.child, range(item.childCount())), start=1)
        skipped = tuple(number for number, band in bands if band.checkState(0) == _UNTICKED)
        return Input(item.data(0, _ID), kind, dataspace, skipped)

    def _take(self) -> None:
        """Set the inputs in the order of ticking, since the first raster mostly gives the grid."""
        workbench = self._workbench
        order = dict.fromkeys(workbench.inputs.ids)
        ticked = order | {entry.layer_id: entry for entry in self._ticked()}
        workbench.inputs.tick(
            e for e in ticked.values() if e and workbench.project.mapLayer(e.layer_id)
        )
