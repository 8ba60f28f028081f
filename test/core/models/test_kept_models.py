"""Models that earlier releases wrote still open, and predict what they did."""

import re
from pathlib import Path

import numpy as np
import pytest

from model_files import predictions
from terraglass.core.methods import METHODS
from terraglass.core.models.model_file import VERSION, load_model

ROOT = Path(__file__).parents[3]
KEPT = sorted(ROOT.glob("test/fixtures/version*/*.tgmodel"))


def kept(path):
    """The model, its cells' values, their classes and their probabilities."""
    model, table = load_model(path), np.loadtxt(path.with_suffix(".csv"), delimiter=",", skiprows=1)
    count = len(model.encoding.inputs)
    return model, table.T[:count], table.T[count], table.T[count + 1 :]


@pytest.mark.parametrize("path", KEPT, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_a_kept_model_predicts_what_it_did(path):
    model, values, classes, probabilities = kept(path)
    found = predictions(model, values)

    assert len(set(classes)) > 1
    assert np.array_equal(found[0][0], classes)
    np.testing.assert_allclose(found[1], probabilities, atol=1e-3)


def test_every_method_has_a_kept_model_of_this_version():
    current = [path for path in KEPT if path.parent.name == f"version{VERSION}"]
    assert {load_model(path).method.key for path in current} == set(METHODS)


@pytest.mark.parametrize("name", ["neural-network-mlp", "imported"])
def test_the_manuals_reader_gives_the_same_classes(name):
    page, example = (ROOT / "docs/model-format.md").read_text(encoding="utf-8"), {}
    exec(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1], example)
    path = ROOT / f"test/fixtures/version1/{name}.tgmodel"
    model, values, classes, _ = kept(path)
    assert np.array_equal(example["classify"](path, model.encoding.encode(values)), classes)
