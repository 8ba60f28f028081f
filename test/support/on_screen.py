"""The real desktop, on a screen of its own."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from qgis_profile import ROOT

needs_desktop = pytest.mark.skipif(
    not all(map(shutil.which, ("xvfb-run", "xdotool", "qgis"))),
    reason="needs Xvfb, xdotool and the desktop",
)


def on_screen(script, function, *arguments, **options):
    """`call_in_desktop` of a script in this folder, under Xvfb."""
    code = (
        "import json, sys; from in_desktop import call_in_desktop;"
        "arguments, options = json.loads(sys.argv[1]);"
        "print(json.dumps(call_in_desktop(*arguments, **options, timeout=240)))"
    )
    request = [[ROOT / "test/support" / script, function, *arguments], options]
    screen = ["xvfb-run", "-a", "-s", "-screen 0 1366x768x24"]
    paths = os.pathsep.join([str(ROOT / "scripts"), os.environ.get("PYTHONPATH", "")])
    done = subprocess.run(
        [*screen, sys.executable, "-c", code, json.dumps(request, default=str)],
        env={**os.environ, "PYTHONPATH": paths},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)
