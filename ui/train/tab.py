"""The Train tab: the method and its settings, the runs, and how well they learn."""

from __future__ import annotations

from typing import Any, Callable

from qgis.PyQt.QtWidgets import QCheckBox, QComboBox, QLabel, QWidget

from ...algorithms.resources import tr
from ...core.methods.base import Method
from ...core.methods.classical.method import LIKELIHOOD, Classical
from ..services import Services
from ..state.choice import MethodChoice
from ..state.trainer import Phase
from ..widgets.basics import Pages, button, column, narrow, row, scrolling, tip
from ..widgets.form import SettingsForm
from .accuracy import AccuracyPanel
from .curves import Curves
from .run_list import RunList
from .validation import ValidationPanel


class MethodBox(QComboBox):
    """The methods by name. Maximum likelihood has a line of its own, as users look for it."""

    def __init__(self, choice: MethodChoice, commit: Callable[[], None]) -> None:
        super().__init__(objectName="method", maxVisibleItems=20)
        self._choice, self._commit = choice, commit
        self._entries: list[tuple[str, dict[str, Any]]] = []  # with the settings that each implies
        self.activated.connect(self._choose)
        choice.changed.connect(self._refresh)
        self._refresh()

    def _choose(self, position: int) -> None:
        key, implied = self._entries[position]
        self._commit()
        self._choice.choose(key)
        if implied:
            self._choice.take_settings(self._choice.method.changed(implied))

    def _refresh(self) -> None:
        choice, method, rule = self._choice, self._choice.method, Classical.method.name
        self.clear()
        self._entries = []
        for key, kind in choice.offered.items():
            title = tr(kind.title)
            if key != kind.key:
                title = tr("Clustering: {}").format(title.removesuffix(" clustering"))
            self.addItem(title)
            self._entries.append((key, {}))
            if kind is Classical:
                self.addItem(tr(LIKELIHOOD))
                self._entries.append((key, {rule: LIKELIHOOD}))
        shown = choice.key, {rule: method.get_params().get(rule)}
        self.setCurrentIndex(
            self._entries.index(shown if shown in self._entries else (choice.key, {}))
        )
        self.setToolTip(tip(tr(method.summary)))


class MethodSettings(QWidget):
    def __init__(self, choice: MethodChoice) -> None:
        super().__init__()
        self._choice, self._layout = choice, column(self, margin=0)
        self._forms: dict[type[Method], SettingsForm] = {}
        choice.changed.connect(self._refresh)
        self._refresh()

    def commit(self) -> None:
        self._forms[type(self._choice.method)].commit()

    def _refresh(self) -> None:
        method = self._choice.method
        if type(method) not in self._forms:
            self._forms[type(method)] = form = SettingsForm(method.settings())
            form.edited.connect(self._set)
            self._layout.addWidget(form)
        for kind, form in self._forms.items():
            form.setVisible(kind is type(method))
        self._forms[type(method)].show_values(method.get_params())
        self._forms[type(method)].grey_out(method.idle_settings(not self._choice.is_clustering))

    def _set(self, name: str, value: object) -> None:
        self._choice.take_settings(self._choice.method.changed({name: value}))


class TrainTab(QWidget):
    def __init__(self, services: Services) -> None:
        super().__init__()
        workbench, self._trainer = services.workbench, services.trainer
        self._choice, self._inputs = workbench.choice, workbench.inputs
        forms, self._validation = MethodSettings(workbench.choice), ValidationPanel(workbench)
        methods = narrow(MethodBox(workbench.choice, forms.commit))
        why = tr("Train afresh whenever the areas or the inputs change")
        self._retrain = QCheckBox(tr("Retrain as I draw"), objectName="retrain", toolTip=why)
        self._retrain.clicked.connect(workbench.choice.set_retrain)
        why = tr("Pause the training at its next snapshot, or go on with it")
        self._pause = button("pause", "", why, self._pause_or_go_on, tr("Pause"))
        why = tr("Train as far as the next snapshot, and pause there")
        step = button("step", "", why, self._trainer.step, tr("Train one step"))

        self.accuracy, settings = AccuracyPanel(workbench), QWidget()
        column(settings, forms, self._validation).addStretch()
        self._pages, self._settings = Pages("train_pages"), scrolling(settings)
        self._pages.addTab(self.accuracy, tr("Confusion matrix"))
        self._pages.add_on_demand(tr("Learning curves"), lambda: Curves(workbench, self))
        self._pages.addTab(self._settings, tr("Settings"))
        column(
            self,
            row(QLabel(tr("Method")), methods, wide=methods),
            row(self._retrain, None, step, self._pause),
            RunList(services),
            self._pages,
        ).setStretchFactor(self._pages, 1)
        methods.activated.connect(self._show_settings_of_clustering)
        for signal in (workbench.choice.changed, self._trainer.changed):
            signal.connect(self._refresh)
        self._refresh()

    def _show_settings_of_clustering(self) -> None:
        if self._choice.is_clustering:  # the number of clusters is there
            self._pages.setCurrentWidget(self._settings)

    def _pause_or_go_on(self) -> None:
        (self._trainer.start if self._trainer.phase is Phase.PAUSED else self._trainer.pause)()

    def _refresh(self) -> None:
        phase = self._trainer.phase
        self._pause.setText(tr("Go on") if phase is Phase.PAUSED else tr("Pause"))
        self._pause.setEnabled(phase in (Phase.TRAINING, Phase.PAUSED))
        self._validation.setVisible(not self._choice.is_clustering)
        self._retrain.setChecked(self._choice.retrain)
        self._pages.setTabText(
            0, tr("Held-out errors") if self._inputs.options.quantity else tr("Confusion matrix")
        )
