"""What QGIS loads: the Processing provider and, on the desktop, the way to the dock."""

from __future__ import annotations

from typing import Any

from qgis.core import QgsApplication

from .algorithms.provider import TerraglassProvider


class TerraglassPlugin:
    def __init__(self, iface: Any) -> None:
        self.iface = iface
        self.provider: TerraglassProvider | None = None

    def initProcessing(self) -> None:
        if self.provider is None:
            self.provider = TerraglassProvider()
            QgsApplication.processingRegistry().addProvider(self.provider)

    def initGui(self) -> None:
        self.initProcessing()

    def unload(self) -> None:
        if self.provider is not None:
            QgsApplication.processingRegistry().removeProvider(self.provider)
            self.provider = None
