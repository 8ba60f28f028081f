"""The buttons that show the inputs as a picture to draw on."""

from __future__ import annotations

from functools import partial

from qgis.PyQt.QtWidgets import QLabel, QWidget

from ...algorithms.resources import tr
from ...core.views.input_maps import IMAGES
from ...core.views.live_maps import MAIN_MAP, LiveMap
from ..live.manager import WHILE_DRAWING
from ..services import Services
from ..widgets.basics import button, column, row, tip

_HINTS = (
    "Show red, green and blue, as the eye would see them.",
    "Show near infrared, red and green. Vegetation is red, and water dark.",
    "Show a vegetation index: NDVI, or NGRDI where there is no infrared.",
)


class Composites(QWidget):
    def __init__(self, services: Services) -> None:
        super().__init__()
        self._workbench, self._live, self._buttons = services.workbench, services.live, {}
        for image, hint in zip(IMAGES, _HINTS):
            name, show = image.name.lower().replace(" ", "_"), partial(self._show, image)
            self._buttons[image] = button(name, "", tip(tr(hint)), show, tr(image.name))
            self._buttons[image].setCheckable(True)
        column(self, row(QLabel(tr("Draw on")), *self._buttons.values(), None), margin=0)
        for signal in (self._workbench.sampler.changed, self._workbench.maps.changed):
            signal.connect(self._refresh)
        self._refresh()

    def _show(self, image: LiveMap) -> None:
        maps = self._workbench.maps
        others = [entry for entry in maps.shown if entry not in IMAGES]
        maps.set_shown(others if image in maps.shown else [*others, image])
        if image in maps.shown and (layer := self._live.layer_of(MAIN_MAP)):
            layer.setOpacity(min(layer.opacity(), WHILE_DRAWING))
            layer.triggerRepaint()

    def _refresh(self) -> None:
        for image, made in self._buttons.items():
            made.setChecked(image in self._workbench.maps.shown)
            made.setEnabled(self._workbench.sampler.stack is not None)
