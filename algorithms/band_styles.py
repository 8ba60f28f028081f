"""Results whose bands each need a style of their own, though a .qml can hold only one."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from qgis.core import QgsMapLayerStyle, QgsRasterLayer

from ..core.rasters.stretches import Colouring
from .job import Job
from .loading import when_loaded

_MOST_STYLES = 256


def offer_styles(job: Job, output: str, bands: Sequence[tuple[str, Colouring]]) -> None:
    """The file opens on one band. A layer that is loaded now gets a named style for each."""
    add = partial(_add_styles, bands[:_MOST_STYLES])
    if len(bands) > 1 and when_loaded(job.context, job.outputs[output], add):
        label = job.algorithm.parameterDefinition(output).description()
        job.progress.log(f"To see each band of “{label}”, right-click the layer and open Styles.")


def _add_styles(bands: Sequence[tuple[str, Colouring]], layer: QgsRasterLayer) -> None:
    manager, shown = layer.styleManager(), layer.renderer().usesBands()
    for number, (name, colouring) in enumerate(bands, start=1):
        # QGIS lists styles in alphabetical order, so their names begin with the band's number.
        title = f"{number:0{len(str(len(bands)))}}  {name}"
        if number in shown:
            manager.renameStyle(manager.currentStyle(), title)
        else:
            manager.addStyle(title, QgsMapLayerStyle(colouring.style(number)))
