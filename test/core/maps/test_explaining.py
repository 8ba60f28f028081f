"""Captions, reasons and the deciding input, on a scene whose rules are known."""

import re
from dataclasses import replace

import numpy as np
import pytest

import terraglass.core as tg
from known_rules import FOREST, GRASS, WATER, KnownRules
from made_networks import model_of
from synthetic import read_raster
from terraglass.core.inputs.encoding import Encoding, Input
from terraglass.core.maps.captions import node_captions
from terraglass.core.maps.contributions import input_contributions
from terraglass.core.maps.evaluation import EncodedCells
from terraglass.core.maps.nodes import node_colours
from terraglass.core.maps.probing import explain_cell
from terraglass.core.methods.mlp.network import Layer
from terraglass.core.models.responses import response_curve
from terraglass.core.rasters.bands import Band, Kind
from terraglass.core.reports.explanation import explain_model, explanation_report
from terraglass.core.validation.simplifying import simplify_model

TRUE_EFFECTS = {  # the class that each condition favours
    "infrared is low": {WATER},
    "infrared is high": {FOREST, GRASS},
    "height is high": {FOREST},
    "height is low": {GRASS},
}


@pytest.fixture(scope="module")
def rules(tmp_path_factory):
    return KnownRules(tmp_path_factory.mktemp("rules"))


@pytest.fixture(scope="module", params=[tg.MLP(epochs=40), tg.Forest(trees=20)], ids=repr)
def model(request, rules):
    return rules.model(request.param)


def relu_model(first, last, **options):
    layers = [Layer(np.array(first, float), "ReLU"), Layer(np.array(last, float), "Softmax")]
    return model_of(layers, **options)


def test_captions_rank_nodes_and_name_similar_and_dead_nodes():
    first = [[0, 1, 0], [0, 0, -1], [-2, 0, 0], [-2, 0.1, 0]]
    last = [[0, 0, 1, 0.2, 0], [0.3, 5, 0, 0, 0]]
    model = relu_model(first, last, values=np.random.default_rng(0).normal(size=(500, 2)))
    assert [str(caption) for caption in node_captions(model)] == [
        "H3: High where x1 is low. Raises 1, lowers 2.",
        "H4: High where x1 is low. Raises 1, lowers 2. Similar to H3.",
        "H1: High where x2 is high. Raises 2, lowers 1.",
        "H2: The same everywhere, so it has no effect.",
    ]


def test_captions_speak_of_categories_and_directions():
    soil = Input(Band("soil", kind=Kind.CATEGORICAL), 1, 9, 4, 3, 0, 1, (1, 4, 9), (0.3, 0.3, 0.4))
    aspect = Input(Band("aspect", kind=Kind.ANGLE), 0, 360, 180, 100)
    # What the weights of all categories share is no effect of any.
    first = [[50, 53, 50, 0, 0, -50], [0, 0, 0, -2, 0, 0]]
    model = replace(relu_model(first, [[1, 0, 0], [0, 1, 0]]), encoding=Encoding((soil, aspect)))
    assert {str(it.conditions[0]) for it in node_captions(model)} == {
        "soil is 4",
        "aspect faces south",
    }


def test_two_minus_signs_through_two_layers_make_a_plus():
    layers = [
        Layer(np.array([[-1.0, 0, 0]]), "Tanh"),
        Layer(np.array([[-1.0, 0]]), "Tanh"),
        Layer(np.array([[1.0, 0], [0, 0]]), "Softmax"),
    ]
    assert {str(caption) for caption in node_captions(model_of(layers))} == {
        "H1.1: High where x1 is low. Raises 2, lowers 1.",
        "H2.1: High where x1 is high. Raises 1, lowers 2.",
    }


def test_a_relu_node_is_darkest_where_it_is_off_and_brightens_without_a_jump(rules):
    model = rules.model(tg.MLP(hidden="6", epochs=5))
    cells = EncodedCells(model.encoding, rules.stack.read())
    hidden = model.predictor().nodes(model.encoding.encode(cells.values))[0]
    partly_off = [at for at, values in enumerate(hidden) if 0.1 < np.mean(values == 0) < 0.9]
    colours = node_colours([model.predictor()], cells).hidden
    assert partly_off
    for at in partly_off:
        shades = np.unique(colours[at].indices(hidden[at]))
        assert shades[0] == 0 and shades[-1] == 254 and np.diff(shades).max() < 12


def test_the_captions_of_a_simplified_model_state_the_rules(model, rules):
    result = simplify_model(model, rules.stack)
    captions = node_captions(result.model)
    assert result.agreement > 0.97 and result.node_count <= 4
    assert [it.name for it in captions] == [f"H{n + 1}" for n in range(result.node_count)]
    assert {it.input for own in captions for it in own.conditions} == {"infrared", "height"}
    for caption in captions:
        assert caption.raises[0] in TRUE_EFFECTS[str(caption.conditions[0])], str(caption)


def test_the_default_networks_main_captions_state_the_rules(rules):
    for caption in [it for it in node_captions(rules.model(tg.MLP())) if not it.similar_to][:4]:
        assert {it.input for it in caption.conditions} <= {"infrared", "height"}
        favoured = set().union(*(TRUE_EFFECTS[str(it)] for it in caption.conditions))
        assert caption.raises[0] in favoured, str(caption)


def test_the_deciding_input_is_the_true_one_with_its_sign(model, rules, tmp_path):
    explain_model(model, rules.stack, tmp_path / "page.html", tmp_path / "input.tif")
    deciding, page = (
        read_raster(tmp_path / "input.tif"),
        (tmp_path / "page.html").read_text("utf-8"),
    )
    assert np.mean(deciding[rules.classes == 1] == 2) > 0.97
    assert np.mean(deciding[rules.classes != 1] == 3) > 0.8
    assert np.isin(deciding, [2, 3]).mean() > 0.99
    firsts = re.findall(r">(\w+ is \w+), about", page)
    assert firsts == ["infrared is low", "height is high", "height is low"]


def test_a_cell_names_what_speaks_for_its_class_and_against_the_runner_up(model, rules):
    row, column = np.argwhere((rules.infrared > 70) & (abs(rules.height - 60) < 2))[0]
    x, y = rules.stack.grid.to_map(column + 0.5, row + 0.5)
    winner, rival = explain_cell(model, rules.stack, x, y)
    assert (winner.output, rival.output) == (FOREST, GRASS)
    assert winner.inputs["height"] > 0.2 and rival.inputs["height"] < -0.2
    assert abs(winner.inputs["noise"]) < 0.03
    assert not winner.nodes or sum(winner.nodes.values()) > 0
    with pytest.raises(tg.TerraglassError, match="no values at"):
        explain_cell(model, rules.stack, 0, 0)


def test_contributions_open_on_the_input_that_matters_most(model, rules, tmp_path):
    input_contributions(model, rules.stack, tmp_path / "why.tif", WATER, rounds=4)
    assert 'band="2"' in (tmp_path / "why.qml").read_text("utf-8")


def test_a_quantity_is_explained_in_its_own_units(rules, tmp_path):
    model = rules.model(tg.MLPRegressor(hidden="8", epochs=40), folds=2)
    curve = response_curve(model, 2, rules.stack.read().table())
    assert np.polyfit(curve.values, curve.results[0], 1)[0] == pytest.approx(2, abs=0.1)
    page = explanation_report(model, rules.stack)
    assert re.findall(r">(\w+ is \w+), about", page) == ["height is high", "height is low"]
    assert "90 % prediction interval" in page


def test_a_model_without_samples_is_explained_from_the_scene(model, rules):
    assert "keeps no training samples" in explanation_report(
        replace(model, samples=None), rules.stack
    )
