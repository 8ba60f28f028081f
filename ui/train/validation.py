"""What validation holds out together, and the AUC of two classes."""

from __future__ import annotations

from qgis.PyQt.QtWidgets import QWidget

from ...algorithms.resources import tr
from ...core.samples.options import SamplingOptions
from ..state.workbench import Workbench
from ..widgets.basics import column, note, tip
from ..widgets.layer_boxes import field_box
from ..widgets.option_fields import OptionText, form
from ..wording import change_since


class ValidationPanel(QWidget):
    def __init__(self, workbench: Workbench) -> None:
        super().__init__()
        self._workbench, self._fields, self._auc = (
            workbench,
            field_box("group_field"),
            note(name="auc"),
        )
        self._fields.setAllowEmptyFieldName(True)
        why = "Areas that share a value of this field, such as a site, are held out together."
        self._fields.setToolTip(tip(tr(why)))
        self._fields.activated.connect(
            lambda _: workbench.inputs.set_options(group_field=self._fields.currentField())
        )
        size = OptionText(workbench, "block_size", SamplingOptions.block_size, tr("Automatic"))
        rows = (tr("Group field"), self._fields), (tr("Block size, in metres"), size)
        column(self, form(*rows), self._auc, margin=0)
        for signal in (workbench.areas.layer_changed, workbench.inputs.options_changed):
            signal.connect(self._show_field)
        for signal in (
            workbench.runs.changed,
            workbench.runs.snapshot_changed,
            workbench.sampler.fingerprint_changed,
        ):
            signal.connect(self._show_auc)
        self._show_field()
        self._show_auc()

    def _show_field(self) -> None:
        self._fields.setLayer(self._workbench.areas.layer)
        self._fields.setField(self._workbench.inputs.options.group_field)

    def _show_auc(self) -> None:
        workbench, run = self._workbench, self._workbench.runs.current
        validation = run.validation if run and workbench.runs.is_at_end else None
        auc = validation.auc if validation else None
        self._auc.setVisible(auc is not None)
        if validation and auc is not None:
            text = tr("The area under the ROC curve (AUC) {} is {:.3f}. Chance gives 0.5.")
            text = text.format(tr(validation.label), auc)
            self._auc.setText(f"{text} {change_since(workbench)}".strip())
