"""Models that earlier releases wrote still open, and predict what they did."""

import re
from pathlib import Path

import numpy as np
import pytest

from kept_models import mapped_table
from model_files import predictions
from terraglass.core import Committee, CommitteeRegressor
from terraglass.core.inputs.recipe import _DERIVATIONS
from terraglass.core.maps.intervals import has_intervals
from terraglass.core.methods import CLUSTERERS, METHODS, REGRESSORS
from terraglass.core.models.model_file import load_model

ROOT = Path(__file__).parents[3]
FIRST = sorted(ROOT.glob("test/fixtures/version1/*.tgmodel"))
LATER = sorted({*ROOT.glob("test/fixtures/version*/*.tgmodel")} - {*FIRST})


def kept(path):
    """The model, its cells' values, their classes and their probabilities."""
    model, table = load_model(path), np.loadtxt(path.with_suffix(".csv"), delimiter=",", skiprows=1)
    count = len(model.encoding.inputs)
    return model, table.T[:count], table.T[count], table.T[count + 1 :]


@pytest.mark.parametrize("path", FIRST, ids=lambda path: path.stem)
def test_a_model_of_version_1_predicts_what_it_did(path):
    model, values, classes, probabilities = kept(path)
    found = predictions(model, values)

    assert len(set(classes)) > 1
    assert np.array_equal(found[0][0], classes)
    np.testing.assert_allclose(found[1], probabilities, atol=1e-3)


@pytest.mark.parametrize("path", LATER, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_a_later_model_maps_what_it_did(path, tmp_path):
    header, *rows = path.with_suffix(".csv").read_text().splitlines()
    expected = np.loadtxt(rows, delimiter=",")
    names, found = mapped_table(load_model(path), path.parent, tmp_path)

    assert names == header.split(",")
    assert len(set(expected[:, 2])) > 1
    np.testing.assert_allclose(found, expected, rtol=1e-3, atol=1e-3)


def test_every_method_and_kind_has_a_kept_model_of_the_last_release():
    models = [load_model(path) for path in LATER if path.parent == LATER[-1].parent]
    families = {*METHODS.values(), *REGRESSORS.values(), *CLUSTERERS.values()}
    families |= {Committee, CommitteeRegressor}
    derivations = {entry.key for model in models for entry in model.recipe.derivations}

    assert {type(model.method) for model in models} == families
    assert {model.target.kind for model in models} == {
        "classes",
        "clusters",
        "quantity",
        "fractions",
    }
    assert derivations == set(_DERIVATIONS)
    assert all(has_intervals(model) for model in models if model.target.kind == "quantity")
    assert any(epoch % 1 for model in models for epoch in model.epochs)


@pytest.mark.parametrize("name", ["neural-network-mlp", "imported"])
def test_the_manuals_reader_gives_the_same_classes(name):
    page, example = (ROOT / "docs/model-format.md").read_text(encoding="utf-8"), {}
    exec(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1], example)
    path = ROOT / f"test/fixtures/version1/{name}.tgmodel"
    model, values, classes, _ = kept(path)
    assert np.array_equal(example["classify"](path, model.encoding.encode(values)), classes)


@pytest.mark.parametrize("name", ["neural-network-mlp", "softsign"])
def test_the_manuals_reader_also_reads_version_2(name):
    page, example = (ROOT / "docs/model-format.md").read_text(encoding="utf-8"), {}
    exec(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1], example)
    path = ROOT / f"test/fixtures/version2/{name}.tgmodel"
    model = load_model(path)
    values = model.samples.values
    found = example["classify"](path, model.encoding.encode(values.T))
    assert np.array_equal(found, model.predict_samples(values) + 1)
