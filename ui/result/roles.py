"""The layers that play a part in finishing a map. The project stores which they are."""

from __future__ import annotations

from enum import Enum
from typing import Any

from qgis.core import QgsMapLayer, QgsProject

from .. import PROJECT_ENTRY

TRAINING_PROPERTY = (
    "terraglass/training"  # of a saved map: the id of the layer that it learned from
)


class Role(Enum):
    MAP = "map"  # the classified raster that is checked
    POINTS = "validation_points"
    NAMING_AREAS = "naming_areas"  # after which clusters were last named

    def layer_id(self, project: QgsProject) -> str:
        return str(project.readEntry(PROJECT_ENTRY[0], self.value)[0])

    def layer(self, project: QgsProject) -> Any:
        """Return the layer in this role, or None."""
        return project.mapLayer(self.layer_id(project))

    def give_to(self, project: QgsProject, layer: QgsMapLayer | None) -> None:
        project.writeEntry(PROJECT_ENTRY[0], self.value, layer.id() if layer else "")
