"""Keeps drawn areas safe: in a working file while they are edited, and in the saved project."""

from __future__ import annotations

from contextlib import suppress
from functools import partial
from pathlib import Path

from qgis.core import QgsMapLayer, QgsVectorLayer
from qgis.PyQt.QtCore import QObject
from qgis.PyQt.QtXml import QDomDocument, QDomElement

from ...algorithms.layers import file_of
from ...algorithms.resources import tr
from . import area_file
from .connections import Connections
from .workbench import Workbench, reported

_UNSAVED = ".unsaved"  # a file with this suffix names the project that lacks a working file's edits


class AreaStore(QObject):
    """Edits go to a working file in the profile, and saving copies that into the project.

    Closing without saving therefore gives back what was saved, and a crash loses no stroke.
    """

    def __init__(self, workbench: Workbench) -> None:
        super().__init__(workbench)
        self.workbench, project = workbench, workbench.project
        self._working: set[Path] = set()
        self._untouched: set[Path] = set()  # copies that hold nothing new
        self._offered: set[Path] = set()
        self._signals = Connections()
        self._signals.add(project.writeProject, self._detach)
        self._signals.add(project.writeMapLayer, self._attach)
        self._signals.add(project.projectSaved, self._mark_saved)
        self._signals.add(project.cleared, self._close)

    def add_working_file(self, layer: QgsVectorLayer) -> None:
        """Note that a layer's file is new, so that it may be written."""
        self._working.add(Path(file_of(layer)))
        self._signals.add(layer.afterCommitChanges, partial(self.mark_unsaved, layer))

    def check_out(self, layer: QgsVectorLayer) -> None:
        """Move a layer to a working copy of its file, unless it already reads one."""
        if Path(file_of(layer)) not in self._working:
            area_file.move_to_copy(layer)
            self.add_working_file(layer)
            self._untouched.add(Path(file_of(layer)))

    @reported
    def check_out_all(self) -> None:
        """Protect the saved areas of a project that was just opened, also from QGIS's own tools."""
        for layer in self.workbench.project.mapLayers().values():
            if area_file.is_own(layer) and not layer.isEditable():
                self.check_out(layer)

    def mark_unsaved(self, layer: QgsVectorLayer) -> None:
        """Record that a working file holds edits which the saved project lacks."""
        path, project = Path(file_of(layer)), self.workbench.project
        self._untouched.discard(path)
        project.setDirty(True)
        with suppress(OSError):  # the edit itself is safe
            path.with_suffix(_UNSAVED).write_text(project.absoluteFilePath(), encoding="utf-8")

    def offer_recovery(self) -> None:
        """Offer the areas that were drawn for this project before QGIS ended unexpectedly."""
        project = self.workbench.project.absoluteFilePath()
        in_use = {Path(file_of(layer)) for layer in self.workbench.project.mapLayers().values()}
        for marker in sorted(area_file.working_folder().glob(f"*{_UNSAVED}")):
            path = marker.with_suffix(".gpkg")
            is_new = path.exists() and path not in self._working | self._offered | in_use
            if is_new and marker.read_text(encoding="utf-8") == project:
                self._offered.add(path)
                text = tr("Training areas were not saved when QGIS last ended. They are in {}.")
                self.workbench.offered.emit(
                    text.format(path), tr("Recover"), partial(self._recover, path)
                )

    def shut_down(self) -> None:
        self._signals.clear()

    def _recover(self, path: Path) -> None:
        layer = QgsVectorLayer(str(path), tr("Recovered training areas"), "ogr")
        area_file.mark_own(layer)
        self.add_working_file(layer)
        self.workbench.replace_areas(layer, area_file.CLASS_FIELD)

    @reported
    def _attach(self, layer: QgsMapLayer, element: QDomElement, document: QDomDocument) -> None:
        """Copy a layer's areas into the project, and make the saved layer read that copy."""
        if area_file.is_own(layer):
            project, own = self.workbench.project, file_of(layer)
            attachment = project.createAttachedFile(area_file.own_name(layer))
            area_file.copy_file(own, attachment)
            source = layer.source().replace(own, project.writePath(attachment), 1)
            element.firstChildElement("datasource").firstChild().setNodeValue(source)
            nodes = document.elementsByTagName("layer-tree-layer")
            for node in (nodes.at(index).toElement() for index in range(nodes.count())):
                if node.attribute("id") == layer.id():  # or it would name the user's profile
                    node.setAttribute("source", source)

    def _detach(self, document: QDomDocument) -> None:
        """Drop the copies of the last save. QGIS calls this before it writes the layers."""
        project = self.workbench.project
        in_use = set(map(file_of, project.mapLayers().values()))
        for path in project.attachedFiles():
            if area_file.FILE_PREFIX in Path(path).name and path not in in_use:
                project.removeAttachedFile(path)

    def _mark_saved(self) -> None:
        for path in {*self._working, *self._offered}:
            with suppress(OSError):
                path.with_suffix(_UNSAVED).unlink()

    def _close(self) -> None:
        """Edited files stay in the profile, as a last resort for areas that were discarded."""
        self._offered = set()
        self._mark_saved()
        for path in self._untouched:
            for suffix in (".gpkg", ".qml"):
                with suppress(OSError):
                    path.with_suffix(suffix).unlink()
        self._working, self._untouched = set(), set()
