"""The toolbox's right-click entry that opens a bundled chain in the model designer."""

from __future__ import annotations

from processing.gui.ContextAction import ContextAction
from processing.gui.ProviderActions import ProviderContextMenuActions
from qgis.core import QgsApplication

from ..algorithms.chains import Chain
from ..algorithms.resources import tr


class OpenChainAction(ContextAction):
    """QGIS offers its own “Edit Model…” only for the user's models."""

    def __init__(self) -> None:
        super().__init__()
        self.name = tr("Open a Copy in the Model Designer…")

    def register(self) -> None:
        ProviderContextMenuActions.registerProviderContextMenuActions([self])

    def unregister(self) -> None:
        ProviderContextMenuActions.deregisterProviderContextMenuActions([self])

    def isEnabled(self) -> bool:
        return isinstance(self.itemData, Chain)

    def execute(self) -> None:
        from processing.modeler.ModelerDialog import ModelerDialog

        dialog = ModelerDialog.create(self.itemData.editable_copy())
        models = QgsApplication.processingRegistry().providerById("model")
        dialog.update_model.connect(models.refreshAlgorithms)
        dialog.show()
        dialog.activate()
