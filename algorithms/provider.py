"""The Processing provider."""

from __future__ import annotations

import importlib
import pkgutil
from collections.abc import Iterator
from typing import Any

import qgis.core
from qgis.core import QgsApplication, QgsProcessingContext, QgsProcessingProvider
from qgis.PyQt.QtGui import QIcon

from ..core.base.defaults import EXTENSIONS
from . import tools
from .base import Algorithm
from .chains import bundled_chains
from .dialogs.shared import let_next_row_start, offer_manual, withdraw_manual
from .resources import icon, icon_path
from .trainer import trainers


class TerraglassProvider(QgsProcessingProvider):
    def id(self) -> str:
        return "terraglass"

    def name(self) -> str:
        return "Terraglass"

    def icon(self) -> QIcon:
        return icon()

    def svgIconPath(self) -> str:
        return icon_path()

    def supportedOutputRasterLayerExtensions(self) -> list[str]:
        return list(EXTENSIONS)

    def supportedOutputRasterLayerFormatAndExtensions(self) -> list[Any]:
        """Return pairs of GDAL's driver and an extension. QGIS 4 asks for these instead."""
        pair = getattr(qgis.core, "QgsProcessingFormatExtensionPair", lambda *both: both)
        return [pair("GTiff", extension) for extension in EXTENSIONS]

    def isSupportedOutputValue(
        self, value: Any, parameter: Any, context: QgsProcessingContext, *unused: Any
    ) -> tuple[bool, str]:
        if parameter is not None and parameter.defaultFileExtension() == "vrt":
            return True, ""  # a scene, whose tool checks the name
        return super().isSupportedOutputValue(value, parameter, context)

    def defaultRasterFileExtension(self) -> str:
        return EXTENSIONS[0]

    def load(self) -> bool:
        QgsApplication.processingRegistry().providerAdded.connect(self._on_provider_added)
        QgsApplication.taskManager().taskAboutToBeDeleted.connect(let_next_row_start)
        offer_manual()
        return super().load()

    def unload(self) -> None:
        withdraw_manual()
        QgsApplication.taskManager().taskAboutToBeDeleted.disconnect(let_next_row_start)

    def loadAlgorithms(self) -> None:
        for algorithm in own_algorithms():
            self.addAlgorithm(algorithm)
        if QgsApplication.processingRegistry().providerById(self.id()) is self:
            self._add_chains()

    def _on_provider_added(self, provider_id: str) -> None:
        """Chains seek their steps in the registry, which lists a provider after loading it."""
        if provider_id == self.id():
            QgsApplication.processingRegistry().providerAdded.disconnect(self._on_provider_added)
            self._add_chains()
            self.algorithmsLoaded.emit()

    def _add_chains(self) -> None:
        for chain in bundled_chains():
            self.addAlgorithm(chain)


def own_algorithms() -> Iterator[Algorithm]:
    """Yield a trainer for each method, and every tool in `tools`."""
    yield from trainers()
    for found in pkgutil.iter_modules(tools.__path__):
        module = importlib.import_module(f"{tools.__name__}.{found.name}")
        for member in vars(module).values():
            own = isinstance(member, type) and member.__module__ == module.__name__
            if own and issubclass(member, Algorithm):
                yield member()
