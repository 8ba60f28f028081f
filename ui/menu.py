"""Help, and the menu of rare actions: models in and out, and the ways to Processing."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import Callable

from qgis.core import QgsMapLayerType, QgsSettings
from qgis.PyQt.QtWidgets import QAction, QFileDialog, QMenu, QTabWidget, QToolButton, QWidget

from ..algorithms.parameters.common import MODEL_FILTER
from ..algorithms.resources import tr
from ..core.models.disclosure import sharing_warning
from ..core.models.model import Model
from .live.layer import LiveLayer
from .services import Services
from .state.lifetime import AtEnd
from .state.workbench import reported
from .widgets.basics import ask_for_file, button, column, row

_FOLDER = "terraglass/model_folder"
_SECTIONS = ("data", "draw", "train", "inside", "result")  # of the manual's page, by tab


class Menu(QWidget):
    """A Help button and the menu of rare actions, for the corner of the tabs."""

    def __init__(self, services: Services, tabs: QTabWidget) -> None:
        super().__init__()
        self._services, self._iface, self.workbench = services, services.iface, services.workbench
        iface, handoff, apply = services.iface, services.handoff, services.library.apply_to_ticked
        self._menu = QMenu(self)
        self._add("open_model", "Open a model…", self._open)
        self._need_model = [
            self._add("save_model", "Save the model…", self._save),
            self._add("apply", "Apply the model to the ticked rasters", partial(apply, True)),
            self._add(
                "apply_adapted",
                "Apply it, matched to the training scene",
                partial(apply, True, True),
            ),
            self._add(
                "apply_unchecked", "Apply it without checking their values", partial(apply, False)
            ),
            self._menu.addSection(tr("In Processing")),
            self._add("classify", "Map the scene, with all options…", handoff.classify),
            self._add("export_nodes", "Export node layers…", handoff.export_nodes),
            self._add("animate", "Export an animation…", handoff.animate),
            self._add("explain", "Explain the model…", handoff.explain),
        ]
        self._add("train_in_processing", "Train, with a report…", self._train)
        more = button("menu", "mActionOptions", tr("Menu: models, and tools in Processing"))
        more.setMenu(self._menu)
        more.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        why = tr("Help on this tab")
        help = button("help", "mActionHelpContents", why, lambda: _show_help(tabs.currentIndex()))
        column(self, row(help, more), margin=0)

        self._save_layer = QAction(tr("Save as Raster…"), self)
        self._save_layer.triggered.connect(self._save_active_layer)
        iface.addCustomActionForLayerType(self._save_layer, "", QgsMapLayerType.PluginLayer, False)
        AtEnd(self, partial(iface.removeCustomActionForLayerType, self._save_layer))
        services.live.layer_added.connect(self._offer_saving)
        for layer in services.live.layers:
            self._offer_saving(layer)
        self.workbench.runs.changed.connect(self._refresh)
        self._refresh()

    def _add(self, name: str, text: str, slot: Callable[[], None]) -> QAction:
        action = self._menu.addAction(tr(text))
        action.setObjectName(name)
        action.triggered.connect(lambda checked: slot())
        return action

    def _refresh(self) -> None:
        for action in self._need_model:
            action.setEnabled(self.workbench.runs.model is not None)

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
            self._services.library.save(
                str(path), partial(self._tell_saved, self.workbench.runs.model)
            )

    def _tell_saved(self, model: Model | None, path: str) -> None:
        self.workbench.tell(tr("The model is saved as {}.").format(path))
        if warning := model and sharing_warning(model):
            self.workbench.warn(warning)

    def _folder(self) -> Path:
        return Path(QgsSettings().value(_FOLDER, self.workbench.project.homePath()))

    def _train(self) -> None:
        self._services.trainer.starting.emit()
        self._services.handoff.train()


def _show_help(tab: int) -> None:
    from ..algorithms.dialogs.manual_viewer import show_page

    show_page("dock.md", _SECTIONS[tab])
