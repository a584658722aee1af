"""Conversion of an expression to a linear combination of its names, in exact rational arithmetic."""

import math
from fractions import Fraction

from lsqgui.expressions import tree
from lsqgui.expressions.evaluation import evaluate
from lsqgui.expressions.tree import Name, Node, Number, Power, Product, Sum

LinearForm = dict[str, Fraction]
"""The coefficient of each name. The constant term has the key ""."""

_MAX_EXACT_BITS = 20_000


class NonlinearError(ArithmeticError):
    """The expression is not linear in its names."""


class UndefinedValueError(ArithmeticError):
    """A constant subexpression, such as ln(−1), has no finite value."""


def _require_constant(form: LinearForm) -> Fraction:
    if any(coefficient for name, coefficient in form.items() if name):
        raise NonlinearError
    return form.get("", Fraction(0))


def compute_linear_form(node: Node) -> LinearForm:
    """Return the coefficients of `node`, or raise NonlinearError, UndefinedValueError or ZeroDivisionError."""
    match node:
        case Number(text):
            return {"": Fraction(text)}
        case Name(text):
            return {text: Fraction(1)}
        case Sum(terms):
            total: LinearForm = {}
            for sign, term in terms:
                for name, coefficient in compute_linear_form(term).items():
                    total[name] = total.get(name, 0) + sign * coefficient
            return total
        case Product(factors):
            product: LinearForm = {"": Fraction(1)}
            for sign, factor in factors:
                factor_form = compute_linear_form(factor)
                if sign > 0 and factor_form.keys() - {""}:
                    product, factor_form = factor_form, product
                product = {
                    name: coefficient * _require_constant(factor_form) ** sign for name, coefficient in product.items()
                }
            return product
        case Power(base, Number(exponent)) if exponent.isdigit():
            value = _require_constant(compute_linear_form(base))
            if (value.numerator.bit_length() + value.denominator.bit_length()) * int(exponent) < _MAX_EXACT_BITS:
                return {"": value ** int(exponent)}
    if tree.list_names(node):
        raise NonlinearError
    if not math.isfinite(number := float(evaluate(node, {}))):
        raise UndefinedValueError
    return {"": Fraction(number)}
