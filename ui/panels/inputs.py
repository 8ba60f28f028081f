"""The inputs: the ticked rasters and bands, pictures of them, derived bands and a mask."""

from __future__ import annotations

from functools import partial

from qgis.core import QgsMapLayerProxyModel
from qgis.PyQt.QtWidgets import QComboBox, QLabel, QWidget

from ...algorithms.resources import tr
from ...core.base.wording import counted
from ...core.rasters.notes import source_notes
from ...core.rasters.settings import FILL, MASK_VALUES, TILES
from ..live.input_maps import IMAGES
from ..live.manager import WHILE_DRAWING
from ..services import Services
from ..state.connections import Soon
from ..state.project_layers import raster_layers
from ..state.records import MAIN_MAP, TILINGS, LiveMap
from ..wording import in_dock_words
from .derived import DerivedPanel
from .layer_boxes import LayerBox
from .option_fields import OptionText, form
from .raster_list import RasterList
from .scene_button import SceneButton
from .widgets import button, column, folded, note, row, tip

_IMAGE_HINTS = (
    "Show red, green and blue, as the eye would see them.",
    "Show near infrared, red and green. Vegetation is red, and water dark.",
    "Show a vegetation index: NDVI, or NGRDI where there is no infrared.",
)


class InputsPanel(QWidget):
    def __init__(self, services: Services) -> None:
        super().__init__()
        self._workbench = workbench = services.workbench
        self._guess, self._live = services.input_guess, services.live
        self.tree, self._summary = RasterList(workbench), note(name="inputs_summary")
        self.scenes = SceneButton(services)
        self._images = {
            image: button(
                image.name.lower().replace(" ", "_"),
                "",
                tip(tr(hint)),
                partial(self._show_image, image),
                tr(image.name),
            )
            for image, hint in zip(IMAGES, _IMAGE_HINTS)
        }
        for made in self._images.values():
            made.setCheckable(True)
        rasters = QgsMapLayerProxyModel.Filter.RasterLayer
        self._mask = LayerBox("mask_layer", rasters, tr("None"), lambda: workbench.options.mask_id)
        self._mask.activated.connect(self._choose_mask)
        values = OptionText(workbench, "mask_values", MASK_VALUES, tr("Automatic"))
        fill = OptionText(workbench, "fill", FILL, tr("Automatic"))
        self._tiles = QComboBox(objectName="tiles", toolTip=tip(tr(TILES.help)))
        self._tiles.addItems(map(tr, TILINGS))
        self._tiles.activated.connect(lambda at: workbench.set_options(tiles=TILINGS[at]))
        masking = form(
            (tr("Mask"), self._mask),
            (tr("Leave out"), values),
            (tr(FILL.label), fill),
            (tr(TILES.label), self._tiles),
        )
        column(
            self,
            self.scenes,
            self.tree,
            self._summary,
            row(QLabel(tr("Draw on")), *self._images.values(), None),
            folded(tr("Derived inputs and smoothing"), "derived", DerivedPanel(workbench)),
            folded(tr("Mask and nodata"), "mask", masking),
        ).setStretchFactor(self.tree, 1)

        self.tree.model().rowsInserted.connect(Soon(self, self._refresh).request)
        for signal in (
            workbench.samples_changed,
            workbench.shown_changed,
            self._guess.made,
            workbench.options_changed,
        ):
            signal.connect(self._refresh)
        self._refresh()

    def shut_down(self) -> None:
        self.scenes.shut_down()
        self.tree.shut_down()

    def _show_image(self, image: LiveMap) -> None:
        workbench = self._workbench
        others = [entry for entry in workbench.shown if entry not in IMAGES]
        workbench.set_shown(others if image in workbench.shown else [*others, image])
        if image in workbench.shown and (layer := self._live.layer_of(MAIN_MAP)):
            layer.setOpacity(min(layer.opacity(), WHILE_DRAWING))
            layer.triggerRepaint()

    def _choose_mask(self) -> None:
        """Use a raster as the mask. It is then no input, as it would be when all are ticked."""
        workbench, layer_id = self._workbench, self._mask.layer_id
        workbench.set_inputs(entry for entry in workbench.inputs if entry.layer_id != layer_id)
        workbench.set_options(mask_id=layer_id)

    def _refresh(self) -> None:
        workbench = self._workbench
        self._mask.refresh()
        self._tiles.setCurrentIndex(TILINGS.index(workbench.options.tiles))
        for image, made in self._images.items():
            made.setChecked(image in workbench.shown)
            made.setEnabled(workbench.stack is not None)
        stack = workbench.stack
        notes = source_notes(stack.rasters.given, stack.bands) if stack else ()
        doubts = self._guess.doubts
        unticked = tr("Not ticked: {}").format(" ".join(doubts)) if doubts else ""
        self._summary.setText(
            in_dock_words(" ".join([self._summary_text(), *notes, unticked]).strip())
        )

    def _summary_text(self) -> str:
        workbench, stack = self._workbench, self._workbench.stack
        if stack is None and raster_layers(workbench.project):
            return workbench.trouble or tr("Tick the rasters to learn from.")
        if stack is None:
            return tr("Add a satellite scene or any raster, or try the sample project above.")
        bands, derived = counted(len(stack.rasters.bands), "band"), len(stack.recipe.bands)
        bands = tr("{} and {} derived").format(bands, derived) if derived else bands
        return tr("{}, on the grid of “{}”: {}.").format(
            bands, stack.rasters.base.name, stack.grid.describe()
        )
