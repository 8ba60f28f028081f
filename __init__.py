"""Terraglass: classify rasters, and see as maps what the classifier learned."""

from __future__ import annotations

import sys
from typing import Any

# A reload or an upgrade runs this file again. QGIS first drops the modules that it saw in import
# statements, but not those from `importlib`, which would go on using the classes of the old code.
for _stale in [name for name in sys.modules if name.startswith(f"{__name__}.")]:
    del sys.modules[_stale]


def classFactory(iface: Any) -> Any:
    """QGIS's entry point. The import waits until now so that `core` works without QGIS."""
    from .plugin import TerraglassPlugin

    return TerraglassPlugin(iface)
