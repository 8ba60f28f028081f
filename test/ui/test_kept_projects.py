"""Projects that earlier releases saved still open whole."""

import json
import re
import shutil
import zipfile
from pathlib import Path

import pytest

from desk import at, colour_at, zoom_to_scene
from kept_projects import contents
from terraglass.ui.state.storage import VERSION

FIXTURES = Path(__file__).parents[1] / "fixtures"


@pytest.fixture(params=range(1, VERSION + 1))
def version(request):
    return request.param


@pytest.fixture
def folder(version, tmp_path):
    return shutil.copytree(FIXTURES / f"version{version}/project", tmp_path / "moved")


def test_a_kept_project_opens_whole_and_can_be_worked_on(user, folder, version):
    assert user.project.read(str(folder / "project.qgz"))
    user.open_dock()
    user.iface.bridge.setCanvasLayers()
    zoom_to_scene(user)
    user.settle()
    opened = contents(user)
    if version < 3:  # those releases named a node's layer with its last caption
        user.workbench.runs.go_to(999)
        user.settle()
        opened |= {key: contents(user)[key] for key in ("layers", "live")}
    assert opened == json.loads((folder / "contents.json").read_text(encoding="utf-8"))
    assert user.iface.messages == []

    workbench = user.workbench
    workbench.maps.set_shown(workbench.maps.shown[:1])
    user.services.live.layers[0].setOpacity(1)
    workbench.runs.select(workbench.runs.all[0])
    areas = workbench.areas.layer
    user.click("point_tool")
    user.click_map(at(3, 3))
    user.settle()
    assert workbench.areas.layer is areas
    assert areas.featureCount() == 7
    shown = [colour_at(user, at(x, 30)) for x in (15, 45, 75)]
    assert shown == [entry.colour for entry in workbench.areas.classes]


def test_a_kept_project_names_no_folder_and_no_user(folder):
    with zipfile.ZipFile(folder / "project.qgz") as archive:
        texts = [archive.read(name) for name in archive.namelist()]
    for text in [*texts, *(path.read_bytes() for path in folder.iterdir())]:
        assert not re.search(
            rb'/(tmp|home|Users|usr|opt|profiles)/|saveUser\w*="[^"]|<author>[^<]', text
        )
