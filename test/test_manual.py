"""The manual's examples run, its links lead somewhere, and its generated parts are current."""

import os
import re
from dataclasses import replace
from unittest.mock import Mock

import numpy as np
import pytest

import terraglass.core as tg
from make_reference import LIMITS, declared_limits, limits_page, reference_page
from package import ROOT
from synthetic import read_raster, write_raster
from terraglass.core.methods import METHODS
from terraglass.core.models.model_file import load_model, save_model
from terraglass.core.targets import TARGETS

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]


def text_of(page):
    return (ROOT / page).read_text(encoding="utf-8")


def python_in(page):
    return "\n".join(re.findall(r"```python\n(.*?)```", text_of(page), re.DOTALL))


def example_of(definition):
    blocks = re.findall(r"```python\n(.*?)```", text_of("docs/architecture.md"), re.DOTALL)
    return next(block for block in blocks if definition in block)


def test_the_architecture_pages_target_is_trained_stored_mapped_and_reported(scene, monkeypatch):
    module = {"__name__": "terraglass.core.targets", "__package__": "terraglass.core.targets"}
    exec(example_of("class Counts"), module)
    monkeypatch.setitem(TARGETS, "counts", module["Counts"])
    birds = np.random.default_rng(0).poisson(4.0 * scene.truth**2)
    samples = tg.sample_quantity(scene.stack(), write_raster(scene.folder / "n.tif", birds * 1.0))
    samples = replace(samples, target=module["Counts"]("birds"))
    paths = {name: scene.folder / f"{name}.tif" for name in ("output", "lower", "upper")}

    training = tg.train(tg.MLPRegressor(epochs=10), samples, folds=3, importance=True)
    save_model(training.model, scene.folder / "birds.tgmodel")
    tg.predict(scene.folder / "birds.tgmodel", scene.raster, **paths)

    mapped, lower, upper = map(read_raster, paths.values())
    assert load_model(scene.folder / "birds.tgmodel").target == training.model.target
    assert np.abs(mapped - 4.0 * scene.truth**2).mean() < 1.5
    assert np.mean((lower <= birds) & (birds <= upper)) == pytest.approx(0.9, abs=0.04)
    assert "birds" in tg.training_report(training)


def test_the_architecture_pages_classifier_gets_a_working_algorithm(run, scene, monkeypatch):
    from qgis.core import QgsProcessingContext, QgsProcessingFeedback

    from terraglass.algorithms.trainer import Trainer

    module = {"__name__": "terraglass.core.methods.boxes"}
    module["__package__"] = "terraglass.core.methods"
    exec(example_of("class Boxes"), module)
    monkeypatch.setitem(METHODS, "boxes", module["Boxes"])
    parameters = scene.training(WIDTH=3, OUTPUT=str(scene.folder / "map.tif"))
    algorithm = Trainer(module["Boxes"], "classes").create()
    results, _ = algorithm.run(parameters, QgsProcessingContext(), QgsProcessingFeedback())

    assert results["ACCURACY"] == 1
    assert np.array_equal(read_raster(results["OUTPUT"]), scene.truth)
    save_model(load_model(results["MODEL"]), scene.folder / "again.tgmodel")
    assert load_model(scene.folder / "again.tgmodel").method.width == 3


def test_the_console_example_adds_its_result(provider, scene, monkeypatch):
    import processing

    monkeypatch.chdir(scene.folder)
    write_raster("cover.tif", scene.truth.astype(np.uint8))
    iface = Mock()
    exec(python_in("docs/processing.md"), {"processing": processing, "iface": iface})

    assert read_raster(iface.addRasterLayer.call_args.args[0]).shape == (15, 23)


def test_the_reference_and_the_limits_are_current(provider):
    assert text_of("docs/reference.md") == reference_page(provider), "run `make reference`"
    assert set(LIMITS) == set(declared_limits()), "describe each limit in make_reference.LIMITS"
    assert text_of("docs/limits.md") == limits_page(text_of("docs/limits.md"))


def test_every_algorithm_and_parameter_has_its_help(provider):
    for algorithm in provider.algorithms():
        assert len(algorithm.shortHelpString()) > 100, algorithm.id()
        assert algorithm.group() and len(algorithm.tags()) > 2, algorithm.id()
        assert os.path.isfile(algorithm.svgIconPath()), algorithm.id()
        if not algorithm.name().startswith("chain_"):
            bare = [entry.name() for entry in algorithm.parameterDefinitions() if not entry.help()]
            assert not bare, algorithm.id()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_make_targets_exist(page):
    text = text_of(page)
    links = re.findall(r"\]\((?!https?:)([^)#]+)", text)
    assert [link for link in links if not (page.parent / link).exists()] == []
    targets = set(re.findall(r"^([a-z-]+):", text_of("Makefile"), re.MULTILINE))
    assert set(re.findall(r"(?:`|^)make ([a-z-]+)", text, re.MULTILINE)) <= targets


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_to_headings_find_them(page):
    for name, anchor in re.findall(r"\]\(((?!https?:)[^)#]*)#([^)]+)\)", text_of(page)):
        headings = re.findall(r"^#+ (.*)", text_of(page.parent / name if name else page), re.M)
        anchors = [re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings]
        assert anchor in anchors, f"{name}#{anchor}"


def test_the_readme_lists_every_page():
    assert [
        page.name for page in PAGES[2:] if f"docs/{page.name}" not in text_of("README.md")
    ] == []
