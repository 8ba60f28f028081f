"""“Add a scene…”: from a downloaded satellite product to a layer that is ready to draw on."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from qgis.core import QgsRasterLayer, QgsReferencedRectangle, QgsSettings
from qgis.PyQt.QtWidgets import QFileDialog, QWidget

from ...algorithms.resources import tr
from ...algorithms.tools.open_scene import PRODUCT_FILTER
from ...core.base.errors import OutputError
from ...core.base.progress import Progress
from ...core.base.staging import Staging
from ...core.rasters.satellite.files import file_on_disk, one_product_at, products_at
from ...core.rasters.satellite.metadata import read_metadata
from ..services import Services
from ..state.area_file import working_folder
from ..state.job import Job, Values
from ..state.layer_order import insert_above_images
from ..widgets.basics import button, column, row, tip
from ..widgets.job_view import JobView
from ..widgets.result_files import unused_path

_FOLDER = "terraglass/product_folder"


class SceneButton(QWidget):
    def __init__(self, services: Services, beside: QWidget) -> None:
        super().__init__()
        self._workbench, self._canvas, self.job = services.workbench, services.canvas, Job(self)
        hint = tr("Open a Sentinel-2, Landsat or HLS download in true colour, without its clouds.")
        add = button("add_scene", "mActionAddRasterLayer", tip(hint), self._ask, tr("Add a scene…"))
        column(self, row(add, None, beside), JobView(self.job, "add_scene"), margin=0)

    def add(self, paths: Sequence[str]) -> None:
        """Write a VRT of each product that these files belong to, and then load them."""
        profile = working_folder() / "scenes"
        names: dict[Path, str] = {}  # by VRT

        def plan(progress: Progress) -> list[Values]:
            found = (it for path in paths for it in products_at(path) or [one_product_at(path)])
            products = list(dict.fromkeys(found))
            for product in products:
                name = read_metadata(product).name
                names[unused_path(_place_for(product, f"{name}.vrt", profile), names)] = name
            return [{"PRODUCT": it, "OUTPUT": str(vrt)} for it, vrt in zip(products, names)]

        self.job.run_tool(tr("Opening the scene"), "open_scene", plan, lambda _: self._load(names))

    def _ask(self) -> None:
        title = tr("Choose a ZIP, a tar, or an MTD or MTL file")
        folder = QgsSettings().value(_FOLDER) or ""
        if paths := QFileDialog.getOpenFileNames(self, title, folder, PRODUCT_FILTER)[0]:
            QgsSettings().setValue(_FOLDER, str(Path(paths[0]).parent))
            self.add(paths)

    def _load(self, names: dict[Path, str]) -> None:
        workbench, project = self._workbench, self._workbench.project
        layers = [QgsRasterLayer(str(path), name) for path, name in names.items()]
        if not project.mapLayers():
            project.setCrs(layers[0].crs())
        for layer in reversed(layers):
            insert_above_images(project, layer, above_live=False)
            project.layerTreeRoot().findLayer(layer.id()).setExpanded(False)
        # Work that is under way keeps its inputs and its place on the map.
        if not (workbench.inputs.ticked and (workbench.runs.all or workbench.areas.layer_id)):
            workbench.inputs.use_layers((layer, None, "") for layer in layers)
            extent = QgsReferencedRectangle(layers[0].extent(), layers[0].crs())
            self._canvas.setReferencedExtent(extent)
            self._canvas.refresh()
            self.job.cancel()  # the inputs now give the same warnings


def _place_for(product: str, name: str, fallback: Path) -> Path:
    """Return a path beside the product, where a saved project finds it, or else in `fallback`."""
    beside = Path(file_on_disk(product)).with_name(name)
    try:
        Staging().check(beside)
    except OutputError:
        return fallback / name
    return beside
