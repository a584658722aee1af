"""The functions that an expression may call."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from lsqgui.arrays import Floats
from lsqgui.expressions.tree import ONE, PI, Call, Node, Number, Product, build_quotient


class Function(NamedTuple):
    """An elementwise function of one argument u, with its derivative."""

    evaluate: Callable[[Floats], Floats]
    derivative: Callable[[Floats, Floats], Floats]
    """The derivative at u, given u and the function's value there."""


def _vectorize(function: Callable[[float], float]) -> Callable[[Floats], Floats]:
    """Return an elementwise version of the scalar `function`, for those that numpy lacks."""
    return lambda values: np.fromiter(map(function, np.ravel(values).tolist()), float).reshape(np.shape(values))


FUNCTIONS = {
    "exp": Function(np.exp, lambda _u, value: value),
    "ln": Function(np.log, lambda u, _value: 1 / u),
    "log10": Function(np.log10, lambda u, _value: 1 / (u * math.log(10))),
    "log2": Function(np.log2, lambda u, _value: 1 / (u * math.log(2))),
    "sqrt": Function(np.sqrt, lambda _u, value: 0.5 / value),
    "abs": Function(np.abs, lambda u, _value: np.sign(u)),
    "sin": Function(np.sin, lambda u, _value: np.cos(u)),
    "cos": Function(np.cos, lambda u, _value: -np.sin(u)),
    "tan": Function(np.tan, lambda _u, value: 1 + value * value),
    "asin": Function(np.arcsin, lambda u, _value: 1 / np.sqrt(1 - u * u)),
    "acos": Function(np.arccos, lambda u, _value: -1 / np.sqrt(1 - u * u)),
    "atan": Function(np.arctan, lambda u, _value: 1 / (1 + u * u)),
    "sinh": Function(np.sinh, lambda u, _value: np.cosh(u)),
    "cosh": Function(np.cosh, lambda u, _value: np.sinh(u)),
    "tanh": Function(np.tanh, lambda _u, value: 1 - value * value),
    "asinh": Function(np.arcsinh, lambda u, _value: 1 / np.hypot(u, 1)),
    "acosh": Function(np.arccosh, lambda u, _value: 1 / np.sqrt(u * u - 1)),
    "atanh": Function(np.arctanh, lambda u, _value: 1 / (1 - u * u)),
    "erf": Function(_vectorize(math.erf), lambda u, _value: 2 / math.sqrt(math.pi) * np.exp(-u * u)),
    "erfc": Function(_vectorize(math.erfc), lambda u, _value: -2 / math.sqrt(math.pi) * np.exp(-u * u)),
}
FUNCTION_ALIASES = {"log": "ln", "lg": "log10", "arcsin": "asin", "arccos": "acos", "arctan": "atan", "√": "sqrt"}
FUNCTION_ALIASES |= {prefix + name: "a" + name for prefix in ("ar", "arc") for name in ("sinh", "cosh", "tanh")}


def _build_reciprocal(function: str) -> Callable[[Node], Node]:
    return lambda argument: build_quotient(ONE, Call(function, argument))


MACROS: dict[str, Callable[[Node], Node]] = {
    "radians": lambda argument: Product(((1, argument), (1, PI), (-1, Number("180")))),
    "degrees": lambda argument: Product(((1, argument), (1, Number("180")), (-1, PI))),
    "sec": _build_reciprocal("cos"),
    "csc": _build_reciprocal("sin"),
    "cot": _build_reciprocal("tan"),
    "sech": _build_reciprocal("cosh"),
    "csch": _build_reciprocal("sinh"),
    "coth": _build_reciprocal("tanh"),
}
"""Functions that the parser expands. Without a parenthesised argument each is an ordinary name, as in sec/60."""
