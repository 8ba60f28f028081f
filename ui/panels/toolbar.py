"""Models in and out, the sample project, and the ways to Processing."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import Any, Callable

from qgis.core import QgsMapLayerType, QgsSettings
from qgis.PyQt.QtCore import Qt, pyqtSignal
from qgis.PyQt.QtWidgets import QAction, QFileDialog, QMenu, QToolBar, QToolButton

from ...algorithms.parameters.common import MODEL_FILTER
from ...algorithms.resources import tr
from ...core.models.disclosure import sharing_warning
from ...core.models.model import Model
from ..live.layer import LiveLayer
from ..services import Services
from ..state.records import Question
from ..state.workbench import reported
from .widgets import ask_for_file, theme_icon

_FOLDER = "terraglass/model_folder"


class Toolbar(QToolBar):
    about_to_train = pyqtSignal()

    def __init__(self, services: Services, iface: Any) -> None:
        super().__init__()
        self._services, self._iface, self.workbench = services, iface, services.workbench
        handoff, library = services.handoff, services.library
        self.setIconSize(iface.iconSize(True))
        self._add(self, "open_model", "Open a model…", self._open, "mActionFileOpen")
        save = self._add(self, "save_model", "Save the model…", self._save, "mActionFileSave")
        classify = self._add(self, "classify", "Classify scene…", handoff.classify, "mIconRaster")
        self._classify = classify
        more = QMenu(self)
        self._need_model = [
            save,
            classify,
            self._add(more, "export_nodes", "Export node layers…", handoff.export_nodes),
            self._add(more, "animate", "Export an animation…", handoff.animate),
            self._add(more, "explain", "Explain the model…", handoff.explain),
            self._add(
                more,
                "apply",
                "Apply model to ticked rasters",
                lambda: library.apply_to_ticked(True),
            ),
            self._add(
                more,
                "apply_unchecked",
                "Apply it without checking their values",
                lambda: library.apply_to_ticked(False),
            ),
        ]
        self._add(more, "train_in_processing", "Train in Processing, with a report…", self._train)
        menu = self.addAction(theme_icon("processingAlgorithm"), tr("More"))
        menu.setMenu(more)
        self.widgetForAction(menu).setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        self.addSeparator()
        sample = self._add(self, "sample_project", "Sample project", self._offer_sample)
        sample.setToolTip(tr("Add a synthetic coastal landscape with training areas"))
        self.widgetForAction(classify).setToolButtonStyle(
            Qt.ToolButtonStyle.ToolButtonTextBesideIcon
        )

        self._save_layer = QAction(tr("Save as Raster…"), self)
        self._save_layer.triggered.connect(self._save_active_layer)
        iface.addCustomActionForLayerType(self._save_layer, "", QgsMapLayerType.PluginLayer, False)
        services.live.layer_added.connect(self._offer_saving)
        for layer in services.live.layers:
            self._offer_saving(layer)
        self.workbench.runs_changed.connect(self._refresh)
        self._refresh()

    def shut_down(self) -> None:
        self._iface.removeCustomActionForLayerType(self._save_layer)

    def _add(
        self,
        owner: QToolBar | QMenu,
        name: str,
        text: str,
        slot: Callable[[], None],
        icon: str = "",
    ) -> QAction:
        action = owner.addAction(tr(text))
        action.setObjectName(name)
        if icon:
            action.setIcon(theme_icon(icon))
        action.triggered.connect(lambda checked: slot())
        return action

    def _refresh(self) -> None:
        model = self.workbench.model
        for action in self._need_model:
            action.setEnabled(model is not None)
        is_classes = model is None or model.target.tool == "classify"
        self._classify.setText(tr("Classify scene…") if is_classes else tr("Predict scene…"))

    def _offer_saving(self, layer: LiveLayer) -> None:
        self._iface.addCustomActionForLayer(self._save_layer, layer)

    def _save_active_layer(self) -> None:
        layer = self._iface.activeLayer()
        if isinstance(layer, LiveLayer):
            self._services.handoff.save_as_raster(layer.live_map)

    def _open(self) -> None:
        title, folder = tr("Open a model"), str(self._folder())
        if path := QFileDialog.getOpenFileName(self, title, folder, MODEL_FILTER)[0]:
            QgsSettings().setValue(_FOLDER, str(Path(path).parent))
            self._services.library.open(path)

    @reported
    def _save(self) -> None:
        if path := ask_for_file(self, tr("Save the model"), self._folder(), MODEL_FILTER):
            QgsSettings().setValue(_FOLDER, str(path.parent))
            self._services.library.save(str(path), partial(self._tell_saved, self.workbench.model))

    def _tell_saved(self, model: Model | None, path: str) -> None:
        self.workbench.tell(tr("The model is saved as {}.").format(path))
        if warning := model and sharing_warning(model):
            self.workbench.warn(warning)

    def _folder(self) -> Path:
        return Path(QgsSettings().value(_FOLDER, self.workbench.project.homePath()))

    def _train(self) -> None:
        self.about_to_train.emit()
        self._services.handoff.train()

    def _offer_sample(self) -> None:
        workbench = self.workbench
        if not (workbench.inputs or workbench.areas_layer_id):
            return self._load_sample()
        text = tr("Use the sample in place of your inputs and areas? Your layers and runs stay.")
        answers = {tr("Use the sample"): self._load_sample, tr("Keep mine"): lambda: None}
        workbench.ask("sample project", Question(text, answers))

    @reported
    def _load_sample(self) -> None:
        from ..views.sample_project import load_sample_project

        load_sample_project(self.workbench, self._iface)
        self._services.trainer.start()
