"""Retake the manual's screenshots of the Result tab, in the real desktop, on the sample project."""

from __future__ import annotations

import sys
import tempfile
from pathlib import Path
from typing import Any

from in_desktop import call_in_desktop
from make_screenshots import _arrange, _grab, _save
from qgis_profile import ROOT

_POINTS, _NAMED = 210, ("Dry forest", "Beach", "Pasture", "Water")


def take(user: Any, folder: str, clusters: bool) -> None:
    _arrange(user)
    with tempfile.TemporaryDirectory() as scratch:
        truth = _Truth(Path(scratch))
        if clusters:
            _name(user, truth, folder)
        else:
            _check(user, truth, Path(scratch), folder)
        user.project.clear()


class _Truth:
    """The synthetic landscape's own cover, which stands in for someone who reads the image."""

    def __init__(self, scratch: Path) -> None:
        from terraglass.core.demo.cover import COVERS
        from terraglass.core.demo.files import write_landscape
        from terraglass.core.inputs.stack import Stack

        landscape = write_landscape(scratch)
        self._cover, self._names = landscape.cover, [cover.name for cover in COVERS]
        self._grid = Stack.open(landscape.rasters[:1]).grid
        self.places = [(name, tuple(ring.mean(axis=0))) for name, ring in landscape.areas]

    def at(self, x: float, y: float) -> str:
        column, row = self._grid.to_cells(x, y)
        return self._names[self._cover[int(row), int(column)]]


def _check(user: Any, truth: _Truth, scratch: Path, folder: str) -> None:
    import finishing

    finishing.draw_sample(user, scratch, _POINTS)
    user.click("label_points")
    for point in range(_POINTS):
        if point == _POINTS // 5:
            labelling = _still(user, user.iface.mainWindow())
        centre = user.canvas.center()
        finishing.press_class(user, truth.at(centre.x(), centre.y()))
    _save(labelling, folder, "dock-labelling")
    _save(_still(user, user.plugin.dock), folder, "dock-estimates")


def _name(user: Any, truth: _Truth, folder: str) -> None:
    import finishing

    user.workbench.choice.set_retrain(False)
    user.project.removeMapLayer(user.workbench.areas.layer_id)
    user.workbench.inputs.tick(user.workbench.inputs.ticked[:1])
    finishing.cluster(user)
    user.workbench.runs.remove(user.workbench.runs.all[0], undoable=False)
    for name in _NAMED:
        for place in (place for own, place in truth.places if own == name):
            finishing.name_at(user, place, name)
    _save(_still(user, user.iface.mainWindow()), folder, "dock-clusters")


def _still(user: Any, widget: Any) -> Any:
    import finishing
    from dock_user import pause

    finishing.settle(user)
    pause(300)
    return _grab(widget)


if __name__ == "__main__":
    images = sys.argv[1] if sys.argv[1:] else str(ROOT / "docs/images")
    for clusters in (True, False):
        call_in_desktop(__file__, "take", images, clusters)
