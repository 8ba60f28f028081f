"""Run a function inside the real QGIS desktop, in a clean profile, and get its result."""

from __future__ import annotations

import faulthandler
import json
import os
import runpy
import sys
import tempfile
import traceback
from pathlib import Path
from typing import Any

from qgis_profile import ROOT, Profile

_START = """
import sys
sys.path[:0] = {paths!r}
import in_desktop
in_desktop.serve({request!r})
"""


def call_in_desktop(
    script: str | Path,
    function: str,
    *arguments: Any,
    theme: str = "default",
    timeout: int = 600,
    plugin: Path | None = ROOT,
    profile_folder: str | None = None,
) -> Any:
    """`function(user, *arguments)` of a script, on the current display. Values travel as JSON.

    Calls that name the same `profile_folder` share a profile, as a user's sessions do.
    """
    with tempfile.TemporaryDirectory(prefix="terraglass-desktop-") as folder:
        profile = Profile(Path(profile_folder or folder), plugin)
        answer, start = Path(folder, "answer.json"), Path(folder, "start.py")
        request = json.dumps([str(script), function, arguments, str(answer)])
        paths = [str(ROOT / "scripts"), str(ROOT / "test/support"), str(Path(script).parent)]
        start.write_text(_START.format(paths=paths, request=request))
        with profile.settings_file.open("a") as settings:
            settings.write(f"\n[UI]\nUITheme={theme}\n")
        unscaled = {"QT_FONT_DPI": "96"}  # Xvfb's own 100 would make Qt scale everything by 1.04
        ended = profile.desktop("--code", start, timeout=timeout, capture_output=True, env=unscaled)
        result, errors = json.loads(answer.read_text()) if answer.exists() else (None, [])
        if errors or ended.returncode or not answer.exists():
            ending = f"QGIS ended with {ended.returncode}:\n{ended.stderr}"
            raise RuntimeError("\n".join([*errors, ending]))
        return result


def serve(request: str) -> None:
    """The desktop's side. An error in any slot fails the call, instead of opening a dialog."""
    from qgis.core import QgsProject, QgsSettings
    from qgis.PyQt.QtCore import QTimer
    from qgis.utils import iface, plugins

    from dock_user import User, pause, wait_until

    script, function, arguments, answer = json.loads(request)
    # QGIS takes any file in the temporary folder for a scratch layer, and would ask about it.
    QgsSettings().setValue("app/askToSaveMemoryLayers", False)
    errors: list[str] = []
    faulthandler.enable(sys.__stderr__)
    sys.excepthook = lambda *error: errors.append("".join(traceback.format_exception(*error)))

    def work() -> None:
        result = None
        try:
            user = User(iface, plugins.get("terraglass"))
            result = runpy.run_path(script)[function](user, *arguments)
        except Exception:
            sys.excepthook(*sys.exc_info())
        Path(answer).write_text(json.dumps([result, errors]))
        if errors:
            os._exit(1)
        # Called from Python, the exit keeps the interpreter from a live layer that it waits for.
        iface.mapCanvas().freeze(True)
        wait_until(lambda: not iface.mapCanvas().isDrawing())
        iface.mapCanvas().stopRendering()  # the previews around the view too
        pause(500)
        QgsProject.instance().setDirty(False)
        iface.actionExit().trigger()

    QTimer.singleShot(300, work)
