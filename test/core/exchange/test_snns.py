import re

import numpy as np
import pytest

from foreign_networks import SNNS, output_nodes, snns_outputs
from terraglass.core.base.errors import InputError
from terraglass.core.exchange.networks.importing import import_network

CELLS = np.random.default_rng(0).normal(0, 1, (50, 2))


@pytest.fixture
def imported(tmp_path):
    def load(text=SNNS, encoding="utf-8", **names):
        (tmp_path / "shore.net").write_bytes(text.encode(encoding))
        return import_network(tmp_path / "shore.net", **names)

    return load


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (SNNS, "utf-8"),
        (SNNS.replace("\n", "\r\n"), "utf-8-sig"),
        (SNNS.replace("\n", "  \n\n").replace("shore", "Küste"), "cp1252"),
        (SNNS.replace("unit default", "# a remark\nunit default"), "utf-8"),
    ],
    ids=["plain", "windows", "spaced", "commented"],
)
def test_skipping_links_types_and_blank_cells_give_the_right_outputs(imported, text, encoding):
    outputs = output_nodes(imported(text, encoding), CELLS)
    np.testing.assert_allclose(outputs, snns_outputs(*CELLS.T), atol=1e-6)


def test_units_name_the_inputs_and_classes_and_nodes_keep_their_order(imported):
    model = imported()
    assert [band.name for band in model.encoding.bands] == ["red", "nir"]
    assert [(it.code, it.name) for it in model.legend.classes] == [(2, "water"), (1, "land")]
    assert model.samples is None
    assert {(entry.offset, entry.factor) for entry in model.encoding.inputs} == {(0, 1)}


def test_given_classes_replace_those_of_the_file(imported):
    assert imported(classes=["70", "-1"]).legend.codes.tolist() == [70, -1]
    assert imported(SNNS.replace("land", "Water")).legend.codes.tolist() == [1, 2]
    assert imported(SNNS.replace("land", "9" * 5000)).legend.codes.tolist() == [1, 2]
    with pytest.raises(InputError, match="2 classes, which need a different name each"):
        imported(classes=["sea", "Sea"])


def test_an_output_unit_may_feed_another(imported):
    outputs = output_nodes(imported(SNNS.replace("2: 0.1", "5: 2.0")), CELLS)
    water, land = snns_outputs(*CELLS.T).T
    net = np.log(land / (1 - land)) - 0.1 * CELLS[:, 1] + 2 * water
    np.testing.assert_allclose(outputs.T, [water, 1 / (1 + np.exp(-net))], atol=1e-6)


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        ("1: 1.0", "5: 1.0", "recurrent"),
        ("Topological_Order", "CounterPropagation", "not a plain forward pass"),
        ("Std_Backpropagation", "Kohonen", "Kohonen map"),
        ("Act_Identity", "Act_RBF_Gaussian", "Unit 4 has the activation “Act_RBF_Gaussian”"),
        ("Act_TanH | Out_Identity", "Act_TanH | Out_Clip_01", "Unit 3 has the output function"),
        ("2, 1, 0  |||", "2, 1, 0  ||| excite", "has sites"),
        ("1: 0.75", "1: 0,75", "line 43, “75” is not a link"),
        ("1: 0.75", "7: 0.75", "unit 7, which is not defined"),
        ("1: 0.75", "1: nan", "NaN"),
        ("1: 0.75", "", "declares 10 connections and holds 9"),
        ("0.1\n-------|------|---------------------\n", "0.", "cut short"),
    ],
)
def test_what_cannot_be_read_is_refused_with_the_reason(imported, old, new, reason):
    with pytest.raises(InputError, match=f"“shore.net” cannot be imported.*{reason}"):
        imported(SNNS.replace(old, new))


def numbers_in(path, after):
    body = path.read_text().partition(after)[2]
    return np.array(re.sub("#.*", "", body).split(), dtype=float).reshape(26, -1)


def test_the_letters_network_gives_the_outputs_that_snns_wrote(real_data):
    patterns = numbers_in(real_data / "snns/letters.pat", "output units : 26")[:, :35]
    expected = numbers_in(real_data / "snns/letters.res", "output included")[:, 26:]
    model = import_network(real_data / "snns/letters.net")
    np.testing.assert_allclose(output_nodes(model, patterns), expected, rtol=0, atol=1e-4)


def test_a_single_output_gets_a_mirrored_node(real_data):
    model, corners = import_network(real_data / "snns/xor.net"), [[0, 0], [0, 1], [1, 0], [1, 1]]
    assert model.legend.codes[model.predict_samples(np.array(corners))].tolist() == [0, 1, 1, 0]
    np.testing.assert_allclose(output_nodes(model, corners)[3], [0.89623, 0.10377], atol=1e-4)


@pytest.mark.parametrize(
    ("name", "reason"), [("eight_elman", "recurrent"), ("som_cube", "Kohonen")]
)
def test_other_kinds_that_snns_wrote_are_named(real_data, name, reason):
    with pytest.raises(InputError, match=reason):
        import_network(real_data / f"snns/{name}.net")
