from dataclasses import replace

import numpy as np
import pytest

from clouds import table_samples
from terraglass.core.base.progress import SILENT
from terraglass.core.methods import ClassicalRegressor, ForestRegressor, MLPRegressor, SVMRegressor
from terraglass.core.reports.method_sections import method_sections
from terraglass.core.targets.quantity import Quantity
from terraglass.core.validation.training import train

VALUES = np.random.default_rng(0).normal([100, 5], [20, 1], (60, 2))
SAMPLES = replace(
    table_samples(VALUES, np.zeros(60, int)), labels=VALUES @ [0.5, -3] + 7, target=Quantity("Clay")
)


def section_of(method):
    (section,) = method_sections(train(method, SAMPLES, folds=0), SILENT)
    return section


def test_ridge_regression_gives_its_equation_in_the_inputs_own_units():
    table = section_of(ClassicalRegressor(penalty=0)).blocks[1]
    assert {name: float(value) for name, value in table.rows} == pytest.approx(
        {"Constant": 7, "input 1": 0.5, "input 2": -3}, rel=1e-4
    )


@pytest.mark.parametrize(
    ("method", "words"),
    [
        (MLPRegressor(hidden=3, epochs=2), "2-3-1 network"),
        (ForestRegressor(trees=3), "mean of the trees"),
        (SVMRegressor(), "among 60 samples"),
    ],
    ids=repr,
)
def test_each_regressor_describes_itself(method, words):
    assert words in section_of(method).blocks[0]
