"""A damaged model is refused, or works. TERRAGLASS_FUZZ_CASES lengthens the run."""

import io
import random
import re
from collections import Counter
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest

from damage import capped, case_count, damage_bytes
from model_files import (
    file_of,
    mixed_stack,
    packed,
    predictions,
    small_classifiers,
    small_model,
    small_samples,
    unpacked,
)
from terraglass.core.base.errors import InputError, ModelFileError
from terraglass.core.maps.outputs import outputs_of
from terraglass.core.models.model_file import read_model
from terraglass.core.models.resuming import Resume
from terraglass.core.validation.training import train

CASES = case_count(30)
STORED = sorted(Path(__file__).parents[2].glob("fixtures/version*/*.tgmodel"))
PYTHON_WORDS = re.compile(r"Error|object|NoneType|CRC|index \d")
PRODUCTS = ("output", "probabilities", "confidence", "runner_up")
NUMBERS = (0, -1, 1, 2, 3, 7, 255, 10**5, 2**31, 2**62, 0.5, 1e-300, 1e30, -1e30, 1e300, np.nan)
VALUES = (*NUMBERS, 10**400, None, True, "", "x", "\0", "\ud800", "angle", [], [1], [[]], {})
TYPES = ("f2", "f4", "f8", "g", ">f4", ">i4", "i1", "u1", "i8", "u8", "?", "c8", "U1")


def places(value):
    """Every (container, key) in a piece of JSON."""
    for key in value if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], (dict, list)):
            yield from places(value[key])


def damage_manifest(manifest, dice):
    part = dice.choice([manifest, manifest["snapshots"], manifest["snapshots"][0]])
    container, key = dice.choice(list(places(part)))
    change = dice.randrange(8)
    if change == 0:
        del container[key]
    elif change == 1 and isinstance(container, list):
        container.append(container[key])
    else:
        is_number = isinstance(container[key], (int, float))
        container[key] = dice.choice(NUMBERS if is_number and change < 6 else VALUES)


def damage_array(array, dice):
    change = dice.randrange(6)
    if change == 0:
        return array.astype(dice.choice(TYPES))
    if change == 1:
        shape = list(array.shape or [1])
        shape[dice.randrange(len(shape))] = dice.choice((0, 1, 2, 3, 50))
        return np.resize(array, shape)
    if change == 2:
        return dice.choice((array.T.copy(), array.ravel(), array[None], array.sum()))
    value = np.array(dice.choice(NUMBERS)).astype(array.dtype)
    spots = np.random.default_rng(dice.randrange(99)).random(array.shape) < (change - 2.9) / 2
    return np.where(spots, value, array)


def damaged(content, dice):
    kind = dice.random()
    if kind < 0.1:
        return damage_bytes(content, dice)
    manifest, arrays = unpacked(content)
    name = dice.choice(list(arrays))
    if kind < 0.45:
        damage_manifest(manifest, dice)
    elif kind < 0.5:
        entry = io.BytesIO()
        np.save(entry, arrays[name])
        arrays[name] = damage_bytes(entry.getvalue()[:128], dice) + entry.getvalue()[128:]
    elif kind < 0.53:
        del arrays[name]
    else:
        arrays[name] = damage_array(arrays[name], dice)
    return packed(manifest, arrays)


def use(model, stack, samples):
    values = np.resize(samples.values.T, (len(model.encoding.inputs), 64))
    for epoch in model.epochs:
        codes, *_ = predictions(model, values, PRODUCTS, epoch)
        assert len(set(codes.ravel()) - set(model.legend.codes)) <= 1  # nodata
        predictor = model.predictor(epoch)
        hidden, outputs = predictor.nodes(model.encoding.encode(values))
        assert (len(hidden), len(outputs)) == (len(predictor.hidden_nodes()), len(model.legend))
    assert read_model(io.BytesIO(file_of(model)), "saved again").legend == model.legend
    with suppress(InputError):
        predictions(model, values, ["applicability"])
    if model.method.resumable and model.encoding.bands == stack.bands:
        with suppress(InputError):
            longer = model.method.changed({"epochs": 3})
            train(longer, stack, samples, folds=0, resume=Resume(model, model.epochs[0]))


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore")  # absurd weights overflow
@pytest.mark.parametrize("classifier", small_classifiers(), ids=lambda classifier: classifier.name)
def test_a_damaged_model_is_refused_or_classifies_and_gives_nodes(classifier, scene):
    model, stack, outcomes = small_model(classifier, scene), mixed_stack(scene), Counter()
    content, samples = file_of(model), small_samples(scene, stack)
    use(model, stack, samples)
    for seed in range(CASES):
        case = damaged(content, random.Random(f"{classifier.name} {seed}"))
        with capped(seed):
            try:
                loaded = read_model(io.BytesIO(case), "case")
            except ModelFileError:
                outcomes["refused"] += 1
            else:
                use(loaded, stack, samples)
                outcomes["used"] += 1
    assert min(outcomes["used"], outcomes["refused"]) > CASES / 20


def refusal_or_maps(case):
    """Return the refusal of a file, or else None once every map of its model has been made."""
    try:
        model = read_model(io.BytesIO(case), "case")
    except ModelFileError as error:
        return str(error)
    values = np.array([(it.minimum, it.mean, it.maximum) for it in model.encoding.inputs])
    with suppress(InputError):  # such as too few samples for the intervals
        predictions(model, values, list(outputs_of(model)))
    return None


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("path", STORED, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_a_damaged_stored_model_is_refused_in_plain_words_or_maps(path):
    content = path.read_bytes()
    # Saved again, it is a file of the present version.
    for own in (content, file_of(read_model(io.BytesIO(content), "whole"))):
        for seed in range(CASES // 10):
            case = damaged(own, random.Random(f"{path.stem} {len(own)} {seed}"))
            assert not PYTHON_WORDS.search(refusal_or_maps(case) or ""), seed


def test_each_missing_or_mistyped_entry_is_refused_in_plain_words():
    path = next(path for path in STORED if path.stem == "quantity-log-smoothed")
    manifest, arrays = unpacked(file_of(read_model(io.BytesIO(path.read_bytes()), "whole")))
    for key in manifest:
        lacking = {name: value for name, value in manifest.items() if name != key}
        assert not PYTHON_WORDS.search(refusal_or_maps(packed(lacking, arrays))), key
        assert not PYTHON_WORDS.search(
            refusal_or_maps(packed({**manifest, key: "x"}, arrays)) or ""
        )


@pytest.mark.parametrize(
    ("entry", "change"),
    [
        ("epoch30/weights.npy", lambda array: np.full_like(array, 1e30)),
        ("samples/held_out.npy", lambda array: array.astype(np.float16)),
        ("samples/values.npy", lambda array: array * 1e30),
    ],
)
def test_damage_that_would_show_only_in_use_is_refused_at_once(entry, change):
    path = next(path for path in STORED if path.stem == "quantity-neural-network-mlp")
    manifest, arrays = unpacked(path.read_bytes())
    assert "damaged" in refusal_or_maps(packed(manifest, {**arrays, entry: change(arrays[entry])}))
