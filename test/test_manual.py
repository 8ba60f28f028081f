"""The manual's examples run, its links lead somewhere, and its generated parts are current."""

import os
import re
import subprocess
import sys
import zipfile

import numpy as np
import pytest

from make_reference import limits_page, reference_page
from package import ROOT
from synthetic import read_raster, write_raster
from terraglass.core.methods import METHODS
from terraglass.core.models.model_file import load_model, save_model

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def text_of(page):
    return (ROOT / page).read_text(encoding="utf-8")


def python_in(page):
    return "\n".join(re.findall(r"```python\n(.*?)```", text_of(page), re.DOTALL))


def test_the_python_page_runs_on_the_installed_wheel_without_qgis(scene, tmp_path):
    pip = [sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "--no-build-isolation"]
    subprocess.run([*pip, "--wheel-dir", tmp_path, ROOT], check=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
    (tmp_path / "site" / "qgis.py").write_text("raise ImportError('no QGIS here')")
    write_raster(tmp_path / "geology.tif", (scene.truth > 1).astype(np.uint8))

    printed = subprocess.check_output(
        [sys.executable, "-c", python_in("docs/python.md")],
        cwd=tmp_path,
        env={**os.environ, "PYTHONPATH": str(tmp_path / "site")},
        text=True,
    ).splitlines()

    assert printed[0] == "Held-out accuracy: 100.0%"
    assert float(printed[1]) > 0.9
    assert np.array_equal(read_raster(tmp_path / "cover.tif"), scene.truth)
    assert read_raster(tmp_path / "hidden.tif").shape == (10, 60, 90)
    assert np.array_equal(read_raster(tmp_path / "outputs.tif").argmax(axis=0) + 1, scene.truth)


def test_the_architecture_pages_classifier_gets_a_working_algorithm(run, scene, monkeypatch):
    from qgis.core import QgsProcessingContext, QgsProcessingFeedback

    from terraglass.algorithms.trainer import Trainer

    module = {"__name__": "terraglass.core.methods.boxes"}
    module["__package__"] = "terraglass.core.methods"
    exec(python_in("docs/architecture.md"), module)
    monkeypatch.setitem(METHODS, "boxes", module["Boxes"])
    parameters = scene.training(WIDTH=3, OUTPUT=str(scene.folder / "map.tif"))
    algorithm = Trainer(module["Boxes"], "classes").create()
    results, _ = algorithm.run(parameters, QgsProcessingContext(), QgsProcessingFeedback())

    assert results["ACCURACY"] == 1
    assert np.array_equal(read_raster(results["OUTPUT"]), scene.truth)
    save_model(load_model(results["MODEL"]), scene.folder / "again.tgmodel")
    assert load_model(scene.folder / "again.tgmodel").method.width == 3


def test_the_reference_and_the_limits_are_current(provider):
    assert text_of("docs/reference.md") == reference_page(provider), "run `make reference`"
    assert text_of("docs/limits.md") == limits_page(text_of("docs/limits.md"))


def test_every_algorithm_and_parameter_has_its_help(provider):
    for algorithm in provider.algorithms():
        assert len(algorithm.shortHelpString()) > 100, algorithm.id()
        assert algorithm.group() and len(algorithm.tags()) > 2, algorithm.id()
        assert os.path.isfile(algorithm.svgIconPath()), algorithm.id()
        if algorithm.groupId() != "chains":
            bare = [entry.name() for entry in algorithm.parameterDefinitions() if not entry.help()]
            assert not bare, algorithm.id()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_make_targets_exist(page):
    text = text_of(page)
    links = re.findall(r"\]\((?!https?:)([^)#]+)", text)
    assert [link for link in links if not (page.parent / link).exists()] == []
    targets = set(re.findall(r"^([a-z-]+):", text_of("Makefile"), re.MULTILINE))
    assert set(re.findall(r"(?:`|^)make ([a-z-]+)", text, re.MULTILINE)) <= targets


def test_the_readme_lists_every_page():
    assert [
        page.name for page in PAGES[1:] if f"docs/{page.name}" not in text_of("README.md")
    ] == []
