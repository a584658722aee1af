"""The subexpressions whose zeros can make an expression infinite or undefined."""

from collections.abc import Iterator

from lsqgui.expressions import tree
from lsqgui.expressions.tree import ONE, Call, Node, Number, Power, Product, Sum


def iterate_factors(node: Node) -> Iterator[Node]:
    """Yield the innermost non-constant subexpressions whose zeros are zeros or poles of `node`."""
    match node:
        case Product() | Sum((_,)) | Call("sqrt" | "abs"):
            for child in tree.get_children(node):
                yield from iterate_factors(child)
        case Power(base):
            yield from iterate_factors(base)
        case _ if tree.list_names(node):
            yield node


def _iterate_operands(node: Node) -> Iterator[Node]:
    """Yield the direct operands of `node` at whose zeros it is singular, such as a divisor."""
    match node:
        case Product(factors):
            yield from (factor for sign, factor in factors if sign < 0)
        case Power(base, exponent) if not (isinstance(exponent, Number) and exponent.text.isdigit()):
            yield base
        case Call("ln" | "log10" | "log2" | "sqrt", argument):
            yield argument
        case Call("tan", argument):
            yield Call("cos", argument)
        case Call("atanh", argument):
            yield from (tree.build_sum((1, ONE), (sign, argument)) for sign in (1, -1))


def list_singular_factors(node: Node) -> list[Node]:
    """Return the factors of each divisor, logarithm's argument and the like in `node`, without duplicates."""
    operands = (operand for subexpression in tree.walk(node) for operand in _iterate_operands(subexpression))
    return list(dict.fromkeys(factor for operand in operands for factor in iterate_factors(operand)))
