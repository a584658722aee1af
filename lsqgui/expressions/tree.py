"""The node types of the expression tree, with functions that traverse and build trees."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from lsqgui import numerals
from lsqgui.errors import UserError
from lsqgui.i18n import Message, _


@dataclass(frozen=True)
class Number:
    """A numeric literal."""

    text: str
    """A non-negative literal in Python's syntax. It is text so that printing preserves its digits."""


@dataclass(frozen=True)
class Name:
    """A reference to a variable: a parameter, a predictor or a column."""

    text: str


@dataclass(frozen=True)
class Pi:
    """The constant π, as distinct from a variable that is named pi."""

    spelling: str = field(default="pi", compare=False)


@dataclass(frozen=True)
class Sum:
    """An n-ary addition and subtraction."""

    terms: tuple[tuple[int, Node], ...]
    """(sign, term) pairs, where the sign is 1 or −1. A single term with the sign −1 is a negation."""


@dataclass(frozen=True)
class Product:
    """An n-ary multiplication and division."""

    factors: tuple[tuple[int, Node], ...]
    """(sign, factor) pairs, where 1 multiplies and −1 divides. The first sign is 1."""


@dataclass(frozen=True)
class Power:
    """`base` raised to `exponent`."""

    base: Node
    exponent: Node


@dataclass(frozen=True)
class Call:
    """A call of `function`, a key of `functions.FUNCTIONS`, with one `argument`."""

    function: str
    argument: Node


Node = Number | Name | Pi | Sum | Product | Power | Call
PI, ONE, TWO = Pi(), Number("1"), Number("2")
PI_SPELLINGS = ("pi", "π", "Pi", "PI")


class ExpressionError(UserError):
    """A syntax error: its `reason`, and its zero-based character `position` in `text`."""

    def __init__(self, reason: Message, text: str, position: int) -> None:
        super().__init__(_("{why}, at character {place} of “{text}”", why=reason, place=position + 1, text=text[:80]))
        self.reason, self.position = reason, position


def get_children(node: Node) -> list[Node]:
    """Return the direct operands of `node`, from left to right."""
    match node:
        case Sum(operands) | Product(operands):
            return [operand for _sign, operand in operands]
        case Power(base, exponent):
            return [base, exponent]
        case Call(_function, argument):
            return [argument]
    return []


def walk(node: Node) -> Iterator[Node]:
    """Yield `node` and all its descendants in pre-order."""
    yield node
    for child in get_children(node):
        yield from walk(child)


def list_names(node: Node) -> list[str]:
    """Return the distinct variable names in `node`, in order of first appearance."""
    return list(dict.fromkeys(descendant.text for descendant in walk(node) if isinstance(descendant, Name)))


def substitute_names(node: Node, replacements: Mapping[str, Node]) -> Node:
    """Return `node` with each name that is a key of `replacements` replaced by its subtree."""
    match node:
        case Name(text):
            return replacements.get(text, node)
        case Sum(operands):
            return build_sum(*((sign, substitute_names(operand, replacements)) for sign, operand in operands))
        case Product(operands):
            return Product(tuple((sign, substitute_names(operand, replacements)) for sign, operand in operands))
        case Power(base, exponent):
            return Power(substitute_names(base, replacements), substitute_names(exponent, replacements))
        case Call(function, argument):
            return Call(function, substitute_names(argument, replacements))
    return node


def build_literal(value: float, digits: int = numerals.ROUND_TRIP_DIGITS) -> Node:
    """Return a node for `value` rounded to `digits` significant figures."""
    magnitude = Number(numerals.format_significant(abs(value), digits))
    return build_negation(magnitude) if value < 0 else magnitude


def build_negation(node: Node) -> Node:
    """Return −`node`, cancelling a double negation."""
    return build_sum((-1, node))


def build_sum(*terms: tuple[int, Node]) -> Node:
    """Return the sum of the (sign, term) pairs `terms`, folding each term's leading negation into its sign."""
    normalized = []
    for sign, term in terms:
        if isinstance(term, Product) and _is_negation(first := term.factors[0][1]):
            sign, term = -sign, Product(((1, get_children(first)[0]), *term.factors[1:]))
        normalized.append((-sign, get_children(term)[0]) if _is_negation(term) else (sign, term))
    if len(normalized) == 1 and normalized[0][0] == 1:
        return normalized[0][1]
    return Sum(tuple(normalized)) if normalized else Number("0")


def _is_negation(node: Node) -> bool:
    return isinstance(node, Sum) and len(node.terms) == 1


def build_product(left: Node, right: Node) -> Node:
    """Return `left`·`right`, omitting a factor of 1."""
    if isinstance(right, Product) and right.factors[0] == (1, ONE):  # 2·(1/x) becomes 2/x
        return Product(((1, left), *right.factors[1:]))
    return right if left == ONE else Product(((1, left), (1, right)))


def build_quotient(numerator: Node, denominator: Node) -> Node:
    """Return `numerator`/`denominator`."""
    return Product(((1, numerator), (-1, denominator)))
