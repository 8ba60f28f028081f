"""The options for learning a quantity: a log scale, kriging and a valid range."""

from __future__ import annotations

from qgis.PyQt.QtWidgets import QCheckBox, QWidget

from ...algorithms.resources import tr
from ...core.base.settings import Setting
from ...core.methods.committee.automatic import AutomaticMethod
from ...core.samples.options import SamplingOptions
from ...core.validation.options import TrainingOptions
from ..state.workbench import Workbench
from ..widgets.basics import column, tip
from ..widgets.option_fields import OptionText, form


class AmountOptions(QWidget):
    def __init__(self, workbench: Workbench) -> None:
        super().__init__()
        self._workbench = workbench
        self._log = self._tick("log", SamplingOptions.log_scale)
        self._kriging = self._tick("kriging", TrainingOptions.kriging)
        ends = OptionText(
            workbench, "valid_range", TrainingOptions.valid_range, tr("Such as 0, 100")
        )
        column(self, self._log, self._kriging, form((tr("Valid range"), ends)), margin=0)
        for signal in (workbench.inputs.options_changed, workbench.choice.changed):
            signal.connect(self._refresh)
        self._refresh()

    def _tick(self, option: str, setting: Setting[bool]) -> QCheckBox:
        box = QCheckBox(tr(setting.label), objectName=setting.name, toolTip=tip(tr(setting.help)))
        box.clicked.connect(lambda is_on: self._workbench.inputs.set_options(**{option: is_on}))
        return box

    def _refresh(self) -> None:
        options = self._workbench.inputs.options
        is_automatic = self._workbench.choice.key == AutomaticMethod.key
        self._log.setChecked(options.log)
        self._kriging.setChecked(is_automatic if options.kriging is None else options.kriging)
