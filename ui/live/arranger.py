"""Brings a new run's maps into view, and hides and shows them."""

from __future__ import annotations

from collections.abc import Sequence

from qgis.core import QgsMapLayer, QgsRasterLayer
from qgis.gui import QgsMapCanvas
from qgis.PyQt.QtCore import QObject

from ...core.views.live_maps import MAIN_MAP
from ..state.layer_order import images_above, raise_above_images, set_visible
from ..state.records import Run
from ..state.workbench import Workbench
from .layer import LiveLayer
from .manager import WHILE_DRAWING


class Arranger(QObject):
    """Raises and ticks the maps after Train. A retraining leaves the user's arrangement alone."""

    def __init__(self, workbench: Workbench, canvas: QgsMapCanvas) -> None:
        super().__init__(workbench)
        self._workbench, self._project, self._canvas = workbench, workbench.project, canvas
        self._had_run = False  # since there last was none
        self._passed: set[str] = set()  # images above which the maps were raised once already
        self._hidden: set[str] = set()
        self._saved_id = ""  # the layer of the file that holds the map on show
        workbench.runs.changed.connect(self._note_runs)
        workbench.runs.changed.connect(self._follow_saved)
        workbench.runs.snapshot_changed.connect(self._follow_saved)
        workbench.runs.restyled.connect(self._hide_saved)
        workbench.runs.added.connect(self._bring_into_view)

    def toggle_maps(self) -> None:
        """Hide the model's visible maps, or bring back those that were hidden in this way."""
        own = [*self._layers(), *self._saved()]
        visible = self._visible(own)
        self._hidden = {layer.id() for layer in visible} or self._hidden
        for layer in [layer for layer in own if layer.id() in self._hidden] or own:
            set_visible(self._project, layer, not visible)

    def _layers(self) -> list[LiveLayer]:
        """Return the model's layers, the topmost first."""
        order = self._project.layerTreeRoot().layerOrder()
        return [it for it in order if isinstance(it, LiveLayer) and it.live_map.is_of_model]

    def _visible(self, layers: Sequence[QgsMapLayer]) -> list[QgsMapLayer]:
        checked = self._project.layerTreeRoot().checkedLayers()
        return [layer for layer in layers if layer in checked]

    def _saved(self) -> list[QgsRasterLayer]:
        return list(filter(None, [self._project.mapLayer(self._saved_id)]))

    def _follow_saved(self) -> None:
        run, snapshot = self._workbench.runs.current, self._workbench.runs.snapshot
        saved = run.saved if run else None
        now = saved.layer_id if saved and snapshot and saved.epoch == snapshot.epoch else ""
        if run and now != self._saved_id:
            self._hide_saved()
        self._saved_id = now

    def _hide_saved(self, *signal_arguments: object) -> None:
        """Untick a saved map that is out of date: it would cover the live one, or show through."""
        for layer in self._saved() if self._layers() else ():
            set_visible(self._project, layer, False)

    def _note_runs(self) -> None:
        self._had_run &= bool(self._workbench.runs.all)

    def _bring_into_view(self, run: Run) -> None:
        workbench, project = self._workbench, self._project
        is_fresh = run.kept or not self._had_run
        if not self._layers() and is_fresh:
            workbench.maps.show(MAIN_MAP)
        self._had_run, layers = True, self._layers()
        for layer in layers if run.model.target.legend is None else ():
            # The eye cannot tell a ramp's shades from those of an image that shows through.
            if layer.opacity() == WHILE_DRAWING:
                layer.setOpacity(1)
        covering = {image.id() for layer in layers for image in images_above(project, layer)}
        if run.kept or covering - self._passed:
            self._passed |= covering
            for layer in filter(None, [workbench.areas.layer, *layers]):
                raise_above_images(project, layer)
        if is_fresh and layers and run.stack:
            if not self._visible(layers):
                set_visible(project, layers[-1], True)
            self._pan_to(layers[-1])

    def _pan_to(self, layer: QgsMapLayer) -> None:
        extent = self._canvas.mapSettings().layerExtentToOutputExtent(layer, layer.extent())
        if not extent.intersects(self._canvas.extent()):
            self._canvas.setExtent(extent)
            self._canvas.refresh()
