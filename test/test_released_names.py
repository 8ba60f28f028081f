"""Scripts and chains that follow the manual of an earlier release find every name that they use."""

import inspect
import json
from functools import reduce
from pathlib import Path

import pytest

import terraglass.core as tg


def names_of(kind):
    return [
        pytest.param(name, entry, id=f"{path.parent.name}-{name}")
        for path in sorted(Path(__file__).parent.glob("fixtures/version*/released_names.json"))
        for name, entry in json.loads(path.read_text("utf-8"))[kind].items()
    ]


@pytest.mark.parametrize(("name", "arguments"), names_of("python"))
def test_a_python_name_still_takes_its_arguments(name, arguments):
    member, released = reduce(getattr, name.split("."), tg), arguments.split()
    if hasattr(member, "get_params"):
        assert set(released) <= set(member().get_params())
    elif released:
        signature = inspect.signature(member)
        signature.bind(**dict.fromkeys(released))
        positional = [
            p.name for p in signature.parameters.values() if p.kind is p.POSITIONAL_OR_KEYWORD
        ]
        assert positional[: len(released)] == released[: len(positional)]


def test_train_takes_its_released_options(scene):
    stack = tg.Stack.open([scene.raster])
    samples = tg.sample_areas(stack, tg.read_areas(scene.areas, "class", stack.grid.crs))
    first = tg.train(tg.MLP(epochs=2), stack, samples, folds=0, search=False)
    resume, progress = tg.Resume(first.model, 2), tg.Progress()
    second = tg.train(tg.MLP(epochs=20), stack, samples, folds=2, resume=resume, progress=progress)
    assert second.accuracy == second.validation.matrix.overall > 0.9


@pytest.mark.parametrize(("name", "released"), names_of("algorithms"))
def test_an_algorithm_keeps_its_parameters_options_and_outputs(name, released, provider):
    algorithm = provider.algorithm(name)
    parameters = {entry.name(): entry for entry in algorithm.parameterDefinitions()}
    required = {
        key
        for key, entry in parameters.items()
        if not entry.flags() & entry.Flag.FlagOptional and entry.defaultValue() is None
    }

    assert set(released["parameters"].split()) <= set(parameters)
    assert required <= set(released["required"].split())
    assert set(released["outputs"].split()) <= {o.name() for o in algorithm.outputDefinitions()}
    for key, options in released["options"].items():
        assert parameters[key].options()[: len(options)] == options
