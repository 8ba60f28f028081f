"""Keeps drawn areas safe: in a working file while they are edited, and in the saved project."""

from __future__ import annotations

from contextlib import suppress
from functools import partial
from pathlib import Path

from qgis.core import QgsMapLayer, QgsVectorLayer
from qgis.PyQt.QtCore import QObject
from qgis.PyQt.QtXml import QDomDocument, QDomElement

from ...algorithms.layers.rasters import file_of
from ...algorithms.resources import tr
from . import area_file
from .lifetime import AtEnd, Connections, Soon
from .records import Question
from .workbench import Workbench, reported

_UNSAVED = ".unsaved"  # a file with this suffix names the project that lacks a working file's edits


class AreaStore(QObject):
    """Edits go to a working file in the profile, and saving copies that into the project.

    Closing without saving therefore gives back what was saved, and a crash loses no stroke.
    """

    def __init__(self, workbench: Workbench) -> None:
        super().__init__(workbench)
        self.workbench, project = workbench, workbench.project
        self._working: dict[Path, str] = {}  # with the id of each file's layer
        self._untouched: set[Path] = set()  # copies that hold nothing new
        self._left_out: set[Path] = set()  # working files that the last save did not take
        self._signals, self._offer_soon = Connections(self), Soon(self, self.offer_recovery)
        # Not at once, since closing a project removes its layers too.
        self._signals.add(project.layersRemoved, self._offer_soon.request)
        self._signals.add(project.writeProject, self._detach)
        self._signals.add(project.writeMapLayer, self._attach)
        self._signals.add(project.projectSaved, self._mark_saved)
        self._signals.add(project.cleared, self._close)
        AtEnd(self, self._mark_unused)

    def add_working_file(self, layer: QgsVectorLayer) -> None:
        """Note that a layer's file is new, so that it may be written."""
        self._working[Path(file_of(layer))] = layer.id()
        self._signals.add(layer.afterCommitChanges, partial(self.mark_unsaved, layer))

    def check_out(self, layer: QgsVectorLayer) -> None:
        """Move a layer to a working copy of its file, unless it already reads one."""
        path = Path(file_of(layer))
        if path in self._working:
            return
        if not path.with_suffix(_UNSAVED).exists():  # or it was one before the plugin was reloaded
            area_file.move_to_copy(layer)
            self._untouched.add(Path(file_of(layer)))
        self.add_working_file(layer)

    @reported
    def check_out_all(self) -> None:
        """Protect the saved areas of a project that was just opened, also from QGIS's own tools."""
        for layer in self.workbench.project.mapLayers().values():
            if area_file.is_own(layer) and not layer.isEditable():
                self.check_out(layer)

    def mark_unsaved(self, layer: QgsVectorLayer) -> None:
        """Record that a working file holds edits which the saved project lacks."""
        self.workbench.project.setDirty(True)
        self._mark(Path(file_of(layer)))

    def offer_recovery(self) -> None:
        """Offer this project's areas that no layer shows, after a crash or their layer's removal.

        An offer comes again whenever the project is opened, until it is answered.
        """
        workbench = self.workbench
        markers = area_file.working_folder().glob(f"*{_UNSAVED}")
        project = workbench.project.absoluteFilePath()
        marked = {it.with_suffix(".gpkg") for it in markers if it.read_text("utf-8") == project}
        for path in sorted(
            {*marked, *self._working} - {*workbench.questions, *self._files_in_use()}
        ):
            if path.exists():
                removed = tr("The training areas were removed.")
                unsaved = tr(
                    "Some training areas were not saved with this project. They are in {}."
                )
                answers = {
                    tr("Recover"): partial(self._recover, path),
                    tr("Discard"): partial(self._discard, path),
                }
                text = removed if path in self._working else unsaved.format(path)
                workbench.ask(path, Question(text, answers))

    def _mark_unused(self) -> None:
        for path in self._working.keys() - self._files_in_use():
            self._mark(path)  # so that the next start offers it

    def _files_in_use(self) -> set[Path]:
        return {Path(file_of(layer)) for layer in self.workbench.project.mapLayers().values()}

    def _mark(self, path: Path) -> None:
        self._untouched.discard(path)
        with suppress(OSError):  # the areas themselves are safe
            path.with_suffix(_UNSAVED).write_text(
                self.workbench.project.absoluteFilePath(), "utf-8"
            )

    def _recover(self, path: Path) -> None:
        workbench, current = self.workbench, self.workbench.areas.layer
        # After a crash, the dock's layer in the project is the saved version of the same areas.
        saved_id = current.id() if current is not None and area_file.is_own(current) else ""
        original_id = self._working.get(path, saved_id)
        layer = QgsVectorLayer(str(path), tr("Recovered training areas"), "ogr")
        area_file.mark_own(layer)
        self.add_working_file(layer)
        self.mark_unsaved(layer)
        workbench.areas.replace(layer, area_file.CLASS_FIELD, original_id)

    def _discard(self, path: Path) -> None:
        self._working.pop(path, None)
        _unmark(path)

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
        in_use = self._files_in_use()
        for path in project.attachedFiles():
            if area_file.FILE_PREFIX in Path(path).name and Path(path) not in in_use:
                project.removeAttachedFile(path)

    def _mark_saved(self) -> None:
        """Mark the working files as saved, except those whose layers were removed."""
        self._left_out = self._working.keys() - self._files_in_use()
        for path in self._working:
            (self._mark if path in self._left_out else _unmark)(path)

    def _close(self) -> None:
        """Edited files stay in the profile, as a last resort for areas that were discarded."""
        for path in self._working.keys() - self._left_out:
            _unmark(path)
        for path in self._untouched:
            for suffix in (".gpkg", ".qml"):
                with suppress(OSError):
                    path.with_suffix(suffix).unlink()
        self._working, self._untouched, self._left_out = {}, set(), set()


def _unmark(path: Path) -> None:
    with suppress(OSError):
        path.with_suffix(_UNSAVED).unlink()
