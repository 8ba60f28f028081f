"""Choosing the files for a result, and showing them in the project."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from itertools import chain, count
from pathlib import Path

from qgis.core import QgsProject, QgsRasterLayer, QgsSettings
from qgis.PyQt.QtWidgets import QWidget

from ...algorithms.layers.rasters import file_of
from ...algorithms.resources import tr
from ...core.base.errors import InputError
from ...core.base.staging import file_identity
from ...core.rasters.geotiff import holds_a_result
from ..state.layer_order import insert_above_images, raise_above_images, set_visible
from ..state.project_layers import raster_layers
from .basics import ask_for_file

_FOLDER = "terraglass/map_folder"


def usual_folder() -> Path:
    """Return the project's folder, or else the one that a map was last saved in."""
    return Path(QgsProject.instance().homePath() or QgsSettings().value(_FOLDER, str(Path.home())))


def unused_path(path: Path, planned: Collection[Path] = ()) -> Path:
    """Return the path, with a number if a file has that name or is `planned` to."""
    numbered = (path.with_name(f"{path.stem}_{number}{path.suffix}") for number in count(2))
    return next(it for it in chain([path], numbered) if not (it.exists() or it in planned))


def ask_for_result(parent: QWidget, title: str, offered: Path, kinds: str) -> Path | None:
    """Ask for a file under a name that is not taken, and remember its folder."""
    if path := ask_for_file(parent, title, unused_path(offered), kinds):
        QgsSettings().setValue(_FOLDER, str(path.parent))
    return path


def paths_beside(path: Path, outputs: Iterable[str]) -> dict[str, Path]:
    """Return a path for each further output. Existing files must belong to a replaced result."""
    paths = {it: path.with_stem(f"{path.stem}_{it.lower()}") for it in outputs}
    for other in paths.values():
        if other.exists() and not (path.exists() and holds_a_result(str(other))):
            raise InputError(tr("This would also replace “{}”. Choose another name.").format(other))
    return paths


def show_results(project: QgsProject, paths: Iterable[Path]) -> QgsRasterLayer:
    """Add rasters to the project, and return the first. Only that one is ticked."""
    main, *_ = (_layer_of(project, path) for path in paths)
    set_visible(project, main, True)
    raise_above_images(project, main, above_live=True)
    return main


def _layer_of(project: QgsProject, path: Path) -> QgsRasterLayer:
    """Return the file's layer. A new one is added unticked and folded."""
    identity = file_identity(path)
    for layer in raster_layers(project):
        if file_identity(file_of(layer)) == identity:
            return layer
    layer = QgsRasterLayer(str(path), path.stem)
    insert_above_images(project, layer, above_live=True)
    set_visible(project, layer, False)
    project.layerTreeRoot().findLayer(layer.id()).setExpanded(False)
    return layer
