"""The class list: each class's key, colour, name, code and counts."""

from __future__ import annotations

from qgis.gui import QgsColorDialog
from qgis.PyQt.QtCore import QModelIndex, QSignalBlocker, Qt
from qgis.PyQt.QtGui import QColor
from qgis.PyQt.QtWidgets import QHeaderView, QTreeWidget, QTreeWidgetItem

from ...algorithms.resources import tr
from ...core.base.defaults import DEFAULT_CAP
from ...core.targets.legend import label_key
from ..state.editor import AreaEditor
from ..state.lifetime import Soon
from ..widgets.basics import DIGITS, swatch, tip, yielding
from ..widgets.painting import RIGHT

_KEY, _NAME, _AREAS, _CELLS, _CODE = range(5)


class ClassList(QTreeWidget):
    def __init__(self, editor: AreaEditor) -> None:
        super().__init__()
        self._editor, self._workbench = editor, editor.workbench
        self.setObjectName("class_list")
        self.setRootIsDecorated(False)
        self.setUniformRowHeights(True)
        yielding(self, 4)
        self.setEditTriggers(QTreeWidget.EditTrigger.NoEditTriggers)
        self.setHeaderLabels([tr("Key"), tr("Class"), tr("Areas"), tr("Cells"), tr("Code")])
        self.header().moveSection(_CODE, _AREAS)
        self.header().setStretchLastSection(False)
        self.header().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.header().setSectionResizeMode(_NAME, QHeaderView.ResizeMode.Stretch)
        self._refill = Soon(self, self.fill)
        self._workbench.areas.classes_changed.connect(self.fill)
        self._workbench.sampler.changed.connect(self.fill)
        self.currentItemChanged.connect(self._pick)
        self.itemChanged.connect(self._take)
        self.doubleClicked.connect(self._edit)
        self.fill()

    def rename_current(self) -> None:
        if self.currentItem() is not None:
            self.editItem(self.currentItem(), _NAME)

    def fill(self) -> None:
        """Show the classes. Rows are kept, so that a name that is being typed is not lost."""
        workbench = self._workbench
        samples, cells = workbench.sampler.samples, {}
        if samples is not None and samples.legend is not None:
            cells = dict(
                zip(map(label_key, samples.legend.labels), samples.class_counts().tolist())
            )
        with QSignalBlocker(self):
            while self.topLevelItemCount() > len(workbench.areas.classes):
                self.takeTopLevelItem(self.topLevelItemCount() - 1)
            for position, entry in enumerate(workbench.areas.classes):
                item = self.topLevelItem(position) or self._new_row(position)
                key = label_key(entry.label)
                count = cells.get(key, 0)
                item.setIcon(_KEY, swatch(entry.colour))
                item.setText(_NAME, entry.name)
                item.setText(_CODE, str(entry.code))
                item.setText(_AREAS, f"{workbench.sampler.area_counts.get(key, 0):,}")
                item.setText(_CELLS, f"{count:,}{'+' if count == DEFAULT_CAP else ''}")
            # Once, since the header's own mode measures every row again for each cell set.
            for section in (_KEY, _CODE, _AREAS, _CELLS):
                self.resizeColumnToContents(section)
            # Setting the same item again would close its editor, and drop what was typed.
            if self.indexOfTopLevelItem(self.currentItem()) != workbench.areas.class_position:
                self.setCurrentItem(self.topLevelItem(workbench.areas.class_position))

    def _new_row(self, position: int) -> QTreeWidgetItem:
        item = QTreeWidgetItem(self, [DIGITS[position] if position < len(DIGITS) else ""])
        item.setFlags(item.flags() | Qt.ItemFlag.ItemIsEditable)
        item.setToolTip(_KEY, tip(tr("Double-click to change the colour.")))
        item.setToolTip(_NAME, tip(tr("Double-click to rename.")))
        item.setToolTip(_CODE, tip(tr("What the map's cells hold. Double-click to change it.")))
        for counts in (_CODE, _AREAS, _CELLS):
            item.setTextAlignment(counts, RIGHT)
        return item

    def _pick(self, item: QTreeWidgetItem | None) -> None:
        self._workbench.areas.pick_class(self.indexOfTopLevelItem(item))

    def _take(self, item: QTreeWidgetItem, section: int) -> None:
        change = self._editor.recode_class if section == _CODE else self._editor.rename_class
        change(self.indexOfTopLevelItem(item), item.text(section))
        self._refill.request()  # puts back what was refused

    def _edit(self, index: QModelIndex) -> None:
        if index.column() == _CODE:
            return self.editItem(self.currentItem(), _CODE)
        if index.column() != _KEY:
            return self.rename_current()
        colour = QgsColorDialog.getColor(
            QColor(self._workbench.areas.classes[index.row()].colour), self
        )
        if colour.isValid() and index.row() < len(self._workbench.areas.classes):
            self._editor.recolour_class(index.row(), colour.name())
