"""Damaged files give a valid model or our own error. TERRAGLASS_FUZZ_CASES lengthens the run."""

import random
import re
from collections import Counter

import pytest

from damage import capped, case_count, damage_bytes
from foreign_networks import SNNS, onnx_chain, weights
from terraglass.core.base.errors import InputError
from terraglass.core.exchange.networks.importing import import_network
from terraglass.core.exchange.networks.onnx_operators import ARITHMETIC, OPERATORS
from terraglass.core.models.model_file import load_model, save_model

CASES = case_count(400)
WORDS = ("", "0", "-1", "3", "5", "1e999", "nan", "9" * 5000, "|", ":", ",", "i", "o", "²", "\0")
SIZES = (0, -1, 1, 2, 3, 4, 1999, 10**5, 2**31, 2**62)


def damage_snns(dice):
    if dice.random() < 0.3:
        return damage_bytes(SNNS.encode(), dice)
    parts = re.split(dice.choice((r"([\w.]+)", r"(\n)", r"(\|)")), SNNS)
    for _ in range(dice.randint(1, 3)):
        parts[dice.randrange(len(parts))] = dice.choice(dice.choice((WORDS, parts)))
    return "".join(parts).encode()


def damage_onnx(dice):
    from onnx import helper

    model = onnx_chain(
        ("Sub", weights(4)),
        ("Reshape", [-1, 4]),
        ("Gemm", weights(3, 4), weights(3), {"transB": 1}),
        ("BatchNormalization", *[weights(3) ** 2] * 4),
        ("Relu",),
        ("MatMul", weights(3, 2)),
        ("Softmax", {"axis": 1}),
    )
    if dice.random() < 0.3:
        return damage_bytes(model.SerializeToString(), dice)
    graph = model.graph
    names = ["", *(it.name for it in graph.initializer), *(f"t{i}" for i in range(8))]
    attributes = ("axis", "perm", "to", "alpha", "scale", "value", "classlabels_strings")
    values = (*SIZES, 0.5, "text", [1, 0], [0.5] * 4, ["a", "b"], graph.initializer[0])
    for _ in range(dice.randint(1, 3)):
        node, tensor = dice.choice(graph.node), dice.choice(graph.initializer)
        change = dice.randrange(9)
        if change < 3:
            node.op_type = dice.choice([*OPERATORS, *ARITHMETIC])
        elif change < 5:
            node.input[dice.randrange(3) :] = dice.choices(names, k=dice.randrange(3))
        elif change == 5:
            node.attribute.append(helper.make_attribute(*map(dice.choice, (attributes, values))))
        elif change == 6:
            tensor.dims[:] = dice.choices(SIZES, k=dice.randrange(4))
        elif change == 7:
            tensor.data_type = dice.randrange(25)
        else:
            graph.input[0].type.tensor_type.shape.dim.add().dim_value = dice.choice(SIZES)
    return model.SerializeToString()


@pytest.mark.parametrize(("suffix", "damage"), [("net", damage_snns), ("onnx", damage_onnx)])
def test_a_damaged_file_gives_a_valid_model_or_a_clear_error(tmp_path, suffix, damage):
    if suffix == "onnx":
        pytest.importorskip("onnx")
    path, saved, outcomes = tmp_path / f"case.{suffix}", tmp_path / "case.tgmodel", Counter()
    for seed in range(CASES):
        path.write_bytes(damage(random.Random(seed)))
        with capped(seed):
            try:
                model = import_network(path)
            except InputError as error:
                assert str(error).startswith(f"“{path.name}” cannot be imported. ")
                outcomes["refused"] += 1
            else:
                save_model(model, saved)
                assert load_model(saved).legend == model.legend
                outcomes["read"] += 1
    assert min(outcomes["read"], outcomes["refused"]) > CASES / 50
