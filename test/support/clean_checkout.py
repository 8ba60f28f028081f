"""A pytest plugin that keeps QGIS's profile out of the checkout, and notices any other write.

It is loaded by `addopts`, since pytest-qgis starts QGIS before any conftest is read.
"""

import os
import tempfile
from pathlib import Path
from types import SimpleNamespace

import pytest

ROOT = Path(__file__).parents[2]


@pytest.hookimpl(wrapper=True)
def pytest_load_initial_conftests(early_config):
    """pytest-qgis has no option for the profile's place, and takes the root of the checkout."""
    if plugin := early_config.pluginmanager.get_plugin("pytest_qgis"):
        folder = tempfile.TemporaryDirectory(prefix="terraglass-tests-")
        early_config.add_cleanup(folder.cleanup)
        load, elsewhere = plugin._load_qgis_settings, SimpleNamespace(rootpath=Path(folder.name))
        plugin._load_qgis_settings = lambda config: load(elsewhere)
    return (yield)


def files_under(root):
    """The time of each file's last change, without Git's files, bytecode and tools' caches."""
    found = {}
    for folder, folders, names in os.walk(root):
        folders[:] = [
            it for it in folders if it != ".git" and not it.endswith(("_cache", "cache__"))
        ]
        found |= {path: path.lstat().st_mtime_ns for path in (Path(folder, it) for it in names)}
    return found


@pytest.fixture(scope="module", autouse=True)
def untouched_checkout():
    before = files_under(ROOT)
    yield
    changed = {path for path, _ in before.items() ^ files_under(ROOT).items()}
    assert not changed, f"The checkout changed during these tests: {sorted(map(str, changed))}"
