import random

import numpy as np
import pytest

from terraglass.core.base.errors import InputError
from terraglass.core.inputs.formula import compute_formula, parse

A, B = np.array([1.0, 4.0, 9.0]), np.array([2.0, 4.0, 0.5])


def value(formula):
    return compute_formula(parse(formula), {"a": A, "b": B, "my band": B})


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("a - b - 1", A - B - 1),
        ("a / b * 2 + 1e-1", A / B * 2 + 0.1),
        ("-a ^ 2", -(A**2)),
        ("a ** -b ^ 2", A ** -(B**2)),
        ('(a + "my band") * .5', (A + B) / 2),
        ("SQRT(a) + ln(b) + log10(a) + exp(b)", A**0.5 + np.log(B) + np.log10(A) + np.exp(B)),
        ("max(abs(b - a), min(a, 2))", [1, 2, 8.5]),
        ("(a + 1 > b) - (a == b)", [0, 0, 1]),
    ],
)
def test_formulas_follow_the_usual_rules(formula, expected):
    np.testing.assert_allclose(value(formula), expected)


@pytest.mark.parametrize(
    "formula", ["a / (b - b)", "sqrt(-a)", "ln(a - a)", "(-a) ^ 0.5", "a * 0 / 0"]
)
def test_what_has_no_value_gives_zero(formula):
    assert value(f"{formula} + 1").tolist() == [1, 1, 1]


@pytest.mark.parametrize(
    ("formula", "marked", "problem"),
    [
        ("(a + b", "►(a + b", "never closed"),
        ("a + b)", "a + b►)", "never opened"),
        ("a + * b", "a + ►* b", "a band, a number"),
        ("a b", "a ►b", "an operator"),
        ("a /", "a /►", "a band, a number"),
        ("min(a)", "min(a►)", "a comma"),
        ('a + "b', 'a + ►"b', "quotation mark"),
        ("a * 1e999", "a * ►1e999", "too large"),
        ("a.real", "a►.real", "an operator"),
        ("print(a)", "►print(a)", "no function “print”"),
    ],
)
def test_an_error_points_at_the_place(formula, marked, problem):
    with pytest.raises(InputError, match=problem) as caught:
        parse(formula)
    assert f"“{marked}” fails at character {marked.index('►') + 1}" in str(caught.value)


@pytest.mark.parametrize("formula", ["(" * 90 + "a" + ")" * 90, "-" * 5000 + "a"])
def test_huge_formulas_are_refused(formula):
    with pytest.raises(InputError):
        parse(formula)


def test_random_text_is_refused_or_gives_finite_values():
    chooser, parsed = random.Random(0), 0
    parts = [*"aabb+-*/^(),<", "0", "1e17", "exp(", "max(", "ln("]
    for _ in range(3000):
        try:
            result = value(" ".join(chooser.choices(parts, k=chooser.randint(1, 7))))
        except InputError:
            continue
        parsed += 1
        assert np.isfinite(result).all()
    assert parsed > 100
