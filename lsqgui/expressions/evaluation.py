"""Evaluation and automatic differentiation of expression trees on arrays."""

import math
from collections.abc import Collection, Mapping

import numpy as np

from lsqgui.arrays import Floats
from lsqgui.expressions.functions import FUNCTIONS
from lsqgui.expressions.tree import Call, Name, Node, Number, Pi, Power, Product, Sum

Value = Floats | float
Partials = dict[str, Value]
"""Partial derivatives by variable name. A missing name has the derivative zero."""


def evaluate(node: Node, values: Mapping[str, Value]) -> Floats:
    """Return `node` evaluated at `values`. Arrays broadcast, and undefined results are NaN or ±inf."""
    return differentiate(node, values, ())[0]


def differentiate(node: Node, values: Mapping[str, Value], variables: Collection[str]) -> tuple[Floats, Partials]:
    """Return `node` at `values` and its partial derivatives with respect to `variables`, in forward mode."""
    with np.errstate(all="ignore"):
        return _differentiate_node(node, values, variables)


def _scale_partials(partials: Partials, factor: Value) -> Partials:
    return {
        name: factor if type(derivative) is float and derivative == 1 else derivative * factor
        for name, derivative in partials.items()
    }


def _add_partials(left: Partials, right: Partials) -> Partials:
    return left | {name: left[name] + derivative if name in left else derivative for name, derivative in right.items()}


def _differentiate_node(node: Node, values: Mapping[str, Value], variables: Collection[str]) -> tuple[Floats, Partials]:
    match node:
        case Number(text):
            return np.asarray(float(text)), {}
        case Pi():
            return np.asarray(math.pi), {}
        case Name(text):
            return np.asarray(values[text], float), {text: 1.0} if text in variables else {}
        case Sum(terms):
            return _differentiate_sum(terms, values, variables)
        case Product(factors):
            return _differentiate_product(factors, values, variables)
        case Power(base, exponent):
            return _differentiate_power(
                *_differentiate_node(base, values, variables), *_differentiate_node(exponent, values, variables)
            )
        case Call(function, argument):
            argument_value, partials = _differentiate_node(argument, values, variables)
            value = FUNCTIONS[function].evaluate(argument_value)
            return value, _scale_partials(
                partials, FUNCTIONS[function].derivative(argument_value, value)
            ) if partials else {}


def _differentiate_sum(
    terms: tuple[tuple[int, Node], ...], values: Mapping[str, Value], variables: Collection[str]
) -> tuple[Floats, Partials]:
    total: Floats | None = None
    partials: Partials = {}
    for sign, term in terms:
        value, term_partials = _differentiate_node(term, values, variables)
        signed_value = value if sign > 0 else -value
        total = signed_value if total is None else total + signed_value
        partials = _add_partials(partials, term_partials if sign > 0 else _scale_partials(term_partials, -1.0))
    assert total is not None
    return total, partials


def _differentiate_product(
    factors: tuple[tuple[int, Node], ...], values: Mapping[str, Value], variables: Collection[str]
) -> tuple[Floats, Partials]:
    product, partials = _differentiate_node(factors[0][1], values, variables)
    for sign, factor in factors[1:]:
        value, factor_partials = _differentiate_node(factor, values, variables)
        if sign > 0:
            product, partials = (
                product * value,
                _add_partials(_scale_partials(partials, value), _scale_partials(factor_partials, product)),
            )
        else:
            product = product / value
            partials = _add_partials(
                _scale_partials(partials, 1 / value) if partials else {},
                _scale_partials(factor_partials, -product / value) if factor_partials else {},
            )
    return product, partials


def _differentiate_power(
    base: Floats, base_partials: Partials, exponent: Floats, exponent_partials: Partials
) -> tuple[Floats, Partials]:
    is_square = exponent.ndim == 0 and exponent == 2
    value = base * base if is_square else base**exponent
    partials = (
        _scale_partials(base_partials, 2 * base if is_square else exponent * base ** (exponent - 1))
        if base_partials
        else {}
    )
    if exponent_partials:
        # 0 to any positive power is 0, though ln 0 is not finite.
        partials = _add_partials(
            partials, _scale_partials(exponent_partials, np.where(value == 0, 0.0, value * np.log(base)))
        )
    return value, partials
