"""The Draw tab: the layer to learn from, the tools that draw areas, their classes, and plots."""

from __future__ import annotations

from functools import partial

from qgis.core import QgsMapLayerProxyModel
from qgis.PyQt.QtWidgets import QComboBox, QLabel, QLayout, QWidget

from ...algorithms.resources import tr
from ...core.base.wording import counted
from ..services import Services
from ..state.area_file import CLASS_FIELD, is_own
from ..state.class_list import holds_quantity, likely_class_field
from ..state.workbench import Workbench
from ..widgets.basics import Pages, button, column, note, panel, row, small_text, tip
from ..widgets.layer_boxes import LayerBox, field_box
from ..wording import in_dock_words
from .amounts import AmountOptions
from .area_list import AreaList
from .classes import ClassList
from .composites import Composites
from .keys import AreaKeys
from .tool_buttons import DrawingTools


class LabelSource(QWidget):
    """The layer and the field to learn, and whether that holds classes or a quantity."""

    def __init__(self, workbench: Workbench) -> None:
        super().__init__()
        self._workbench = workbench
        self._layers = LayerBox(
            "areas_layer",
            QgsMapLayerProxyModel.Filter.HasGeometry,
            tr("A new layer"),
            lambda: workbench.areas.layer_id,
        )
        self._layers.setToolTip(tip(tr("A layer of your own is only read. Edits go to a copy.")))
        self._fields, self._kinds = field_box("class_field"), QComboBox()
        self._fields.setToolTip(tr("The field to learn"))
        self._kinds.setObjectName("target_kind")
        self._kinds.addItems([tr("as classes"), tr("as a quantity")])
        self._kinds.setToolTip(tip(tr("A quantity is an amount, such as clay or biomass.")))
        labels = QLabel(tr("Areas in")), QLabel(tr("Learn"))
        labels[1].setMinimumWidth(labels[0].sizeHint().width())
        self._field_row = panel(row(labels[1], self._fields, self._kinds, wide=self._fields))
        column(self, row(labels[0], self._layers, wide=self._layers), self._field_row, margin=0)
        self._layers.activated.connect(self._choose_layer)
        self._fields.activated.connect(lambda _: self._choose_field(self._fields.currentField()))
        self._kinds.activated.connect(self._choose_kind)
        workbench.areas.layer_changed.connect(self._refresh)
        self._refresh()

    def _choose_layer(self) -> None:
        layer = self._layers.currentLayer()
        if layer is not self._workbench.areas.layer:
            self._choose_field(likely_class_field(layer) if layer else "")

    def _choose_field(self, field: str) -> None:
        layer = self._layers.currentLayer()
        self._workbench.areas.use(layer, field, bool(field) and holds_quantity(layer, field))

    def _choose_kind(self, position: int) -> None:
        workbench = self._workbench
        workbench.areas.use(workbench.areas.layer, workbench.areas.field, bool(position))

    def _refresh(self) -> None:
        workbench, layer = self._workbench, self._workbench.areas.layer
        self._layers.refresh()
        self._fields.setLayer(layer)
        self._fields.setField(workbench.areas.field)
        self._kinds.setCurrentIndex(workbench.inputs.options.quantity)
        self._field_row.setVisible(
            layer is not None and not (is_own(layer) and workbench.areas.field == CLASS_FIELD)
        )


class DrawTab(QWidget):
    def __init__(self, services: Services) -> None:
        super().__init__()
        self._workbench, self._editor = workbench, editor = services.workbench, services.editor
        canvas, places = services.canvas, services.places
        self.classes, self.drawing = ClassList(editor), DrawingTools(canvas, editor)
        self.single_areas = AreaList(workbench, canvas)
        self._keys = AreaKeys(editor, canvas, self.classes, services.arranger.toggle_maps)
        self._left_out, self._why_here = note(name="left_out"), note(name="why_here")
        self._values = note(name="quantity_summary")
        why = tr("Go to where a new sample would teach the model the most")
        self._suggest = button(
            "next_place",
            "mActionPanToSelected",
            why,
            places.suggest_next,
            tr("Suggest where to draw"),
        )
        why = tr("Hide or show the live maps, to compare them with the image (F)")
        self._hide_map = button(
            "hide_map", "mActionShowAllLayers", why, services.arranger.toggle_maps, tr("Hide map")
        )
        self._for_classes = panel(self.classes, self._edit_row())
        self._for_quantity, page = QWidget(), QWidget()
        column(self._for_quantity, self._values, AmountOptions(workbench), margin=0).addStretch()
        notes = small_text(self._why_here), small_text(self._left_out)
        kinds = self._for_classes, self._for_quantity
        layout = column(page, *kinds, row(self._suggest, None, self._hide_map), *notes, margin=2)
        for part in kinds:
            layout.setStretchFactor(part, 1)
        self._pages = pages = Pages("draw_pages")
        pages.addTab(page, tr("Classes"))
        pages.addTab(self.single_areas, tr("Areas"))
        pages.add_on_demand(tr("Scatter plot"), partial(_scatter_plot, services))
        pages.add_on_demand(tr("Signatures"), partial(_signatures, workbench))
        parts = LabelSource(workbench), Composites(services), self.drawing, pages
        column(self, *parts, margin=4).setStretchFactor(pages, 1)
        workbench.areas.layer_changed.connect(self.drawing.forget)
        for signal in (
            editor.history_changed,
            workbench.areas.classes_changed,
            workbench.sampler.changed,
            workbench.runs.changed,
        ):
            signal.connect(self._refresh)
        places.changed.connect(self._explain_place)
        editor.edited.connect(places.unmark)
        self._explain_place("")
        self._refresh()

    def _edit_row(self) -> QLayout:
        editor = self._editor
        add = button("add_class", "symbologyAdd", tr("Add a class"), self._add_class, tr("Class"))
        self._remove = button(
            "remove_class",
            "symbologyRemove",
            tr("Remove the class and its areas"),
            lambda: editor.remove_class(self._workbench.areas.class_position),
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

    def _explain_place(self, text: str) -> None:
        self._why_here.setText(text)
        self._why_here.setVisible(bool(text))

    def _refresh(self) -> None:
        workbench, run = self._workbench, self._workbench.runs.current
        layer, samples = workbench.areas.layer, workbench.sampler.samples
        selected = layer is not None and layer.selectedFeatureCount() > 0
        self._reassign.setEnabled(selected)
        self._delete.setEnabled(selected)
        self._remove.setEnabled(bool(workbench.areas.classes))
        self._undo.setEnabled(bool(self._editor.done))
        self._redo.setEnabled(bool(self._editor.undone))
        self._hide_map.setEnabled(run is not None)
        self._suggest.setEnabled(bool(run and run.stack and run.model.samples))
        self._show_kind(workbench.inputs.options.quantity)
        notes = samples.minor_notes if samples is not None else ()
        self._left_out.setText(in_dock_words(tr("Left out: {}").format(" ".join(notes))))
        self._left_out.setVisible(bool(notes))

    def _show_kind(self, is_quantity: bool) -> None:
        samples = self._workbench.sampler.samples
        for part in (self._for_classes, self.drawing):
            part.setVisible(not is_quantity)
        self._pages.setTabText(0, tr("Values") if is_quantity else tr("Classes"))
        self._for_quantity.setVisible(is_quantity)
        self._suggest.setText(
            tr("Suggest where to sample" if is_quantity else "Suggest where to draw")
        )
        self._values.setText("")
        if is_quantity and samples is not None and samples.labels is not None:
            text = tr("{}, from {:,.6g} to {:,.6g}. To change them, edit the layer in QGIS.")
            values = samples.labels
            self._values.setText(
                text.format(counted(len(values), "sample"), values.min(), values.max())
            )


def _scatter_plot(services: Services) -> QWidget:
    from .feature_space import FeatureSpaceView

    return FeatureSpaceView(services.workbench, services.iface)


def _signatures(workbench: Workbench) -> QWidget:
    from .signatures import SignatureView

    return SignatureView(workbench)
