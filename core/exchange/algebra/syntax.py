"""How each calculator spells the few functions that a network needs."""

from __future__ import annotations

import math
from typing import NamedTuple

from ...methods.mlp.activations import LOGISTIC, RELU, SOFTSIGN, TANH
from ...methods.mlp.network import Layer

PREFIX = "tg_"  # of every raster that the expressions make
NODATA = -(2**31)  # Float32 and Int32 both hold it exactly, and no class has this code
_RADIAN = repr(math.pi / 180)


class Syntax(NamedTuple):
    """A calculator's syntax, as patterns for `str.format`. Angles are in degrees."""

    exponential: str
    sine: str
    cosine: str
    logarithm: str = "log({})"
    power: str = "pow({}, {})"
    minimum: str = "min({}, {})"
    maximum: str = "max({}, {})"
    equal: str = "=="
    tanh: str = ""
    one_if: str = "1.0 / ({})"  # 1 where a test holds, and else nodata
    whole: str = "{0}"  # the class; {1} is a raster that is NaN wherever an input is

    def activation(self, net: str, layer: Layer) -> str:
        """Return the expression of a node's value, given that of its net input."""
        if layer.activation == SOFTSIGN:
            return f"({net}) / (1.0 + abs({net}))"
        if layer.activation == RELU:
            return self.maximum.format(net, "0.0")
        if layer.activation == TANH:
            return self.tanh.format(net) if self.tanh else f"2.0 / {self._divisor(net, 2)} - 1.0"
        if layer.activation == LOGISTIC:
            return f"1.0 / {self._divisor(net, layer.gain)}"
        return net

    def _divisor(self, net: str, gain: float) -> str:
        # The floor keeps the power finite; by then the node's value is 0 to 30 places.
        floored = self.maximum.format(net, number(-70 / gain))
        return f"(1.0 + {self.exponential.format(f'{number(-gain)} * {floored}')})"


QGIS = Syntax(
    f"{math.e!r} ^ ({{}})",
    f"sin({{}} * {_RADIAN})",
    f"cos({{}} * {_RADIAN})",
    logarithm="ln({})",
    power="({} ^ ({}))",
    equal="=",
    whole="{0} + 0 * {1}",
)
NUMPY = Syntax(
    "exp({})",
    "sin(radians({}))",
    "cos(radians({}))",
    power="power({}, {})",
    minimum="minimum({}, {})",
    maximum="maximum({}, {})",
    tanh="tanh({})",
    one_if=f"where({{}}, 1.0, {NODATA})",
)
GRASS = Syntax("exp({})", "sin({})", "cos({})")


def rescaled(value: str, scale: float, offset: float) -> str:
    """Return the expression of value × scale + offset, or the value where that changes nothing."""
    if (scale, offset) == (1, 0):
        return value
    return f"({value} * {number(scale, True)} + {number(offset, True)})"


def number(value: float, exact: bool = False) -> str:
    """Return a number with a decimal point, as r.mapcalc needs. Nine digits hold a float32."""
    digits, e, exponent = (repr(float(value)) if exact else f"{value:.9g}").partition("e")
    return f"{digits}{'' if '.' in digits else '.0'}{e}{exponent}"
