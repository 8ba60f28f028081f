"""The model that was last made or applied, which the next tool's dialog opens with.

A model is no layer, so QGIS offers it nowhere, and by default it lies in a temporary folder.
"""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from qgis.core import QgsProject
from qgis.PyQt.QtCore import QThread

from ...core.base.defaults import EXTENSION

if TYPE_CHECKING:
    from ..jobs.job import Job


@dataclass
class RecentModel:
    path: str = ""
    sources: Sequence[str] = ()  # of its rasters, in the order of training

    def note(self, job: Job) -> None:
        """Remember the model of a run that succeeded."""
        if "OUTPUT_MODEL" in job.outputs:  # the same model with other classes
            self.sources = self.sources if job.text("MODEL") == self.path else ()
            self.path = job.outputs["OUTPUT_MODEL"]
        elif job.given("MODEL"):
            names = ("RASTERS", "CATEGORICAL", "ANGLES")
            sources = dict.fromkeys(raster.uri for name in names for raster in job.rasters(name))
            made = (path for path in job.outputs.values() if path.endswith(f".{EXTENSION}"))
            self.path = job.outputs.get("MODEL") or next(made, job.text("MODEL"))
            self.sources = list(sources)

    def model(self) -> str | None:
        return self.path if os.path.isfile(self.path) else None

    def rasters(self) -> list[str] | None:
        """Return the model's rasters, unless one has left the project, as for a new scene."""
        project = QgsProject.instance()
        # The modeler makes its steps on a worker, which must not touch the project's layers.
        if not (self.sources and self.model()) or project.thread() != QThread.currentThread():
            return None
        loaded = {layer.source() for layer in project.mapLayers().values()}
        return list(self.sources) if loaded.issuperset(self.sources) else None


RECENT = RecentModel()
