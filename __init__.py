"""Terraglass: classify rasters, and see as maps what the classifier learned."""

from __future__ import annotations

from typing import Any


def classFactory(iface: Any) -> Any:
    """QGIS's entry point. The import waits until now so that `core` works without QGIS."""
    from .plugin import TerraglassPlugin

    return TerraglassPlugin(iface)
