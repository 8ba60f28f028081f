"""The tests write nothing into the checkout."""

from pathlib import Path

import pytest

from clean_checkout import ROOT, files_under


def test_qgis_keeps_its_profile_and_its_styles_outside_the_checkout():
    """Without a profile, QGIS writes symbology-style.db into the working directory."""
    core = pytest.importorskip("qgis.core")
    application = core.QgsApplication
    paths = application.qgisSettingsDirPath(), application.userStylePath()
    for path in (*paths, core.QgsSettings().fileName()):
        assert ROOT.resolve() not in Path(path).resolve().parents


def test_the_guard_sees_ignored_files_but_no_caches(tmp_path):
    written = [".qgis-settings/qgis.db", "symbology-style.db"]
    for name in (*written, "__pycache__/a.pyc", ".ruff_cache/b", ".git/index"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    assert sorted(files_under(tmp_path)) == [tmp_path / name for name in written]
