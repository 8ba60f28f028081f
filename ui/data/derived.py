"""Ticks for indices, the neighbourhood and the terrain, and a slider for smoothing."""

from __future__ import annotations

from functools import partial

from qgis.core import QgsMapLayerProxyModel
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtWidgets import QCheckBox, QCompleter, QGridLayout, QLabel, QSlider, QWidget

from ...algorithms.resources import tr
from ...core.base.defaults import LARGEST_SMOOTH, SMOOTH
from ...core.base.settings import Setting
from ...core.base.wording import counted
from ...core.inputs.indices import KNOWN_INDICES
from ...core.inputs.settings import DerivedInputs
from ...core.rasters.satellite.sensors import SENSOR_NAMES
from ..state.project_layers import likely_elevation
from ..state.records import Input
from ..state.workbench import Workbench
from ..widgets.basics import column, note, panel, row, small_text, tip
from ..widgets.layer_boxes import LayerBox
from ..widgets.option_fields import OptionText, form

_USUAL_RADII = "1,3,7"
_INDEX_COLUMNS = 4


class DerivedPanel(QWidget):
    def __init__(self, workbench: Workbench) -> None:
        super().__init__()
        self._workbench = workbench
        self._context = QCheckBox(tr("Neighbourhood"), objectName="use_context")
        self._context.setToolTip(tip(tr(DerivedInputs.context.help)))
        self._context.clicked.connect(
            lambda on: workbench.inputs.set_options(context=_USUAL_RADII * on)
        )
        self._ratios = QCheckBox(tr("Ratios between bands"), objectName="use_ratios")
        self._ratios.setToolTip(tip(tr(DerivedInputs.ratios.help)))
        self._ratios.clicked.connect(lambda on: workbench.inputs.set_options(ratios=on))
        self._terrain = QCheckBox(tr("Terrain"), objectName="use_terrain")
        why = "Adds the slope, aspect, curvature and relative height of an elevation raster."
        self._terrain.setToolTip(tip(tr(why)))
        self._terrain.clicked.connect(self._tick_terrain)
        rasters = QgsMapLayerProxyModel.Filter.RasterLayer
        self._elevation = LayerBox(
            "terrain_layer",
            rasters,
            tr("Choose the elevation"),
            lambda: workbench.inputs.options.terrain_id,
        )
        self._elevation.activated.connect(lambda _: self._use_elevation(self._elevation.layer_id))
        roles = OptionText(
            workbench, "band_roles", DerivedInputs.band_roles, tr("Landsat 8, or red = 3, nir = 4")
        )
        roles.setCompleter(
            QCompleter(SENSOR_NAMES, roles, caseSensitivity=Qt.CaseSensitivity.CaseInsensitive)
        )
        self._indices = {name: self._index_tick(name) for name in KNOWN_INDICES}
        self._grid, self._no_indices = QGridLayout(), note(name="no_indices")
        self._grid.setSpacing(1)
        self._no_indices.setText(tr("For indices such as NDVI, say which band is which."))

        def radii(setting: Setting[str]) -> OptionText:
            return OptionText(workbench, setting.name, setting, tr("Radii in cells"))

        column(
            self,
            form(
                (self._context, radii(DerivedInputs.context)),
                (tr("Gradients"), radii(DerivedInputs.gradients)),
                (tr("Shapes"), radii(DerivedInputs.shapes)),
                (self._terrain, self._elevation),
                (tr("Smoothing"), self._smoothing_row()),
            ),
            self._ratios,
            self._grid,
            self._no_indices,
            form(
                (
                    tr("Formulas"),
                    OptionText(workbench, "formulas", DerivedInputs.indices, tr("ratio = B4 / B3")),
                ),
                (tr("Band roles"), roles),
            ),
            margin=0,
        )
        workbench.inputs.options_changed.connect(self._refresh)
        workbench.sampler.changed.connect(self._refresh)
        self._refresh()

    def _index_tick(self, name: str) -> QCheckBox:
        made = small_text(QCheckBox(name, self, objectName=f"index_{name}"))
        known = KNOWN_INDICES[name]
        made.setToolTip(tip(f"{tr(known.title)}: {known.formula}"))
        made.clicked.connect(partial(self._tick_index, name))
        return made

    def _smoothing_row(self) -> QWidget:
        self._smooth = slider = QSlider(Qt.Orientation.Horizontal, objectName="smooth")
        slider.setRange(0, LARGEST_SMOOTH // 2)
        slider.setPageStep(1)
        slider.setTracking(False)  # each value trains anew
        slider.setToolTip(tip(tr(SMOOTH.help)))
        slider.sliderMoved.connect(self._name_radius)
        slider.valueChanged.connect(
            lambda radius: self._workbench.inputs.set_options(smooth=radius)
        )
        self._radius = QLabel()
        self._radius.setMinimumWidth(self.fontMetrics().horizontalAdvance(counted(10, "cell")))
        return panel(row(slider, self._radius, wide=slider))

    def _name_radius(self, radius: int) -> None:
        self._radius.setText(counted(radius, "cell") if radius else tr("Off"))

    def _tick_index(self, name: str, ticked: bool) -> None:
        others = [other for other in self._workbench.inputs.options.indices if other != name]
        self._workbench.inputs.set_options(indices=(*others, name) if ticked else tuple(others))

    def _tick_terrain(self, ticked: bool) -> None:
        likely = likely_elevation(self._workbench.project) if ticked else ""
        self._use_elevation(likely)
        if ticked and not likely:
            self._elevation.showPopup()

    def _use_elevation(self, layer_id: str) -> None:
        workbench = self._workbench
        if layer_id and layer_id not in workbench.inputs.ids:
            workbench.inputs.tick([*workbench.inputs.ticked, Input(layer_id)])
        workbench.inputs.set_options(terrain_id=layer_id)
        self._refresh()

    def _refresh(self) -> None:
        options = self._workbench.inputs.options
        self._context.setChecked(bool(options.context))
        self._ratios.setChecked(options.ratios)
        self._terrain.setChecked(bool(options.terrain_id))
        self._elevation.refresh()
        self._smooth.setMaximum(max(self._smooth.maximum(), options.smooth))
        self._smooth.setValue(options.smooth)
        self._name_radius(options.smooth)
        # A ticked index stays on show when its bands go, so that it can be unticked.
        known = {*self._workbench.sampler.opened.indices, *options.indices}
        offered = [name for name in self._indices if name in known]
        for name, tick in self._indices.items():
            self._grid.removeWidget(tick)
            tick.setChecked(name in options.indices)
            tick.setVisible(name in known)
        for position, name in enumerate(offered):
            self._grid.addWidget(self._indices[name], *divmod(position, _INDEX_COLUMNS))
        self._no_indices.setVisible(not offered)
