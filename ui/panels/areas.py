"""The classes, the layer of their areas, and the tools that draw them."""

from __future__ import annotations

from qgis.core import QgsMapLayerProxyModel, QgsVectorLayer
from qgis.gui import QgsFieldComboBox, QgsMapLayerComboBox
from qgis.PyQt.QtCore import QEvent, QObject
from qgis.PyQt.QtWidgets import QLabel, QLayout, QWidget

from ...algorithms.resources import tr
from ..services import Services
from ..state.class_list import likely_class_field
from ..state.connections import Soon
from ..tools.keys import AreaKeys
from ..wording import in_dock_words
from .classes import ClassList
from .drawing_tools import DrawingTools
from .widgets import button, column, narrow, note, row, tip


class _NoTips(QObject):
    """QGIS writes the names of layers and fields into its lists' tooltips as HTML."""

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        return bool(event.type() == QEvent.Type.ToolTip)


class AreasPanel(QWidget):
    def __init__(self, services: Services) -> None:
        super().__init__()
        self._workbench, self._editor = workbench, editor = services.workbench, services.editor
        self._canvas, self._places = services.canvas, services.places
        self.classes = ClassList(editor)
        self._keys = AreaKeys(editor, self._canvas, self.classes, services.live.flick)
        self.drawing = DrawingTools(self._canvas, editor)
        self._left_out, self._why_here = note(), note()
        self._left_out.setObjectName("left_out")
        self._why_here.setObjectName("why_here")
        self._next_place = button(
            "next_place",
            "mActionPanToSelected",
            tr("Go to where a new area would teach the model the most"),
            self._places.suggest_next,
            tr("Suggest where to draw"),
        )
        self._flick = button(
            "flick",
            "mActionShowAllLayers",
            tr("Hide or show the live maps, to compare them with the image (F)"),
            services.live.flick,
            tr("Flick"),
        )
        column(
            self,
            self._layer_row(),
            self.drawing,
            self.classes,
            # Notes come and go above the buttons, which therefore stay where they are.
            self._left_out,
            self._why_here,
            self._edit_row(),
            row(self._next_place, None, self._flick),
        )
        workbench.areas_layer_changed.connect(self._show_layer)
        for signal in (
            editor.history_changed,
            workbench.classes_changed,
            workbench.samples_changed,
            workbench.runs_changed,
        ):
            signal.connect(self._refresh)
        self._places.changed.connect(self._explain_place)
        editor.edited.connect(self._places.unmark)
        self._explain_place("")
        self._show_layer()
        self._refresh()

    def shut_down(self) -> None:
        self._keys.shut_down()
        self.drawing.shut_down()

    def _layer_row(self) -> QLayout:
        self._layers = narrow(QgsMapLayerComboBox())
        self._layers.setObjectName("areas_layer")
        self._layers.setFilters(QgsMapLayerProxyModel.Filter.HasGeometry)
        self._layers.setAllowEmptyLayer(True, tr("A new layer"))
        self._layers.setToolTip(tip(tr("A layer of your own is only read. Edits go to a copy.")))
        self._fields = narrow(QgsFieldComboBox(), 6)
        self._fields.setObjectName("class_field")
        self._fields.setToolTip(tr("The field that holds the class"))
        for combo in (self._layers, self._fields):
            combo.view().viewport().installEventFilter(_NoTips(combo))
        # Only `activated` is the user's doing: the boxes also change as layers come and go.
        self._layers.activated.connect(self._choose_layer)
        self._fields.activated.connect(self._choose_field)
        renaming = Soon(self, self._name_layer)
        self._layers.model().rowsInserted.connect(renaming.request)
        self._layers.model().rowsRemoved.connect(renaming.request)
        return row(QLabel(tr("Areas in")), self._layers, self._fields, wide=self._layers)

    def _edit_row(self) -> QLayout:
        editor = self._editor
        add = button("add_class", "symbologyAdd", tr("Add a class"), self._add_class, tr("Class"))
        self._remove = button(
            "remove_class",
            "symbologyRemove",
            tr("Remove the class and its areas"),
            lambda: editor.remove_class(self._workbench.class_position),
        )
        self._reassign = button(
            "reassign_areas",
            "mActionMultiEdit",
            tr("Give the selected areas this class"),
            editor.reassign_selected,
        )
        self._delete = button(
            "delete_areas",
            "mActionDeleteSelected",
            tr("Delete the selected areas (Delete)"),
            editor.delete_selected,
        )
        self._undo = button("undo", "mActionUndo", tr("Undo (Ctrl+Z)"), editor.undo)
        self._redo = button("redo", "mActionRedo", tr("Redo (Ctrl+Y)"), editor.redo)
        return row(add, self._remove, None, self._reassign, self._delete, self._undo, self._redo)

    def _add_class(self) -> None:
        self._editor.add_class()
        self.classes.rename_current()

    def _choose_layer(self) -> None:
        layer: QgsVectorLayer | None = self._layers.currentLayer()
        if layer is not self._workbench.areas_layer:
            self._workbench.use_areas(layer, likely_class_field(layer) if layer else "")

    def _choose_field(self) -> None:
        self._workbench.use_areas(self._workbench.areas_layer, self._fields.currentField())

    def _show_layer(self) -> None:
        layer = self._workbench.areas_layer
        self._name_layer()
        self._fields.setLayer(layer)
        self._fields.setField(self._workbench.class_field)
        self._fields.setVisible(layer is not None)
        self.drawing.forget()

    def _name_layer(self) -> None:
        """Show the layer in use. Left alone, the box goes blank or jumps as layers come and go."""
        if layer := self._workbench.areas_layer:
            self._layers.setLayer(layer)
        else:
            self._layers.setCurrentIndex(0)

    def _explain_place(self, text: str) -> None:
        self._why_here.setText(text)
        self._why_here.setVisible(bool(text))

    def _refresh(self) -> None:
        workbench, run = self._workbench, self._workbench.run
        layer, samples = workbench.areas_layer, workbench.samples
        selected = layer is not None and layer.selectedFeatureCount() > 0
        self._reassign.setEnabled(selected)
        self._delete.setEnabled(selected)
        self._remove.setEnabled(bool(workbench.classes))
        self._undo.setEnabled(bool(self._editor.done))
        self._redo.setEnabled(bool(self._editor.undone))
        self._flick.setEnabled(run is not None)
        self._next_place.setEnabled(bool(run and run.stack and run.model.samples))
        notes = samples.notes if samples is not None else ()
        self._left_out.setText(in_dock_words(tr("Left out: {}").format(" ".join(notes))))
        self._left_out.setVisible(bool(notes))
