"""Writing the current run's map to a file, and adding that to the project."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import NamedTuple

from qgis.core import QgsProcessingContext, QgsRasterLayer
from qgis.PyQt.QtCore import QObject, pyqtSignal

from ...algorithms.layers.rasters import file_of
from ...algorithms.layers.replaced import reopen_replaced, with_layers_closed
from ...algorithms.resources import tr
from ...core.base.errors import InputError
from ...core.base.map_options import MappingOptions
from ...core.base.parallel import memory_returned
from ...core.base.progress import Progress
from ...core.base.staging import Staging, file_identity
from ...core.maps.classification import write_maps
from ...core.maps.outputs import outputs_of
from ...core.methods.snapshot import Snapshot
from ...core.models.input_check import probe
from ...core.models.model import Model
from ...core.models.novelty import warn_of_novelty
from ...core.rasters.geotiff import holds_a_result
from ...core.views.live_maps import MAIN_MAP
from ..services import Services
from ..state.layer_order import insert_above_images, set_visible
from ..state.lifetime import Connections
from ..state.project_layers import raster_layers
from ..state.records import Run, SavedFrom
from ..state.workbench import reported
from .job import Job
from .roles import TRAINING_PROPERTY, Role

_BOUNDS = ("lower", "upper")


class SavedMap(NamedTuple):
    model: Model
    snapshot: Snapshot
    paths: Mapping[str, Path]  # by product, the main map first
    level: float  # of the bounds
    training_id: str  # the layer that the model learned from, or that its clusters are named after


class MapSaver(QObject):
    saved = pyqtSignal(object)  # the main map's layer

    def __init__(self, services: Services) -> None:
        super().__init__(services.workbench)
        self.workbench, self._live = services.workbench, services.live
        self.job = Job(self)
        self.last: SavedMap | None = None
        self._project = Connections(self)
        self._project.add(self.workbench.project.cleared, self._forget)

    @property
    def has_bounds(self) -> bool:
        """Whether the snapshot on show has prediction intervals."""
        model = self.workbench.runs.model
        return bool(model and self.workbench.runs.is_at_end and _BOUNDS[0] in outputs_of(model))

    @property
    def is_current(self) -> bool:
        """Whether the map on show is the one that was saved last."""
        last, workbench = self.last, self.workbench
        return bool(
            last and last.model is workbench.runs.model and last.snapshot is workbench.runs.snapshot
        )

    @reported
    def save(self, path: Path, level: float) -> None:
        """Write the map on show for the whole scene. A quantity's bounds go beside it."""
        run, stack = self.workbench.runs.with_stack()
        snapshot = run.model.snapshots[self.workbench.runs.position]
        paths = {MAIN_MAP.name: path, **(_bound_paths(path) if self.has_bounds else {})}
        learned_from = self.workbench.project.mapLayer(run.areas_id)
        training_id = run.areas_id if learned_from is not None else self.workbench.areas.layer_id
        if not run.model.target.supervised:
            training_id = Role.NAMING_AREAS.layer_id(self.workbench.project)
        wanted = SavedMap(run.model, snapshot, paths, level, training_id)
        options, staging = MappingOptions(snapshot=snapshot.epoch, level=level), Staging()
        staging.unlocker = partial(with_layers_closed, [self.workbench.project.layerStore()])

        def work(progress: Progress) -> SavedMap:
            with memory_returned(), staging:
                warn_of_novelty(wanted.model, probe(stack.rasters, progress), progress)
                write_maps(wanted.model, stack, paths, options, progress, staging)
            return wanted

        add = partial(self._add_layers, run)
        self.job.start(tr("Saving the map"), work, add, self.workbench.sampler.opened.warnings)

    def _forget(self) -> None:
        self.last = None
        self.job.cancel()

    def _add_layers(self, run: Run, saved: SavedMap) -> None:
        context = QgsProcessingContext()
        context.setProject(self.workbench.project)
        reopen_replaced(context, list(map(str, saved.paths.values())))
        # Under the live map, a ticked copy would hide the image whenever that map is flicked off.
        is_live = MAIN_MAP in self._live.visible_maps()
        layers = [
            self._layer(path, visible=key == MAIN_MAP.name and not is_live)
            for key, path in saved.paths.items()
        ]
        layers[0].setCustomProperty(TRAINING_PROPERTY, saved.training_id)
        for other in self.workbench.runs.all:
            if other.saved and other.saved.layer_id == layers[0].id():
                other.saved = other.saved._replace(layer_id="")  # its file was replaced
        run.saved = SavedFrom(layers[0].id(), saved.snapshot.epoch)
        self.workbench.runs.changed.emit()
        self.last = saved
        self.saved.emit(layers[0])

    def _layer(self, path: Path, visible: bool) -> QgsRasterLayer:
        project, identity = self.workbench.project, file_identity(path)
        for layer in raster_layers(project):
            if file_identity(file_of(layer)) == identity:
                return layer
        layer = QgsRasterLayer(str(path), path.stem)
        insert_above_images(project, layer, above_live=False)
        set_visible(project, layer, visible)
        project.layerTreeRoot().findLayer(layer.id()).setExpanded(visible)
        return layer


def _bound_paths(path: Path) -> dict[str, Path]:
    """Return the files for the bounds. They may replace only those of the map that is replaced."""
    paths = {key: path.with_name(f"{path.stem}_{key}{path.suffix}") for key in _BOUNDS}
    for bound in paths.values():
        if bound.exists() and not (path.exists() and holds_a_result(str(bound))):
            raise InputError(tr("A bound would replace “{}”. Choose another name.").format(bound))
    return paths
