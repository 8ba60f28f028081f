"""The toolbox's right-click entry that opens a bundled chain in the model designer.

QGIS offers its own “Edit Model…” only for the user's models. QGIS 4.4 moved such entries from the
Processing plugin to `qgis.gui`.
"""

from __future__ import annotations

from typing import Any, Callable

import qgis.gui
from qgis.core import QgsApplication

from ..algorithms.chains import Chain
from ..algorithms.resources import tr

_REGISTRY_KEY = "terraglass"


def add_chain_action() -> Callable[[], None]:
    """Add the entry to the toolbox, and return the function that removes it."""
    name = tr("Open a Copy in the Model Designer…")
    if hasattr(qgis.gui, "QgsProcessingToolboxContextAction"):
        return _add_to_gui_registry(name)
    return _add_to_processing_plugin(name)


def open_copy(chain: Chain) -> None:
    """Show the chain in the model designer. A copy that is saved appears under Models."""
    from processing.modeler.ModelerDialog import ModelerDialog

    dialog = ModelerDialog.create(chain.editable_copy())
    saved = dialog.modelUpdated if hasattr(dialog, "modelUpdated") else dialog.update_model
    saved.connect(QgsApplication.processingRegistry().providerById("model").refreshAlgorithms)
    dialog.show()
    dialog.activate()


def _add_to_gui_registry(name: str) -> Callable[[], None]:
    def find(provider_id: str, algorithm_name: str) -> Any:
        return QgsApplication.processingRegistry().algorithmById(f"{provider_id}:{algorithm_name}")

    class OpenChain(qgis.gui.QgsProcessingToolboxContextAction):
        def isCompatibleWithAlgorithm(self, provider_id: str, algorithm_name: str) -> bool:
            return isinstance(find(provider_id, algorithm_name), Chain)

        def trigger(self, context: Any) -> None:
            open_copy(find(context.providerId(), context.algorithmName()))

    registry = qgis.gui.QgsGui.processingGuiRegistry()
    registry.registerProviderToolboxContextAction(_REGISTRY_KEY, OpenChain(name))
    return lambda: registry.deregisterProviderToolboxContextActions(_REGISTRY_KEY)


def _add_to_processing_plugin(name: str) -> Callable[[], None]:
    from processing.gui.ContextAction import ContextAction
    from processing.gui.ProviderActions import ProviderContextMenuActions

    class OpenChain(ContextAction):
        def isEnabled(self) -> bool:
            return isinstance(self.itemData, Chain)

        def execute(self) -> None:
            open_copy(self.itemData)

    action = OpenChain()
    action.name = name
    ProviderContextMenuActions.registerProviderContextMenuActions([action])
    return lambda: ProviderContextMenuActions.deregisterProviderContextMenuActions([action])
