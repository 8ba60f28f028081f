"""What validation holds out together."""

from __future__ import annotations

from qgis.PyQt.QtWidgets import QWidget

from ...algorithms.resources import tr
from ...core.samples.options import SamplingOptions
from ..state.workbench import Workbench
from ..widgets.basics import column, tip
from ..widgets.layer_boxes import field_box
from ..widgets.option_fields import OptionText, form


class ValidationPanel(QWidget):
    def __init__(self, workbench: Workbench) -> None:
        super().__init__()
        self._workbench, self._fields = workbench, field_box("group_field")
        self._fields.setAllowEmptyFieldName(True)
        why = "Areas that share a value of this field, such as a site, are held out together."
        self._fields.setToolTip(tip(tr(why)))
        self._fields.activated.connect(
            lambda _: workbench.inputs.set_options(group_field=self._fields.currentField())
        )
        size = OptionText(workbench, "block_size", SamplingOptions.block_size, tr("Automatic"))
        rows = (tr("Group field"), self._fields), (tr("Block size, in metres"), size)
        column(self, form(*rows), margin=0)
        for signal in (workbench.areas.layer_changed, workbench.inputs.options_changed):
            signal.connect(self._show_field)
        self._show_field()

    def _show_field(self) -> None:
        self._fields.setLayer(self._workbench.areas.layer)
        self._fields.setField(self._workbench.inputs.options.group_field)
