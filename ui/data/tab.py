"""The Data tab: scenes, the ticked rasters and bands, derived bands and a mask."""

from __future__ import annotations

from functools import partial
from itertools import permutations

from qgis.core import QgsMapLayerProxyModel
from qgis.gui import QgsCollapsibleGroupBoxBasic
from qgis.PyQt.QtWidgets import QComboBox, QWidget

from ...algorithms.resources import tr
from ...core.base.wording import counted
from ...core.rasters.notes import source_notes
from ...core.rasters.settings import FILL, MASK_VALUES, TILES
from ..services import Services
from ..state.lifetime import Soon
from ..state.records import TILINGS, Question
from ..state.workbench import reported
from ..widgets.basics import button, column, folded, note, tip
from ..widgets.layer_boxes import LayerBox
from ..widgets.option_fields import OptionText, form
from ..wording import in_dock_words
from .derived import DerivedPanel
from .raster_list import RasterList
from .scene_button import SceneButton


class DataTab(QWidget):
    def __init__(self, services: Services) -> None:
        super().__init__()
        self._services, self.workbench = services, (workbench := services.workbench)
        self._guess = services.input_guess
        self.tree, self._summary = RasterList(workbench), note(name="inputs_summary")
        why = tr("Add a synthetic coastal landscape with training areas")
        sample = button("sample_project", "", why, self._offer_sample, tr("Sample project"))
        self.scenes = SceneButton(services, sample)
        rasters = QgsMapLayerProxyModel.Filter.RasterLayer
        self._mask = LayerBox(
            "mask_layer", rasters, tr("None"), lambda: workbench.inputs.options.mask_id
        )
        self._mask.activated.connect(self._choose_mask)
        values = OptionText(workbench, "mask_values", MASK_VALUES, tr("Automatic"))
        fill = OptionText(workbench, "fill", FILL, tr("Automatic"))
        self._tiles = QComboBox(objectName="tiles", toolTip=tip(tr(TILES.help)))
        self._tiles.addItems(map(tr, TILINGS))
        self._tiles.activated.connect(lambda at: workbench.inputs.set_options(tiles=TILINGS[at]))
        masking = form(
            (tr("Mask"), self._mask),
            (tr("Leave out"), values),
            (tr(FILL.label), fill),
            (tr(TILES.label), self._tiles),
        )
        groups = (
            folded(tr("Derived inputs and smoothing"), "derived", DerivedPanel(workbench)),
            folded(tr("Mask and nodata"), "mask", masking),
        )
        for group, other in permutations(groups):  # a small screen has room for one
            group.collapsedStateChanged.connect(partial(_make_room, other))
        column(self, self.scenes, self.tree, self._summary, *groups).setStretchFactor(self.tree, 1)

        self.tree.model().rowsInserted.connect(Soon(self, self._refresh).request)
        for signal in (
            workbench.sampler.changed,
            self._guess.made,
            workbench.inputs.options_changed,
        ):
            signal.connect(self._refresh)
        self._refresh()

    def _offer_sample(self) -> None:
        workbench = self.workbench
        if not (workbench.inputs.ticked or workbench.areas.layer_id):
            return self._load_sample()
        text = tr("Use the sample in place of your inputs and areas? Your layers and runs stay.")
        answers = {tr("Use the sample"): self._load_sample, tr("Keep mine"): lambda: None}
        workbench.ask("sample project", Question(text, answers))

    @reported
    def _load_sample(self) -> None:
        from .sample_project import load_sample_project

        load_sample_project(self.workbench, self._services.iface)
        self._services.trainer.start()

    def _choose_mask(self) -> None:
        """Use a raster as the mask. It is then no input, as it would be when all are ticked."""
        workbench, layer_id = self.workbench, self._mask.layer_id
        workbench.inputs.tick(
            entry for entry in workbench.inputs.ticked if entry.layer_id != layer_id
        )
        workbench.inputs.set_options(mask_id=layer_id)

    def _refresh(self) -> None:
        workbench = self.workbench
        self._mask.refresh()
        self._tiles.setCurrentIndex(TILINGS.index(workbench.inputs.options.tiles))
        stack = workbench.sampler.stack
        notes = source_notes(stack.rasters.given, stack.bands) if stack else ()
        doubts = self._guess.doubts
        unticked = tr("Not ticked: {}").format(" ".join(doubts)) if doubts else ""
        self._summary.setText(
            in_dock_words(" ".join([self._summary_text(), *notes, unticked]).strip())
        )

    def _summary_text(self) -> str:
        workbench, stack = self.workbench, self.workbench.sampler.stack
        if stack is None:
            return workbench.sampler.trouble
        bands, derived = counted(len(stack.rasters.bands), "band"), len(stack.recipe.bands)
        bands = tr("{} and {} derived").format(bands, derived) if derived else bands
        return tr("{}, on the grid of “{}”: {}.").format(
            bands, stack.rasters.base.name, stack.grid.describe()
        )


def _make_room(group: QgsCollapsibleGroupBoxBasic, is_other_folded: bool) -> None:
    if not is_other_folded:
        group.setCollapsed(True)
