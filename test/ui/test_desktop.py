"""The whole path in the real desktop, which has what the other tests' stand-in lacks."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.mark.skipif(
    not (shutil.which("xvfb-run") and shutil.which("qgis")), reason="needs Xvfb and the desktop"
)
def test_from_an_image_to_a_classified_scene_and_back_from_the_project(tmp_path):
    code = (
        "import json, sys; from in_desktop import call_in_desktop;"
        "print(json.dumps(call_in_desktop(sys.argv[1], 'walk', sys.argv[2], timeout=240)))"
    )
    screen = ["xvfb-run", "-a", "-s", "-screen 0 1366x768x24"]
    paths = os.pathsep.join([str(ROOT / "scripts"), os.environ.get("PYTHONPATH", "")])
    done = subprocess.run(
        [*screen, sys.executable, "-c", code, ROOT / "test/support/whole_path.py", tmp_path],
        env={**os.environ, "PYTHONPATH": paths},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    seen = json.loads(done.stdout)
    assert seen["canvas"] == seen["legend"] == seen["reopened"]
    assert seen["printed"]
    assert seen["scene right"] == 1
    assert seen["in history"] == ["classify", "node_layers", "animate_training", "train_mlp"]
    assert seen["hidden bands"] == 5
    assert seen["widest tab"] <= 380
    assert seen["least height"] <= 560  # what a screen of 768 leaves under menus and toolbars
    assert seen["sample accuracy"] > 0.8
    assert seen["left behind"] == []
