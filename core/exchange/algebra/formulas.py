"""An index's formula in a calculator's syntax."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Callable

import numpy as np

from ...inputs.formula import COMPARISONS, Call, Name, Node, compute_formula, names_in
from ...inputs.indices import Index
from .syntax import Syntax, number, rescaled

_LARGEST_EXPONENT = "88.0"  # its exponential still fits in Float32


def can_write(index: Index) -> bool:
    """Whether every power has a constant exponent. The calculators differ on the others."""
    return not any(any(names_in(call.arguments[1])) for call in _powers(index.tree))


def expression_of(index: Index, syntax: Syntax, keep: Callable[[str], str]) -> str:
    """Return the index as an expression. `keep` makes a step of a part, and returns its name.

    Calculators give nodata for a division by zero and the like. Here such an operation is given a
    harmless operand, and its result is multiplied by 0.
    """
    variables = {
        name: rescaled(f"{{{position}}}", scale, offset)
        for name, position, scale, offset in index.variables
    }

    def spell(node: Node) -> str:
        if isinstance(node, Name):
            return variables[node.text]
        if not isinstance(node, Call) or not any(names_in(node)):
            return f"({number(_constant(node), True)})"
        operation, (first, *rest) = node.operation, map(spell, node.arguments)
        if operation in COMPARISONS:
            sign = syntax.equal if operation == "==" else operation
            return f"(1.0 * ({first} {sign} {rest[0]}))"
        if operation == "/":
            return f"({first} * {inverse(node.arguments[1], rest[0])})"
        if operation == "^":
            return power(first, _constant(node.arguments[1]))
        if operation in ("ln", "log10"):
            kept, factor = keep(first), 1 / math.log(10) if operation == "log10" else 1.0
            logarithm = syntax.logarithm.format(f"{kept} * ({kept} > 0) + ({kept} <= 0)")
            return f"({logarithm} * {number(factor, True)})"
        return _patterns(syntax)[operation].format(first, *rest)

    def inverse(node: Node, divisor: str) -> str:
        if not any(names_in(node)):
            return f"({number(1 / _constant(node) if _constant(node) else 0, True)})"
        kept = keep(divisor)
        return f"({kept} != 0) / ({kept} + ({kept} {syntax.equal} 0))"

    def power(base: str, exponent: float) -> str:
        if exponent > 0 and exponent.is_integer():
            return syntax.power.format(base, number(exponent))
        kept = keep(base)
        defined = f"({kept} {'!=' if exponent.is_integer() else '>'} 0)"
        result = syntax.power.format(f"({kept} * {defined} + 1.0 - {defined})", number(exponent))
        return f"({result} * {defined})" if exponent else result

    value = spell(index.tree)
    if not index.bound:
        return value
    return syntax.minimum.format(syntax.maximum.format(value, -index.bound), index.bound)


def _patterns(syntax: Syntax) -> dict[str, str]:
    return {
        **{sign: f"({{}} {sign} {{}})" for sign in "+-*"},
        "negate": "(0.0 - {})",
        "abs": "abs({})",
        "sqrt": f"sqrt({syntax.maximum.format('{}', '0.0')})",
        "exp": f"({syntax.exponential.format(syntax.minimum.format('{}', _LARGEST_EXPONENT))})",
        "min": syntax.minimum,
        "max": syntax.maximum,
    }


def _constant(node: Node) -> float:
    return float(compute_formula(node, {"": np.zeros(())}))


def _powers(node: Node) -> Iterator[Call]:
    if isinstance(node, Call):
        yield from [node] if node.operation == "^" else []
        for argument in node.arguments:
            yield from _powers(argument)
