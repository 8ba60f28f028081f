"""Band formulas such as `(nir - red) / (nir + red)`, parsed into a tree and evaluated on arrays.

A formula is data: it can name only bands, numbers and the operations below, and runs no code.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from typing import Callable, NamedTuple, Union

import numpy as np

from ..base.errors import InputError
from ..base.limits import Limit
from ..base.wording import listed

FORMULA_PARTS = Limit("names, numbers and signs", 200)
LARGEST_RESULT = 1e17


def _defined(function: Callable[..., np.ndarray]) -> Callable[..., np.ndarray]:
    """Wrap a function to give 0 where it has no value, so that the map gets no hole."""

    def guarded(*arguments: np.ndarray) -> np.ndarray:
        result = function(*arguments)
        finite = np.isfinite(result)
        return result if finite.all() else np.where(finite, result, result.dtype.type(0))

    return guarded


def _test(comparison: np.ufunc) -> Callable[..., np.ndarray]:
    return lambda left, right: comparison(left, right).astype(np.result_type(left, right))


COMPARISONS = {
    "<": _test(np.less),
    "<=": _test(np.less_equal),
    ">": _test(np.greater),
    ">=": _test(np.greater_equal),
    "==": _test(np.equal),
    "!=": _test(np.not_equal),
}
# With the number of values that each takes.
FUNCTIONS = {"abs": 1, "sqrt": 1, "exp": 1, "ln": 1, "log10": 1, "min": 2, "max": 2}
_OPERATIONS: dict[str, Callable[..., np.ndarray]] = {
    **COMPARISONS,
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": _defined(np.divide),
    "^": _defined(np.power),
    "negate": np.negative,
    "abs": np.abs,
    "sqrt": _defined(np.sqrt),
    "exp": _defined(np.exp),
    "ln": _defined(np.log),
    "log10": _defined(np.log10),
    "min": np.minimum,
    "max": np.maximum,
}
_SPELLINGS = {"**": "^", "\N{MINUS SIGN}": "-", "\N{MULTIPLICATION SIGN}": "*"}
_TOKEN = re.compile(
    r"""(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)
      | (?P<name>[^\W\d]\w*|"[^"]+")
      | (?P<sign>\*\*|[<>=!]=|\S)""",
    re.VERBOSE,
)


class Name(NamedTuple):
    text: str  # without its quotes
    place: int  # where it starts in the formula


class Call(NamedTuple):
    operation: str
    arguments: tuple  # of Node


Node = Union[float, Name, Call]


class _Token(NamedTuple):
    kind: str  # number, name, sign or end
    text: str
    place: int


def parse(formula: str, start: int = 0) -> Node:
    """Return the tree of the expression that begins at `start` in `formula`."""
    return _Parser(formula, start).whole()


def names_in(node: Node) -> Iterator[Name]:
    if isinstance(node, Name):
        yield node
    elif isinstance(node, Call):
        for argument in node.arguments:
            yield from names_in(argument)


def compute_formula(node: Node, values: Mapping[str, np.ndarray]) -> np.ndarray:
    """Return the formula's finite value in each cell. `values` are floats of one type, by name."""
    number = next(iter(values.values())).dtype.type

    def visit(node: Node) -> np.ndarray:
        if isinstance(node, Call):
            return _OPERATIONS[node.operation](*map(visit, node.arguments))
        return values[node.text] if isinstance(node, Name) else number(node)

    with np.errstate(all="ignore"):
        return _defined(np.clip)(visit(node), -LARGEST_RESULT, LARGEST_RESULT)


def error_at(formula: str, place: int, problem: str) -> InputError:
    """Return an error that marks a place. The mark is inline, since logs use any font."""
    marked = f"{formula[:place]}\N{BLACK RIGHT-POINTING POINTER}{formula[place:]}"
    return InputError(f"The formula “{marked}” fails at character {place + 1}: {problem}")


class _Parser:
    """Recursive descent, with a method for each level of precedence."""

    def __init__(self, formula: str, start: int) -> None:
        self.formula = formula
        tokens = [
            _Token(str(match.lastgroup), _SPELLINGS.get(match[0], match[0]), match.start())
            for match in _TOKEN.finditer(formula, start)
        ]
        FORMULA_PARTS.check(len(tokens), "A formula")
        self.waiting = [_Token("end", "", len(formula)), *reversed(tokens)]
        self.depth = 0

    def whole(self) -> Node:
        node = self.comparison()
        if self.waiting[-1].text == ")":
            raise self.error("this bracket was never opened.")
        if self.waiting[-1].kind != "end":
            raise self.error("an operator is expected here: + - * / ^ < <= > >= == or !=.")
        return node

    def comparison(self) -> Node:
        node = self.sum()
        sign = self.take(*COMPARISONS)
        return Call(sign, (node, self.sum())) if sign else node

    def sum(self) -> Node:
        node = self.product()
        while sign := self.take("+", "-"):
            node = Call(sign, (node, self.product()))
        return node

    def product(self) -> Node:
        node = self.power()
        while sign := self.take("*", "/"):
            node = Call(sign, (node, self.power()))
        return node

    def power(self) -> Node:
        if sign := self.take("+", "-"):
            return Call("negate", (self.power(),)) if sign == "-" else self.power()
        node = self.operand()
        return Call("^", (node, self.power())) if self.take("^") else node

    def operand(self) -> Node:
        token = self.waiting[-1]
        if token.text == "(":
            return self.bracketed(1)[0]
        if token.text == '"':
            raise self.error("this quotation mark is never closed.")
        if token.kind not in ("number", "name"):
            raise self.error("a band, a number or a bracket is expected here.")
        if token.kind == "number" and float(token.text) > LARGEST_RESULT:
            raise self.error("this number is too large.")
        self.waiting.pop()
        if token.kind == "number":
            return float(token.text)
        if self.waiting[-1].text != "(":
            return Name(token.text.strip('"'), token.place)
        function = token.text.lower()
        if function not in FUNCTIONS:
            problem = f"there is no function “{token.text}”. There are {listed(FUNCTIONS)}."
            raise error_at(self.formula, token.place, problem)
        return Call(function, self.bracketed(FUNCTIONS[function]))

    def bracketed(self, count: int) -> tuple[Node, ...]:
        """Parse `count` expressions, between brackets and separated by commas."""
        opening = self.waiting.pop()
        self.depth += 1
        if self.depth > 30:
            raise self.error("there are too many brackets inside each other.")
        nodes = [self.comparison()]
        while len(nodes) < count:
            if not self.take(","):
                raise self.error("a comma and a second value are expected here.")
            nodes.append(self.comparison())
        if self.waiting[-1].kind == "end":
            raise error_at(self.formula, opening.place, "this bracket is never closed.")
        if not self.take(")"):
            raise self.error("an operator or a closing bracket is expected here.")
        self.depth -= 1
        return tuple(nodes)

    def take(self, *signs: str) -> str:
        """Consume and return the next token if it is one of `signs`, and else return nothing."""
        return self.waiting.pop().text if self.waiting[-1].text in signs else ""

    def error(self, problem: str) -> InputError:
        return error_at(self.formula, self.waiting[-1].place, problem)
