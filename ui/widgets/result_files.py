"""Choosing the file for a result."""

from __future__ import annotations

from collections.abc import Collection
from itertools import chain, count
from pathlib import Path

from qgis.core import QgsProject, QgsSettings
from qgis.PyQt.QtWidgets import QWidget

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
