"""The modeler chains that ship in the provider."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from qgis.core import QgsProcessingContext, QgsProcessingModelAlgorithm
from qgis.PyQt.QtGui import QIcon

from ..core.base.errors import TerraglassError
from .base import Group
from .dialogs.shared import help_url
from .resources import RESOURCES, icon, icon_path, tr

_FROM_PAPERS = ("chain_cleaning", "chain_erosion")


class Chain(QgsProcessingModelAlgorithm):
    """A bundled model. Its id is its file's name rather than its title, so scripts can use it."""

    def __init__(self, path: Path) -> None:
        super().__init__()
        self.path = path
        self.section = Group.PAPERS if path.stem in _FROM_PAPERS else Group.CHAINS
        self.fromFile(str(path))

    def name(self) -> str:
        return self.path.stem

    def group(self) -> str:
        return self.section.label

    def groupId(self) -> str:
        return self.section.key

    def tags(self) -> list[str]:
        return [tr(word) for word in ("classification", "model", "workflow", "chain")]

    def icon(self) -> QIcon:
        return icon(Group.CHAINS.key)

    def svgIconPath(self) -> str:
        return icon_path(Group.CHAINS.key)

    def helpUrl(self) -> str:
        return help_url(self.name())

    def createInstance(self) -> Chain:
        return Chain(self.path)

    def checkParameterValues(
        self, parameters: Mapping[str, Any], context: QgsProcessingContext
    ) -> tuple[bool, str]:
        from .jobs.chain_checks import check_chain
        from .layers.rasters import with_stand_ins

        checked = {**parameters, "RASTERS": with_stand_ins(parameters.get("RASTERS"))}
        acceptable, message = super().checkParameterValues(checked, context)
        if acceptable:
            try:
                check_chain(self, parameters, context)
            except TerraglassError as error:
                return False, str(error)
        return acceptable, message

    def editable_copy(self) -> QgsProcessingModelAlgorithm:
        """Return a copy without a file, so that saving it cannot change the one that ships."""
        model = QgsProcessingModelAlgorithm()
        model.fromFile(str(self.path))
        model.setSourceFilePath("")
        return model


def chain_files() -> list[Path]:
    return sorted((RESOURCES / "chains").glob("*.model3"))


def bundled_chains() -> list[Chain]:
    """Load the chains. Their steps must be in the registry, or they would lose their outputs."""
    return [Chain(path) for path in chain_files()]
