"""Results whose bands each need a style of their own, though a .qml can hold only one."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from qgis.core import QgsMapLayerStyle, QgsRasterLayer

from ...core.rasters.styles import Colouring
from ..layers.loading import when_loaded
from .job import Job

_MOST_STYLES = 256


def offer_styles(
    job: Job, output: str, bands: Sequence[tuple[str, Colouring]], order: Sequence[int] = ()
) -> None:
    """Give a result that is loaded now a named style for each band, listed in `order`."""
    listed = [(at + 1, *bands[at]) for at in order or range(len(bands))][:_MOST_STYLES]
    if len(bands) > 1 and when_loaded(job.context, job.outputs[output], partial(_add, listed)):
        label = job.algorithm.parameterDefinition(output).description()
        job.progress.log(f"To see each band of “{label}”, right-click the layer and open Styles.")


def _add(bands: Sequence[tuple[int, str, Colouring]], layer: QgsRasterLayer) -> None:
    manager, shown = layer.styleManager(), layer.renderer().usesBands()
    for rank, (number, name, colouring) in enumerate(bands, start=1):
        # QGIS lists styles in alphabetical order, so their names begin with their rank.
        title = f"{rank:0{len(str(len(bands)))}}  {name}"
        if number in shown:
            manager.renameStyle(manager.currentStyle(), title)
        else:
            manager.addStyle(title, QgsMapLayerStyle(colouring.style(number)))
