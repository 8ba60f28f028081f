import sys

import pytest

from terraglass.core.base.errors import MissingLibraryError
from terraglass.core.base.libraries import SCIKIT_LEARN


def test_a_broken_library_is_reported_with_its_own_error(tmp_path, monkeypatch):
    (tmp_path / "broken_build.py").write_text("raise ValueError('numpy.dtype size changed')")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(MissingLibraryError, match="Training needs scikit-learn") as caught:
        SCIKIT_LEARN.load("broken_build", "Training")
    assert "ValueError: numpy.dtype size changed" in str(caught.value)


@pytest.mark.parametrize(
    ("platform", "conda", "step"),
    [
        ("win32", False, "OSGeo4W Shell"),
        ("darwin", False, "python3 -m pip install scikit-learn"),
        ("linux", False, "sudo apt install python3-sklearn"),
        ("win32", True, "conda install -c conda-forge scikit-learn"),
    ],
)
def test_the_install_step_suits_the_platform(platform, conda, step, tmp_path, monkeypatch):
    if conda:
        (tmp_path / "conda-meta").mkdir()
    monkeypatch.setattr(sys, "platform", platform)
    monkeypatch.setattr(sys, "prefix", str(tmp_path))
    monkeypatch.setattr(sys, "base_prefix", str(tmp_path))
    assert step in SCIKIT_LEARN.install_step()


@pytest.mark.parametrize(
    ("prefix", "interpreter"),
    [("Frameworks", "MacOS/python"), ("MacOS", "MacOS/bin/python3")],
    ids=["current bundles", "bundles up to 3.42"],
)
def test_the_macos_step_names_the_bundles_interpreter(prefix, interpreter, tmp_path, monkeypatch):
    contents = tmp_path / "QGIS LTR.app" / "Contents"
    (contents / interpreter).parent.mkdir(parents=True)
    (contents / interpreter).touch()
    monkeypatch.setattr(sys, "platform", "darwin")
    monkeypatch.setattr(sys, "prefix", str(contents / prefix))
    assert f"“'{contents / interpreter}' -m pip install" in SCIKIT_LEARN.install_step()
